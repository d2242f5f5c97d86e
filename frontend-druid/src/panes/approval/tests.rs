//! The dialog as the core makes it, read from its nodes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ide99_core::bound::{Changes, Listing, StatementChange, TableChange, Tally};
use ide99_core::guard::{Escape, Findings};
use ide99_core::impact::{Cascade, CascadeAction, Count, DiffLine, Impact, Replacement, RowImpact, Sample, SampleCell};
use ide99_core::sql::Name;
use ide99_core::tool::Request;
use ide99_core::{
    ARMING_DELAY, AgentEvent, Answer, CallId, ClientId, Config, ConnectionEvent, ConnectionId, Dialog, Effect,
    Environment, ErrorCode, Event, Failure, Machine, Outcome, PersonEvent, Presence, SystemEvent, Target,
};
use ide99_host::{Ended, Snapshot};
use ide99_workbench::Update;
use serde_json::{Value, json};

use super::queue::PAUSE;
use crate::keys::Chord;
use crate::pane;
use crate::tests::Rig;
use crate::widgets::Role;

/// The core and the window, with no adapter between them.
struct Desk {
    machine: Machine,
    now: Duration,
    calls: u64,
    rig: Rig,
}

fn table(name: &str) -> Name {
    Name { schema: Some("public".into()), name: name.into() }
}

impl Desk {
    fn new(locale: &str) -> Self {
        let (machine, rig) = (Machine::new(Config::new(Presence::Window)), Rig::new(locale));
        let mut desk = Self { machine, now: Duration::ZERO, calls: 0, rig };
        desk.open(1, "shop");
        desk.send(AgentEvent::Opened { client: ClientId(1) });
        desk
    }

    fn open(&mut self, id: u64, name: &str) {
        let id = ConnectionId(id);
        self.send(ConnectionEvent::Opened(Target {
            id,
            name: name.into(),
            environment: Environment::Prod,
            read_only: false,
        }));
        self.send(ConnectionEvent::Activated(Some(id)));
    }

    fn send(&mut self, event: impl Into<Event>) -> Vec<Effect> {
        let effects = self.machine.step(self.now, event);
        let running = self.machine.running_writes().collect();
        self.rig.update(Update::Agents(
            Snapshot { dialog: self.machine.dialog(self.now), running, ..Snapshot::default() }.into(),
        ));
        effects
    }

    /// Makes the call, and previews it from its text and whatever `facts` adds.
    fn ask_with(&mut self, tool: &str, arguments: Value, findings: Findings, facts: impl FnOnce(&mut Impact)) {
        self.calls += 1;
        let (call, request) = (CallId(self.calls), Arc::new(Request::parse(tool, arguments)));
        self.send(AgentEvent::Called { client: ClientId(1), call, request });
        self.send(SystemEvent::Inspected { call, findings: Ok(Arc::new(findings)) });
        let [Effect::Preview(permit)] = &self.send(SystemEvent::PreviewRecorded { call })[..] else {
            panic!("no preview")
        };
        let mut impact = ide99_core::preview::plan(permit).0;
        facts(&mut impact);
        self.send(SystemEvent::Previewed { call, impact: Arc::new(impact.completed()) });
    }

    fn ask(&mut self, sql: &str, facts: impl FnOnce(&mut Impact)) {
        self.ask_with("db_ddl", json!({"sql": sql}), Findings::default(), facts);
    }

    fn ask_about_rows(&mut self, sql: &str, facts: impl FnOnce(&mut RowImpact)) {
        self.ask(sql, |impact| {
            let rows = impact.statements[0].rows.as_mut().unwrap();
            (rows.table, rows.counted_as, rows.is_followed) = (table("t"), table("t"), true);
            facts(rows);
        });
    }

    fn approve(&mut self) {
        let (prompt, call) = (self.machine.dialog(self.now).unwrap().prompt, CallId(self.calls));
        self.send(PersonEvent::Shown { prompt });
        self.now += ARMING_DELAY;
        self.send(PersonEvent::Answered {
            prompt,
            answer: Answer::AllowOnce,
            typed_name: String::new(),
            note: String::new(),
        });
        self.send(SystemEvent::Recorded { call });
        self.send(SystemEvent::Inspected { call, findings: Ok(Arc::default()) });
    }

    /// Paints, and lets the time pass after which the buttons are ready.
    fn arm(&mut self) {
        self.rig.paint();
        for effect in std::mem::take(&mut self.rig.workspace.effects) {
            if let pane::Effect::Later(_, message) = effect {
                self.rig.workspace.send(message);
            }
        }
    }

    fn text(&mut self) -> String {
        self.rig.text()
    }

