CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN label AS text;
CREATE TYPE mood AS ENUM ('ok');
CREATE TYPE pair AS (a int, b int);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
CREATE FUNCTION twice(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1 || $1';

CREATE TABLE parent (id int PRIMARY KEY, code varchar(10));
CREATE UNIQUE INDEX parent_code ON parent (code);
INSERT INTO parent SELECT n, n FROM generate_series(1, 50) n;
CREATE TABLE child (id int PRIMARY KEY, ref int CONSTRAINT to_parent REFERENCES parent, code varchar(10) REFERENCES parent (code));
INSERT INTO child SELECT n, n, n FROM generate_series(1, 50) n;
CREATE TABLE grandchild (ref int REFERENCES child);
INSERT INTO grandchild VALUES (1);

CREATE TABLE t AS
    SELECT n AS id, n AS ref, 'x'::varchar(10) AS v, 1::numeric(6, 2) AS price, 'y'::text AS note,
           now()::timestamp(3) AS at, 'c'::char(2) AS code, int4range(n, n + 1) AS span, int4range(n, n + 1) AS during
    FROM generate_series(1, 50) n;
CREATE UNIQUE INDEX t_id ON t (id);
CREATE INDEX t_span ON t USING gist (span);
ALTER TABLE t ADD CONSTRAINT unchecked CHECK (id > 0) NOT VALID, ADD CONSTRAINT unchecked_key FOREIGN KEY (id) REFERENCES parent NOT VALID;
CREATE TRIGGER kept BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION keep();
CREATE POLICY open ON t USING (true);
CREATE RULE told AS ON DELETE TO t DO ALSO NOTIFY t;

CREATE TABLE guarded (
    id int NOT NULL, proven int CHECK (proven IS NOT NULL AND proven > 0), either int CHECK (either IS NOT NULL OR id > 0),
    checked varchar(10) CONSTRAINT filled CHECK (checked <> ''), plain varchar(10), lowered varchar(10), partial varchar(10),
    at timestamp, name label, feeling mood, doubled int GENERATED ALWAYS AS (twice(id)) STORED, counter serial,
    span int4range, CONSTRAINT apart EXCLUDE USING gist (span WITH &&));
INSERT INTO guarded VALUES (1, 1, 1, 'a', 'a', 'a', 'a', now(), 'a', 'ok');
CREATE UNIQUE INDEX guarded_id ON guarded (id) INCLUDE (either);
CREATE UNIQUE INDEX guarded_proven ON guarded (proven);
CREATE INDEX ON guarded (plain);
CREATE INDEX ON guarded (lower(lowered));
CREATE INDEX ON guarded (id) WHERE partial IS NULL;
CREATE INDEX ON guarded (at);

CREATE VIEW v AS SELECT id FROM parent;
CREATE VIEW on_v AS TABLE v;
CREATE MATERIALIZED VIEW m AS SELECT 1 AS id;
CREATE UNIQUE INDEX ON m (id);
CREATE MATERIALIZED VIEW m_bare AS SELECT 1 AS id;
CREATE UNIQUE INDEX ON m_bare (id) WHERE id > 0;
CREATE MATERIALIZED VIEW m_empty AS SELECT 1 AS id WITH NO DATA;
CREATE UNIQUE INDEX ON m_empty (id);

-- Two levels, a default partition, and keys in both directions.
CREATE TABLE parted (id int PRIMARY KEY, ref int CONSTRAINT parted_key REFERENCES parent, v varchar(10), n int) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE part_free PARTITION OF parted FOR VALUES FROM (50) TO (60);
CREATE TABLE part_split PARTITION OF parted FOR VALUES FROM (30) TO (50) PARTITION BY RANGE (id);
CREATE TABLE part_leaf PARTITION OF part_split FOR VALUES FROM (30) TO (40);
CREATE TABLE part_rest PARTITION OF parted DEFAULT;
INSERT INTO parted VALUES (1, 1, 'a', 1), (31, 1, 'a', 1), (51, 1, 'a', 1), (99, 1, 'a', 1);
CREATE INDEX parted_v ON parted (v);
CREATE TRIGGER kept AFTER UPDATE ON parted FOR EACH ROW EXECUTE FUNCTION keep();
CREATE TRIGGER once AFTER UPDATE ON parted EXECUTE FUNCTION keep();
CREATE TABLE fan (ref int CONSTRAINT fan_key REFERENCES parted);
INSERT INTO fan VALUES (1);
CREATE TABLE loose (LIKE parted);
INSERT INTO loose VALUES (15, 1, 'a', 1);
CREATE TABLE keyed (LIKE parted, FOREIGN KEY (ref) REFERENCES parent);
INSERT INTO keyed VALUES (15, 1, 'a', 1);

CREATE TABLE simple (id int, ref int) PARTITION BY RANGE (id);
CREATE TABLE simple_a PARTITION OF simple FOR VALUES FROM (0) TO (10);
CREATE TABLE simple_b PARTITION OF simple FOR VALUES FROM (10) TO (20);
INSERT INTO simple VALUES (1, 1), (11, 1);
CREATE INDEX simple_id ON ONLY simple (id);
CREATE INDEX simple_a_id ON simple_a (id);
CREATE TABLE bounded (id int CHECK (id IS NOT NULL AND id >= 20 AND id < 30), ref int);
CREATE TABLE events (id int, ref int) PARTITION BY LIST (id);
CREATE TABLE events_one PARTITION OF events FOR VALUES IN (1);
CREATE TABLE events_rest PARTITION OF events DEFAULT PARTITION BY HASH (ref);
CREATE TABLE events_rest_all PARTITION OF events_rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);

CREATE TABLE base (id int CONSTRAINT base_check CHECK (id > 0), v varchar(10) CONSTRAINT base_unique UNIQUE, n int NOT NULL);
CREATE TABLE heir () INHERITS (base);
INSERT INTO base VALUES (1, 'a', 1);
INSERT INTO heir VALUES (2, 'b', 2);
CREATE TABLE stray (LIKE base INCLUDING CONSTRAINTS);
CREATE TABLE typed OF pair;

CREATE SCHEMA side;
CREATE TABLE side.notes (id int PRIMARY KEY, ref int REFERENCES parent);
CREATE TABLE side.simple_c PARTITION OF simple FOR VALUES FROM (90) TO (99);
CREATE FOREIGN DATA WRAPPER nothing;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
CREATE FOREIGN TABLE remote (id int) SERVER nowhere;
