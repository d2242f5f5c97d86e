//! Asking for a statement's parameters. A tab remembers their values while the window is open.

use std::rc::Rc;

use ide99_core::sql;

use super::message::Message;
use super::tab::{Script, Tab};
use crate::pane::{Context, Event, Prompt};
use crate::widgets::Id;

const MOST_PARAMETERS: usize = 200;

impl Tab {
    pub(super) fn start_with_values(&mut self, script: Script, cx: &mut Context) {
        let mut names: Vec<String> = Vec::new();
        for name in sql::parameters(&script.sql).into_iter().map(|span| &script.sql[span]) {
            if names.len() <= MOST_PARAMETERS && !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        match names.len() {
            0 => return self.start(script, cx),
            1..=MOST_PARAMETERS => {}
            _ => return cx.complain(cx.with("editor-parameter-limit", &[("count", &MOST_PARAMETERS.to_string())])),
        }
        names.sort_by_key(|name| name[1..].parse().unwrap_or(u32::MAX));
        let fields = names
            .iter()
            .map(|name| (name.clone(), self.values.get(name).cloned().unwrap_or(Some(String::new()))))
            .collect();
        let id = self.id;
        let then = Rc::new(move |values| Id::new(Message::RunWith(id, names.iter().cloned().zip(values).collect())));
        cx.tell(Event::Prompt(Prompt {
            title: cx.tr("editor-parameters"),
            fields,
            allows_null: true,
            yes: "run-statement",
            then,
        }));
        self.unfilled = Some(script);
    }

    pub(super) fn take_values(&mut self, values: &[(String, Option<String>)], cx: &mut Context) {
        self.values.extend(values.iter().cloned());
        self.unfilled.take().into_iter().for_each(|script| self.start(self.filled(script), cx));
    }

    /// With each parameter whose value is known replaced by a constant.
    pub(super) fn filled(&self, script: Script) -> Script {
        let (mut sql, mut done, mut shifts) = (String::new(), 0, Vec::new());
        for span in sql::parameters(&script.sql) {
            if let Some(value) = self.values.get(&script.sql[span.clone()]) {
                sql += &script.sql[done..span.start];
                let start = sql.len();
                sql += &sql::parameter_value(value.as_deref());
                done = span.end;
                shifts.push((start..sql.len(), span));
            }
        }
        Script { sql: (sql + &script.sql[done..]).into(), shifts, ..script }
    }
}
