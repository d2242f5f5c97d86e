//! A database that an ordinary role owns, an agent on it, and the test as the person who undoes.

use std::sync::{Arc, LazyLock};

use ide99_cluster::Cluster;
use ide99_core::undo::{ChangeId, Effects, Recovery, Refusal};
use ide99_core::{Dialog, PersonEvent, Undo, UndoStage};
use ide99_undo::Change;
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, SHOP, eventually};

pub(super) const FIXTURE: &str = include_str!("../data/undo-fixture.sql");

const CONTENTS: &str = r#"
    SELECT format('SELECT %L, string_agg(concat(t.*), E''\n'' ORDER BY concat(t.*) COLLATE "C") FROM ONLY %s t', name, name)
    FROM pg_class, format('%s.%I', relnamespace::regnamespace, relname) name
    WHERE relkind = 'r' AND oid >= 16384 ORDER BY name COLLATE "C" \gexec
"#;

pub(super) struct Stage<'a> {
    pub agent: Agent,
    pub ide: Ide,
    pub db: Db<'a>,
}

/// Its role has the database's name.
pub(super) fn owned<'a>(script: &str) -> Db<'a> {
    static SERVER: LazyLock<Cluster> = LazyLock::new(|| {
        let anyone = "local all all trust\nhost all all 127.0.0.1/32 trust";
        Cluster::builder().tcp().file("pg_hba.conf", anyone).setting("max_connections", "300").start().unwrap()
    });
    let db = Db::on(&SERVER, "");
    db.sql(&format!(
        "CREATE ROLE {0} LOGIN; GRANT ALL ON SCHEMA public TO {0}; ALTER DATABASE {0} OWNER TO {0}",
        db.name
    ));
    as_owner(&db, script);
    db
}

#[track_caller]
pub(super) fn as_owner(db: &Db<'_>, script: &str) -> String {
    db.sql(&format!("SET ROLE {};\n{script}", db.name))
}

/// Every row of every table.
pub(super) fn contents(db: &Db<'_>) -> String {
    db.sql(CONTENTS)
}

impl<'a> Stage<'a> {
    pub(super) fn new(script: &str) -> Self {
        let db = owned(script);
        Self::on(Ide::open(&db.cluster.url_as(&db.name, &db.name)), db)
    }

    pub(super) fn on(ide: Ide, db: Db<'a>) -> Self {
        Self { agent: ide.agent(), ide, db }
    }

    pub(super) fn contents(&self) -> String {
        contents(&self.db)
    }

    /// Approves it once. A preview that a busy machine cut short is denied, and taken again.
    #[track_caller]
    pub(super) fn attempt_after(&mut self, sql: &str, meanwhile: impl FnOnce(&Db<'_>)) -> (Dialog, Value) {
        let tool = if ide99_core::sql::split(sql).len() > 1 { "db_ddl" } else { "db_query_write" };
        for _ in 0..20 {
            let call = self.agent.start(tool, json!({"sql": sql}));
            let dialog = self.ide.dialog_of(&mut self.agent, call);
            if dialog.bound.recovery().is_some() && !format!("{:?}", dialog.impact).contains("ran out of time") {
                meanwhile(&self.db);
                self.ide.allow(&dialog);
                return (dialog, self.agent.finish(call));
            }
            self.ide.answer(&dialog, ide99_core::Answer::Deny, "");
            self.agent.finish(call);
        }
        panic!("the dialog never said whether this can be undone: {sql}")
    }

    #[track_caller]
    pub(super) fn attempt(&mut self, sql: &str) -> (Dialog, Value) {
        self.attempt_after(sql, |_| ())
    }

    /// It must commit at the first approval, and keep the dialog's word.
    #[track_caller]
    pub(super) fn write(&mut self, sql: &str) -> Arc<Change> {
        let (dialog, result) = self.attempt(sql);
        assert_eq!(
            result["committed"],
            true,
            "{sql}: {result}\n{:?}",
            self.ide.look(&mut self.agent, "db_ddl", json!({"sql": sql})).0.bound.recovery()
        );
        let change = self.newest();
        assert!(Recovery::keeps(dialog.bound.recovery(), Some(&change.recovery)), "{sql}");
        change
    }

    pub(super) fn newest(&self) -> Arc<Change> {
        self.ide.vault.history().changes[0].clone()
    }

    /// Starts the undo, and waits for what its trial shows.
    #[track_caller]
    pub(super) fn try_undo(&self, changes: &[ChangeId]) -> Undo {
        try_undo(&self.ide, changes)
    }

    #[track_caller]
    pub(super) fn confirm(&self, undo: &Undo) -> Result<Arc<Effects>, Arc<Refusal>> {
        confirm(&self.ide, undo)
    }

    #[track_caller]
    pub(super) fn undo(&self, change: &Change) -> Result<Arc<Effects>, Arc<Refusal>> {
        self.confirm(&self.try_undo(&[change.id]))
    }

    pub(super) fn script(&self, change: &Change) -> String {
        let mut script = Vec::new();
        ide99_undo::write_script(&self.ide.vault, change, &mut script).unwrap();
        String::from_utf8(script).unwrap()
    }
}

#[track_caller]
pub(super) fn try_undo(ide: &Ide, changes: &[ChangeId]) -> Undo {
    let earlier = ide.snapshot().undo.map(|undo| undo.call);
    ide.host.undo(SHOP, changes.to_vec());
    let is_ready =
        |undo: &Undo| Some(undo.call) != earlier && matches!(undo.stage, UndoStage::Asking | UndoStage::Refused(_));
    eventually("the trial's end", || ide.snapshot().undo.filter(is_ready))
}

#[track_caller]
pub(super) fn confirm(ide: &Ide, undo: &Undo) -> Result<Arc<Effects>, Arc<Refusal>> {
    ide.host.send(PersonEvent::UndoConfirmed { call: undo.call, chose_restore: true });
    eventually("the undo's end", || match ide.snapshot().undo.map(|undo| undo.stage) {
        None => Some(Ok(undo.shown.clone().unwrap())),
        Some(UndoStage::Refused(refusal)) => Some(Err(refusal)),
        Some(_) => None,
    })
}
