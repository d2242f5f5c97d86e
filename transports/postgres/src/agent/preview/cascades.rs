//! What foreign keys would do to other tables, to any depth and round any cycle.

use std::collections::HashMap;

use ide99_core::Failure;
use ide99_core::impact::{Cascade, CascadeAction, Count, RowImpact};
use ide99_core::preview::cascade_count;
use ide99_core::sql::{Selection, Verb};

use super::table::Table;
use super::{Probe, hooks, number, text};
use crate::agent::catalog::array;

const MAX_EFFECTS: usize = 100;

/// The keys that act when rows of the tables `$1` are deleted, if `$2` is NULL, or else updated in the columns `$2`.
/// A partition's copy of a key is covered by the key itself. `conenforced` came with PostgreSQL 18, and the catalogs'
/// primary keys, which would shorten the GROUP BY, with 14.
const KEYS: &str = "
    SELECT k.oid, k.conrelid::oid, CASE WHEN $2::name[] IS NULL THEN k.confdeltype ELSE k.confupdtype END,
           CASE WHEN p.relkind = 'p' THEN '' ELSE 'ONLY ' END || k.confrelid::regclass,
           string_agg(format('parent.%I = child.%I', pa.attname, ca.attname), ' AND '), json_agg(ca.attname)
    FROM pg_constraint k JOIN pg_class p ON p.oid = k.confrelid, unnest(k.confkey, k.conkey) pair(parent, child),
         pg_attribute pa, pg_attribute ca
    WHERE k.contype = 'f' AND k.confrelid = ANY ($1::oid[])
      AND (pa.attrelid, pa.attnum, ca.attrelid, ca.attnum) = (k.confrelid, pair.parent, k.conrelid, pair.child)
      AND NOT EXISTS (SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.confrelid = ANY ($1))
      AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false'
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgrelid = k.confrelid AND tgenabled IN ('D', 'R'))
    GROUP BY k.oid, k.conname, k.conrelid, k.confrelid, k.confdeltype, k.confupdtype, p.relkind
    HAVING $2 IS NULL OR bool_or(pa.attname = ANY ($2))
    ORDER BY k.conrelid::regclass::text, k.conname";

/// Something that happens to rows of one table. The first is the statement's own change.
struct Effect {
    table: Table,
    action: CascadeAction,
    /// For anything but a deletion: the key that causes it, and the columns that it sets.
    key: String,
    columns: Vec<String>,
    /// The role cannot read this table, or one on the way to it.
    is_hidden: bool,
    /// Row-level security may hide some of its rows, or some on the way to it.
    is_partial: bool,
}

/// How one effect leads to another.
struct Step {
    from: usize,
    to: usize,
    parent: String,
    join: String,
}

impl Effect {
    fn deletes(&self) -> bool {
        self.action == CascadeAction::Deleted
    }
}

