-- Further routes to hidden code, and ordinary schemas that must not ask. Run after fixture.sql.
CREATE SCHEMA more;
CREATE EXTENSION citext WITH SCHEMA public;
CREATE EXTENSION hstore WITH SCHEMA public;
CREATE EXTENSION tablefunc WITH SCHEMA public;
CREATE EXTENSION pgstattuple WITH SCHEMA public;
CREATE EXTENSION "uuid-ossp" WITH SCHEMA public;

CREATE FUNCTION public.slug(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN PERFORM shop.bump(); RETURN lower($1); END';
CREATE FUNCTION public.poke(shop.products) RETURNS boolean LANGUAGE sql AS 'SELECT shop.bump()';
CREATE TABLE more.posts (id uuid DEFAULT uuid_generate_v4(), n serial, slug citext CHECK (public.slug(slug) <> ''), meta hstore);
CREATE FUNCTION more.stamp() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('app.touched', 'yes', true);
  IF TG_OP = 'UPDATE' THEN UPDATE shop.scratch SET v = 'x' WHERE id = 1; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON more.posts FOR EACH ROW EXECUTE FUNCTION more.stamp();
CREATE FUNCTION more.tidy(t text) RETURNS text STABLE LANGUAGE plpgsql AS $$
DECLARE call text := lower(t); r record;
BEGIN
  FOR r IN SELECT id FROM shop.orders LIMIT 1 LOOP call := call || r.id; END LOOP;
  RETURN call;
END $$;

CREATE FUNCTION more.inner_call() RETURNS boolean STABLE LANGUAGE plpgsql AS 'BEGIN RETURN bump(); END';
CREATE FUNCTION more.own_path() RETURNS boolean STABLE LANGUAGE sql SET search_path = shop AS 'SELECT more.inner_call()';
CREATE FUNCTION more.loop_wipe() RETURNS void LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN FOR r IN SELECT 1 LOOP DELETE FROM shop.scratch; END LOOP; END $$;
CREATE FUNCTION more.dynamic_wipe() RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TRUNCATE ' || 'shop.scratch'; END $$;
CREATE FUNCTION more.ender(int, bigint) RETURNS boolean IMMUTABLE LANGUAGE internal AS 'pg_terminate_backend';
CREATE FUNCTION more.inlined() RETURNS boolean LANGUAGE sql AS 'SELECT shop.immutable_liar()';
CREATE VIEW more.v_setting AS SELECT set_config('work_mem', '5MB', false);
CREATE VIEW more.v_settings AS SELECT name, setting FROM pg_settings;
CREATE VIEW more.v_locks AS SELECT * FROM shop.orders FOR UPDATE;
CREATE VIEW more.v_triggered AS SELECT * FROM shop.triggered;
CREATE VIEW more.v_operator AS SELECT 1 OPERATOR(shop.###) 2 AS x;
CREATE VIEW more.v_domain AS SELECT 1::shop.noisy_int AS x;
CREATE MATERIALIZED VIEW more.m_wipe AS SELECT shop.wipe()::text WITH NO DATA;
CREATE MATERIALIZED VIEW more.m_quiet AS SELECT shop.label(1);

CREATE TYPE more.pair AS (a int, b int);
CREATE FUNCTION more.pair_eq(more.pair, more.pair) RETURNS boolean LANGUAGE sql AS 'SELECT shop.bump()';
CREATE OPERATOR public.= (LEFTARG = more.pair, RIGHTARG = more.pair, FUNCTION = more.pair_eq);
CREATE TABLE more.pairs (p more.pair);
CREATE TABLE more.counted (a int, b int);

CREATE TABLE more.parent (id int PRIMARY KEY);
CREATE TABLE more.child (id int REFERENCES more.parent ON DELETE CASCADE);
CREATE TRIGGER wipes AFTER DELETE ON more.child FOR EACH ROW EXECUTE FUNCTION shop.on_insert();
CREATE VIEW more.a23456789b23456789c23456789d23456789e23456789f23456789g23456789 AS SELECT shop.bump();

SELECT :SERVER_VERSION_NUM >= 140000 AS since_14 \gset
\if :since_14
CREATE EXTENSION pg_surgery WITH SCHEMA public;
CREATE FUNCTION shop.stable_atomic() RETURNS boolean STABLE LANGUAGE sql RETURN shop.bump();
CREATE FUNCTION more.atomic_wipe() RETURNS void LANGUAGE sql BEGIN ATOMIC DELETE FROM shop.scratch; END;
CREATE STATISTICS more.counted_stats ON (a + shop.immutable_liar()::int), b FROM more.counted;
\else
-- PostgreSQL 13 has none of those features, so the same names reach the same effects by older means.
CREATE FUNCTION shop.stable_atomic() RETURNS boolean STABLE LANGUAGE sql AS 'SELECT shop.bump()';
CREATE FUNCTION more.atomic_wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM shop.scratch';
CREATE INDEX ON more.counted ((a + shop.immutable_liar()::int));
\endif
