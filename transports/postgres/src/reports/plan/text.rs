//! Lays a JSON plan out as text, so that one run of EXPLAIN ANALYZE serves both formats.

use ide99_core::sql::quote_name;
use serde_json::Value;

use super::Node;

/// Fields that the title and the line of figures already show.
const IN_THE_HEADLINE: &[&str] = &[
    "Node Type",
    "Parent Relationship",
    "Subplan Name",
    "Parallel Aware",
    "Async Capable",
    "Join Type",
    "Strategy",
    "Partial Mode",
    "Operation",
    "Command",
    "Scan Direction",
    "Index Name",
    "Relation Name",
    "Schema",
    "Alias",
    "CTE Name",
    "Function Name",
    "Custom Plan Provider",
    "Inner Unique",
    "Startup Cost",
    "Total Cost",
    "Plan Rows",
    "Plan Width",
    "Actual Startup Time",
    "Actual Total Time",
    "Actual Rows",
    "Actual Loops",
];

pub(super) fn title(fields: &Value) -> String {
    let word = |name: &str| fields[name].as_str();
    let kind = word("Node Type").unwrap_or("Unknown");
    let mut title = match (kind, word("Strategy"), word("Join Type")) {
        ("Aggregate", Some("Sorted"), _) => "GroupAggregate".to_owned(),
        ("Aggregate" | "SetOp", Some("Hashed"), _) => format!("Hash{kind}"),
        ("Aggregate", Some("Mixed"), _) => "MixedAggregate".to_owned(),
        ("ModifyTable", ..) => word("Operation").unwrap_or(kind).to_owned(),
        (_, _, Some(join)) if join != "Inner" => format!("{} {join} Join", kind.trim_end_matches(" Join")),
        _ => kind.to_owned(),
    };
    if let Some(mode) = word("Partial Mode").filter(|mode| *mode != "Simple") {
        title = format!("{mode} {title}");
    }
    if fields["Parallel Aware"] == true {
        title = format!("Parallel {title}");
    }
    title.extend(word("Command").map(|command| format!(" {command}")));
    title.extend(word("Custom Plan Provider").map(|provider| format!(" ({provider})")));
    title.extend((word("Scan Direction") == Some("Backward")).then_some(" Backward"));
    let preposition = if kind == "Bitmap Index Scan" { "on" } else { "using" };
    title.extend(word("Index Name").map(|index| format!(" {preposition} {}", quote_name(index))));
    let object = word("Relation Name").or(word("CTE Name")).or(word("Function Name"));
    let schema = word("Schema").map(|schema| format!("{}.", quote_name(schema))).unwrap_or_default();
    let alias = word("Alias").filter(|alias| Some(*alias) != object);
    if object.or(alias).is_some() {
        title.push_str(" on");
        title.extend(object.map(|object| format!(" {schema}{}", quote_name(object))));
        title.extend(alias.map(|alias| format!(" {}", quote_name(alias))));
    }
    title
}

/// Every other field that says something, so that those of later PostgreSQL versions appear too.
pub(super) fn details(fields: &Value) -> Vec<String> {
    let (mut lines, mut buffers) = (Vec::new(), Vec::new());
    for (name, value) in fields.as_object().into_iter().flatten() {
        let Some(value) = inline(value).filter(|_| !IN_THE_HEADLINE.contains(&name.as_str())) else { continue };
        match name
            .strip_suffix(" Blocks")
            .filter(|name| ["Shared", "Local", "Temp"].iter().any(|it| name.starts_with(it)))
        {
            Some(counter) => buffers.push(format!("{}={value}", counter.to_lowercase())),
            None => lines.push(format!("{name}: {value}")),
        }
    }
    lines.extend((!buffers.is_empty()).then(|| format!("Buffers: {}", buffers.join(" "))));
    lines
}

/// Nothing for a value that is zero, false or empty.
fn inline(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null | Value::Bool(false) => return None,
        Value::Number(number) if number.as_f64() == Some(0.0) => return None,
        Value::Bool(true) | Value::Number(_) => value.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().filter_map(inline).collect::<Vec<_>>().join(", "),
        Value::Object(_) => Some(details(value).join(", ")).filter(|it| !it.is_empty()).map(|it| format!("({it})"))?,
    };
    Some(text).filter(|text| !text.is_empty())
}

pub(super) fn footer(statement: &Value) -> Vec<String> {
    let with_unit = |line: String| {
        if line.starts_with("Planning Time") || line.starts_with("Execution Time") { line + " ms" } else { line }
    };
    details(statement).into_iter().map(with_unit).collect()
}

pub(super) fn tree(root: &Node) -> String {
    let mut lines = Vec::new();
    write(root, 0, "", &mut lines);
    lines.join("\n")
}

fn write(node: &Node, mut indent: usize, arrow: &str, lines: &mut Vec<String>) {
    if let Some(name) = node.word("Subplan Name") {
        lines.push(format!("{:indent$}{name}", ""));
        indent += 2;
    }
    let number = |name| node.number(name);
    let (start, total, width) = (number("Startup Cost"), number("Total Cost"), number("Plan Width"));
    let estimate = format!("(cost={start:.2}..{total:.2} rows={} width={width})", node.estimated_rows);
    let (start, total, loops) = (number("Actual Startup Time"), number("Actual Total Time"), number("Actual Loops"));
    let actual = match node.actual_rows {
        None => String::new(),
        Some(_) if loops == 0.0 => " (never executed)".to_owned(),
        Some(rows) => format!(" (actual time={start:.3}..{total:.3} rows={rows} loops={loops})"),
    };
    lines.push(format!("{:indent$}{arrow}{}  {estimate}{actual}", "", node.title));
    indent += arrow.len() + 2;
    lines.extend(node.details.iter().map(|detail| format!("{:indent$}{detail}", "")));
    node.children.iter().for_each(|child| write(child, indent, "->  ", lines));
}
