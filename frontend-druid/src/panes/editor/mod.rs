//! The tabs and their SQL. Each tab belongs to one connection, and leaves it only by a command of its own.

mod assisting;
mod checking;
mod editing;
mod files;
mod highlight;
mod keeping;
mod message;
mod parameters;
mod reshaping;
mod run;
mod snippets;
mod state;
mod stopped;
mod tab;
mod tabs;
#[cfg(test)]
mod tests;
mod view;

use std::time::Instant;

use ide99_workbench::{LinkJob, LinkUpdate, RunEvent, StoreJob, Transaction, Update};

use self::message::{Message, Part};
pub(super) use self::state::Editor;
use crate::desk::{OnShow, OpenText};
use crate::keys::Chord;
use crate::pane::completion::Popup;
use crate::pane::{Context, EDITOR, Event, Intent, Model, Pane, Phase, Request, Slot};
use crate::widgets::{Command, Id, Rect, Ui};

impl Editor {
    fn update(&mut self, message: &Message, cx: &mut Context) {
        match *message {
            Message::Focus => cx.send(Intent::Show(EDITOR)),
            Message::NewTab => self.new_tab(cx),
            Message::Select(id) => self.index_of(id).into_iter().for_each(|index| self.select(index, cx)),
            Message::Step(by) => {
                self.select((self.active as isize + by).rem_euclid(self.tabs.len() as isize) as usize, cx)
            }
            Message::PickTab => self.offer_tabs(cx),
            Message::Close(id) => self.ask_to_close(id.unwrap_or(self.tab().id), cx),
            Message::CloseAnyway(id) => self.close(id, cx),
            Message::Reopen => self.reopen(cx),
            Message::Rename(None) => self.ask_for_title(cx),
            Message::Rename(Some((id, ref title))) => self.rename(id, title),
            Message::Shift(by) => {
                self.reorder(self.active, self.active.saturating_add_signed(by));
                self.strip.follow = true;
            }
            Message::Move(id, connection) => self.ask_to_move(id, connection, cx),
            Message::MoveAnyway(id, connection) => self.move_tab(id, connection, cx),

            Message::OpenFile => files::choose_to_open(cx),
            Message::Open(ref path) => cx.store(StoreJob::Open(path.clone())),
            Message::Save if self.tab().file.is_some() => self.save(self.tab().id, None, false, cx),
            Message::Save | Message::SaveAs => self.choose_to_save(cx),
            // The system's dialog has asked about replacing the file.
            Message::SaveTo(id, ref path) => self.save(id, Some(path.clone()), true, cx),
            Message::Overwrite(id) => self.save(id, None, true, cx),
            Message::Reload(id) => self.take_file_on_disk(id, cx),
            Message::QuitAnyway => self.leave(cx),

            Message::Keys(keys) => _ = self.text_key(&Chord::parse(keys), cx),
            Message::Suggest { was_asked } => self.complete(was_asked, cx),
            Message::Describe | Message::Definition => self.explain_name(message, true, cx),
            Message::Source(connection, ref object) => cx.on(connection, LinkJob::Source(object.clone())),
            Message::Format => self.tab_mut().format(cx),
            Message::GoToLine(None) => self.tab().ask_for_line(cx),
            Message::GoToLine(Some(ref line)) => {
                self.tab_mut().go_to_line(line, cx);
                cx.focus(Part::Text);
            }
            Message::GoToBracket => self.tab_mut().go_to_bracket(),
            Message::AddCaret(by) => self.tab_mut().buffer.add_caret_in_row(by),
            Message::AddOccurrence => self.tab_mut().buffer.add_next_occurrence(),
            Message::SaveSnippet => self.ask_to_name_snippet(cx),
            Message::KeepSnippet(ref name, ref sql) => self.keep_snippet(name, sql, cx),
            Message::DeleteSnippet(None) => self.offer_snippets_to_delete(cx),
            Message::DeleteSnippet(Some(ref name)) => self.ask_to_delete_snippet(name, cx),
            Message::ChangeSnippet(ref name, ref sql) => snippets::change(name, sql.as_deref(), cx),
            Message::Accept(index) => Popup::accept(&mut self.popup, index, &mut self.tabs[self.active].buffer),
            Message::Find { replace } => self.open_find(replace, cx),
            Message::FindNext { forward } => self.find_next(forward),
            Message::Replace { all } => self.replace(all, cx),
            Message::Back => {
                self.find.is_open = false;
                cx.send(Intent::Show(EDITOR));
            }

            Message::RunScript => self.run_script(cx),
            Message::RunWith(id, ref values) => {
                self.with_id(id).into_iter().for_each(|tab| tab.take_values(values, cx))
            }
            Message::Resume { skip } => self.resume(skip, cx),
            Message::Cancel => self.cancel(self.tab().id, cx),
            Message::Confirm(id) => self.confirm(id, cx),
            Message::Decline(id) => self.cancel(id, cx),
            Message::Commit => self.run_aside("COMMIT", cx),
            Message::Rollback => self.run_aside("ROLLBACK", cx),
        }
        if matches!(message, Message::Format | Message::GoToBracket | Message::AddCaret(_) | Message::AddOccurrence) {
            (self.popup, self.tab_mut().scroll.follow) = (None, true);
        }
    }

