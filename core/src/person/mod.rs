//! The gate for SQL that the person runs. Agents never pass through here.

mod residue;
mod review;

pub use residue::{Residue, residue};
pub use review::{Approval, Caveat, Occasion, Review, Reviewed};

use crate::reason::Reason;
use crate::sql::phrase::Lexemes;
use crate::sql::{self, Classification};
use crate::{ConnectionId, Environment, ErrorCode, Failure, Target, Tier};

const READ_ONLY: &str = "This connection is read-only. Switch that off in its settings to write.";

/// Leave to run one statement of the person's, on the person's own database session.
#[derive(Debug)]
pub struct PersonPermit {
    sql: String,
    connection: ConnectionId,
    read_only: bool,
    needs_no_transaction: bool,
    only_reads: bool,
    is_aside: bool,
}

impl PersonPermit {
    pub fn sql(&self) -> &str {
        &self.sql
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    /// The statement must run inside a READ ONLY transaction.
    pub fn read_only(&self) -> bool {
        self.read_only
    }

    /// It is a read of the window's, which must leave the person's transaction as it was.
    pub fn is_aside(&self) -> bool {
        self.is_aside
    }

    /// As far as its text shows.
    pub fn only_reads(&self) -> bool {
        self.only_reads
    }

    /// PostgreSQL rejects the statement inside a transaction block.
    pub fn needs_no_transaction(&self) -> bool {
        self.needs_no_transaction
    }
}

/// A dangerous statement on production, held until the person confirms it.
#[derive(Debug)]
pub struct Confirmation {
    permit: PersonPermit,
    reasons: Vec<Reason>,
}

impl Confirmation {
    pub fn sql(&self) -> &str {
        &self.permit.sql
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    pub fn confirm(self) -> PersonPermit {
        self.permit
    }
}

#[derive(Debug)]
pub enum Gate {
    Run(PersonPermit),
    Confirm(Confirmation),
    Refuse(String),
}

/// Decides what happens to one statement that the person asked to run.
pub fn gate(statement: &str, target: &Target) -> Gate {
    if target.read_only && lifts_read_only(statement) {
        return Gate::Refuse(READ_ONLY.to_owned());
    }
    if sql::split(statement).len() > 1 {
        return Gate::Refuse("Statements run one at a time; split the script first.".to_owned());
    }
    let Classification { verdict, needs_no_transaction, .. } = sql::classify_any_size(statement);
    let (connection, read_only) = (target.id, target.read_only);
    let only_reads = verdict.tier() == Tier::Read;
    let permit = PersonPermit {
        sql: statement.to_owned(),
        connection,
        read_only,
        needs_no_transaction,
        only_reads,
        is_aside: false,
    };
    let dangers = verdict.entries().filter(|(tier, _)| *tier == Tier::Dangerous);
    let reasons: Vec<Reason> = dangers.map(|(_, reason)| reason.clone()).collect();
    if target.environment == Environment::Prod && !reasons.is_empty() {
        Gate::Confirm(Confirmation { permit, reasons })
    } else {
        Gate::Run(permit)
    }
}

/// For a query that the window makes to show rows, or repeats to refresh or export them.
pub fn read_aside(query: &str, target: &Target) -> Result<PersonPermit, Failure> {
    match gate(query, &Target { read_only: true, ..target.clone() }) {
        Gate::Run(permit) if permit.only_reads => Ok(PersonPermit { is_aside: true, ..permit }),
        Gate::Refuse(why) => Err(Failure::new(ErrorCode::Refused, why)),
        _ => Err(Failure::new(ErrorCode::Refused, "Only a query that changes nothing can run here.").nothing_ran()),
    }
}

/// For a statement that is only to be planned, whatever it would do.
pub fn plan_aside(statement: &str, target: &Target) -> Result<PersonPermit, Failure> {
    match gate(statement, &Target { read_only: true, environment: Environment::Local, ..target.clone() }) {
        Gate::Run(permit) => Ok(PersonPermit { is_aside: true, ..permit }),
        _ => Err(Failure::new(ErrorCode::Refused, "Only one statement can be planned.").nothing_ran()),
    }
}

/// Leave for a write that the person has confirmed in a dialog of its own: staged edits, an import or a restore.
#[derive(Debug)]
pub struct WritePermit(());

pub fn confirmed_write(target: &Target) -> Result<WritePermit, Failure> {
    if target.read_only {
        return Err(Failure::new(ErrorCode::Refused, READ_ONLY).nothing_ran());
    }
    Ok(WritePermit(()))
}

fn lifts_read_only(statement: &str) -> bool {
    let lexemes = Lexemes::new(statement);
    let phrase = lexemes.phrase();
    let names_setting = phrase.items.iter().any(|item| item.value.to_lowercase().contains("transaction_read_only"));
    match phrase.word(0) {
        "begin" | "start" | "set" | "reset" => names_setting || phrase.has("read write"),
        _ => names_setting && phrase.items.iter().any(|item| matches!(item.name(), Some("set_config" | "update"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(statement: &str, environment: Environment, read_only: bool) -> &'static str {
        match gate(statement, &Target { id: ConnectionId(1), name: "shop".into(), environment, read_only }) {
            Gate::Run(_) => "run",
            Gate::Confirm(_) => "confirm",
            Gate::Refuse(_) => "refuse",
        }
    }

    #[test]
    fn only_a_dangerous_statement_on_production_asks() {
        let long = format!("DELETE FROM t RETURNING '{}'", "x".repeat(sql::MAX_SQL_BYTES));
        for statement in ["DELETE FROM t;", "drop table t", "COPY t TO PROGRAM 'cat'", &long] {
            assert_eq!(outcome(statement, Environment::Prod, false), "confirm");
            assert_eq!(outcome(statement, Environment::Stage, false), "run");
        }
        for statement in ["BEGIN", "SET work_mem = '1GB'", "DELETE FROM t WHERE id = 1", "SELEC 1", ""] {
            assert_eq!(outcome(statement, Environment::Prod, false), "run");
        }
    }

    #[test]
    fn a_read_only_connection_cannot_be_switched_from_sql() {
        for statement in [
            "begin read write",
            "RESET transaction_read_only",
            "SELECT set_config('transaction_read_only', NULL, true)",
        ] {
            assert_eq!(outcome(statement, Environment::Dev, true), "refuse");
        }
        assert_eq!(outcome("SHOW transaction_read_only", Environment::Dev, true), "run");
    }
}
