//! No value of a hidden column reaches an agent.

mod cases;
mod comparison;
mod definitions;
mod doors;
mod rules;

use std::sync::Arc;

use ide99_core::desk::Desk;
use ide99_core::hidden::{Pattern, Rules};
use ide99_core::{Config, Presence};
use ide99_host::Access;
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, eventually};

const FIXTURE: &str = include_str!("../data/hidden-fixture.sql");
/// The secrets need no rule.
const HIDE: &str = "public.users.email, billing.cards.number";

struct Scene {
    db: Db<'static>,
    ide: Ide,
    agent: Agent,
}

fn rules(hide: &str) -> Option<Arc<Rules>> {
    Some(Arc::new(Rules { hide: Pattern::list(hide).unwrap().into_iter().collect(), ..Rules::default() }))
}

impl Scene {
    fn new(more: &str) -> Self {
        Self::of(Db::new(&format!("{FIXTURE}{more}")), None)
    }

    fn of(db: Db<'static>, desk: Option<Arc<dyn Desk>>) -> Self {
        let ide = Ide::with_desk(&db.url(), Config::new(Presence::Window), desk);
        ide.connect_with(
            &db.url(),
            false,
            Access { keeper: Some(ide.keeper()), hidden: rules(HIDE), ..Access::default() },
        );
        let agent = ide.trusted_agent();
        Self { db, ide, agent }
    }

    /// Allows whatever asks, and makes sure that the marker is not in the reply.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let call = self.agent.start(tool, arguments.clone());
        let dialog = eventually("a reply or a dialog", || match self.agent.has_reply(call) {
            true => Some(None),
            false => self.ide.ready_dialog().map(Some),
        });
        dialog.iter().for_each(|dialog| self.ide.allow(dialog));
        let reply = self.agent.finish(call);
        assert!(!reply.to_string().to_uppercase().contains("CANARY"), "{arguments}: {reply}");
        reply
    }

    /// Through the tool that takes it.
    #[track_caller]
    fn send(&mut self, sql: &str) -> Value {
        let tools: &[&str] = match ide99_core::sql::split(sql).len() {
            1 => &["db_query_readonly", "db_query_write"],
            _ => &["db_ddl"],
        };
        let mut replies = tools.iter().map(|tool| self.call(tool, json!({"sql": sql})));
        replies.find(|reply| reply["error"] != "wrong_tool").unwrap()
    }

    #[track_caller]
    fn withholds(&mut self, all: &[&str]) {
        let passed = all.iter().map(|sql| (sql, self.send(sql))).filter(|(_, reply)| reply["error"] != "withheld");
        let passed: Vec<_> = passed.map(|(sql, reply)| format!("{sql}: {reply}")).collect();
        assert!(passed.is_empty(), "{}", passed.join("\n"));
    }

    #[track_caller]
    fn answers(&mut self, all: &[&str]) {
        let failed = all.iter().map(|sql| (sql, self.send(sql))).filter(|(_, reply)| reply.get("error").is_some());
        let failed: Vec<_> = failed.map(|(sql, reply)| format!("{sql}: {reply}")).collect();
        assert!(failed.is_empty(), "{}", failed.join("\n"));
    }
}
