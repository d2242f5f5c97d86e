//! Reads the output of `EXPLAIN (FORMAT JSON)`: where the time goes, and what is worth fixing.

mod compare;
mod findings;
mod message;
mod text;

use std::collections::HashMap;

pub use compare::{Placed, compare};
pub use findings::{Finding, FindingKind};
use ide99_core::{ErrorCode, Failure, Page};
pub use message::{Message, Remedy, Spill};
use serde_json::{Value, json};

use super::document::Document;
use super::row::lean;

#[derive(Clone, Debug)]
pub struct Plan {
    pub root: Node,
    /// The most useful first.
    pub findings: Vec<Finding>,
    pub planning_ms: Option<f64>,
    pub execution_ms: Option<f64>,
    /// Triggers, JIT and the like, and the plans that rules add.
    footer: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// As psql prints it, such as `Index Scan using orders_pkey on orders`.
    pub title: String,
    /// Conditions, keys and counters, one a line.
    pub details: Vec<String>,
    /// Without the children's.
    pub own_cost: f64,
    /// Over all loops, without the children's. Parallel workers count as running side by side.
    pub own_ms: Option<f64>,
    /// For one loop, as are the actual rows.
    pub estimated_rows: f64,
    pub actual_rows: Option<f64>,
    /// This node's part of the plan's time, or without ANALYZE of its cost: 0 to 1.
    pub share: f64,
    pub children: Vec<Node>,
    total_ms: Option<f64>,
    /// Over all loops, where a Gather above has counted them. The server rounds each loop's share.
    gathered_rows: Option<f64>,
    /// What the server said about this node, without its children.
    fields: Value,
}

pub fn analyze(explain_json: &str) -> Result<Plan, Failure> {
    let unreadable =
        |why: &dyn std::fmt::Display| Failure::new(ErrorCode::SqlError, format!("Cannot read the plan: {why}."));
    let statements: Vec<Value> = serde_json::from_str(explain_json).map_err(|error| unreadable(&error))?;
    let mut planned = statements.into_iter().filter(|statement| statement["Plan"].is_object());
    let mut statement = planned.next().ok_or_else(|| unreadable(&"this statement has none"))?;
    let mut root = Node::read(statement["Plan"].take(), 1.0, &mut HashMap::new());
    root.assign_shares(root.all().iter().map(|node| node.weight()).sum());
    let mut footer = text::footer(&statement);
    for mut added in planned {
        footer.push(text::tree(&Node::read(added["Plan"].take(), 1.0, &mut HashMap::new())));
    }
    Ok(Plan {
        findings: findings::find(&root, &statement),
        root,
        planning_ms: statement["Planning Time"].as_f64(),
        execution_ms: statement["Execution Time"].as_f64(),
        footer,
    })
}

impl Plan {
    /// The plan laid out as psql shows it.
    pub fn text(&self) -> String {
        std::iter::once(text::tree(&self.root)).chain(self.footer.iter().cloned()).collect::<Vec<_>>().join("\n")
    }
}

