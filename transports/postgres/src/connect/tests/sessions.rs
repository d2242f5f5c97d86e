//! What an open session offers: catalog queries, notices and cancelling, directly and through PgBouncer.

use ide99_core::ErrorCode;

use super::*;

async fn echo(session: &Session, text: &str) -> String {
    let results =
        session.catalog(&[("SELECT 1 WHERE false", &[]), ("SELECT $1::text, $2::int", &[Some(text), None])]).await;
    let results = results.unwrap();
    assert!(results.len() == 2 && results[0].is_empty() && results[1][0].get(1).is_none());
    results[1][0].get(0).unwrap().to_owned()
}

#[tokio::test]
async fn catalog_queries_keep_text_as_text_and_leave_the_session_clean() {
    let session =
        connect(&format!("{}?options=-c%20standard_conforming_strings%3Doff", SERVER.url("postgres"))).await.unwrap();
    assert_eq!(value(&session, "SHOW standard_conforming_strings").await, "on");
    let text = "\\'); SELECT 'é";
    assert_eq!(echo(&session, text).await, text);
    let failed = session.catalog(&[("SELECT 1 / $1::int", &[Some("0")])]).await.unwrap_err();
    assert_eq!((failed.code, failed.sqlstate.as_deref()), (ErrorCode::SqlError, Some("22012")));
    assert_eq!(
        session.catalog(&[("SELECT $1::text", &[Some("\0")])]).await.unwrap_err().code,
        ErrorCode::InvalidArguments
    );
    assert_eq!(value(&session, "SHOW search_path").await, "\"$user\", public");
    session.client().batch_execute("DEALLOCATE ALL").await.unwrap();
    assert_eq!(echo(&session, text).await, text);
}

#[tokio::test]
async fn a_probe_is_fresh_and_read_only_under_the_sessions_own_settings() {
    let session = connect(&SERVER.url("postgres")).await.unwrap();
    let sql = "SELECT current_setting('search_path'), current_setting('transaction_read_only')";
    for (path, also) in [("a", ""), ("b", ""), ("c", "DEALLOCATE ALL"), ("d", "")] {
        session.client().batch_execute(&format!("SET search_path = {path}; {also}")).await.unwrap();
        let rows = session.probe(sql).await.unwrap();
        assert_eq!((rows[0].get(0), rows[0].get(1)), (Some(path), Some("on")));
    }
    assert!(session.take_notices().is_empty());
    assert_eq!(value(&session, "SHOW transaction_read_only").await, "off");
}

#[tokio::test]
async fn catalog_queries_and_cancelling_work_through_pgbouncer() {
    let pooler = SERVER.pgbouncer().unwrap();
    let mut sessions = Vec::new();
    for _ in 0..3 {
        let session = connect(&pooler.url("postgres")).await.unwrap();
        // Open transactions make the pooler start a backend for each.
        session.client().batch_execute("BEGIN").await.unwrap();
        sessions.push(session);
    }
    for session in &sessions {
        session.client().batch_execute("ROLLBACK").await.unwrap();
    }
    for round in 0..12 {
        assert_eq!(echo(&sessions[round % 2], &round.to_string()).await, round.to_string());
    }
    assert_cancellable(&sessions[0], &SERVER).await;
}

#[tokio::test]
async fn notices_are_bounded() {
    let session = connect(&SERVER.url("postgres")).await.unwrap();
    let noisy = "DO $$ BEGIN FOR n IN 1..150 LOOP RAISE WARNING '%', repeat('é', n * 30); END LOOP; END $$";
    session.client().batch_execute(noisy).await.unwrap();
    let notices = session.take_notices();
    assert_eq!(
        (notices.len(), notices[0].severity.as_str(), notices[99].message.chars().count()),
        (101, "WARNING", 2001)
    );
    assert_eq!(notices[100].message, "50 more notices were left out");
    assert!(session.take_notices().is_empty());
}

#[tokio::test]
async fn a_session_can_be_cancelled_dropped_or_ended() {
    let session = connect(&SERVER.url("postgres")).await.unwrap();
    assert_cancellable(&session, &SERVER).await;
    let alive = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE pid = {}",
        value(&session, "SELECT pg_backend_pid()").await
    );
    let endless = session.client().simple_query_raw("SELECT generate_series(1, 10000000000)").await.unwrap();
    drop(session);
    eventually(|| SERVER.psql("postgres", &alive).unwrap() == "0").await;
    drop(endless);

    let session = connect(&SERVER.url("postgres")).await.unwrap();
    let ended = session.client().batch_execute("SELECT pg_terminate_backend(pg_backend_pid())").await.unwrap_err();
    assert_eq!(crate::connect::failure(&ended).code, ErrorCode::NoConnection);
    eventually(|| session.is_closed()).await;
}

#[tokio::test]
async fn a_refusal_in_a_legacy_code_page_is_put_into_words() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let spec = format!("host=127.0.0.1 port={} sslmode=disable", listener.local_addr().unwrap().port());
    let server = async {
        let (mut client, _) = listener.accept().await.unwrap();
        let mut startup = vec![0; client.read_u32().await.unwrap() as usize - 4];
        client.read_exact(&mut startup).await.unwrap();
        let fields = b"S\xc2\xc0\xc6\xcd\xce\0VFATAL\0C28P01\0M\xef\xe0\xf0\xee\xeb\xfc\0\0";
        client.write_all(&[b"E", &(fields.len() as u32 + 4).to_be_bytes()[..], fields].concat()).await.unwrap();
    };
    let (error, ()) = tokio::join!(refusal(&spec), server);
    assert!(
        error.needs_password() && error.to_string().contains("password authentication failed (SQLSTATE 28P01"),
        "{error}"
    );
}
