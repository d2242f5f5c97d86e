//! Turns a plan's filters, joins and sorts into indexes worth trying.

use ide99_core::sql::quote_name;
use ide99_core::{Failure, clip};
use serde_json::{Value, json};

use super::uses::{Key, Role, Use, has_alternatives, uses};
use crate::connect::Session;
use crate::reports::plan::{Node, Plan};
use crate::reports::row::{Cells, rows};

/// Each costs one run of the planner.
const MOST_CANDIDATES: usize = 24;
const MOST_SCANS: usize = 12;
const MOST_KEYS: usize = 4;

/// The table, or its root if it is a partition, with the definition of each index that it has.
const TABLE: &str = "
SELECT root.oid::regclass AS name, root.relkind = 'p' AS partitioned,
       to_json(ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index
                     WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL)) AS indexes,
       to_json(ARRAY(SELECT attname FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
                     WHERE attrelid = c.oid AND (typcategory = 'A' OR t.oid IN ('jsonb'::regtype, 'tsvector'::regtype)))) AS for_gin
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
WHERE n.nspname = $1::name AND c.relname = $2::name AND c.relkind IN ('r', 'm') AND n.nspname <> 'pg_catalog'";

pub(super) struct Candidate {
    pub(super) table: String,
    partitioned: bool,
    method: &'static str,
    pub(super) keys: Vec<Key>,
    reason: String,
    /// The one to suggest for its scan when none can be costed.
    pub(super) is_first_choice: bool,
}

impl Candidate {
    pub(super) fn unverified(&self) -> Value {
        let plain = self.keys.iter().all(|key| key.function.is_none() && key.suffix.is_empty());
        json!({
            "table": self.table,
            "columns": plain.then(|| self.keys.iter().map(|key| &key.column).collect::<Vec<_>>()),
            "method": Some(self.method).filter(|method| *method != "btree"),
            "sql": create_index(&self.table, self.partitioned, &self.definition("")),
            "for": self.reason,
            "evidence": "unverified",
        })
    }

    /// For HypoPG, which resolves names on the user's search path.
    pub(super) fn hypothetical(&self) -> String {
        format!("CREATE INDEX ON {} {}", self.table, self.definition("pg_catalog."))
    }

    fn definition(&self, function_schema: &str) -> String {
        let method = if self.method == "btree" { String::new() } else { format!("USING {} ", self.method) };
        format!("{method}({})", key_list(&self.keys, function_schema))
    }
}

/// PostgreSQL cannot build an index concurrently on a partitioned table.
pub(super) fn create_index(table: &str, partitioned: bool, definition: &str) -> String {
    format!("CREATE INDEX {}ON {table} {definition}", if partitioned { "" } else { "CONCURRENTLY " })
}

fn key_list(keys: &[Key], function_schema: &str) -> String {
    let key = |key: &Key| match key.function {
        Some(function) => format!("{function_schema}{function}({}){}", quote_name(&key.column), key.suffix),
        None => format!("{}{}", quote_name(&key.column), key.suffix),
    };
    keys.iter().map(key).collect::<Vec<_>>().join(", ")
}

pub(super) async fn for_plan(session: &Session, plan: &Plan) -> Result<Vec<Candidate>, Failure> {
    let nodes = plan.root.all();
    let mut scans: Vec<_> =
        nodes.iter().filter(|node| node.word("Relation Name").is_some() && node.word("Operation").is_none()).collect();
    scans.sort_by(|a, b| b.own_cost.total_cmp(&a.own_cost));
    let mut candidates: Vec<Candidate> = Vec::new();
    for scan in scans.into_iter().take(MOST_SCANS) {
        let Some(table) = rows(session, TABLE, &[scan.word("Schema"), scan.word("Relation Name")]).await?.pop() else {
            continue;
        };
        let (existing, for_gin) = (table.list::<String>("indexes"), table.list::<String>("for_gin"));
        for (place, (method, keys, reason)) in ideas(scan, &nodes).into_iter().enumerate() {
            let start = format!(" USING {method} ({}", key_list(&keys, ""));
            let exists = existing
                .iter()
                .any(|index| index.contains(&format!("{start})")) || index.contains(&format!("{start},")));
            let name = table.text("name");
            let repeated = candidates.iter().any(|it| (&it.table, it.method, &it.keys) == (&name, method, &keys));
            if !exists && !repeated && (method != "gin" || for_gin.contains(&keys[0].column)) {
                let (partitioned, is_first_choice) = (table.flag("partitioned"), place == 0 || method == "gin");
                candidates.push(Candidate { table: name, partitioned, method, keys, reason, is_first_choice });
            }
        }
    }
    candidates.truncate(MOST_CANDIDATES);
    Ok(candidates)
}

/// The method, keys and reason of each index that might serve one scan, the likeliest first.
fn ideas(scan: &Node, nodes: &[&Node]) -> Vec<(&'static str, Vec<Key>, String)> {
    let ours = |it: &Use| Some(it.alias.as_str()) == scan.word("Alias");
    let keys = |condition: &str, role| -> Vec<Key> {
        uses(condition).into_iter().filter(|it| ours(it) && it.role == role).map(|it| it.key).collect()
    };
    let filter = ["Index Cond", "Recheck Cond", "Filter"].map(|field| scan.word(field).unwrap_or_default()).join(" ");
    let (equal, range) = (keys(&filter, Role::Equal), keys(&filter, Role::Range));
    let for_filter = format!("filter {}", clip(filter.trim(), 200));
    let mut ideas = Vec::new();

    // Equalities lead, then the order that a LIMIT wants or one range.
    let leading = if has_alternatives(&filter) { &[][..] } else { &equal };
    let limited = nodes.iter().any(|node| node.word("Node Type") == Some("Limit"));
    for sort in nodes.iter().filter(|_| limited) {
        let order: Vec<_> = sort.words("Sort Key").map_while(|key| keys(key, Role::Alone).pop()).collect();
        if !order.is_empty() {
            let reason = format!("order by {}", clip(&sort.words("Sort Key").collect::<Vec<_>>().join(", "), 200));
            ideas.push(("btree", [leading, &order].concat(), reason));
        }
    }
    if scan.word("Filter").is_some() {
        ideas.push(("btree", leading.iter().chain(range.first()).cloned().collect(), for_filter.clone()));
        ideas.extend(equal.iter().chain(&range).map(|key| ("btree", vec![key.clone()], for_filter.clone())));
        ideas.extend(keys(&filter, Role::Contains).into_iter().map(|key| ("gin", vec![key], for_filter.clone())));
    }
    for condition in
        nodes.iter().flat_map(|node| ["Hash Cond", "Merge Cond", "Join Filter"].map(|field| node.word(field))).flatten()
    {
        ideas.push(("btree", keys(condition, Role::Equal), format!("join {}", clip(condition, 200))));
    }
    for (_, keys, _) in &mut ideas {
        let mut seen = std::collections::HashSet::new();
        keys.retain(|key| seen.len() < MOST_KEYS && seen.insert((key.column.clone(), key.function)));
    }
    ideas.retain(|(_, keys, _)| !keys.is_empty());
    ideas
}