impl Node {
    /// `processes` share this node's loops. `cte_ms` holds each CTE's time that no scan of it has been relieved of yet.
    fn read(mut fields: Value, processes: f64, cte_ms: &mut HashMap<String, f64>) -> Self {
        let number = |name: &str| fields[name].as_f64();
        let total_ms = number("Actual Total Time")
            .zip(number("Actual Loops"))
            .map(|(ms, loops)| ms * loops / processes.min(loops).max(1.0));
        let below = number("Workers Launched").map_or(processes, |workers| workers + 1.0);
        let plans = match fields.as_object_mut().and_then(|fields| fields.shift_remove("Plans")) {
            Some(Value::Array(plans)) => plans,
            _ => Vec::new(),
        };
        let mut children: Vec<_> = plans.into_iter().map(|plan| Self::read(plan, below, cte_ms)).collect();
        if fields["Node Type"].as_str().is_some_and(|kind| kind.starts_with("Gather")) && fields["Filter"].is_null() {
            let rows =
                fields["Actual Rows"].as_f64().zip(fields["Actual Loops"].as_f64()).map(|(rows, loops)| rows * loops);
            children
                .iter_mut()
                .filter(|child| child.word("Subplan Name").is_none())
                .for_each(|child| child.gathered_rows = rows);
        }

        // A CTE hangs under the top node, but runs inside the scans that read it.
        let cte = |node: &Self| node.word("Subplan Name").and_then(|name| name.strip_prefix("CTE ")).map(str::to_owned);
        let in_children: f64 =
            children.iter().filter(|child| cte(child).is_none()).filter_map(|child| child.total_ms).sum();
        let mut own_ms = total_ms.map(|ms| (ms - in_children).max(0.0));
        if let (Some(own), Some(left)) =
            (&mut own_ms, fields["CTE Name"].as_str().and_then(|name| cte_ms.get_mut(name)))
        {
            let relief = own.min(*left);
            (*own, *left) = (*own - relief, *left - relief);
        }
        let cost = |fields: &Value| fields["Total Cost"].as_f64().unwrap_or(0.0);
        let node = Self {
            title: text::title(&fields),
            details: text::details(&fields),
            own_cost: (cost(&fields) - children.iter().map(|child| cost(&child.fields)).sum::<f64>()).max(0.0),
            own_ms,
            estimated_rows: fields["Plan Rows"].as_f64().unwrap_or(0.0),
            actual_rows: fields["Actual Rows"].as_f64(),
            share: 0.0,
            children,
            total_ms,
            gathered_rows: None,
            fields,
        };
        cte_ms.extend(cte(&node).zip(total_ms));
        node
    }

    /// The table that it scans.
    pub fn table(&self) -> Option<&str> {
        self.word("Relation Name").filter(|_| self.word("Operation").is_none())
    }

    /// The pages that it and its children took, if the plan was measured.
    pub fn buffers(&self) -> Option<f64> {
        let counters =
            ["Shared Hit Blocks", "Shared Read Blocks", "Local Hit Blocks", "Local Read Blocks", "Temp Read Blocks"];
        self.actual_rows.map(|_| counters.iter().map(|counter| self.number(counter)).sum())
    }

    fn weight(&self) -> f64 {
        self.own_ms.unwrap_or(self.own_cost)
    }

    fn assign_shares(&mut self, total: f64) {
        self.share = if total > 0.0 { self.weight() / total } else { 0.0 };
        self.children.iter_mut().for_each(|child| child.assign_shares(total));
    }

    /// This node and all below it, from the top.
    pub(super) fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    pub(super) fn word(&self, field: &str) -> Option<&str> {
        self.fields[field].as_str()
    }

    pub(super) fn words(&self, field: &str) -> impl Iterator<Item = &str> {
        self.fields[field].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// Zero where the server gave none.
    pub(super) fn number(&self, field: &str) -> f64 {
        self.fields[field].as_f64().unwrap_or(0.0)
    }
}

/// The result of `db_explain` and `db_explain_analyze`, with `extra` fields on every page.
pub(crate) fn explain_result(
    explain_json: &str,
    as_json: bool,
    page: Page,
    extra: &[(&str, Value)],
) -> Result<String, Failure> {
    let plan = analyze(explain_json)?;
    let document = |json_plan: Option<&Value>| {
        let mut head = lean(json!({
            "total_cost": plan.root.number("Total Cost"),
            "planning_ms": plan.planning_ms,
            "execution_ms": plan.execution_ms,
        }));
        extra.iter().for_each(|(name, value)| head[name] = value.clone());
        head["findings"] = json!([]);
        json_plan.into_iter().for_each(|json_plan| head["plan"] = json_plan.clone());
        Document::new(head).list("findings", plan.findings.iter().map(|finding| json!(finding)))
    };
    if !as_json {
        return Ok(document(None).text("plan", &plan.text()).page(page));
    }
    let json_plan: Value = serde_json::from_str(explain_json).unwrap_or_default();
    let whole = document(Some(&json_plan)).page(Page { max_chars: usize::MAX, ..page });
    if page.offset == 0 && whole.chars().count() <= page.max_chars {
        return Ok(whole);
    }
    // Too long for one page: the pages' parts join up to the JSON text.
    Ok(document(None).text("plan_json_part", &json_plan.to_string()).page(page))
}
