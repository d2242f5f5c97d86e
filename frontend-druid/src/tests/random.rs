//! The whole window under random input.

use std::time::Duration;

use ide99_core::{Column, ErrorCode, Failure};
use ide99_profile::SavedConnection;
use ide99_workbench::{Batch, Job, LinkJob, LinkState, LinkUpdate, RunEvent, Table, Transaction, Update};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::rig::{Rig, saved};
use crate::widgets::Point;

const AWKWARD: &str = "a\0\u{202e}я日\t'\r\ne\u{301}😀 /* \"";
const KEYS: &str = "a space . ( tab shift+tab enter enter esc backspace left right up down home end pagedown shift+left f2 \
    f3 f6 f10 shift+f10 ctrl+a ctrl+v ctrl+v ctrl+z ctrl+f ctrl+h ctrl+t ctrl+w ctrl+i ctrl+n ctrl+p ctrl+1 ctrl+1 ctrl+3 \
    ctrl+4 ctrl+enter ctrl+enter ctrl+enter ctrl+space ctrl+tab ctrl+/ ctrl+k ctrl+shift+p alt+enter s \
    h delete insert ctrl+shift+i alt+shift+right shift+f2 ctrl+s \
    alt+z alt+j alt+shift+down ctrl+alt+l ctrl+g ctrl+shift+t ctrl+shift+m f1 f12 ctrl+6 ctrl+shift+pageup";

fn table(columns: usize, rows: usize) -> Table {
    let types = ["jsonb", "numeric", "text"].into_iter().cycle();
    let (mut table, mut batch) =
        (Table::new(types.take(columns).map(|it| Column::new(AWKWARD, it)).collect()), Batch::default());
    (0..rows).for_each(|row| batch.push([Some(AWKWARD), None, Some("")].into_iter().cycle().skip(row).take(columns)));
    table.push(batch);
    table
}

fn update(rig: &Rig, choice: usize) -> Update {
    let model = &rig.workspace.model;
    let run = |event| LinkUpdate::Run(model.tab, event);
    let update = match choice % 11 {
        0 => LinkUpdate::State(LinkState::NeedsPassword(AWKWARD.into())),
        1 => {
            return Update::Connections(vec![
                saved("prod"),
                SavedConnection { name: AWKWARD.into(), ..saved("stage") },
            ]);
        }
        2 | 3 => Rig::catalog(&vec![AWKWARD; choice / 11 % 3]),
        4..=6 => run(RunEvent::Rows(choice, table(choice / 11 % 5, choice / 55 % 4 * 20))),
        7 => run(RunEvent::Failed(0..choice % 7, Failure::new(ErrorCode::SqlError, AWKWARD))),
        8 => run(RunEvent::Confirm { sql: AWKWARD.into(), reasons: Vec::new() }),
        9 => LinkUpdate::OtherDatabases(Ok(vec![AWKWARD.into()])),
        _ => run(RunEvent::Ended { transaction: Transaction::Open, elapsed: Duration::ZERO }),
    };
    Update::On(model.connection.unwrap_or(ide99_core::ConnectionId(1)), update)
}

#[test]
fn no_input_panics_leaves_the_keyboard_without_a_focus_or_gives_a_tab_two_sessions() {
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(99), cases: 32, failure_persistence: None, ..Default::default() };
    let steps = prop::collection::vec((0..8u8, 0..1000usize, 0.0..1280.0, 0.0..720.0), 80);
    let outcome = TestRunner::new(config).run(&steps, |steps| {
        let (mut rig, keys) = (Rig::on(&["stage", "prod"]), KEYS.split_whitespace().collect::<Vec<_>>());
        let mut sessions = std::collections::HashMap::new();
        rig.run(AWKWARD, &[AWKWARD], Transaction::Idle);
        for (kind, choice, x, y) in steps {
            match kind {
                0 | 1 => rig.update(update(&rig, choice)),
                2 | 3 => {
                    let nodes = rig.workspace.frame().reachable().filter(|(_, node)| node.id.is_some());
                    let places: Vec<_> = nodes.map(|(_, node)| node.seen().center()).collect();
                    let from = places[choice % places.len()];
                    let to = if choice % 5 == 0 { Point::new(x, y) } else { from };
                    rig.press(from, 1 + u8::from(choice % 3 == 0), choice % 7 == 0);
                    rig.workspace.mouse_moved(Some(to), true);
                    rig.workspace.release(to);
                }
                _ => {
                    rig.workspace.clipboard.put(AWKWARD);
                    rig.keys(keys[choice % keys.len()]);
                }
            }
            if choice % 8 == 0 {
                rig.paint();
            }
            prop_assert!(rig.focused().is_stop);
            for job in rig.jobs() {
                match job {
                    Job::On(id, LinkJob::Session(tab, _)) => prop_assert_eq!(*sessions.entry(tab).or_insert(id), id),
                    Job::On(_, LinkJob::CloseSession(tab)) => _ = sessions.remove(&tab),
                    _ => {}
                }
            }
        }
        Ok(())
    });
    outcome.unwrap();
}
