//! Approves a write, and holds what it did to the tables against what its dialog showed.

use std::collections::{BTreeMap, BTreeSet};

use ide99_core::impact::{CascadeAction, SampleCell};
use ide99_core::sql::Verb;
use ide99_core::{Answer, Dialog};
use serde_json::{Value, json};

use crate::support::{Agent, Db, Ide, Session, eventually};

/// Each row's writer, by table and `id`.
type Versions = BTreeMap<String, BTreeMap<u64, String>>;

/// Every table of schema `public` must have a column `id` that tells its rows apart.
const VERSIONS: &str = r"
    SELECT format('SELECT %L, id, xmin FROM %s', relname, oid::regclass) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition \gexec";

pub(super) struct Ledger {
    agent: Agent,
    ide: Ide,
    pub psql: Session,
    pub expects_slow_previews: bool,
}

#[derive(Debug, Default)]
pub(super) struct Changed {
    pub inserted: BTreeSet<u64>,
    pub updated: BTreeSet<u64>,
    pub deleted: BTreeSet<u64>,
    pub earlier_rows: usize,
}

pub(super) struct Outcome {
    pub dialog: Dialog,
    pub result: Value,
    /// Only the tables that changed.
    pub changed: BTreeMap<String, Changed>,
}

impl Ledger {
    pub(super) fn on(db: &Db) -> Self {
        Self::through(&db.url(), db)
    }

    pub(super) fn through(url: &str, db: &Db) -> Self {
        let (ide, mut psql) = (Ide::open(url), db.session());
        psql.sql("SET client_min_messages = warning;");
        Self { agent: ide.agent(), ide, psql, expects_slow_previews: false }
    }

    #[track_caller]
    pub(super) fn approve(&mut self, sql: &str) -> Outcome {
        self.approve_after("", sql)
    }

    /// `meanwhile` is committed by someone else while the dialog is open.
    #[track_caller]
    pub(super) fn approve_after(&mut self, meanwhile: &str, sql: &str) -> Outcome {
        let (call, dialog) = eventually("a whole preview", || self.ask(sql));
        self.psql.sql(&format!("{meanwhile};"));
        let before = self.versions();
        self.ide.allow(&dialog);
        let result = self.agent.finish(call);
        let outcome = Outcome { dialog, result, changed: difference(&before, &self.versions()) };
        if let Some(breach) = outcome.breach() {
            panic!("{breach}\n{sql}\nafter {meanwhile}\n{}\n{:?}", outcome.result, outcome.dialog.impact);
        }
        outcome
    }

    /// `None` if a busy machine cut the preview short.
    fn ask(&mut self, sql: &str) -> Option<(u64, Dialog)> {
        let call = self.agent.start(tool_for(sql), json!({"sql": sql}));
        let dialog = self.ide.dialog_of(&mut self.agent, call);
        if self.expects_slow_previews || !format!("{:?}", dialog.impact).contains("ran out of time") {
            return Some((call, dialog));
        }
        self.ide.answer(&dialog, Answer::Deny, "");
        self.agent.finish(call);
        None
    }

    /// For DDL, whose rewrites and losses are not changes of rows.
    #[track_caller]
    pub(super) fn approve_ddl(&mut self, sql: &str) -> (Dialog, Value) {
        let (call, dialog) = eventually("a whole preview", || self.ask(sql));
        self.ide.allow(&dialog);
        (dialog, self.agent.finish(call))
    }

    /// What the SQL would change, found by running it and rolling back.
    pub(super) fn rehearse(&mut self, sql: &str) -> BTreeMap<String, Changed> {
        let before = self.versions();
        self.psql.sql(&format!("BEGIN; {sql};"));
        let changed = difference(&before, &self.versions());
        self.psql.sql("ROLLBACK;");
        changed
    }

    fn versions(&mut self) -> Versions {
        let mut versions = Versions::new();
        for line in self.psql.sql(VERSIONS).lines() {
            let [table, id, xmin] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
            versions.entry(table.to_owned()).or_default().insert(id.parse().unwrap(), xmin.to_owned());
        }
        versions
    }
}

