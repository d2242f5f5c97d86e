//! What the workbench and the host report.

use ide99_core::{ConnectionId, ErrorCode, Failure};
use ide99_profile::SavedConnection;
use ide99_workbench::{CANCELLED, Job, LinkState, RunEvent, Transaction, Update};

use super::connections::{Link, Logins};
use super::run::Run;
use super::tree::Tree;
use super::{App, Demo, Effect, Field, Overlay, Pending, Question, Screen};
use crate::editor::buffer::Buffer;

const TOO_MANY_CONNECTIONS: &str = "53300";
const DEMO_QUERY: &str = "\
SELECT c.name, c.country, count(*) AS orders, sum(o.total) AS spent
FROM customers c
JOIN orders o ON o.customer_id = c.id
WHERE o.status = 'delivered'
GROUP BY c.id
ORDER BY spent DESC;

";

impl App {
    pub(crate) fn update(&mut self, mut update: Update) {
        match &mut update {
            Update::Schemas(Err(Failure { message, .. }))
            | Update::Relations(_, Err(Failure { message, .. }))
            | Update::Members(_, Err(Failure { message, .. }))
            | Update::Health(Err(Failure { message, .. }))
            | Update::Run(_, RunEvent::Failed(_, Failure { message, .. }))
            | Update::Link(LinkState::Failed(message))
            | Update::Problem(message)
                if message == CANCELLED =>
            {
                *message = self.strings.get("run-cancelled");
            }
            _ => {}
        }
        match update {
            Update::Agents(snapshot) => self.follow_agents(*snapshot),
            Update::SecondWindow => self.is_second_window = true,
            Update::ListenFailed(problem) => self.listen_problem = Some(problem),
            Update::Log(records) => self.log.take(records, &self.text_of(Field::LogFilter)),
            Update::ClientSnippets(snippets) => self.client_snippets = snippets,
            Update::StartingDemo => {
                self.demo = Some(Demo::Starting);
                if self.tab().buffer.is_empty() && self.tab().file.is_none() {
                    self.tab_mut().buffer = Buffer::at_end(DEMO_QUERY);
                }
            }
            Update::DemoFailed(problem) => self.demo = Some(Demo::Failed(problem)),
            Update::Switched(link) => self.switched(link),
            Update::Link(state) => self.set_link_state(state),
            Update::Tested(outcome) => self.form_answered(outcome),
            Update::Logins(found, problems) => self.logins_found(Logins { found, problems }),
            Update::NoKeyring => self.complain(self.strings.get("connection-no-keyring")),
            Update::Run(tab, event) => self.run_event(tab, event),
            Update::Schemas(schemas) => {
                match (&schemas, &mut self.link) {
                    (Ok(_), Some(link)) if link.is_down() => link.state = Some(LinkState::Connected(String::new())),
                    // The tabs may hold every connection that is allowed, and work.
                    (Err(failure), _) if failure.sqlstate.as_deref() == Some(TOO_MANY_CONNECTIONS) => {}
                    (Err(failure), Some(link)) if failure.code == ErrorCode::NoConnection => {
                        link.state = Some(LinkState::Failed(failure.message.clone()));
                    }
                    _ => {}
                }
                self.change_tree(|tree| tree.set_schemas(schemas));
            }
            Update::Completions(completions) => completions.into_iter().for_each(|found| self.completions = found),
            Update::Relations(schema, relations) => self.change_tree(|tree| tree.set_relations(schema, relations)),
            Update::Members(relation, members) => self.change_tree(|tree| tree.set_members(&relation, members)),
            Update::Ddl(relation, ddl) => _ = self.open_tab(Some(format!("{} · DDL", relation.name)), &ddl),
            Update::Health(health) => self.health = Some(health),
            Update::Sorted { tab, statement, table, column, descending } => {
                self.sorted(tab, statement, table, (column, descending))
            }
            Update::Clipboard(text) => self.effects.push(Effect::Copy(text)),
            Update::Exported(path, table) => {
                let rows = self.strings.counted("count-rows", table.row_count() as u64);
                let values = [("path", &*path.to_string_lossy()), ("rows", &rows)];
                if table.is_complete() {
                    self.say(self.strings.with("export-done", &values));
                } else {
                    self.complain(self.strings.with("export-partial", &values));
                }
            }
            Update::Tabs(tabs) => self.restore_tabs(tabs),
            Update::TabsKept(result) => _ = self.tabs_kept(result),
            Update::History(history) => self.history = history,
            Update::Connections(connections) => self.connections = connections,
            Update::ConnectionSaved(Ok(())) => self.form_saved(),
            Update::ConnectionSaved(Err(problem)) => self.form_answered(Err(problem)),
            Update::Opened(file, text) => self.opened(file, &text),
            Update::Saved { tab, file, revision } => self.saved(tab, file, revision),
            Update::NotSaved { tab, on_disk } => self.not_saved(tab, on_disk),
            Update::FileChanged(file, text) => self.file_changed(&file, &text),
            Update::Problem(problem) => self.complain(problem),
            Update::Terminated => self.leave(),
        }
    }

    fn switched(&mut self, link: Option<(ConnectionId, SavedConnection)>) {
        if let (Some(Demo::Starting), Some((_, saved))) = (&self.demo, &link) {
            self.demo = Some(Demo::Running(saved.clone()));
        }
        let had_link =
            std::mem::replace(&mut self.link, link.map(|(id, saved)| Link { id, saved, state: None })).is_some();
        (self.health, self.last_result, self.completions) = Default::default();
        self.fields.remove(&Field::TreeFilter);
        self.tree = Tree::default();
        // A statement typed while the first connection was being made goes on to run on it.
        if had_link {
            self.tabs.iter_mut().for_each(|tab| (tab.run, tab.transaction) = (Run::default(), Transaction::Idle));
        }
        while let Some(Overlay::Password(_) | Overlay::Question(Question { then: Pending::Run(_), .. })) =
            self.overlay()
        {
            self.close_overlay();
        }
    }

    fn set_link_state(&mut self, state: LinkState) {
        match &state {
            LinkState::Connected(_) => self.job(Job::Catalog),
            LinkState::NeedsPassword(complaint) => self.ask_for_password(complaint.clone()),
            LinkState::Failed(_) => {}
        }
        if self.screen == Screen::Health {
            self.check_health();
        }
        self.link.iter_mut().for_each(|link| link.state = Some(state.clone()));
    }
}
