//! `schema_describe`: one table, view, sequence, index, function or type, with DDL that recreates it.

mod brief;
mod ddl;
mod fetch;
mod find;
mod other;
mod relation;
mod restoring;
mod source;

pub(super) use fetch::{one, several};
pub(super) use find::nearest;
use ide99_core::Failure;
use ide99_core::hidden::Hidden;
use ide99_core::sql::Name;
use ide99_core::tool::{Class, Named};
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
    /// Of other objects. They come after the DDL, because there may be thousands.
    long_lists: Vec<(&'static str, Vec<Value>)>,
}

/// The object that a built statement's name means. An unknown or ambiguous name fails with the candidates.
pub(crate) async fn resolve(session: &Session, named: &Named) -> Result<Name, Failure> {
    Ok(match named.class {
        Class::Schema => Name { schema: None, name: super::list::real_schema(session, &named.name.name).await? },
        class => find::find(session, &named.name, Some(class)).await?.name,
    })
}

/// `read` is the relation, where that has been read already.
async fn describe_found(
    session: &Session,
    found: &find::Object,
    read: Option<relation::Relation>,
) -> Result<Description, Failure> {
    let description = match (found.class, read) {
        (_, Some(relation)) => Some(relation.describe()),
        (Class::Relation, _) => relation::Relation::read(session, &found.oid).await?.map(relation::Relation::describe),
        (Class::Index, _) => other::describe(session, other::INDEX, found).await?,
        (Class::Sequence, _) => other::describe(session, other::SEQUENCE, found).await?,
        (Class::Function, _) => other::describe(session, other::FUNCTION, found).await?,
        (Class::Type, _) => other::describe(session, other::TYPE, found).await?,
        (Class::Schema, _) => None,
    };
    let name = &found.name;
    let dropped = || Failure::new(ide99_core::ErrorCode::InvalidArguments, format!("{name} has just been dropped."));
    let oid = found.oid.parse().ok().filter(|_| found.class == Class::Relation);
    description.map(|description| Description { oid, ..description }).ok_or_else(dropped)
}

impl Description {
    fn mark(&mut self, hidden: &Hidden) {
        let columns = self.lists.iter_mut().filter(|(name, _)| *name == "columns").flat_map(|(_, columns)| columns);
        for column in columns {
            column["hidden"] = hidden.hidden_columns().any(|it| column["name"] == it.name).into();
        }
        self.facts["withheld"] =
            json!(hidden.depends_on.as_ref().map(|column| format!("It reads the hidden column {column}.")));
    }

    fn document(self) -> Document {
        let mut head = json!({"name": self.name, "kind": self.kind});
        if let (Value::Object(head), Value::Object(facts)) = (&mut head, lean(self.facts)) {
            head.extend(facts);
        }
        let document = Document::new(head).text("comment", self.comment.as_deref().unwrap_or_default());
        let with_list = |document: Document, (name, items)| document.list(name, items);
        let document = self.lists.into_iter().fold(document, with_list).text("ddl", &self.ddl);
        self.long_lists.into_iter().fold(document, with_list)
    }
}
