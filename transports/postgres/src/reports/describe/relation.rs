//! Reads a table or view from the catalog, and lists what an agent needs to know about it.

use std::borrow::Cow;

use ide99_core::Failure;
use serde_json::{Value, json};
use tokio_postgres::SimpleQueryRow;

use super::{Description, ddl};
use crate::connect::Session;
use crate::reports::row::Cells;

/// The rows of the four queries beside this file.
pub(super) struct Relation {
    pub(super) head: SimpleQueryRow,
    pub(super) columns: Vec<SimpleQueryRow>,
    parts: Vec<SimpleQueryRow>,
    pub(super) children: Vec<SimpleQueryRow>,
}

impl Relation {
    pub(super) async fn read(session: &Session, oid: &str) -> Result<Option<Self>, Failure> {
        let (queries, parameters) = (Self::queries(session), [Some(oid)]);
        Ok(Self::of(session.catalog(&queries.each_ref().map(|sql| (&**sql, &parameters[..]))).await?))
    }

    /// Each takes the relation's oid.
    pub(super) fn queries(session: &Session) -> [Cow<'static, str>; 4] {
        let compression = if session.major_version() >= 14 { "a.attcompression" } else { "''" };
        let columns = include_str!("columns.sql").replace("{compression}", compression);
        [
            include_str!("relation.sql").into(),
            columns.into(),
            include_str!("parts.sql").into(),
            include_str!("children.sql").into(),
        ]
    }

    pub(super) fn of(results: Vec<Vec<SimpleQueryRow>>) -> Option<Self> {
        let [mut head, columns, parts, children] = <[_; 4]>::try_from(results).ok()?;
        head.pop().map(|head| Self { head, columns, parts, children })
    }

    pub(super) fn parts<'a>(&'a self, part: &'a str) -> impl Iterator<Item = &'a SimpleQueryRow> {
        self.parts.iter().filter(move |row| row.cell("part") == Some(part))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self.head.cell("kind") {
            Some("v") => "view",
            Some("m") => "materialized_view",
            Some("f") => "foreign_table",
            _ => "table",
        }
    }

    pub(super) fn describe(self) -> Description {
        let defined = |part| {
            let item = |row: &SimpleQueryRow| {
                let (definition, state, comment) = (row.cell("definition"), row.cell("state"), row.cell("comment"));
                json!({"name": row.cell("name"), "definition": definition, "state": state, "comment": comment})
            };
            self.parts(part).map(item).collect()
        };
        let incoming = |row: &SimpleQueryRow| json!({"table": row.cell("other"), "name": row.cell("name"), "definition": row.cell("definition")});
        let (partitions, heirs): (Vec<_>, Vec<_>) = self.children.iter().partition(|row| row.cell("bound").is_some());
        Description {
            name: self.head.text("name"),
            kind: self.kind().to_owned(),
            oid: None,
            comment: self.head.optional("comment"),
            ddl: ddl::of_relation(&self),
            facts: self.facts(&partitions),
            lists: vec![
                ("columns", self.columns.iter().map(column).collect()),
                ("constraints", defined("constraint")),
                ("indexes", defined("index")),
                ("triggers", defined("trigger")),
                ("policies", defined("policy")),
                ("rules", defined("rule")),
            ],
            long_lists: vec![
                ("referenced_by", self.parts("referenced_by").map(incoming).collect()),
                ("used_by_views", self.parts("used_by").map(|row| json!(row.cell("other"))).collect()),
                ("inherited_by", heirs.iter().map(|row| json!(row.cell("name"))).collect()),
                ("partitions", partitions.into_iter().map(partition).collect()),
            ],
        }
    }

    fn facts(&self, partitions: &[&SimpleQueryRow]) -> Value {
        let head = &self.head;
        let in_partitions =
            partitions.iter().filter_map(|row| row.number::<u64>("estimated_rows")).reduce(|a, b| a + b);
        let is_partition = head.cell("bound").is_some();
        json!({
            "owner": head.cell("owner"),
            "your_privileges": head.cell("privileges").filter(|it| !it.is_empty()).unwrap_or("none"),
            "estimated_rows": head.number("estimated_rows").or(in_partitions),
            "estimated_bytes": head.number::<u64>("bytes"),
            "unlogged": head.flag("unlogged"),
            "row_security": head.flag("row_security"),
            "partition_key": head.cell("partition_key"),
            "partition_count": Some(partitions.len()).filter(|count| *count > 0),
            "referenced_by_count": Some(self.parts("referenced_by").count()).filter(|count| *count > 0),
            "partition_of": head.cell("parents").filter(|_| is_partition),
            "inherits": head.cell("parents").filter(|_| !is_partition),
        })
    }
}

fn column(row: &SimpleQueryRow) -> Value {
    let generated = row.cell("generated").is_some_and(|kind| !kind.is_empty());
    json!({
        "name": row.cell("name"),
        "type": row.cell("type"),
        "not_null": row.flag("not_null"),
        "default": row.cell("expression").filter(|_| !generated),
        "generated": row.cell("expression").filter(|_| generated),
        "identity": ddl::identity(row).map(str::to_lowercase),
        "collation": row.cell("collation"),
        "enum_labels": row.list::<String>("labels"),
        "comment": row.cell("comment"),
    })
}

fn partition(row: &SimpleQueryRow) -> Value {
    json!({
        "name": row.cell("name"),
        "parent": row.cell("parent").filter(|_| row.cell("depth") != Some("1")),
        "bound": row.cell("bound"),
        "estimated_rows": row.number::<u64>("estimated_rows"),
    })
}
