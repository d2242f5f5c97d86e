//! The person vouches for a function that the guard cannot read.

use ide99_core::{Answer, Dialog, PersonEvent};
use serde_json::json;

use crate::support::{Db, Ide, SHOP, assert_contains, audit_lines, eventually};

const SIZE_OF: &str = "CREATE OR REPLACE FUNCTION size_of(name text) RETURNS bigint LANGUAGE plpgsql AS
    $$ DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM ' || name INTO n; RETURN n; END $$";
const READ: &str = "SELECT size_of('t')";

fn database() -> Db<'static> {
    Db::new(&format!("CREATE TABLE t AS SELECT 1 AS id; CREATE SEQUENCE s; {SIZE_OF}"))
}

fn trust(ide: &Ide, dialog: &Dialog) {
    ide.arm(dialog);
    ide.host.send(PersonEvent::Trusted { prompt: dialog.prompt });
}

#[test]
fn a_trusted_function_runs_unasked_until_it_changes_or_is_revoked() {
    let db = database();
    let ide = Ide::open(&db.url());
    let mut agent = ide.trusted_agent();
    let calls = [(); 2].map(|()| agent.start("db_query_readonly", json!({"sql": READ})));
    let dialog = eventually("both calls asking", || ide.ready_dialog().filter(|dialog| dialog.queued == 1));
    trust(&ide, &dialog);
    assert_eq!(calls.map(|call| agent.finish(call)["rows"][0][0].clone()), ["1", "1"]);
    assert_eq!(agent.value(READ), "1");
    // It still runs read-only.
    assert_eq!(agent.query(r"SELECT size_of('nextval(''s'')')")["sqlstate"], "25006");

    let mut asks = |tool| ide.look(&mut agent, tool, json!({"sql": READ})).0.trustable;
    assert_eq!(asks("db_query_write"), []);
    db.sql(&SIZE_OF.replace("count(*)", "count(1)"));
    assert_ne!(asks("db_query_readonly")[0].digest, dialog.trustable[0].digest);
    db.sql(SIZE_OF);
    ide.host.send(PersonEvent::Distrusted { connection: SHOP, function: dialog.trustable[0].clone() });
    eventually("the revocation", || ide.snapshot().trusted[0].1.is_empty().then_some(()));
    assert_eq!(asks("db_query_readonly"), dialog.trustable);

    let lines = audit_lines(&ide.profile).into_iter().filter(|line| line["function"] == "public.size_of(text)");
    let events: Vec<_> =
        lines.map(|line| [&line["event"], &line["sha256"], &line["connection"]].map(Clone::clone)).collect();
    let digest = &*dialog.trustable[0].digest;
    assert_eq!(events, [["trust", digest, "shop"], ["distrust", digest, "shop"]]);
}

#[test]
fn trust_is_no_grant_and_stays_on_its_connection() {
    let db = database();
    let ide = Ide::open(&db.url());
    let mut agent = ide.agent();
    let call = agent.start("db_query_readonly", json!({"sql": READ}));
    let offer = ide.dialog();
    trust(&ide, &offer);
    let read = eventually("the question about the read", || ide.ready_dialog().filter(|it| it.prompt != offer.prompt));
    assert_eq!((read.tier, &read.trustable[..]), (ide99_core::Tier::Read, &[][..]));
    ide.answer(&read, Answer::Deny, "");
    assert_contains(agent.finish(call), "denied");

    ide.connect(&db.url(), false);
    eventually("the reopening", || ide.snapshot().trusted[0].1.is_empty().then_some(()));
    assert_eq!(ide.look(&mut agent, "db_query_readonly", json!({"sql": READ})).0.trustable, offer.trustable);
}