/// Adds the cascades of the change, and the triggers that they fire. Without a selection their counts are unknown.
pub(super) async fn preview(
    probe: &mut Probe<'_>,
    root: &Table,
    selection: Option<&Selection>,
    assigned: &[String],
    found: &mut RowImpact,
) -> Result<(), Failure> {
    let action = if found.verb == Verb::Delete { CascadeAction::Deleted } else { CascadeAction::Updated };
    let (table, columns) = (root.clone(), assigned.to_vec());
    let mut effects = vec![Effect { table, action, key: String::new(), columns, is_hidden: false, is_partial: false }];
    let (steps, is_whole) = follow_keys(probe, &mut effects).await?;
    let reached = match (&found.count, selection) {
        _ if steps.is_empty() => Ok(Vec::new()),
        (Count::Unknown(reason), _) => Err(reason.clone()),
        (_, Some(selection)) => reach(probe, &effects, &steps, selection).await.map_err(|failure| failure.message),
        (_, None) => Err("the view does not show which rows of its table these are".to_owned()),
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (at, effect) in effects.iter().enumerate().skip(1) {
        let is_alike = |group: &&mut Vec<usize>| {
            (&effects[group[0]].table.oid, effects[group[0]].action) == (&effect.table.oid, effect.action)
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.push(at),
            None => groups.push(vec![at]),
        }
    }
    let mut may_skip = found.verb != Verb::Delete;
    for group in groups {
        let Effect { table, action, is_hidden, is_partial, .. } = &effects[group[0]];
        let (rows, writes) = reached.as_ref().map_or((0, 0), |reached| tally(reached, &effects, &group));
        let is_known = reached.is_ok() && !is_hidden;
        if *action == CascadeAction::Blocks && rows == 0 {
            continue;
        }
        if *action != CascadeAction::Blocks && (writes > 0 || !is_known || *is_partial) {
            let verb = if *action == CascadeAction::Deleted { Verb::Delete } else { Verb::Update };
            let columns: Vec<_> = group.iter().flat_map(|at| effects[*at].columns.clone()).collect();
            let hooks = hooks::find(probe, table, verb, &columns).await?;
            may_skip |= hooks.may_skip;
            hooks.add_to(found, Some(&table.name));
        }
        let count = match &reached {
            Err(reason) => Count::Unknown(reason.clone()),
            Ok(_) if *is_hidden => Count::Unknown("this role cannot read the tables on the way".to_owned()),
            Ok(_) => cascade_count(&found.count, rows, may_skip, *is_partial || !is_whole),
        };
        let needs_size = *action != CascadeAction::Blocks
            && ide99_core::bound::Tally { deleted: rows, ..Default::default() }.may_sweep();
        let table_rows = if needs_size { Some(probe.rows_of(table, table.kind != "p").await) } else { None };
        let (name, counted_as) = (table.name.clone(), table.root.clone());
        found.cascades.push(Cascade { table: name, counted_as, action: *action, count, writes, table_rows });
    }
    found.is_followed = is_whole;
    Ok(())
}

/// Adds the effects that follow from the first. False if there are more than are followed.
async fn follow_keys(probe: &Probe<'_>, effects: &mut Vec<Effect>) -> Result<(Vec<Step>, bool), Failure> {
    let (mut steps, mut tables) = (Vec::new(), HashMap::new());
    for from in 0.. {
        let Some(cause) = effects.get(from) else { break };
        if cause.action == CascadeAction::Blocks {
            continue;
        }
        let (deletes, columns) = (cause.deletes(), array(cause.columns.iter().map(|column| Some(&**column))));
        for row in probe.catalog(KEYS, &[Some(&cause.table.family), (!deletes).then_some(&*columns)]).await? {
            let action = match row.get(2) {
                Some("c") if deletes => CascadeAction::Deleted,
                Some("c") => CascadeAction::Updated,
                Some("n") => CascadeAction::SetToNull,
                Some("d") => CascadeAction::SetToDefault,
                _ => CascadeAction::Blocks,
            };
            let (child, key) =
                (text(&row, 1), if action == CascadeAction::Deleted { String::new() } else { text(&row, 0) });
            let is_same = |effect: &Effect| (&effect.table.oid, effect.action, &effect.key) == (&child, action, &key);
            let to = effects[1..].iter().position(is_same).map_or(effects.len(), |at| at + 1);
            if to == MAX_EFFECTS {
                return Ok((steps, false));
            }
            if to == effects.len() {
                if !tables.contains_key(&child) {
                    tables.insert(child.clone(), probe.table(&child).await?);
                }
                let Some(table) = tables[&child].clone() else { continue };
                let columns = serde_json::from_str(&text(&row, 5)).ok().filter(|_| !key.is_empty()).unwrap_or_default();
                effects.push(Effect {
                    is_hidden: !table.can_read,
                    is_partial: table.has_row_security,
                    table,
                    action,
                    key,
                    columns,
                });
            }
            steps.push(Step { from, to, parent: text(&row, 3), join: text(&row, 4) });
        }
    }
    for step in effects.iter().flat_map(|_| &steps).collect::<Vec<_>>() {
        effects[step.to].is_hidden |= effects[step.from].is_hidden;
        effects[step.to].is_partial |= effects[step.from].is_partial;
    }
    Ok((steps, true))
}

/// How many rows are reached by each combination of effects.
type Reached = Vec<(Vec<usize>, u64)>;

async fn reach(
    probe: &mut Probe<'_>,
    effects: &[Effect],
    steps: &[Step],
    selection: &Selection,
) -> Result<Reached, Failure> {
    let root = &effects[0].table.name;
    let own = selection.select(root, &format!("{0}.tableoid, {0}.ctid", selection.qualifier(root)));
    let step = |Step { from, to, parent, join }: &Step| {
        // A foreign key does not reach inheriting tables, but it does reach partitions.
        let child = &effects[*to].table;
        format!(
            "SELECT {to}, child.tableoid, child.ctid FROM ide99_last last_step
             JOIN {parent} parent ON parent.tableoid = last_step.ide99_table AND parent.ctid = last_step.ide99_row
             JOIN {}{} child ON {join} WHERE last_step.ide99_effect = {from}",
            if child.kind == "p" { "" } else { "ONLY " },
            child.name
        )
    };
    let steps: Vec<_> = steps.iter().filter(|step| !effects[step.to].is_hidden).map(step).collect();
    if steps.is_empty() {
        return Ok(Reached::new());
    }
    let query = format!(
        "WITH RECURSIVE ide99_reached(ide99_effect, ide99_table, ide99_row) AS (
             SELECT 0, picked.* FROM ({own}) picked
             UNION (WITH ide99_last AS MATERIALIZED (SELECT * FROM ide99_reached) {}))
         SELECT ide99_effects, pg_catalog.count(*) FROM (
             SELECT pg_catalog.array_agg(ide99_effect) AS ide99_effects FROM ide99_reached GROUP BY ide99_table, ide99_row) reached
         GROUP BY 1",
        steps.join(" UNION ALL ")
    );
    let combination = |row: &tokio_postgres::SimpleQueryRow| {
        (
            text(row, 0).split(['{', ',', '}']).filter_map(|effect| effect.parse().ok()).collect(),
            number(row, 1).unwrap_or(0),
        )
    };
    Ok(probe.read(&query).await?.iter().map(combination).collect())
}

/// The rows to show for a group of effects, and how often the server may write to them.
fn tally(reached: &Reached, effects: &[Effect], group: &[usize]) -> (u64, u64) {
    let (mut rows, mut writes) = (0, 0);
    for (combination, count) in reached {
        // A row is deleted once, and then neither blocks nor changes. It may be changed first.
        let deleter = combination.iter().filter(|at| effects[**at].deletes()).min();
        let hits = combination.iter().filter(|at| group.contains(at)).count() as u64;
        let is_shown = hits > 0 && deleter.is_none_or(|deleter| group.contains(deleter));
        rows += count * u64::from(is_shown);
        writes += count * if effects[group[0]].deletes() { u64::from(is_shown) } else { hits };
    }
    (rows, writes)
}
