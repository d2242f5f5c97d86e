//! Finding out whether a statement changed the very rows that the dialog listed.
//!
//! Their present versions are noted, and locked, just before it runs. Each that is gone afterwards was changed by it.

use ide99_core::Failure;
use ide99_core::bound::Listing;
use ide99_core::sql::quote_literal;
use tokio_postgres::SimpleQueryRow;

use super::measure::unreadable;
use super::{Results, number};

/// One listing's rows, as they were before the statement.
struct Noted<'a> {
    listing: &'a Listing,
    /// Each as `('tableoid', 'ctid')`.
    versions: Vec<String>,
    taken_before: u64,
}

#[derive(Default)]
pub(super) struct Listed<'a>(Vec<Noted<'a>>);

/// To run just before the statement.
pub(super) fn before(listings: &[Listing]) -> String {
    let note = |listing: &Listing| {
        let lock = if listing.can_lock { " FOR NO KEY UPDATE" } else { "" };
        format!("{}{lock}; {};", listing.versions(), taken(listing))
    };
    listings.iter().map(note).collect()
}

impl<'a> Listed<'a> {
    /// Takes the results of [`before`].
    pub(super) fn note(listings: &'a [Listing], results: &Results) -> Result<Self, Failure> {
        let note = |(at, listing): (usize, _)| {
            let versions = results
                .get(2 * at)?
                .iter()
                .map(|row: &SimpleQueryRow| tuple([0, 1].into_iter().filter_map(|at| row.get(at))));
            Some(Noted { listing, versions: versions.collect(), taken_before: first_number(results, 2 * at + 1)? })
        };
        listings.iter().enumerate().map(note).collect::<Option<_>>().map(Self).ok_or_else(unreadable)
    }

    /// To run just after the statement.
    pub(super) fn after(&self) -> String {
        let look = |noted: &Noted<'_>| {
            let test = if noted.versions.is_empty() {
                "false".into()
            } else {
                format!("(tableoid, ctid) IN ({})", noted.versions.join(", "))
            };
            format!("SELECT pg_catalog.count(*) FROM {} WHERE {test}; {};", noted.listing.table, taken(noted.listing))
        };
        self.0.iter().map(look).collect()
    }

    /// The rows that the statement changed beyond the listed ones, given the results of [`Self::after`].
    pub(super) fn unlisted(&self, results: &Results, rows_reported: u64) -> Result<u64, Failure> {
        let unlisted = |(at, noted): (usize, &Noted<'_>)| {
            let changed = (noted.versions.len() as u64).saturating_sub(first_number(results, 2 * at)?);
            let taken = first_number(results, 2 * at + 1)?.saturating_sub(noted.taken_before);
            Some(if noted.listing.is_whole_statement { rows_reported } else { taken }.saturating_sub(changed))
        };
        self.0.iter().enumerate().map(unlisted).sum::<Option<u64>>().ok_or_else(unreadable)
    }
}

/// The rows that the transaction has updated or deleted so far, in the table and all below it.
fn taken(listing: &Listing) -> String {
    if listing.is_whole_statement {
        return "SELECT 0".to_owned();
    }
    format!(
        "WITH RECURSIVE family(oid) AS (
             SELECT {}::pg_catalog.regclass::pg_catalog.oid
             UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent OPERATOR(pg_catalog.=) family.oid)
         SELECT pg_catalog.sum(pg_catalog.pg_stat_get_xact_tuples_updated(oid)
                               OPERATOR(pg_catalog.+) pg_catalog.pg_stat_get_xact_tuples_deleted(oid)) FROM family",
        quote_literal(&listing.table.to_string())
    )
}

fn tuple<'a>(values: impl Iterator<Item = &'a str>) -> String {
    format!("({})", values.map(quote_literal).collect::<Vec<_>>().join(", "))
}

fn first_number(results: &Results, at: usize) -> Option<u64> {
    number(results.get(at)?.first()?, 0)
}
