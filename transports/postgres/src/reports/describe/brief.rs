//! A description as one of several: each column, key and index is a line of text.

use std::collections::BTreeSet;

use ide99_core::clip;
use ide99_core::sql::quote_name;
use serde_json::{Value, json};

use super::Description;
use crate::reports::overview::short_type;

const MOST_REFERRERS: usize = 10;
const LONGEST_COMMENT: usize = 300;

impl Description {
    pub(super) fn brief(self) -> Value {
        let comment = self.comment.as_deref().map(|comment| clip(comment, LONGEST_COMMENT));
        if self.oid.is_none() {
            return json!({"name": self.name, "kind": self.kind, "comment": comment, "ddl": self.ddl});
        }
        let list = |wanted: &'static str| {
            let lists = self.lists.iter().chain(&self.long_lists);
            lists.filter(move |(name, _)| *name == wanted).flat_map(|(_, items)| items)
        };
        let texts = |name, field| list(name).filter_map(|item| item[field].as_str()).collect::<Vec<_>>();
        let constraints = texts("constraints", "name");
        let indexes = list("indexes").filter(|index| !constraints.iter().any(|name| index["name"] == *name));
        let referrers: BTreeSet<_> = texts("referenced_by", "table").into_iter().collect();
        json!({
            "name": self.name,
            "kind": self.kind,
            "estimated_rows": self.facts["estimated_rows"],
            "comment": comment,
            "withheld": self.facts["withheld"],
            "row_security": self.facts["row_security"],
            "partition_key": self.facts["partition_key"],
            "columns": list("columns").map(column).collect::<Vec<_>>(),
            "constraints": texts("constraints", "definition"),
            "indexes": indexes.filter_map(index).collect::<Vec<_>>(),
            "triggers": texts("triggers", "name"),
            "referenced_by": referrers.iter().take(MOST_REFERRERS).collect::<Vec<_>>(),
            "referenced_by_more": referrers.len().checked_sub(MOST_REFERRERS).filter(|more| *more > 0),
        })
    }
}

fn column(column: &Value) -> String {
    let text = |field: &str| column[field].as_str();
    let flag = |field: &str, word: &str| (column[field] == true).then(|| word.to_owned());
    let parts = [
        text("name").map(|name| quote_name(name).into_owned()),
        text("type").map(short_type),
        column["enum_labels"].as_array().filter(|labels| !labels.is_empty()).map(|labels| json!(labels).to_string()),
        flag("not_null", "NOT NULL"),
        text("default").map(|default| format!("DEFAULT {default}")),
        text("generated").or(text("identity")).map(|_| "GENERATED".to_owned()),
        flag("hidden", "HIDDEN"),
        text("comment").map(|comment| format!("-- {}", clip(comment, LONGEST_COMMENT))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn index(index: &Value) -> Option<String> {
    let (start, keys) = index["definition"].as_str()?.split_once(" USING ")?;
    let unique = if start.starts_with("CREATE UNIQUE") { "UNIQUE " } else { "" };
    let state = index["state"].as_str().map(|state| format!(" -- {state}")).unwrap_or_default();
    Some(format!("{unique}{}{state}", keys.strip_prefix("btree ").unwrap_or(keys)))
}