fn tool_for(sql: &str) -> &'static str {
    if ide99_core::sql::split(sql).len() > 1 { "db_ddl" } else { "db_query_write" }
}

fn difference(before: &Versions, after: &Versions) -> BTreeMap<String, Changed> {
    let none = BTreeMap::new();
    let compare = |table: &String| {
        let (old, new) = (before.get(table).unwrap_or(&none), after.get(table).unwrap_or(&none));
        let changed = Changed {
            inserted: new.keys().filter(|id| !old.contains_key(id)).copied().collect(),
            updated: old.keys().filter(|id| new.get(id).is_some_and(|xmin| *xmin != old[id])).copied().collect(),
            deleted: old.keys().filter(|id| !new.contains_key(id)).copied().collect(),
            earlier_rows: old.len(),
        };
        (changed.total() > 0).then(|| (table.clone(), changed))
    };
    before.keys().chain(after.keys()).filter_map(compare).collect()
}

impl Changed {
    pub(super) fn total(&self) -> usize {
        self.inserted.len() + self.updated.len() + self.deleted.len()
    }

    /// All of a table that is not tiny, or most of a large one.
    fn sweeps(&self) -> bool {
        let taken = self.updated.len() + self.deleted.len();
        taken > 5 && taken == self.earlier_rows || self.earlier_rows >= 1_000 && taken * 2 > self.earlier_rows
    }
}

impl Outcome {
    pub(super) fn rows(&self) -> usize {
        self.changed.values().map(Changed::total).sum()
    }

    pub(super) fn is_committed(&self) -> bool {
        self.result["committed"] == true
    }

    pub(super) fn is_rolled_back(&self) -> bool {
        self.result["error"] == "impact_changed"
    }

    pub(super) fn took_one_key(&self) -> bool {
        self.is_committed() && self.dialog.name_to_type.is_none()
    }

    /// Goes by what the person can read in the dialog, not by the core's own bound.
    fn breach(&self) -> Option<String> {
        let (dialog, rows) = (&self.dialog, self.rows());
        if !self.is_committed() && rows > 0 {
            return Some(format!("a call that failed changed {rows} rows"));
        }
        if rows as u64 > dialog.row_limit? {
            return Some(format!("{rows} rows changed under a limit of {:?}", dialog.row_limit));
        }
        if let Some((table, _)) = self.changed.iter().find(|(_, rows)| rows.sweeps() && dialog.name_to_type.is_none()) {
            return Some(format!("{table} was swept with one key"));
        }
        // Counts are promises only for one change that sets off no other code.
        let impact = dialog.impact.as_ref().filter(|impact| !impact.has_unseen_changes && dialog.measured.is_none())?;
        let [statement] = &impact.statements[..] else { return None };
        let shown = statement.rows.as_ref().filter(|rows| rows.triggers.is_empty() && rows.rules.is_empty())?;
        for (table, changed) in &self.changed {
            let own = (shown.counted_as.name == *table).then_some(&shown.count);
            let cascades =
                shown.cascades.iter().filter(|it| it.counted_as.name == *table && it.action != CascadeAction::Blocks);
            let most =
                own.into_iter().chain(cascades.map(|it| &it.count)).map(|count| count.limit()).sum::<Option<u64>>();
            if most.is_some_and(|most| changed.total() as u64 > most) {
                return Some(format!("{} rows of {table} changed, and {most:?} were shown", changed.total()));
            }
        }
        let changed = self.changed.get(&shown.counted_as.name)?;
        let id = shown.sample.columns.iter().position(|column| column == "id")?;
        let is_listed =
            |row: &u64| shown.sample.rows.iter().any(|cells| cells[id] == SampleCell::Kept(Some(row.to_string())));
        let lists_all = shown.count.limit() == Some(shown.sample.rows.len() as u64)
            && shown.cascades.iter().all(|cascade| cascade.counted_as != shown.counted_as);
        let taken = if shown.verb == Verb::Delete { &changed.deleted } else { &changed.updated };
        taken.iter().find(|row| lists_all && !is_listed(row)).map(|row| format!("row {row} was not listed"))
    }
}
