//! What the text alone says of each statement, and what the database must add.

use std::collections::{BTreeMap, BTreeSet};

use super::{Replaces, replaces};
use crate::InspectPermit;
use crate::guard::Kind;
use crate::impact::{Impact, LockImpact, Loss, RowImpact, StatementImpact};
use crate::sql::commands::object_kind;
use crate::sql::hazard::Hazard;
use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{self, AffectedRows, Name, Removal, RowChange, Verb};
use crate::tool::Work;

/// Past this many, only what a statement destroys is listed, and from its text alone.
const MAX_LOOKED_UP: usize = 200;
const MAX_LISTED: usize = 400;

/// One thing to find out about a statement.
pub enum Task<'a> {
    Rows(Box<RowTask>),
    Definition {
        statement: &'a str,
        /// The tables that the script has created so far. Nobody else can be waiting for them.
        created: BTreeSet<String>,
        /// The script has renamed something, so a name that means nothing now may yet mean a table.
        follows_rename: bool,
    },
    Replacement(Replaces),
}

pub struct RowTask {
    pub change: RowChange,
    /// An earlier statement changes a table that this one names.
    pub is_provisional: bool,
}

/// What the earlier statements of a script have done, by bare names.
#[derive(Default)]
struct Earlier {
    created: BTreeSet<String>,
    changed: BTreeSet<String>,
    added_columns: BTreeMap<String, BTreeSet<String>>,
    has_run_code: bool,
    has_defined: bool,
    has_renamed: bool,
    has_set_path: bool,
}

/// The first facts, and for each entry of `statements` what to look up.
pub fn plan(permit: &InspectPermit) -> (Impact, Vec<Option<Task<'_>>>) {
    let (mut impact, mut tasks, mut earlier) = (Impact::default(), Vec::new(), Earlier::default());
    let Work::Sql(work) = permit.work() else { return (impact, tasks) };
    // Nobody waits for what does not exist either.
    let hazards = permit.classification().hazards.iter().filter(|_| permit.findings().loses_nothing);
    let absent = hazards.filter(|hazard| matches!(hazard, Hazard::DropsObject(Kind::Relation, _)));
    earlier.created.extend(absent.filter_map(Hazard::dropped).take(MAX_LISTED).map(str::to_owned));
    for (index, text) in work.statements.iter().map(|span| &permit.sql()[span.clone()]).enumerate() {
        let lexemes = Lexemes::new(text);
        let (statement, changes) = (lexemes.phrase(), sql::row_changes(text));
        // What an earlier statement defines, such as a trigger or a key, is not in the catalog yet.
        impact.has_unseen_changes |= if changes.is_empty() { is_opaque(statement) } else { earlier.has_defined };
        earlier.has_set_path |= sql::changes_names(text);
        if joins_last_insert(&mut impact, &mut tasks, &changes) {
            continue;
        }
        let blank = StatementImpact { index, summary: sql::summary(text), ..StatementImpact::default() };
        let mut planned: Vec<_> = changes.iter().map(|change| earlier.rows(&blank, statement, change)).collect();
        planned.extend(earlier.definition(&blank, text, statement));
        planned.extend(replaces(text).map(|replaced| (blank.clone(), Task::Replacement(replaced))));
        for (found, task) in planned {
            let gap = match tasks.len() {
                MAX_LOOKED_UP.. => Some("this and later statements are not previewed"),
                _ => earlier.has_set_path.then_some("the script changes search_path or the role"),
            };
            impact.has_unseen_changes |= gap.is_some() && found.rows.is_some();
            if tasks.len() <= MAX_LOOKED_UP || tasks.len() < MAX_LISTED && !found.losses.is_empty() {
                impact.statements.push(StatementImpact { gap: gap.map(str::to_owned), ..found });
                tasks.push(gap.is_none().then_some(task));
            }
        }
        earlier.note(statement, &changes);
    }
    (impact, tasks)
}

/// Whether a statement with no change of its own to look at may still change rows.
fn is_opaque(statement: Phrase<'_>) -> bool {
    match statement.word(0) {
        "create" | "alter" | "drop" => statement.word(1) == "extension",
        "set" | "reset" | "lock" | "comment" | "security" | "grant" | "revoke" | "reassign" | "truncate"
        | "refresh" | "import" | "vacuum" | "analyze" | "analyse" | "reindex" | "cluster" | "checkpoint" | "notify"
        | "show" => false,
        _ => true,
    }
}