    #[track_caller]
    fn assert_shows(&mut self, parts: &[&str]) {
        self.rig.assert_shows(parts);
    }

    fn keys(&mut self, keys: &str) {
        self.rig.keys(keys);
        for effect in std::mem::take(&mut self.rig.workspace.effects) {
            if let pane::Effect::Person(event) = effect {
                self.send(event);
            }
        }
    }

    /// Each answer that the window has sent since the last call, with its note. The core hears none of them.
    fn answers(&mut self) -> Vec<(Answer, String)> {
        let answer = |effect| match effect {
            pane::Effect::Person(PersonEvent::Answered { answer, note, .. }) => Some((answer, note)),
            _ => None,
        };
        self.rig.workspace.effects.drain(..).filter_map(answer).collect()
    }

    /// Shows the dialog as `change` alters it.
    fn alter(&mut self, change: impl FnOnce(&mut Dialog)) {
        let mut dialog = self.machine.dialog(self.now);
        dialog.as_mut().map(change);
        self.rig.update(Update::Agents(Snapshot { dialog, ..Snapshot::default() }.into()));
    }

    fn pause(&mut self) {
        self.rig.workspace.tick(Instant::now() + PAUSE);
    }
}

#[test]
fn keys_meant_for_the_editor_neither_approve_nor_reach_the_editor_or_the_agent() {
    let mut desk = Desk::new("en");
    desk.keys("a");
    desk.ask("INSERT INTO t VALUES (1)", |_| {});
    desk.pause();
    desk.arm();
    desk.rig.keys("b space enter ctrl+enter ctrl+w ctrl+shift+p 1");
    while desk.rig.focused().label != "Allow once" {
        desk.rig.keys("tab");
    }
    desk.rig.keys("enter esc");
    assert_eq!((desk.answers(), desk.rig.editor_text()), (vec![(Answer::Deny, String::new())], "a".into()));
}

#[test]
fn a_screen_reader_can_deny_and_do_nothing_else() {
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1)", |_| {});
    desk.arm();
    let focus = desk.rig.focused().label.clone();
    assert_eq!(desk.rig.assist_everywhere(), ["Deny"]);
    assert_eq!((desk.answers(), &desk.rig.focused().label), (vec![(Answer::Deny, String::new())], &focus));
}

#[test]
fn only_a_fresh_press_or_a_whole_click_on_the_armed_prompt_approves() {
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1)", |_| {});
    desk.rig.keys("alt+1");
    assert_eq!(desk.answers(), []);
    desk.arm();
    let button = desk.rig.place("Allow once");
    desk.rig.press(button, 1, false);
    desk.alter(|dialog| dialog.prompt.0 += 1);
    desk.rig.keys("alt+1");
    assert_eq!(desk.answers(), []);
    desk.arm();
    desk.rig.workspace.release(button);
    desk.rig.workspace.key(&Chord { repeat: true, ..Chord::parse("alt+1") });
    assert_eq!(desk.answers(), []);
    desk.rig.click("Allow once");
    assert_eq!(desk.answers(), [(Answer::AllowOnce, String::new())]);
}

#[test]
fn a_question_that_comes_back_keeps_its_note_and_lends_it_and_its_focus_to_no_other() {
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1)", |_| {});
    desk.rig.click("Note to the agent if you deny (optional)");
    desk.rig.keys("n o");
    desk.alter(|dialog| dialog.question.0 += 1);
    desk.rig.keys("x esc");
    desk.alter(|_| {});
    desk.rig.keys("esc");
    assert_eq!(desk.answers(), [(Answer::Deny, String::new()), (Answer::Deny, "no".into())]);
}

#[test]
fn a_call_that_follows_the_active_tab_says_where_the_last_one_went() {
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1)", |_| {});
    desk.approve();
    desk.open(2, "live");
    desk.ask("INSERT INTO t VALUES (2)", |_| {});
    desk.assert_shows(&["last call went to “shop”", "goes to “live”"]);
}

#[test]
fn the_sign_that_there_is_more_covers_no_fact() {
    let mut desk = Desk::new("en");
    desk.ask(&"ALTER TABLE notes ADD c int;\n".repeat(40), |_| {});
    let sign = desk.rig.place("↓ More below");
    assert!(
        desk.rig
            .workspace
            .frame()
            .reachable()
            .all(|(_, node)| node.role != Role::Document || !node.rect.contains(sign))
    );
}

