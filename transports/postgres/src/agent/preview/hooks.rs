//! The triggers and rules that a change sets off.

use ide99_core::Failure;
use ide99_core::impact::RowImpact;
use ide99_core::sql::{self, Name, Verb};

use super::table::Table;
use super::{Probe, is_true, text};
use crate::agent::catalog::array;

/// The triggers on the relations `$1` for the events `$2` of the columns `$3`, then the rules of relation `$5` for the
/// events `$6`. A BEFORE row trigger may skip a row, unless its every RETURN gives the record `$4`.
const HOOKS: &str = r"
    SELECT t.tgname, false, bool_or(t.tgtype & 64 <> 0), string_agg(DISTINCT p.prosrc, ';'),
           bool_or(t.tgtype & 1 = 1 AND t.tgtype & 66 <> 0
                   AND (l.lanname <> 'plpgsql' OR p.prosrc ~* ('\mreturn\M(?!\s+' || $4::text || '\s*;)')))
    FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid JOIN pg_language l ON l.oid = p.prolang
    WHERE t.tgrelid = ANY ($1::oid[]) AND t.tgtype & $2::int <> 0 AND t.tgenabled IN ('O', 'A')
      AND (NOT t.tgisinternal OR t.tgfoid >= 16384)
      AND ($3::name[] IS NULL OR cardinality(t.tgattr::int2[]) = 0 OR EXISTS (
          SELECT FROM pg_attribute WHERE attrelid = t.tgrelid AND attnum = ANY (t.tgattr) AND attname = ANY ($3)))
    GROUP BY 1
    UNION ALL
    SELECT rulename, true, is_instead, pg_get_ruledef(oid), false FROM pg_rewrite
    WHERE ev_class = $5::oid AND ev_type::text = ANY ($6::text[]) AND ev_enabled IN ('O', 'A')
    ORDER BY 1";

#[derive(Default)]
pub(super) struct Hooks {
    triggers: Vec<String>,
    rules: Vec<String>,
    written: Vec<Name>,
    pub may_skip: bool,
    pub has_instead_trigger: bool,
    pub has_instead_rule: bool,
}

/// No `columns` means any.
pub(super) async fn find(probe: &Probe<'_>, table: &Table, verb: Verb, columns: &[String]) -> Result<Hooks, Failure> {
    let (trigger_events, rule_events, kept_record) = match verb {
        Verb::Insert => ("4", "{3}", "new"),
        Verb::Upsert => ("20", "{2,3}", "new"),
        Verb::Delete => ("8", "{4}", "old"),
        Verb::Update => ("16", "{2}", "(new|old)"),
    };
    let columns = (!columns.is_empty()).then(|| array(columns.iter().map(|column| Some(&**column))));
    let parameters = [
        Some(&*table.family),
        Some(trigger_events),
        columns.as_deref(),
        Some(kept_record),
        Some(&table.oid),
        Some(rule_events),
    ];
    let mut hooks = Hooks::default();
    for row in probe.catalog(HOOKS, &parameters).await? {
        let (names, instead) = match is_true(&row, 1) {
            true => (&mut hooks.rules, &mut hooks.has_instead_rule),
            false => (&mut hooks.triggers, &mut hooks.has_instead_trigger),
        };
        names.push(text(&row, 0));
        *instead |= is_true(&row, 2);
        hooks.written.extend(sql::tables_written(&text(&row, 3)));
        hooks.may_skip |= is_true(&row, 4);
    }
    Ok(hooks)
}

impl Hooks {
    /// `owner` is named for those of another table than the statement's own.
    pub(super) fn add_to(&self, found: &mut RowImpact, owner: Option<&Name>) {
        let label = |name: &String| owner.map_or_else(|| name.clone(), |owner| format!("{name} ({owner})"));
        found.triggers.extend(self.triggers.iter().map(label));
        found.rules.extend(self.rules.iter().map(label));
        found.also_written.extend(self.written.iter().cloned());
        found.also_written.sort();
        found.also_written.dedup();
    }
}