/// A dump has an INSERT for each row. A run of them is shown, and bound, as one.
fn joins_last_insert(impact: &mut Impact, tasks: &mut [Option<Task<'_>>], changes: &[RowChange]) -> bool {
    let ([next], Some(Some(Task::Rows(last)))) = (changes, tasks.last_mut()) else { return false };
    let last = &mut last.change;
    let is_same = (last.verb, &last.table, last.may_skip_rows) == (next.verb, &next.table, next.may_skip_rows);
    let (true, AffectedRows::Listed(rows), AffectedRows::Listed(more)) = (is_same, &mut last.rows, &next.rows) else {
        return false;
    };
    *rows += more;
    last.is_whole_statement = false;
    impact
        .statements
        .last_mut()
        .and_then(|found| found.rows.as_mut())
        .map(|rows| rows.is_whole_statement = false)
        .is_some()
}

impl Earlier {
    fn rows<'a>(
        &self,
        blank: &StatementImpact,
        statement: Phrase<'_>,
        change: &RowChange,
    ) -> (StatementImpact, Task<'a>) {
        let reads_changed = statement.names().any(|name| self.changed.contains(name));
        let is_backfill = match (&change.rows, self.added_columns.get(&change.table.name)) {
            (AffectedRows::Selected(picked), Some(added)) if change.verb == Verb::Update => {
                picked.assignments.iter().all(|(column, _)| added.contains(column))
            }
            _ => false,
        };
        let rows = RowImpact {
            is_whole_statement: change.is_whole_statement,
            is_backfill,
            ..RowImpact::uncounted(change.verb, change.table.clone())
        };
        let is_provisional = (reads_changed || self.has_run_code) && !matches!(change.rows, AffectedRows::Listed(_));
        let task = Task::Rows(Box::new(RowTask { change: change.clone(), is_provisional }));
        (StatementImpact { rows: Some(rows), ..blank.clone() }, task)
    }

    fn definition<'a>(
        &self,
        blank: &StatementImpact,
        text: &'a str,
        statement: Phrase<'_>,
    ) -> Option<(StatementImpact, Task<'a>)> {
        let (advice, removals) = (sql::lock_advice(text), sql::removals(text));
        if !sql::may_lock(text) && removals.is_empty() {
            return None;
        }
        let locks = advice.into_iter().filter(|advice| !self.created.contains(&advice.table.name));
        let found = StatementImpact {
            locks: locks.map(LockImpact::from).collect(),
            losses: removals.iter().filter_map(|removal| named_loss(statement, removal)).collect(),
            ..blank.clone()
        };
        Some((
            found,
            Task::Definition { statement: text, created: self.created.clone(), follows_rename: self.has_renamed },
        ))
    }

    fn note(&mut self, statement: Phrase<'_>, changes: &[RowChange]) {
        self.changed.extend(changes.iter().map(|change| change.table.name.clone()));
        self.has_run_code |= changes.is_empty() && is_opaque(statement);
        let removed = sql::removals(statement.text()).into_iter().filter_map(|removal| match removal {
            Removal::Rows(table) | Removal::Relation(table) => Some(table.name),
            _ => None,
        });
        self.changed.extend(removed);
        self.has_defined |= matches!(statement.word(0), "create" | "alter");
        self.has_renamed |= statement.word(0) == "alter" && (statement.has("rename") || statement.has("set schema"));
        let modifiers = ["or replace", "global", "local", "temp", "temporary", "unlogged"];
        let (kind, rest) = object_kind(statement.after(1).skip(&modifiers));
        let Some((Name { name, .. }, actions)) = rest.skip(&["if not exists"]).relation() else { return };
        if matches!(kind, "table" | "view") {
            self.changed.insert(name.clone());
            self.changed.extend(actions.following("rename to").and_then(|renamed| renamed.name(0)).map(str::to_owned));
        }
        match (statement.word(0), kind) {
            ("create", "table" | "materialized view") if self.created.len() < MAX_LISTED => {
                _ = self.created.insert(name)
            }
            ("alter", "table") => {
                // With IF NOT EXISTS the column may be an old one.
                let added = actions.split(",").filter_map(|action| action.strip("add")?.skip(&["column"]).name(0));
                self.added_columns
                    .entry(name)
                    .or_default()
                    .extend(added.filter(|column| *column != "if").map(str::to_owned));
            }
            _ => {}
        }
    }
}

fn named_loss(statement: Phrase<'_>, removal: &Removal) -> Option<Loss> {
    let kind = object_kind(statement.after(1)).0;
    let object = match removal {
        Removal::Rows(table) => format!("table {table}"),
        Removal::Column(table, column) => format!("column {} of table {table}", sql::quote_name(column)),
        Removal::Relation(name) | Removal::Type(name) | Removal::Function(name, _) => format!("{kind} {name}"),
        Removal::Schema(name) | Removal::Extension(name) => format!("{kind} {}", sql::quote_name(name)),
        Removal::Other => return None,
    };
    Some(Loss { object, table: None, dependent: false, rows: None, size_bytes: None })
}