#[test]
fn a_script_opens_with_all_that_it_loses_rewrites_and_blocks() {
    let filler = "ALTER TABLE notes ADD c int;\n".repeat(40);
    let script = format!(
        "ALTER TABLE a ALTER n TYPE bigint;\n{filler}ALTER TABLE b DROP old;\nCREATE INDEX ON d (n);\nDROP TABLE c"
    );
    for (locale, [loses, rewrites, blocks]) in [
        ("en", ["Loses: ", "May rewrite: ", "Blocks writes: "]),
        ("ru", ["Будет потеряно: ", "Возможна перезапись: ", "Остановит запись: "]),
    ] {
        let mut desk = Desk::new(locale);
        desk.ask(&script, |impact| impact.statements.last_mut().unwrap().losses[0].rows = Some(Count::Exact(7)));
        let lines = [
            format!("{loses}table c (7 "),
            format!("{rewrites}a"),
            ": a; b; c; notes".to_owned(),
            format!("{blocks}d"),
        ];
        desk.assert_shows(&[&lines[0], "); column old of table b", &lines[1], &lines[2], &lines[3]]);
    }
}

#[test]
fn a_table_that_the_script_creates_gets_no_lock_advice() {
    let mut desk = Desk::new("en");
    desk.ask("CREATE TABLE fresh (id int); CREATE INDEX ON fresh (id)", |_| {});
    let text = desk.text();
    assert!(!text.contains("CONCURRENTLY") && !text.contains("Blocks"), "{text}");
}

#[test]
fn a_count_that_is_missing_says_unknown_and_has_the_default_limit() {
    let mut desk = Desk::new("en");
    desk.ask_about_rows("DELETE FROM t WHERE slow()", |rows| rows.table_rows = Some(Count::Estimate(8_000_000)));
    desk.assert_shows(&[
        "exceed\n1,000",
        "Deletes an unknown number of rows from public.t",
        "Past 1,000 rows it is rolled back",
    ]);
    assert!(!desk.text().contains("about") && !desk.text().contains('%'));
    assert!(desk.rig.names(Role::Field).contains(&"Roll back if rows changed exceed".into()));
}

#[test]
fn cascades_come_before_the_sample_and_listed_rows_bind_until_the_limit_is_raised() {
    let mut desk = Desk::new("en");
    desk.ask_about_rows("DELETE FROM t WHERE id = 41", |rows| {
        let cascade = |name, action, rows| Cascade {
            table: table(name),
            counted_as: table(name),
            action,
            count: Count::Exact(rows),
            writes: rows,
            table_rows: None,
        };
        rows.cascades = vec![
            cascade("refs", CascadeAction::SetToNull, 9),
            cascade("none", CascadeAction::Deleted, 0),
            cascade("kids", CascadeAction::Deleted, 3),
        ];
        rows.count = Count::Exact(1);
        rows.sample =
            Sample { columns: vec!["id".into()], rows: vec![vec![SampleCell::Kept(Some("41\u{fe0f}".into()))]] };
        let (key, listed) = (vec!["id".into()], vec![vec!["41".into()]]);
        rows.listing = Some(Listing { table: table("t"), key, rows: listed, can_lock: true, is_whole_statement: true });
    });
    desk.assert_shows(&[
        "exceed\n13\n",
        "Deletes 1 row",
        "3 rows from public.kids",
        "9 rows of public.refs",
        "41<U+FE0F>",
        "These rows only",
    ]);
    assert!(!desk.text().contains("none") && !desk.text().contains("unknown"));
    desk.rig.click("13");
    desk.keys("1 4");
    assert!(!desk.text().contains("These rows only"));
}

#[test]
fn an_upsert_and_each_action_of_a_merge_have_a_headline() {
    let count = |impact: &mut Impact| {
        impact.statements.iter_mut().flat_map(|it| &mut it.rows).for_each(|rows| rows.count = Count::Exact(2))
    };
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1), (2) ON CONFLICT (id) DO UPDATE SET n = 1", count);
    desk.assert_shows(&["Inserts or updates 2 rows in t"]);
    let mut desk = Desk::new("en");
    desk.ask("MERGE INTO t USING s ON t.id = s.id WHEN MATCHED AND s.gone THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.id)", count);
    desk.assert_shows(&["Deletes 2 rows from t", "Inserts 2 rows into t"]);
}

#[test]
fn a_replaced_definition_shows_its_difference() {
    let mut desk = Desk::new("en");
    desk.ask("CREATE OR REPLACE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 2'", |impact| {
        let lines = vec![DiffLine::Removed("SELECT 1".into()), DiffLine::Added("SELECT 2".into())];
        impact.statements[0].replaced = Some(Replacement { object: "function f()".into(), lines });
    });
    desk.assert_shows(&["Replaces function f()", "−\nSELECT 1", "+\nSELECT 2"]);
}

