//! The views under random input, painted on a bitmap.

use std::time::Duration;

use druid::piet::Device;
use druid::{Point, Rect, RenderContext};
use ide99_core::{Column, ConnectionId, ErrorCode, Failure};
use ide99_profile::{SavedConnection, Settings};
use ide99_workbench::{Batch, Relation, RelationKind, RunEvent, Table, Transaction, Update};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::app::{Action, App};
use crate::keys::Chord;
use crate::paint::{Drag, Fonts, Frame, Pointer, Ui, theme};

const AWKWARD: &str = "a\0\u{202e}я日\t'\r\ne\u{301}😀 /* \"";
const KEYS: &str = "a space . ( tab shift+tab enter esc backspace left right up down home end pagedown shift+left f2 f3 \
    f6 f10 ctrl+a ctrl+v ctrl+v ctrl+z ctrl+f ctrl+h ctrl+t ctrl+w ctrl+i ctrl+n ctrl+p ctrl+1 ctrl+1 ctrl+4 ctrl+enter \
    ctrl+space ctrl+tab ctrl+/ alt+enter s";

fn table(columns: usize, rows: usize) -> Table {
    let types = ["jsonb", "numeric", "text"].into_iter().cycle();
    let (mut table, mut batch) =
        (Table::new(types.take(columns).map(|it| Column::new(AWKWARD, it)).collect()), Batch::default());
    (0..rows).for_each(|row| batch.push([Some(AWKWARD), None, Some("")].into_iter().cycle().skip(row).take(columns)));
    table.push(batch);
    table
}

fn update(app: &App, choice: usize) -> Update {
    let run = |event| Update::Run(app.tab().id, event);
    let saved = SavedConnection { name: AWKWARD.into(), ..SavedConnection::default() };
    let relation =
        Relation { schema: "public".into(), name: AWKWARD.into(), kind: RelationKind::Table, estimated_rows: None };
    match choice % 10 {
        0 => Update::Switched(Some((ConnectionId(1), saved))),
        1 => Update::Connections(vec![saved; choice / 10 % 8]),
        2 => Update::Schemas(Ok(vec!["public".into()])),
        3 => Update::Relations("public".into(), Ok(vec![relation; choice / 10 % 3])),
        4..=6 => run(RunEvent::Rows(choice, table(choice / 10 % 5, choice / 50 % 4 * 20))),
        7 => run(RunEvent::Failed(0..choice % 7, Failure::new(ErrorCode::SqlError, AWKWARD))),
        8 => run(RunEvent::Confirm {
            sql: AWKWARD.into(),
            reasons: vec![ide99_core::reason::Reason::Runs { verb: AWKWARD.into() }],
        }),
        _ => run(RunEvent::Ended { transaction: Transaction::Open, elapsed: Duration::ZERO }),
    }
}

#[test]
fn no_input_and_no_text_makes_a_view_panic_or_leaves_the_keyboard_without_a_focus() {
    let config =
        ProptestConfig { rng_seed: RngSeed::Fixed(99), cases: 24, failure_persistence: None, ..Default::default() };
    let steps = prop::collection::vec((0..8u8, 0..1000usize, 0.0..1024.0, 0.0..700.0), 60);
    let outcome = TestRunner::new(config).run(&steps, |steps| {
        let mut device = Device::new().unwrap();
        let mut bitmap = device.bitmap_target(128, 88, 0.125).unwrap();
        let mut canvas = bitmap.render_context();
        let (mut app, mut fonts) = (App::new(Settings::default(), "ru".into()), Fonts::new(canvas.text().clone()));
        let mut paint = |app: &mut App, pointer: &Pointer| {
            let (strings, clip) = (app.strings.clone(), Rect::new(0.0, 0.0, 1024.0, 700.0));
            let (canvas, fonts, focus, frame) = (Some(&mut canvas), &mut fonts, app.focus(), Frame::default());
            let mut ui = Ui { canvas, fonts, theme: &theme::DARK, strings: &strings, pointer, focus, clip, frame };
            super::show(&mut ui, app);
            ui.frame
        };
        let keys: Vec<_> = KEYS.split_whitespace().collect();
        let mut frame = paint(&mut app, &Pointer::default());
        for (kind, choice, x, y) in steps {
            let mut pointer = Pointer::default();
            match kind {
                0 | 1 => app.update(update(&app, choice)),
                2 | 3 => {
                    let (hit, clicks) = (&frame.hits[choice % frame.hits.len()], (choice % 3) as u8);
                    let drag = Drag { at: Point::new(x, y), from: hit.rect.center(), clicks, extend: clicks == 0 };
                    (pointer.pressed, pointer.drag) = (Some(hit.action), Some(drag));
                    app.press(hit.action, clicks);
                    app.act(hit.action);
                }
                _ => {
                    app.key(&Chord::parse(keys[choice % keys.len()]), &frame.focus_order, &mut Some(AWKWARD.to_owned()))
                }
            }
            frame = paint(&mut app, &pointer);
            app.recover_focus(&frame.focus_order);
            prop_assert!(frame.focus_order.contains(&app.focus()) && app.focus() != Action::Nothing);
        }
        Ok(())
    });
    outcome.unwrap();
}
