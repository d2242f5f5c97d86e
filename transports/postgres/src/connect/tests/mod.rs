mod routes;
mod sessions;
mod strings;
mod tls;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use ide99_cluster::Cluster;
use tokio_postgres::SimpleQueryMessage;

use super::settings::Surroundings;
use super::{ConnectError, ConnectionSpec, Connector, Session};

const ODD_PASSWORD: &str = "p@ss:w/rd?#100% пароль'\\";

/// Listens on TCP too, without TLS. `ann` has the password `secret`, `odd` has [`ODD_PASSWORD`].
static SERVER: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::builder().tcp().setting("password_encryption", "scram-sha-256").start().unwrap();
    let roles = format!("CREATE USER ann PASSWORD 'secret'; CREATE USER odd PASSWORD $${ODD_PASSWORD}$$");
    cluster.psql("postgres", &roles).unwrap();
    cluster
});

fn surroundings(home: &Path, variables: &[(&str, &str)]) -> Surroundings {
    let variables = variables.iter().chain(&[("PGSYSCONFDIR", "/nonexistent")]);
    let variables = variables.map(|(k, v)| (k.to_string(), v.to_string())).collect();
    Surroundings { home: home.to_owned(), variables, tls: None }
}

async fn connect_in(text: &str, around: &Surroundings) -> Result<Session, ConnectError> {
    Connector::within(&ConnectionSpec::parse(text).unwrap(), around).connect().await
}

/// Connects without the variables and files of whoever runs the tests.
async fn connect(text: &str) -> Result<Session, ConnectError> {
    connect_in(text, &surroundings(Path::new("/nonexistent"), &[])).await
}

async fn refusal(text: &str) -> ConnectError {
    connect(text).await.err().unwrap_or_else(|| panic!("{text} connected"))
}

async fn value(session: &Session, sql: &str) -> String {
    let messages = session.client().simple_query(sql).await.unwrap();
    let first = messages.iter().find_map(|it| if let SimpleQueryMessage::Row(row) = it { row.get(0) } else { None });
    first.unwrap().to_owned()
}

fn write_private(path: &Path, contents: impl AsRef<[u8]>) {
    std::fs::write(path, contents).unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
}

async fn eventually(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(120), wait).await.unwrap();
}

/// Cancels a long statement, and shows that the next one is left alone.
async fn assert_cancellable(session: &Session, server: &Cluster) {
    let sleep = format!("SELECT pg_sleep(600), {}", fastrand::u32(..));
    let running = format!("SELECT count(*) FROM pg_stat_activity WHERE query = '{sleep}' AND wait_event = 'PgSleep'");
    let cancel = async {
        eventually(|| server.psql("postgres", &running).unwrap() == "1").await;
        session.canceller().cancel().await
    };
    let (slept, acknowledged) = tokio::join!(session.client().simple_query(&sleep), cancel);
    assert!(acknowledged);
    assert_eq!(super::failure(&slept.unwrap_err()).sqlstate.as_deref(), Some("57014"));
    assert!(session.canceller().cancel().await);
    assert_eq!(value(session, "SELECT 'whole' FROM pg_sleep(0.05)").await, "whole");
}
