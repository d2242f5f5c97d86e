use ide99_core::impact::Count;

use crate::support::{Db, Ide};

#[test]
fn a_drop_or_truncate_lists_what_cascade_would_take() {
    let db = Db::shop();
    db.sql("CREATE MATERIALIZED VIEW top AS SELECT * FROM customer_totals LIMIT 3; CREATE SCHEMA s; CREATE TABLE s.t (id serial PRIMARY KEY)");
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    for sql in [
        "DROP TABLE orders CASCADE",
        "DROP TYPE order_status CASCADE",
        "DROP FUNCTION touch_updated_at() CASCADE",
        "DROP SCHEMA s CASCADE",
        "ALTER TABLE orders DROP total CASCADE",
    ] {
        let (_, impact) = ide.full_preview(&mut agent, sql);
        let mut shown: Vec<_> = impact.statements[0]
            .losses
            .iter()
            .filter(|loss| loss.dependent)
            .map(|loss| loss.object.replace("public.", ""))
            .collect();
        // Without CASCADE the server lists the same objects in its error.
        let refusal = db.cluster.psql(&db.name, sql.trim_end_matches("CASCADE")).unwrap_err().to_string();
        let lines = refusal
            .lines()
            .filter_map(|line| Some(line.split_once(" depends on ")?.0.rsplit("DETAIL:  ").next()?.to_owned()));
        let mut real: Vec<_> = lines.collect();
        shown.sort();
        real.sort();
        assert!(!real.is_empty(), "{refusal}");
        assert_eq!(shown, real, "{sql}");
    }
    let losses = ide.full_preview(&mut agent, "TRUNCATE customers CASCADE").1.statements[0].losses.clone();
    let count = |table: &str| Some(Count::Exact(db.sql(&format!("SELECT count(*) FROM {table}")).parse().unwrap()));
    let expected =
        ["customers", "order_items", "orders"].map(|table| (format!("table public.{table}"), count(table), true));
    assert_eq!(
        losses.into_iter().map(|loss| (loss.object, loss.rows, loss.size_bytes > Some(0))).collect::<Vec<_>>(),
        expected
    );
}
