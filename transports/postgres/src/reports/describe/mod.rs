//! `schema_describe`: one table, view, sequence, index, function or type, with DDL that recreates it.

mod ddl;
mod find;
mod other;
mod relation;
mod restoring;
mod source;

pub(super) use find::nearest;
use ide99_core::Failure;
use ide99_core::hidden::Hidden;
use ide99_core::sql::Name;
pub(crate) use restoring::Restoring;
use serde_json::{Value, json};
pub(crate) use source::source;

use super::document::Document;
use super::row::lean;
use crate::connect::Session;

#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    /// Qualified, and quoted where SQL needs it.
    pub(crate) name: String,
    /// Such as `table`, `materialized_view` or `function`.
    pub(crate) kind: String,
    /// A table's or a view's.
    pub(super) oid: Option<u32>,
    pub(crate) comment: Option<String>,
    /// Without owners and grants, and without the types, functions and tables that the object refers to.
    pub(crate) ddl: String,
    facts: Value,
    lists: Vec<(&'static str, Vec<Value>)>,
    /// After the DDL, because there may be thousands.
    partitions: Vec<Value>,
}

/// An unknown or ambiguous name fails with the candidates.
pub(crate) async fn describe(session: &Session, name: &Name) -> Result<Description, Failure> {
    let found = find::find(session, name).await?;
    let description = match found.class {
        find::Class::Relation => relation::Relation::read(session, &found.oid).await?.map(relation::Relation::describe),
        find::Class::Index => other::describe(session, other::INDEX, &found).await?,
        find::Class::Sequence => other::describe(session, other::SEQUENCE, &found).await?,
        find::Class::Function => other::describe(session, other::FUNCTION, &found).await?,
        find::Class::Type => other::describe(session, other::TYPE, &found).await?,
    };
    let dropped = || Failure::new(ide99_core::ErrorCode::InvalidArguments, format!("{name} has just been dropped."));
    let oid = found.oid.parse().ok().filter(|_| found.class == find::Class::Relation);
    description.map(|description| Description { oid, ..description }).ok_or_else(dropped)
}

impl Description {
    pub(super) fn mark(&mut self, hidden: &Hidden) {
        let columns = self.lists.iter_mut().filter(|(name, _)| *name == "columns").flat_map(|(_, columns)| columns);
        for column in columns {
            column["hidden"] = hidden.hidden_columns().any(|it| column["name"] == it.name).into();
        }
        self.facts["withheld"] =
            json!(hidden.depends_on.as_ref().map(|column| format!("It reads the hidden column {column}.")));
    }

    pub(super) fn document(self) -> Document {
        let mut head = json!({"name": self.name, "kind": self.kind});
        if let (Value::Object(head), Value::Object(facts)) = (&mut head, lean(self.facts)) {
            head.extend(facts);
        }
        let document = Document::new(head).text("comment", self.comment.as_deref().unwrap_or_default());
        let document = self.lists.into_iter().fold(document, |document, (name, items)| document.list(name, items));
        document.text("ddl", &self.ddl).list("partitions", self.partitions)
    }
}
