//! Completion, and what the name at the caret or under the mouse means.

use ide99_core::assist::{self, Looked, Meaning};
use ide99_core::catalog::Object;
use ide99_workbench::LinkJob;

use super::message::Message;
use super::state::{Editor, Hint};
use super::tab::Tab;
use crate::pane::completion::Popup;
use crate::pane::{Context, Event, Model, Picking, objects};
use crate::strings::Strings;
use crate::widgets::Item;

const MOST_DESCRIBED: usize = 6;

impl Tab {
    pub(super) fn look_up(&mut self, offset: usize, model: &Model) -> Looked {
        let (text, start) = self.restarts.near(&mut self.buffer, offset);
        assist::look_up(&text, offset - start, model.names(self.connection)).moved(start)
    }
}

pub(super) fn describe(strings: &Strings, looked: &Looked) -> Option<String> {
    let Some(Meaning::Objects(all)) = &looked.meaning else { return None };
    Some(
        all.iter().take(MOST_DESCRIBED).map(|object| objects::describe(strings, object)).collect::<Vec<_>>().join("\n"),
    )
}

impl Editor {
    pub(super) fn complete(&mut self, was_asked: bool, cx: &mut Context) {
        let (place, tab) = (self.place(), &mut self.tabs[self.active]);
        let caret = tab.buffer.caret();
        let (text, start) = tab.restarts.near(&mut tab.buffer, caret);
        let found = assist::suggest(&text, caret - start, (cx.model.names(tab.connection), &self.snippets), was_asked);
        self.awaited = (!found.wanted.is_empty()).then_some((place, Message::Suggest { was_asked }));
        cx.want(tab.connection, found.wanted);
        self.hint = (!found.signatures.is_empty()).then(|| Hint { place, text: found.signatures.join("\n") });
        self.popup = Popup::of(start + found.range.start..start + found.range.end, found.items, was_asked);
    }

    /// `message` is [`Message::Describe`] or [`Message::Definition`]. It waits once for a table's columns.
    pub(super) fn explain_name(&mut self, message: &Message, may_wait: bool, cx: &mut Context) {
        let (place, tab) = (self.place(), &mut self.tabs[self.active]);
        let looked = tab.look_up(tab.buffer.caret(), cx.model);
        let is_description = *message == Message::Describe;
        if may_wait && cx.want(tab.connection, looked.wanted.iter().copied()) {
            self.awaited = Some((place, if is_description { Message::Describe } else { Message::Definition }));
            return;
        }
        match (&looked.meaning, tab.connection) {
            (Some(Meaning::Declared(span)), _) => {
                tab.buffer.select(span.clone());
                tab.scroll.follow = true;
            }
            (Some(_), _) if is_description => {
                self.hint = describe(&cx.model.strings, &looked).map(|text| Hint { place, text })
            }
            (Some(Meaning::Objects(all)), Some(connection)) if all.len() == 1 => {
                cx.on(connection, LinkJob::Source(all[0].clone()))
            }
            (Some(Meaning::Objects(all)), Some(connection)) => {
                let item = |it: &std::sync::Arc<Object>| {
                    Item::new(
                        format!("{}{}", it.name, it.detail),
                        String::new(),
                        Message::Source(connection, it.clone()),
                    )
                };
                cx.tell(Event::Pick(Picking::Search(cx.tr("editor-overloads"), all.iter().map(item).collect())));
            }
            _ => cx.say(cx.tr("editor-unknown-name")),
        }
    }

    /// Definitions have come. What waited for them is done again, unless the person has gone on.
    pub(super) fn take_definitions(&mut self, cx: &mut Context) {
        match self.awaited.take().filter(|(place, _)| *place == self.place()) {
            Some((_, Message::Suggest { was_asked })) => self.complete(was_asked, cx),
            Some((_, message)) => self.explain_name(&message, false, cx),
            None => {}
        }
        self.checking.checked = None;
    }
}
