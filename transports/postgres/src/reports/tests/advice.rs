//! `index_advise`. The test with `hypopg` in its name needs that extension installed.

use super::*;

const TABLES: &str = r#"
    CREATE TABLE "Люди" AS SELECT n AS id, md5(n::text)::varchar(40) AS "E mail", n % 2 = 0 AS active, n % 500 AS city,
        date '2020-01-01' + n % 2000 AS joined, jsonb_build_object('n', n) AS tags FROM generate_series(1, 50000) n;
    ALTER TABLE "Люди" ADD PRIMARY KEY (id);
    CREATE TABLE visits (person int REFERENCES "Люди", day int) PARTITION BY RANGE (day);
    CREATE TABLE visits_all PARTITION OF visits DEFAULT;
    INSERT INTO visits SELECT n, n FROM generate_series(1, 50000) n;
    CREATE TABLE cards (person int REFERENCES "Люди", issuer int REFERENCES "Люди", holder int REFERENCES "Люди");
    CREATE INDEX ON cards (person, issuer); CREATE INDEX ON cards (holder) WHERE holder IS NOT NULL;
    ANALYZE;"#;

const CASES: [(&str, &str); 8] = [
    (r#"SELECT * FROM "Люди" WHERE "E mail" = 'x'; -- one"#, r#"("E mail")"#),
    (r#"SELECT * FROM "Люди" p WHERE lower("E mail") = 'x'"#, r#"(lower("E mail"))"#),
    (r#"SELECT * FROM "Люди" WHERE joined > '2025-01-01' AND 7 = city"#, "(city, joined)"),
    (r#"SELECT * FROM "Люди" WHERE city = 7 ORDER BY joined DESC LIMIT 5"#, "(city, joined DESC)"),
    (r#"SELECT * FROM "Люди" WHERE "E mail" LIKE 'abc%'"#, r#"("E mail" text_pattern_ops)"#),
    (r#"SELECT * FROM "Люди" WHERE tags @> '{"n": 1}'"#, "USING gin (tags)"),
    (r#"DELETE FROM "Люди" WHERE city = 7"#, "(city)"),
    ("SELECT * FROM visits WHERE person = 7", "CREATE INDEX ON public.visits (person)"),
];

#[tokio::test]
async fn without_the_extension_candidates_are_unverified_and_valid() {
    let session = database("unverified", TABLES).await;
    for (sql, index) in CASES {
        let best = &report(&session, advising(Some(sql))).await["candidates"][0];
        assert!(
            best["sql"].as_str().is_some_and(|it| it.ends_with(index)) && best["evidence"] == "unverified",
            "{sql}: {best}"
        );
        SERVER
            .psql(
                "unverified",
                &format!("BEGIN; {}; ROLLBACK", best["sql"].as_str().unwrap().replace("CONCURRENTLY", "")),
            )
            .unwrap();
    }
    let served = report(&session, advising(Some(r#"SELECT * FROM "Люди" WHERE id = 7"#))).await;
    assert_eq!(served["candidates"], json!([]));
    let keys = ["CREATE INDEX CONCURRENTLY ON public.cards (issuer)", "CREATE INDEX ON public.visits (person)"];
    let mut found: Vec<String> = serde_json::from_value(each(&served["unindexed_foreign_keys"], "sql")).unwrap();
    found.sort();
    assert_eq!(found, keys);
}

#[tokio::test]
async fn hypopg_costs_candidates_and_keeps_none() {
    database("costed", &format!("{TABLES} CREATE SCHEMA ext; CREATE EXTENSION hypopg SCHEMA ext")).await;
    let pooler = SERVER.pgbouncer().unwrap();
    for url in [SERVER.url("costed"), pooler.url("costed")] {
        let session = connect(&url).await;
        for (sql, index) in CASES {
            let advice = report(&session, advising(Some(sql))).await;
            let best = &advice["candidates"][0];
            assert!(best["sql"].as_str().is_some_and(|it| it.ends_with(index)), "{sql}: {advice}");
            let cheaper =
                best["cost_with_index"].as_f64().is_some_and(|cost| cost < advice["cost"].as_f64().unwrap() / 2.0);
            assert_eq!(
                (cheaper, best["evidence"] == "hypopg"),
                (!index.contains("gin"), !index.contains("gin")),
                "{advice}"
            );
        }
        let join = r#"SELECT * FROM "Люди" JOIN visits ON person = id WHERE "E mail" = 'x'"#;
        assert_eq!(
            each(&report(&session, advising(Some(join))).await["candidates"], "table").as_array().unwrap().len(),
            2
        );
        let useless = report(&session, advising(Some(r#"SELECT * FROM "Люди" WHERE city >= 0"#))).await;
        assert!(useless["candidates"] == json!([]) && useless["verdict"].as_str().unwrap().contains("none lowers"));

        // Give up after each number of steps in turn, as a cancelled call does.
        for steps in 1.. {
            let asked = advising(Some(CASES[2].0));
            let mut site = &session;
            let mut work = Box::pin(crate::reports::run(&mut site, &asked));
            let mut left = steps;
            let finished = std::future::poll_fn(|cx| {
                left -= 1;
                match work.as_mut().poll(cx) {
                    std::task::Poll::Pending if left > 0 => std::task::Poll::Pending,
                    result => std::task::Poll::Ready(result.is_ready()),
                }
            })
            .await;
            drop(work);
            assert!(session.catalog(&[("SELECT 1 FROM ext.hypopg()", &[])]).await.unwrap()[0].is_empty(), "{steps}");
            if finished {
                break;
            }
        }
    }
}
