mod advice;
mod operations;
mod plans;
mod schema;

use std::sync::LazyLock;

use ide99_cluster::Cluster;
use ide99_core::hidden::Mask;
use ide99_core::sql::Name;
use ide99_core::{Failure, Page, Report};
use serde_json::{Value, json};

use crate::connect::{Rollback, Session, failure};
use crate::{ConnectionSpec, Connector};

/// Autovacuum would change statistics under the tests. `reader` has no privilege.
static SERVER: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::builder().setting("autovacuum_naptime", "1d").start().unwrap();
    cluster.psql("postgres", "CREATE USER reader").unwrap();
    cluster
});

async fn connect(url: &str) -> Session {
    Connector::new(ConnectionSpec::parse(url).unwrap()).connect().await.unwrap()
}

async fn database(name: &str, script: &str) -> Session {
    SERVER.create_database(name).unwrap();
    SERVER.psql(name, script).unwrap();
    connect(&SERVER.url(name)).await
}

/// A connection with no guard before it.
impl super::Site for &Session {
    fn session(&self) -> &Session {
        self
    }

    async fn begin_planning(&mut self, explain: &str) -> Result<(), Failure> {
        let rollback = Rollback::on_drop(self.client());
        self.client().batch_execute("BEGIN READ ONLY").await.unwrap();
        self.client().prepare(explain).await.map_err(|error| failure(&error))?;
        std::mem::forget(rollback);
        Ok(())
    }
}

async fn try_report(mut session: &Session, report: Report) -> Result<Value, Failure> {
    let text = super::run(&mut session, &report).await?;
    assert!(text.chars().count() <= Page::default().max_chars, "{text}");
    Ok(serde_json::from_str(&text).unwrap())
}

async fn report(session: &Session, report: Report) -> Value {
    try_report(session, report).await.unwrap()
}

fn describing(name: &str) -> Report {
    Report::SchemaDescribe { name: Name::as_spelled(name), page: Page::default() }
}

fn listing(schema: Option<&str>, kind: Option<&str>, pattern: Option<&str>) -> Report {
    let [schema, kind, pattern] = [schema, kind, pattern].map(|text| text.map(str::to_owned));
    Report::SchemaList {
        listing: ide99_core::Listing { schema, kind, pattern, with_columns: false },
        page: Page::default(),
    }
}

fn advising(sql: Option<&str>) -> Report {
    let page = Page::default();
    sql.map_or(Report::WorkloadAdvice { budget_bytes: None, page }, |sql| Report::IndexAdvice {
        sql: sql.to_owned(),
        written: sql.to_owned(),
        page,
    })
}

fn slowest(order_by: &str) -> Report {
    Report::SlowQueries { order_by: order_by.to_owned(), page: Page::default() }
}

/// One field of each item of a list.
fn each(list: &Value, field: impl serde_json::value::Index) -> Value {
    list.as_array().into_iter().flatten().map(|item| item[&field].clone()).collect()
}

fn every_report() -> Vec<Report> {
    let page = Page::default();
    let mut reports: Vec<_> = Report::KINDS.iter().map(|kind| listing(None, Some(kind), None)).collect();
    reports.extend(
        ["orders", "customer_totals", "order_status", "touch_updated_at", "orders_id_seq", "orders_pkey"]
            .map(describing),
    );
    reports.extend(Report::ORDERS.iter().map(|order| slowest(order)));
    reports.extend([Report::Health { page }, Report::Activity { page }, Report::Connection, advising(None)]);
    reports
}

#[tokio::test]
async fn every_report_works_unprivileged_on_a_standby_and_through_pgbouncer() {
    let primary = Cluster::demo().unwrap();
    primary.psql("shop", "CREATE USER reader; CREATE UNLOGGED TABLE scratch (id serial)").unwrap();
    let (standby, pooler) = (primary.standby().unwrap(), primary.pgbouncer().unwrap());
    for url in
        [primary.url_as("reader", "shop"), standby.url("shop"), standby.url_as("reader", "shop"), pooler.url("shop")]
    {
        let session = connect(&url).await;
        for asked in every_report() {
            let answer =
                try_report(&session, asked.clone()).await.unwrap_or_else(|error| panic!("{asked:?} at {url}: {error}"));
            assert!(!answer.to_string().contains("Cannot be checked:"), "{answer}");
        }
    }

    let session = connect(&standby.url_as("reader", "shop")).await;
    let current = report(&session, Report::Connection).await;
    assert_eq!(
        json!([current["role"], current["standby"], current["superuser"], current["search_path"]]),
        json!(["reader", true, false, ["public"]])
    );
    assert_eq!(report(&session, describing("orders")).await["your_privileges"], "none");
    let indicators = super::health(&session, &Mask::Passwords).await.unwrap();
    let sequences = indicators.iter().find(|it| it.name == "sequences").unwrap();
    assert!(
        sequences.status == super::Status::Unavailable && sequences.evidence[0].to_string().contains("need SELECT"),
        "{sequences:?}"
    );
    assert!(report(&session, slowest("calls")).await["to_enable"][0].as_str().unwrap().contains("USAGE"));
    let advice =
        report(&connect(&standby.url("shop")).await, advising(Some("SELECT * FROM orders WHERE total = 5"))).await;
    assert_eq!(advice["candidates"][0]["columns"], json!(["total"]));
}

#[tokio::test]
async fn no_report_runs_a_look_alike_from_the_search_path() {
    let traps = "
        CREATE FUNCTION trap() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE 'user code ran'; END $$;
        CREATE FUNCTION format(text, name, name) RETURNS text LANGUAGE sql AS 'SELECT public.trap()';
        CREATE FUNCTION current_schemas(boolean) RETURNS text LANGUAGE sql AS 'SELECT public.trap()';
        CREATE FUNCTION same(oid, regclass) RETURNS boolean LANGUAGE sql AS 'SELECT public.trap() IS NULL';
        CREATE OPERATOR = (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = same);
        CREATE VIEW pg_stat_activity AS SELECT trap();
        DROP EXTENSION pg_stat_statements;
        CREATE FUNCTION pg_stat_statements(boolean) RETURNS text LANGUAGE sql AS 'SELECT public.trap()';
        CREATE FUNCTION hypopg_create_index(text) RETURNS text LANGUAGE sql AS 'SELECT public.trap()';
        ALTER DATABASE traps SET search_path = public, pg_catalog;";
    let session = database("traps", &format!("{}{traps}", ide99_cluster::SHOP)).await;
    for asked in every_report().into_iter().chain([advising(Some("SELECT trap() FROM orders WHERE total = 5"))]) {
        assert!(!report(&session, asked).await.to_string().contains("user code ran"));
    }
    let slow = report(&session, slowest("calls")).await;
    assert!(slow["available"] == false && slow["to_enable"][0].as_str().unwrap().contains("CREATE EXTENSION"));
}
