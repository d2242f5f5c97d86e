//! The list's cursor, and the dialogs that are open.

use std::collections::VecDeque;

use ide99_core::ConnectionId;

use super::form::Form;
use super::message::{FormAction, Part};
use crate::pane::looks::{environment_name, tone_of};
use crate::pane::{Context, Event, Intent, Link, Model, Picking, Request};
use crate::widgets::editing::Buffer;
use crate::widgets::{Item, List};

#[derive(Default)]
pub(crate) struct Connections {
    pub(super) list: List,
    pub(super) form: Option<Form>,
    /// Each with the server's complaint and what has been typed. The first is on show, once the form has closed.
    pub(super) prompts: VecDeque<(ConnectionId, String, Buffer)>,
}

pub(super) fn offer(cx: &mut Context) {
    let item = |link: &Link| {
        let environment = environment_name(&cx.model.strings, link.saved.environment);
        Item {
            tone: Some(tone_of(link.saved.environment)),
            ..Item::new(link.name.clone(), environment, Intent::Visit(link.id))
        }
    };
    let items = cx.model.connections.listed().into_iter().map(item).collect();
    cx.tell(Event::Pick(Picking::Search(cx.tr("connection-pick"), items)));
}

impl Connections {
    pub(super) fn under_cursor<'a>(&self, model: &'a Model) -> Option<&'a Link> {
        model.connections.listed().get(self.list.cursor).copied()
    }

    /// So that a command from the palette is for the active connection.
    pub(super) fn follow_active(&mut self, model: &Model) {
        let place = model.connections.listed().iter().position(|link| Some(link.id) == model.connection);
        place.into_iter().for_each(|place| self.list.go(place));
    }

    pub(super) fn open_form(&mut self, link: Option<&Link>, cx: &mut Context) {
        let form = self.form.insert(Form::new(link));
        cx.focus(Part::Field(form.first_field()));
    }

    pub(super) fn accept(&mut self, cx: &mut Context) {
        match &mut self.form {
            Some(form) => match &form.import {
                Some(import) => form.act(FormAction::TakeLogin(import.list.cursor), cx),
                None => form.ask_to_save(cx),
            },
            None => {
                self.prompts.pop_front().into_iter().for_each(|(id, _, typed)| cx.ask(Request::LogIn(id, typed.text())))
            }
        }
    }

    pub(super) fn saved(&mut self, result: &Result<(), String>, cx: &mut Context) {
        match (result, &mut self.form) {
            (Err(problem), Some(form)) => form.answered(Err(problem.clone())),
            (Err(problem), None) => cx.complain(problem.clone()),
            (Ok(()), _) => {
                let Some(Form { link, submitted: Some((saved, password)), .. }) =
                    self.form.take_if(|it| it.submitted.is_some())
                else {
                    return;
                };
                cx.ask(Request::Saved { replaces: link, saved, password });
            }
        }
    }
}
