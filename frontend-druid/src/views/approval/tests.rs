//! The dialog as the core makes it, painted on a bitmap and read back.

use std::sync::Arc;
use std::time::{Duration, Instant};

use druid::piet::Device;
use druid::{Rect, RenderContext};
use ide99_core::bound::{Changes, Listing, StatementChange, TableChange, Tally};
use ide99_core::guard::{Escape, Findings};
use ide99_core::impact::{Cascade, CascadeAction, Count, DiffLine, Impact, Replacement, RowImpact, Sample, SampleCell};
use ide99_core::sql::Name;
use ide99_core::tool::Request;
use ide99_core::{
    ARMING_DELAY, AgentEvent, Answer, CallId, ClientId, Config, ConnectionId, Effect, Environment, ErrorCode, Event,
    Failure, Machine, Outcome, PersonEvent, Presence, SystemEvent, Target,
};
use ide99_host::{Ended, Snapshot};
use ide99_profile::Settings;
use ide99_workbench::Update;
use serde_json::{Value, json};

use crate::app::approval::PAUSE;
use crate::app::{self, Action, App, Field};
use crate::editor::buffer::Buffer;
use crate::keys::Chord;
use crate::paint::{Fonts, Frame, Pointer, Ui, theme};

/// The core and the window, with no adapter between them.
struct Desk {
    machine: Machine,
    now: Duration,
    calls: u64,
    app: App,
}

fn table(name: &str) -> Name {
    Name { schema: Some("public".into()), name: name.into() }
}

impl Desk {
    fn new(locale: &str) -> Self {
        let (machine, app) =
            (Machine::new(Config::new(Presence::Window)), App::new(Settings::default(), locale.into()));
        let mut desk = Self { machine, now: Duration::ZERO, calls: 0, app };
        let target =
            Target { id: ConnectionId(1), name: "shop".into(), environment: Environment::Prod, read_only: false };
        desk.send(ide99_core::ConnectionEvent::Activated(Some(target.id)));
        desk.send(ide99_core::ConnectionEvent::Opened(target));
        desk.send(AgentEvent::Opened { client: ClientId(1) });
        desk
    }

    fn send(&mut self, event: impl Into<Event>) -> Vec<Effect> {
        let effects = self.machine.step(self.now, event);
        let running = self.machine.running_writes().collect();
        self.app.update(Update::Agents(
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

    /// The first screen, in a window of 1280 by 720.
    fn paint(&mut self) -> Frame {
        let mut device = Device::new().unwrap();
        let mut bitmap = device.bitmap_target(160, 90, 0.125).unwrap();
        let mut canvas = bitmap.render_context();
        let (mut fonts, strings) = (Fonts::new(canvas.text().clone()), self.app.strings.clone());
        let (clip, focus, pointer) = (Rect::new(0.0, 0.0, 1280.0, 720.0), self.app.focus(), &Pointer::default());
        let (canvas, fonts, frame) = (Some(&mut canvas), &mut fonts, Frame::default());
        let mut ui = Ui { canvas, fonts, theme: &theme::LIGHT, strings: &strings, pointer, focus, clip, frame };
        crate::views::show(&mut ui, &mut self.app);
        ui.frame
    }

    fn text(&mut self) -> String {
        self.paint().texts.join("\n")
    }

    #[track_caller]
    fn assert_shows(&mut self, parts: &[&str]) {
        let text = self.text();
        let places: Vec<_> =
            parts.iter().map(|part| text.find(part).unwrap_or_else(|| panic!("no {part:?} in:\n{text}"))).collect();
        assert!(places.is_sorted(), "{parts:?} are out of order in:\n{text}");
    }

    fn keys(&mut self, keys: &str) {
        keys.split_whitespace().for_each(|key| self.app.key(&Chord::parse(key), &[], &mut None));
        for effect in std::mem::take(&mut self.app.effects) {
            if let app::Effect::Person(event) = effect {
                self.send(event);
            }
        }
    }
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
    assert!(desk.paint().focus_order.contains(&Action::Focus(app::Area::Field(Field::RowLimit))));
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
    *desk.app.field(Field::RowLimit) = Buffer::at_end("14");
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
    assert_eq!((desk.app.tab().buffer.text(), desk.app.title()), ("abc".into(), "An agent is waiting — ide99".into()));
    desk.assert_shows(&["An agent is waiting · F8"]);
    assert!(desk.app.wants_tick() && desk.app.approvals.show_after_pause(Instant::now() + PAUSE));
    assert_eq!(desk.app.title(), "Approval needed — ide99");
}

#[test]
fn a_prompt_set_aside_keeps_what_was_typed_and_is_armed_anew() {
    let mut desk = Desk::new("en");
    desk.ask("DROP TABLE t", |_| {});
    let first = desk.machine.dialog(desk.now).unwrap().prompt;
    desk.app.arm(first);
    desk.keys("t f8 x alt+1");
    assert!(!desk.app.approvals.show_after_pause(Instant::now() + 9 * PAUSE));
    assert_eq!(desk.app.tab().buffer.text(), "x");
    desk.keys("f8");
    let approval = desk.app.approvals.current.as_ref().unwrap();
    assert!(approval.dialog.prompt != first && approval.name_matches() && !approval.is_ready(Answer::AllowOnce));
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
        desk.app.update(Update::Agents(Snapshot { ended: ended.clone(), ..Snapshot::default() }.into()));
        desk.assert_shows(&[expected]);
    }
}
