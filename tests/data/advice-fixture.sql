-- Events of which few are pending, in the order of their time.
SELECT setseed(0.3);
CREATE TABLE o AS
SELECT n AS id, (random() * 30000)::int AS customer, (random() * 25000)::int AS total,
       CASE WHEN random() < 0.005 THEN 'pending' ELSE 'done' END AS status,
       timestamptz '2025-01-01 00:00+00' + n * interval '2 min' AS at,
       md5(n::text) AS name, jsonb_build_object('k', 'x' || n) AS meta
FROM generate_series(1, :rows) n;
ALTER TABLE o ADD PRIMARY KEY (id);
CREATE INDEX ON o (at);
CREATE TABLE customers AS SELECT n AS id, 'c' || n AS code FROM generate_series(0, 30000) n;
ALTER TABLE customers ADD PRIMARY KEY (id);
VACUUM ANALYZE o, customers;
