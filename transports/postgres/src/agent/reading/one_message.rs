//! A read in the same message as its check and its end, which so takes one round trip.
//!
//! Preparing a statement would prove that it is only one, and give its columns' types. Text without a semicolon needs no
//! such proof, and the server describes a result anyway.

use std::sync::Arc;

use ide99_core::guard::Basis;
use ide99_core::{Column, clip};
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::Type;

use crate::agent::ending::{self, Ending};
use crate::agent::proof::{Finding, Prelude};
use crate::agent::statement::{Rows, Unaccepted, cells};
use crate::connect::Session;

/// `pg_stat_activity` has only the start of a message, so that says what the read is. The semicolon keeps it out of
/// `pg_stat_statements`.
const HEADING: (&str, &str) = ("/* ide99 agent: ", " */; ");
const HEADING_CHARS: usize = 800;

/// With the number of characters before the statement.
pub(super) fn text(prelude: &Prelude, statement: &str) -> (String, u32) {
    let shown = clip(statement, HEADING_CHARS).replace("*/", "* /").replace("/*", "/ *");
    let mut message = String::with_capacity(shown.len() + prelude.sql.len() + statement.len() + 128);
    message.extend([HEADING.0, &shown, HEADING.1, &prelude.sql, "\n"]);
    let offset = u32::try_from(message.chars().count()).unwrap_or(u32::MAX);
    message += statement;
    ending::push_inline(&mut message, !prelude.gates.is_empty());
    (message, offset)
}

/// The read that a backend's text is about, if that is such a message.
pub(crate) fn statement_in(message: &str) -> Option<&str> {
    message.strip_prefix(HEADING.0).map(|rest| rest.split(HEADING.1).next().unwrap_or(rest))
}

/// The rows, what the gates gave, and the columns unless one has a type that is not known.
pub(super) async fn start(
    session: &Session,
    prelude: &Prelude,
    message: &str,
    basis: &Basis,
    ending: Ending,
) -> Result<(Rows, Vec<Finding>, Option<Arc<[Column]>>), Unaccepted> {
    let mut rows = Rows::of(session, message).await.map_err(Unaccepted::Statement)?.ended_inline(ending);
    let (mut results, mut has_begun, mut has_passed, mut findings) = (0, false, false, Vec::new());
    let names = loop {
        // The server parses the whole message before it begins anything.
        let blame = if has_passed || !has_begun { Unaccepted::Statement } else { Unaccepted::Prelude };
        match rows.message().await.map_err(blame)? {
            Some(SimpleQueryMessage::RowDescription(names)) if has_passed => break names,
            Some(SimpleQueryMessage::RowDescription(_)) => results += 1,
            Some(SimpleQueryMessage::Row(row)) if prelude.gates.contains(&(results - 1)) => {
                let mut values = cells(&row).map(|value| value.map(str::to_owned));
                findings.push(Finding { snapshot: values.next().flatten(), mark: values.next().flatten() });
            }
            Some(SimpleQueryMessage::CommandComplete(_)) => has_passed = results == prelude.results,
            Some(_) => {}
            None => break Arc::default(),
        }
        has_begun = true;
    };
    let origins = session.origins();
    let known = || basis.answers.iter().flat_map(|(_, facts)| facts.type_names());
    let type_name = |oid: u32| match Type::from_oid(oid) {
        Some(built_in) => Some(built_in.name().to_owned()),
        None => known().find(|(own, ..)| *own == oid).map(|(_, name, _)| name.clone()),
    };
    let column = |at: usize| Some(Column::new(names[at].name(), type_name(origins.get(at)?.type_oid)?));
    Ok((rows, findings, (0..names.len()).map(column).collect()))
}
