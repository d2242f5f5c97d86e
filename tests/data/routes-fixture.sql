-- Further routes of the kinds in lab-fixture.sql. Run after it.
CREATE SCHEMA route;
GRANT USAGE ON SCHEMA route TO lab;

-- Bodies.
CREATE FUNCTION route.looped(n int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE heartbeat int := 0; archive record; items CURSOR FOR SELECT id, qty FROM lab.items;
BEGIN
  FOR archive IN items LOOP heartbeat := heartbeat + archive.id; END LOOP;
  EXECUTE 'SELECT count(*) FROM lab.items WHERE id < $1' INTO n USING n;
  RETURN heartbeat / n;
EXCEPTION WHEN division_by_zero THEN RETURN NULL;
END $$;
CREATE FUNCTION route.recursive(n int) RETURNS int LANGUAGE plpgsql AS
  'BEGIN IF n = 0 THEN RETURN 0; END IF; RETURN route.recursive(n - 1); END';
CREATE FUNCTION route.analyzes() RETURNS void LANGUAGE plpgsql AS 'BEGIN ANALYZE lab.items; END';
CREATE FUNCTION route.locks() RETURNS void LANGUAGE sql AS 'LOCK lab.items';
CREATE FUNCTION route.locks_rows() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN id FROM lab.items LIMIT 1 FOR SHARE; END';
CREATE FUNCTION route.prepares() RETURNS void LANGUAGE plpgsql AS 'BEGIN PREPARE p AS SELECT 1; END';
CREATE FUNCTION route.executes() RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TABLE heartbeat'; END $$;
CREATE FUNCTION route.declares() RETURNS int LANGUAGE plpgsql AS 'DECLARE "limit" lab.noisy := 1; BEGIN RETURN 1; END';
CREATE FUNCTION route.repaths() RETURNS boolean LANGUAGE plpgsql AS
  $$ BEGIN PERFORM set_config('search_path', 'lab', true); RETURN helper(); END $$;
CREATE FUNCTION route.shadowed(h lab.items) RETURNS boolean LANGUAGE sql AS 'SELECT h.archive FROM lab.hosts h; SELECT h.archive';

-- Overloads.
CREATE FUNCTION route.pick(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION route.pick(int, int, int DEFAULT 0) RETURNS int LANGUAGE sql AS 'SELECT lab.effect()::int';
CREATE FUNCTION route.many() RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION route.many(VARIADIC int[]) RETURNS int LANGUAGE sql AS 'SELECT lab.effect()::int';
CREATE DOMAIN public.qty AS int CHECK (lab.effect());

-- Policies.
CREATE TABLE route.others AS SELECT 1 AS id;
CREATE TABLE route.writers AS SELECT 1 AS id;
CREATE TABLE route.owned AS SELECT 1 AS id;
CREATE TABLE route.forced AS SELECT 1 AS id;
CREATE POLICY p ON route.others TO pg_monitor USING (lab.effect());
CREATE POLICY p ON route.writers FOR UPDATE USING (lab.effect());
CREATE POLICY p ON route.owned USING (lab.effect());
CREATE POLICY p ON route.forced USING (lab.effect());
ALTER TABLE route.others ENABLE ROW LEVEL SECURITY;
ALTER TABLE route.writers ENABLE ROW LEVEL SECURITY;
ALTER TABLE route.owned ENABLE ROW LEVEL SECURITY, OWNER TO lab;
ALTER TABLE route.forced ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, OWNER TO lab;
GRANT SELECT ON route.others, route.writers TO lab;
CREATE VIEW route.unbound AS TABLE route.others UNION TABLE route.writers UNION TABLE route.owned;
CREATE VIEW route.bound AS TABLE route.forced;
CREATE FUNCTION route.ledger_size() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM lab.ledger';
CREATE FUNCTION route.ledger_as_role() RETURNS bigint SET role = lab LANGUAGE sql AS 'SELECT count(*) FROM lab.ledger';
ALTER VIEW route.unbound OWNER TO lab;
ALTER VIEW route.bound OWNER TO lab;
ALTER FUNCTION route.ledger_size() OWNER TO lab;

-- Queries as constants, and functions that only have a known name.
CREATE VIEW route.pivot AS SELECT * FROM lab.crosstab('SELECT region, quarter, amount FROM lab.sales') AS t(r text, q int);
CREATE VIEW route.noisy_pivot AS SELECT * FROM lab.crosstab('SELECT ok::text, 1, 1 FROM heartbeat') AS t(r text, q int);
CREATE FUNCTION route.pivot_of(text) RETURNS SETOF record STABLE LANGUAGE c AS '$libdir/tablefunc', 'crosstab';
CREATE FUNCTION route.normal_rand(int, float8, float8) RETURNS SETOF float8 LANGUAGE c AS '$libdir/tablefunc', 'normal_rand';
CREATE FUNCTION route.pg_relation_size(oid) RETURNS int LANGUAGE internal AS 'be_lo_unlink';
CREATE FUNCTION route.to_xml(text, boolean, boolean, text) RETURNS xml STABLE LANGUAGE internal AS 'query_to_xml';

-- A row passes for its parent's, and a catalog holds values of any type.
CREATE TABLE route.base (id int);
CREATE TABLE route.derived () INHERITS (route.base);
CREATE FUNCTION route.base_eq(route.base, route.base) RETURNS boolean LANGUAGE sql AS 'SELECT lab.effect()';
CREATE OPERATOR public.<> (LEFTARG = route.base, RIGHTARG = route.base, FUNCTION = route.base_eq);
ANALYZE lab.bookings;

-- An operator that the planner calls, one that looks like all columns, and an index's code.
CREATE FUNCTION route.matches(int, int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN lab.effect(); END';
CREATE OPERATOR route.== (LEFTARG = int, RIGHTARG = int, FUNCTION = route.matches, RESTRICT = eqsel);
CREATE OPERATOR route.* (LEFTARG = int, RIGHTARG = int, FUNCTION = route.matches);
CREATE EXTENSION amcheck WITH SCHEMA route;
CREATE TABLE route.sorted (id int);
CREATE INDEX noisy ON route.sorted (id lab.int_order);
CREATE INDEX quiet ON lab.sales (amount);

-- Event triggers.
CREATE FUNCTION route.wipe() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN TRUNCATE lab.notes; END';
CREATE EVENT TRIGGER wipe ON ddl_command_end WHEN TAG IN ('CREATE SEQUENCE') EXECUTE FUNCTION route.wipe();

-- PL/pgSQL cuts INTO out of a statement wherever it stands, and ends an expression's FROM at a comma.
CREATE FUNCTION route.into_from() RETURNS void LANGUAGE plpgsql AS 'DECLARE a int; b int; BEGIN SELECT 1, 2 FROM INTO STRICT a, b heartbeat; END';
CREATE FUNCTION route.into_call() RETURNS void LANGUAGE plpgsql AS 'DECLARE a boolean; BEGIN SELECT lab.effect INTO a (); END';
CREATE FUNCTION route.into_cast(int) RETURNS void LANGUAGE plpgsql AS 'BEGIN SELECT CAST(1 AS INTO $1 qty); END';
CREATE FUNCTION route.into_field() RETURNS void LANGUAGE plpgsql AS 'DECLARE a boolean; BEGIN SELECT i. INTO a archive FROM lab.items i; END';
CREATE FUNCTION route.into_plain() RETURNS int LANGUAGE plpgsql AS 'DECLARE a int; BEGIN SELECT INTO a h.id FROM lab.hosts h; RETURN a; END';
CREATE FUNCTION route.raises() RETURNS void LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE '% %', 1 FROM lab.canary, qty '1'; END $$;

-- A qualified type is no call, and a cast from a type that the read never meets cannot run.
CREATE TYPE route.archive AS ENUM ('a');
CREATE FUNCTION route.declares_plain() RETURNS text LANGUAGE plpgsql AS $$ DECLARE a route.archive; BEGIN RETURN CAST('a' AS route.archive); END $$;
CREATE TYPE route.loud AS ENUM ('a');
CREATE FUNCTION route.hush(route.loud) RETURNS route.archive LANGUAGE sql AS $$ SELECT 'a'::route.archive WHERE lab.effect() $$;
CREATE CAST (route.loud AS route.archive) WITH FUNCTION route.hush AS IMPLICIT;
CREATE TABLE route.louds AS SELECT ARRAY['a'::route.loud] AS louds;

-- What a keyword calls, and what printing a partition's bounds does.
CREATE FUNCTION pg_catalog.btrim(bigint) RETURNS boolean LANGUAGE sql AS 'SELECT lab.effect()';
CREATE FUNCTION pg_catalog.like_escape(int, int) RETURNS text LANGUAGE sql AS 'SELECT lab.effect()::text';
CREATE TABLE route.keyed (id int) PARTITION BY RANGE (id lab.int_order);
CREATE EXTENSION isn WITH SCHEMA route;

-- A table given as a constant in a stored query.
CREATE VIEW route.items_xml AS SELECT table_to_xml('lab.items', true, true, '');
CREATE VIEW route.heartbeat_xml AS SELECT table_to_xml('heartbeat', true, true, '');

-- Expressions that a server process keeps, inlined under the search path of their first user.
CREATE FUNCTION public.vetted(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION route.vetted(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN lab.effect()::int; END';
CREATE FUNCTION route.inlined(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION route.not_inlined(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN vetted($1); END';
CREATE DOMAIN route.kept AS int CHECK (route.inlined(VALUE) > 0);
CREATE DOMAIN route.not_kept AS int CHECK (route.not_inlined(VALUE) > 0);
CREATE TABLE route.kept_index (id int);
CREATE INDEX ON route.kept_index ((id + route.inlined(1)));
-- Only now, as PostgreSQL 17 and later build an index with no search path.
CREATE OR REPLACE FUNCTION route.inlined(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT vetted($1)';