#[test]
fn only_a_dry_run_says_what_does_not_roll_back() {
    for dry_run in [true, false] {
        let mut desk = Desk::new("en");
        let findings = Findings { escapes: vec![Escape::Sequence("setval".into())], ..Findings::default() };
        desk.ask_with("db_ddl", json!({"sql": "SELECT setval('s', 1)", "dry_run": dry_run}), findings, |_| {});
        assert_eq!(desk.text().contains("Not rolled back: what setval() does"), dry_run);
    }
}

#[test]
fn a_server_that_cannot_count_says_so_and_asks_for_the_name() {
    let mut desk = Desk::new("en");
    desk.ask("INSERT INTO t VALUES (1)", |impact| impact.counts_are_off = true);
    desk.assert_shows(&["To allow this, type", "No limit can be kept", "cannot be measured: track_counts is off"]);
}

#[test]
fn the_repeat_of_a_rolled_back_call_opens_with_what_was_measured() {
    let mut desk = Desk::new("en");
    desk.ask("SELECT purge()", |_| {});
    desk.approve();
    desk.assert_shows(&["Stop", "An agent runs SELECT purge()"]);
    let purged = TableChange {
        table: table("t"),
        rows: Tally { deleted: 8_000_000, ..Tally::default() },
        is_partitioned: false,
        share: None,
    };
    let changes = Changes { tables: vec![purged], statements: vec![StatementChange::default()], ..Changes::default() };
    desk.send(SystemEvent::Executed { call: CallId(1), changes: Arc::new(changes) });
    desk.send(SystemEvent::Finished { call: CallId(1), result: Err(Failure::new(ErrorCode::Cancelled, "")) });
    desk.ask("SELECT purge()", |_| {});
    desk.assert_shows(&[
        "To allow this, type\nt\n",
        "It had deleted 8,000,000 rows from public.t",
        "every row of public.t",
    ]);
}

#[test]
fn a_prompt_waits_for_a_pause_in_the_typing() {
    let mut desk = Desk::new("en");
    desk.keys("a");
    desk.ask("DROP TABLE t", |_| {});
    desk.keys("b c");
    assert_eq!(
        (desk.rig.editor_text(), desk.rig.workspace.title()),
        ("abc".into(), "An agent is waiting — ide99".into())
    );
    desk.assert_shows(&["An agent is waiting · F8"]);
    assert!(desk.rig.workspace.wants_tick());
    desk.pause();
    assert_eq!(desk.rig.workspace.title(), "Approval needed — ide99");
}

#[test]
fn a_prompt_set_aside_keeps_what_was_typed_and_is_armed_anew() {
    let mut desk = Desk::new("en");
    desk.ask("DROP TABLE t", |_| {});
    desk.arm();
    desk.keys("t f8 x alt+1");
    desk.pause();
    assert_eq!((desk.rig.editor_text(), desk.rig.names(Role::AlertDialog).len()), ("x".into(), 0));
    desk.rig.keys("f8 alt+1");
    assert_eq!((desk.answers(), desk.rig.focused().value.as_deref()), (Vec::new(), Some("t")));
    desk.arm();
    desk.rig.keys("alt+1");
    assert_eq!(desk.answers(), [(Answer::AllowOnce, String::new())]);
}

#[test]
fn the_person_hears_whether_the_call_committed() {
    let mut desk = Desk::new("en");
    let mut ended = Vec::new();
    for (dry_run, outcome, code, expected) in [
        (false, Outcome::Succeeded, None, "was committed: 3 rows changed."),
        (true, Outcome::Succeeded, None, "was rolled back as announced."),
        (
            false,
            Outcome::Failed,
            Some(ErrorCode::ImpactChanged),
            "did not keep to what you approved. Nothing was committed.",
        ),
        (false, Outcome::Failed, Some(ErrorCode::SqlError), "was not committed: a<U+202E>"),
        (false, Outcome::Cancelled, Some(ErrorCode::Denied), "was stopped."),
        (false, Outcome::Unknown, Some(ErrorCode::OutcomeUnknown), "It is not known whether"),
    ] {
        let request = Arc::new(Request::parse("db_ddl", json!({"sql": "DELETE FROM t", "dry_run": dry_run})));
        let failure = code.map(|code| Failure::new(code, "a\u{202e}"));
        let target = Arc::new(Target {
            id: ConnectionId(1),
            name: "shop".into(),
            environment: Environment::Prod,
            read_only: false,
        });
        ended.push(Ended {
            call: CallId(ended.len() as u64),
            request,
            target,
            outcome,
            failure,
            rows_changed: Some(3),
        });
        desk.rig.update(Update::Agents(Snapshot { ended: ended.clone(), ..Snapshot::default() }.into()));
        desk.assert_shows(&[expected]);
    }
}
