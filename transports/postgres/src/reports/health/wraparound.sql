WITH ages AS (
    (SELECT quote_ident(datname) AS name, NULL AS fix, greatest(age(datfrozenxid), mxid_age(datminmxid)) AS age
     FROM pg_database ORDER BY 3 DESC LIMIT 1)
    UNION ALL
    SELECT oid::regclass::text, 'VACUUM (FREEZE) ' || oid::regclass, greatest(age(relfrozenxid), mxid_age(relminmxid))
    FROM pg_class WHERE relkind IN ('r', 'm', 't') AND relfrozenxid <> '0')
SELECT (age > 1e9)::int + (age > 1.5e9)::int, age,
       json_build_object('kind', CASE WHEN fix IS NULL THEN 'DatabaseAge' ELSE 'TableAge' END, 'name', name,
                         'age', age, 'percent', round(age / 21474836.47, 1)), fix, NULL
FROM ages WHERE fix IS NULL OR age > 1e9
