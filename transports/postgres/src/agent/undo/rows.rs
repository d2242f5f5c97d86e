//! Rows as text that comes back bit for bit, and the places where their versions lie.

use std::fmt;
use std::pin::Pin;
use std::str::FromStr;

use futures_util::TryStreamExt;
use ide99_core::sql::{Name, quote_literal, quote_name};
use ide99_core::undo::Shape;
use ide99_core::{ErrorCode, Failure};
use ide99_undo::Cells;
use tokio_postgres::{SimpleQueryMessage, SimpleQueryRow, SimpleQueryStream};

use crate::agent::statement::failure;
use crate::connect::Session;

/// The settings under which a value has one text, and that text one value.
pub(super) const PINNED: &str = "\
    SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; \
    SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL lc_monetary = 'C'; \
    SET LOCAL xmloption = content; SET LOCAL array_nulls = on; SET LOCAL quote_all_identifiers = off; SET LOCAL jit = off";
/// Triggers and checks must see the role's own settings. Text that was written under [`PINNED`] reads the same with these.
pub(super) const UNPINNED: &str = "\
    SET LOCAL search_path TO DEFAULT; SET LOCAL DateStyle TO DEFAULT; SET LOCAL IntervalStyle TO DEFAULT; \
    SET LOCAL TimeZone TO DEFAULT; SET LOCAL extra_float_digits TO DEFAULT; SET LOCAL bytea_output TO DEFAULT";

/// A `ctid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place(u32, u16);

/// A place is used again, so a version is known by its writer as well.
pub(super) type Version = (Place, u32);

impl FromStr for Place {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (block, item) = text.trim_matches(['(', ')']).split_once(',').ok_or(())?;
        Ok(Self(block.parse().map_err(drop)?, item.parse().map_err(drop)?))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "({},{})", self.0, self.1)
    }
}

/// As a `tid[]` constant.
pub(super) fn places(places: impl IntoIterator<Item = Place>) -> String {
    format!("'{{{}}}'::tid[]", places.into_iter().map(|place| format!("\"{place}\"")).collect::<Vec<_>>().join(","))
}

/// A `FROM` item `k(place, writer)` with these versions, in order.
pub(super) fn versions(versions: impl Iterator<Item = Version> + Clone) -> String {
    let writers: Vec<_> = versions.clone().map(|(_, writer)| writer.to_string()).collect();
    format!("unnest({}, '{{{}}}'::xid[]) k(place, writer)", places(versions.map(|(place, _)| place)), writers.join(","))
}

/// Aggregates the `ctid` of `t`, and its `xmin`, for [`parse_versions`].
pub(super) const LIST_VERSIONS: &str = "pg_catalog.string_agg(pg_catalog.concat(t.ctid, t.xmin), ' ')";

pub(super) fn parse_versions(list: Option<&str>) -> impl Iterator<Item = Version> {
    list.unwrap_or_default().split(' ').filter_map(|version| {
        let (place, writer) = version.split_once(')')?;
        Some((place.parse().ok()?, writer.parse().ok()?))
    })
}

/// Those columns of the row `t` as a `text[]`. `concat` gives a type's own output, which a cast to text may not.
pub(super) fn texts(shape: &Shape, columns: impl Iterator<Item = usize>) -> String {
    let text =
        |at: usize| format!("CASE num_nulls(t.{0}) WHEN 0 THEN concat(t.{0}) END", quote_name(&shape.columns[at].name));
    format!("ARRAY[{}]::text[]", columns.map(text).collect::<Vec<_>>().join(", "))
}

/// The whole row `t`, for [`cells`].
pub(super) fn whole(shape: &Shape) -> String {
    format!("array_to_json({})::text", texts(shape, 0..shape.columns.len()))
}

pub(super) fn cells(json: &str) -> Result<Cells, Failure> {
    serde_json::from_str(json).map_err(|_| unreadable())
}

/// The place that the version at `place` has been updated to, or that place itself.
pub(super) fn latest(table: &Name, place: &str) -> String {
    format!("currtid2({}, {place})", quote_literal(&table.to_string()))
}

/// Gives a row for each row of `source`, in its order: the `ctid` and `columns` of the row `t` that meets `test`, or NULLs.
pub(super) fn for_each(source: &str, table: &Name, columns: &str, test: &str) -> String {
    format!(
        "SELECT ide99_row.* FROM {source}
         LEFT JOIN LATERAL (SELECT t.ctid::text, {columns} FROM ONLY {table} t WHERE {test} LIMIT 1) ide99_row ON true"
    )
}

/// The rows of our own SQL, as they arrive.
pub(super) struct Stream(Pin<Box<SimpleQueryStream>>);

impl Stream {
    pub(super) async fn of(session: &Session, sql: &str) -> Result<Self, Failure> {
        Ok(Self(Box::pin(session.client().simple_query_raw(sql).await.map_err(|error| failure(&error))?)))
    }

    pub(super) async fn next(&mut self) -> Result<Option<SimpleQueryRow>, Failure> {
        while let Some(message) = self.0.try_next().await.map_err(|error| failure(&error))? {
            if let SimpleQueryMessage::Row(row) = message {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// For a [`for_each`] of [`whole`]: the next row's place and values, or `None` if it was not found.
    pub(super) async fn found(&mut self) -> Result<Option<(String, Cells)>, Failure> {
        let row = self.next().await?.ok_or_else(unreadable)?;
        let [place, json] = [0, 1].map(|at| row.try_get(at).map_err(|_| unreadable()));
        place?.zip(json?).map(|(place, json)| Ok((place.to_owned(), cells(json)?))).transpose()
    }
}

pub(super) fn unreadable() -> Failure {
    Failure::new(ErrorCode::SqlError, "The server's answer could not be read")
}
