//! Saving and deleting the person's snippets.

use std::rc::Rc;

use ide99_core::assist::Snippet;
use ide99_core::sql;
use ide99_workbench::StoreJob;

use super::message::Message;
use super::state::Editor;
use crate::pane::{Context, Event, Picking, Prompt, Question};
use crate::widgets::editing::is_word;
use crate::widgets::{Id, Item};

impl Editor {
    /// Of the selection, or else the statement at the caret.
    pub(super) fn ask_to_name_snippet(&self, cx: &mut Context) {
        let Some(sql) = self.tab().selection_or_statement().map(|range| self.tab().buffer.slice(range).into_owned())
        else {
            return;
        };
        let then = Rc::new(move |mut values: Vec<Option<String>>| {
            Id::new(Message::KeepSnippet(values.pop().flatten().unwrap_or_default().trim().to_owned(), sql.clone()))
        });
        cx.tell(Event::Prompt(Prompt::one(
            cx.tr("snippet-save"),
            (cx.tr("snippet-name"), String::new()),
            "menu-save",
            then,
        )));
    }

    pub(super) fn keep_snippet(&self, name: &str, sql: &str, cx: &mut Context) {
        let change = Message::ChangeSnippet(name.to_owned(), Some(sql.to_owned()));
        match self.snippets.iter().find(|snippet| snippet.name == name) {
            _ if !name.starts_with(char::is_alphabetic) || !name.chars().all(is_word) => {
                cx.complain(cx.tr("snippet-bad-name"))
            }
            Some(old) => ask("snippet-replace", old, ("find-replace", change), cx),
            None => cx.send(change),
        }
    }

    pub(super) fn offer_snippets_to_delete(&self, cx: &mut Context) {
        let item = |it: &Snippet| {
            Item::new(
                it.name.clone(),
                ide99_core::clip(&sql::summary(&it.sql), 50).into_owned(),
                Message::DeleteSnippet(Some(it.name.clone())),
            )
        };
        cx.tell(Event::Pick(Picking::Search(cx.tr("snippet-delete"), self.snippets.iter().map(item).collect())));
    }

    pub(super) fn ask_to_delete_snippet(&self, name: &str, cx: &mut Context) {
        let old = self.snippets.iter().find(|snippet| snippet.name == name);
        old.into_iter().for_each(|old| {
            ask("snippet-really-delete", old, ("button-delete", Message::ChangeSnippet(name.to_owned(), None)), cx)
        });
    }
}

fn ask(title: &str, old: &Snippet, (button, message): (&'static str, Message), cx: &mut Context) {
    let question =
        Question::new(cx.with(title, &[("name", &old.name)]), cx.tr("snippet-lost"), (button, Id::new(message)));
    cx.tell(Event::Ask(Question { sql: Some(old.sql.clone()), ..question }));
}

pub(super) fn change(name: &str, sql: Option<&str>, cx: &mut Context) {
    cx.store(StoreJob::ChangeSnippet(name.to_owned(), sql.map(str::to_owned)));
}
