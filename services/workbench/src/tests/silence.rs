//! Each action against a server that stops answering.

use ide99_cluster::Relay;
use ide99_core::ErrorCode;

use super::*;

fn behind_relay(name: &str) -> (Relay, Bench) {
    database(name, "CREATE TABLE t (a int)");
    let relay = Relay::to(SERVER.port()).unwrap();
    let bench = Bench::on(format!("postgresql://postgres@127.0.0.1:{}/{name}", relay.port));
    (relay, bench)
}

#[test]
fn a_run_can_be_cancelled_at_each_stage_and_the_tab_works_afterwards() {
    const INSERT: &str = "INSERT INTO t VALUES (1)";
    let stages = [
        ("application_name", INSERT, Purpose::Execute, ErrorCode::Cancelled),
        ("INSERT", INSERT, Purpose::Execute, ErrorCode::OutcomeUnknown),
        ("4242", "COPY t FROM stdin;\n4242\n\\.", Purpose::Execute, ErrorCode::OutcomeUnknown),
        ("COMMIT", "BEGIN; INSERT INTO t VALUES (1); COMMIT", Purpose::Execute, ErrorCode::OutcomeUnknown),
        ("BEGIN", INSERT, Purpose::Analyze, ErrorCode::NoConnection),
        ("EXPLAIN", INSERT, Purpose::Analyze, ErrorCode::NoConnection),
        ("ROLLBACK", INSERT, Purpose::Analyze, ErrorCode::NoConnection),
    ];
    std::thread::scope(|scope| {
        for (number, (silent_at, sql, purpose, code)) in stages.into_iter().enumerate() {
            scope.spawn(move || {
                let (relay, bench) = behind_relay(&format!("stage{number}"));
                relay.silence_at(silent_at, false);
                bench.start(TAB, sql, purpose);
                while relay.is_waiting_to_silence() {
                    std::thread::sleep(Duration::from_millis(10));
                }
                bench.ask(LinkJob::Session(TAB, SessionJob::Cancel));
                let ran = bench.finish();
                assert_eq!((ran.failure.unwrap().code, ran.transaction), (code, Transaction::Idle), "{silent_at}");
                assert_eq!(bench.value("SELECT count(*) FROM t"), "0", "{silent_at}");
            });
        }
    });
}

#[test]
fn loading_and_connecting_can_be_cancelled_and_quitting_does_not_wait() {
    let (relay, bench) = behind_relay("loading");
    bench.run("BEGIN");
    relay.lose_all(true);
    for job in [
        LinkJob::Catalog,
        LinkJob::Definitions(vec![1]),
        LinkJob::FindParts(Default::default()),
        LinkJob::Source(Default::default()),
        LinkJob::Diagram(Drawn::Schema("public".into())),
        LinkJob::Health,
    ] {
        bench.ask(job);
        bench.ask(LinkJob::CancelLoading);
        let message = bench.wait(|update| match update {
            Update::On(
                _,
                LinkUpdate::Catalog(Err(failure))
                | LinkUpdate::Definitions(_, Err(failure))
                | LinkUpdate::Parts(_, Err(failure))
                | LinkUpdate::Source(_, Err(failure))
                | LinkUpdate::Diagram(_, Err(failure))
                | LinkUpdate::Health(Err(failure)),
            ) => Some(failure.message),
            _ => None,
        });
        assert_eq!(message, "Cancelled.");
    }
    bench.start(TAB, "SELECT 1", Purpose::Execute);
    bench.reconnect();
    bench.ask(LinkJob::CancelLoading);
    assert_eq!(bench.link(), LinkState::Failed("Cancelled.".into()));
    let impatient =
        SavedConnection { connection: format!("{}?connect_timeout=1", bench.saved.connection), ..Default::default() };
    bench.send(Job::Test { saved: impatient, password: None });
    let tested = bench.wait(|update| if let Update::Tested(result) = update { Some(result) } else { None });
    assert!(tested.unwrap_err().contains("no answer within"));
    bench.workbench.shutdown();
}
