-- What the tables below refer to.
CREATE SCHEMA "Склад";
CREATE TYPE mood AS ENUM ('calm', 'it''s fine');
CREATE DOMAIN positive AS numeric(6, 2) DEFAULT 1 NOT NULL CHECK (VALUE > 0);
CREATE TYPE pair AS (a int, "B" text[]);
CREATE TYPE span AS RANGE (SUBTYPE = float8, SUBTYPE_DIFF = float8mi);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT n * 2';
CREATE FUNCTION twice(t text DEFAULT 'a') RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT t || t';
COMMENT ON FUNCTION twice(int) IS 'Doubles';
CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = '0');
CREATE SEQUENCE countdown AS smallint INCREMENT -2 MINVALUE -100 MAXVALUE 50 CYCLE;
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere;

CREATE TABLE "Склад"."Товары" (
    id int GENERATED ALWAYS AS IDENTITY (START 100 INCREMENT 5 CACHE 3) PRIMARY KEY,
    gone int,
    "Название" varchar(40) COLLATE "C" NOT NULL UNIQUE DEFERRABLE,
    "select" mood[] DEFAULT '{calm}',
    "a ""b""" text DEFAULT E'back\\slash',
    price positive,
    doubled int GENERATED ALWAYS AS (twice(id)) STORED,
    during tstzrange,
    EXCLUDE USING gist (during WITH &&) WHERE (id > 0)
) WITH (fillfactor = 70, toast.autovacuum_enabled = false);
ALTER TABLE "Склад"."Товары" DROP gone, ALTER "a ""b""" SET STORAGE EXTERNAL, ALTER price SET STATISTICS 500,
    ALTER price SET (n_distinct = 7), ADD CONSTRAINT cheap CHECK (price < 100) NOT VALID,
    ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, CLUSTER ON "Товары_pkey";
CREATE UNIQUE INDEX "By name" ON "Склад"."Товары" (lower("Название") DESC) INCLUDE (price) WHERE id > 7;
CREATE STATISTICS "Склад".related ON id, price FROM "Склад"."Товары";
CREATE TRIGGER touched BEFORE UPDATE OF price ON "Склад"."Товары" FOR EACH ROW WHEN (NEW.id > 1) EXECUTE FUNCTION touch();
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON "Склад"."Товары" DEFERRABLE FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE "Склад"."Товары" DISABLE TRIGGER touched, ENABLE ALWAYS TRIGGER late;
CREATE POLICY everyone ON "Склад"."Товары" USING (true);
CREATE POLICY "Only cheap" ON "Склад"."Товары" AS RESTRICTIVE FOR UPDATE TO reader USING (price < 5) WITH CHECK (price < 6);
COMMENT ON TABLE "Склад"."Товары" IS E'It''s\na \\ table';
COMMENT ON COLUMN "Склад"."Товары".price IS 'Цена';
COMMENT ON INDEX "Склад"."By name" IS 'index';
COMMENT ON CONSTRAINT cheap ON "Склад"."Товары" IS 'constraint';
COMMENT ON TRIGGER touched ON "Склад"."Товары" IS 'trigger';
COMMENT ON POLICY everyone ON "Склад"."Товары" IS 'policy';

CREATE TABLE events (
    id bigserial, day date NOT NULL, item int REFERENCES "Склад"."Товары" ON DELETE SET NULL, PRIMARY KEY (id, day)
) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2024-01-01') PARTITION BY HASH (id);
CREATE TABLE events_old_0 PARTITION OF events_old FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE events_rest PARTITION OF events DEFAULT;
CREATE INDEX ON events (item);
CREATE TRIGGER touched AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION touch();
INSERT INTO events (day) SELECT date '2023-12-01' + n FROM generate_series(1, 50) n;
ANALYZE events, events_old_0, events_rest;

CREATE UNLOGGED TABLE notes (id smallserial NOT NULL, event bigint, day date, FOREIGN KEY (event, day) REFERENCES events);
CREATE UNIQUE INDEX notes_key ON notes (id);
ALTER TABLE notes REPLICA IDENTITY USING INDEX notes_key;
CREATE RULE keep AS ON DELETE TO notes DO INSTEAD NOTHING;
CREATE TABLE base (id int CHECK (id > 0), label text);
CREATE TABLE heir (extra int) INHERITS (base);
ALTER TABLE heir REPLICA IDENTITY FULL, ALTER label SET DEFAULT 'mine';
CREATE TABLE empty ();
CREATE VIEW recent WITH (security_barrier) AS SELECT id, day FROM events WHERE day > '2024-01-01' WITH CHECK OPTION;
ALTER VIEW recent ALTER day SET DEFAULT '2025-01-01';
CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM base WITH NO DATA;
CREATE UNIQUE INDEX ON counted (n);
CREATE FOREIGN TABLE remote (id int OPTIONS (column_name 'ID') NOT NULL) SERVER far OPTIONS (table_name 'it''s');
