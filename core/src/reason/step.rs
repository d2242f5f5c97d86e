use std::fmt;

use crate::worded;
use crate::wording::{Worded, Wording};

worded! {
    /// An object on the way from a statement to what it may run.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub enum Step {
        Function { name: String } => "{name}()",
        Table { name: String } => "table {name}",
        View { name: String } => "view {name}",
        MaterializedView { name: String } => "materialized view {name}",
        ForeignTable { name: String } => "foreign table {name}",
        Index { name: String } => "index {name}",
        Rule { name: String } => "rule {name}",
        Trigger { name: String } => "trigger {name}",
        EventTrigger { name: String } => "event trigger {name}",
        Policy { name: String } => "policy {name}",
        Constraint { name: String } => "constraint {name}",
        Statistics { name: String } => "statistics {name}",
        Domain { name: String } => "domain {name}",
        Operator { name: String } => "operator {name}",
        OperatorFamily { name: String } => "operator family {name}",
        Cast { from: String, to: String } => "the cast from {from} to {to}",
        PartitionKey => "a partition key",
        ColumnDefault => "a column default",
        IdentityColumn => "an identity column",
        /// The rest of a long way.
        More => "…",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Steps(pub Vec<Step>);

impl fmt::Display for Steps {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Step::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl Worded for Steps {
    fn wording(&self) -> Wording {
        Wording::List(self.0.iter().map(Step::wording).collect())
    }
}