    fn take_update(&mut self, update: &Update, cx: &mut Context) {
        match update {
            Update::On(_, LinkUpdate::Run(_, RunEvent::Done(..))) => self.doubt_again(),
            Update::On(_, LinkUpdate::Run(tab, event)) => self.take_run_event(*tab, event, cx),
            Update::On(connection, LinkUpdate::Catalog(Ok(_))) => self.take_catalog(*connection),
            Update::On(_, LinkUpdate::Definitions(..)) => self.take_definitions(cx),
            Update::Snippets(snippets) => self.snippets.clone_from(snippets),
            Update::Tabs(saved) => self.restore(saved, cx),
            Update::TabsKept(result) => self.tabs_kept(result, cx),
            Update::Opened(file, text) => self.opened(file, text, cx),
            Update::Saved { tab, file, revision } => self.saved(*tab, file, *revision),
            Update::NotSaved { tab, on_disk } => self.not_saved(*tab, on_disk.clone(), cx),
            Update::FileChanged(file, text) => self.file_changed(file, text, cx),
            Update::Terminated => self.leave(cx),
            _ => {}
        }
    }
}

impl Pane for Editor {
    fn commands(&self) -> Vec<Command> {
        message::commands()
    }

    fn allows(&self, message: &Id, model: &Model) -> bool {
        let (tab, session) = (self.tab(), model.session(self.tab().id));
        // On another screen the person cannot see what would run or change.
        let is_seen = model.shows_editor();
        match (message.get(), message.get()) {
            (Some(Message::Resume { skip }), _) => {
                is_seen && tab.resume_line(session).is_some() && (!skip || tab.can_skip())
            }
            (Some(Message::Reopen), _) => !self.closed.is_empty(),
            (Some(Message::DeleteSnippet(_)), _) => !self.snippets.is_empty(),
            (Some(Message::Cancel), _) => is_seen && session.phase != Phase::Idle,
            (Some(Message::Commit), _) => is_seen && session.transaction == Transaction::Open,
            (Some(Message::Rollback), _) => is_seen && session.transaction != Transaction::Idle,
            (Some(Message::RunScript | Message::Keys(_) | Message::Suggest { .. } | Message::Replace { .. }), _)
            | (Some(Message::Describe | Message::Definition | Message::Format | Message::SaveSnippet), _)
            | (Some(Message::GoToLine(_) | Message::GoToBracket | Message::AddCaret(_) | Message::AddOccurrence), _)
            | (_, Some(Intent::Run(_))) => is_seen && !model.is_data_tab,
            (Some(Message::Save | Message::SaveAs | Message::Find { .. } | Message::FindNext { .. }), _) => {
                !model.is_data_tab
            }
            _ => true,
        }
    }

    fn is_harmless(&self, message: &Id) -> bool {
        use Message::{Back, Find, FindNext, Focus, NewTab, Select, Step};
        matches!(message.get(), Some(Focus | NewTab | Select(_) | Step(_) | Find { .. } | FindNext { .. } | Back))
    }

    fn send(&mut self, message: &Id, cx: &mut Context) {
        match (message.get(), message.get()) {
            (Some(own), _) => self.update(own, cx),
            (_, Some(Intent::Run(purpose))) => self.run_at_caret(*purpose, cx),
            (_, Some(Intent::MoveTab)) => self.offer_connections(cx),
            _ => {}
        }
    }

    fn hear(&mut self, event: &Event, cx: &mut Context) {
        match event {
            Event::Update(update) => self.take_update(update, cx),
            Event::OpenTab(new) => self.open(new, cx),
            Event::Visit(connection) => self.visit(*connection, cx),
            Event::Reset(connection) => self.reset(*connection, cx),
            Event::Quitting => self.quit(cx),
            Event::Browsed { tab, title, sql } => self.rewrite(*tab, title, sql),
            _ => {}
        }
    }

    fn key(&mut self, focus: &Id, chord: &Chord, cx: &mut Context) -> bool {
        match focus.get() {
            Some(Part::Text) => self.text_key(chord, cx),
            Some(field) => self.find_key(field, chord, cx),
            None => false,
        }
    }

    fn wants_tick(&self, model: &Model) -> bool {
        self.has_tabs_to_keep(model) || self.has_text_to_check(model) || model.session(self.tab().id).is_running()
    }

    fn tick(&mut self, now: Instant, cx: &mut Context) {
        self.keep_tabs(now, cx);
        self.check_after_pause(now, cx);
        if cx.model.session(self.tab().id).is_running() {
            cx.ask(Request::Repaint);
        }
    }

    fn painted(&mut self, cx: &mut Context) {
        cx.want(self.tab().connection, std::mem::take(&mut self.wanted));
        self.due.take().into_iter().for_each(|message| cx.send(message));
    }

    /// Of each connection, the tab that the person used last.
    fn share(&self, on_show: &mut OnShow) {
        let mut tabs: Vec<_> = self.tabs.iter().collect();
        tabs.sort_by_key(|tab| tab.used);
        on_show.proposals = tabs.iter().filter(|tab| tab.agent.is_some()).count();
        for (connection, buffer) in tabs.into_iter().filter_map(|tab| Some((tab.connection?, &tab.buffer))) {
            let text = OpenText { text: buffer.rope().clone(), selection: buffer.selection(), caret: buffer.caret() };
            on_show.texts.insert(connection, text);
        }
    }

    fn view(&mut self, ui: &mut Ui, slot: Slot, rect: &mut Rect, model: &Model) {
        self.show(ui, slot, rect, model);
    }
}
