//! Finding kept rows again, and comparing them with what is there now.

use std::collections::{HashMap, HashSet};
use std::pin::pin;

use futures_util::TryStreamExt;
use ide99_core::sql::quote_name;
use ide99_core::undo::{Difference, Shape};
use ide99_core::{Failure, clip};
use ide99_undo::Cells;
use serde_json::json;
use tokio_postgres::types::Type;

use super::rows::{self, Place, Version, for_each, unreadable};
use crate::agent::statement::failure;
use crate::connect::Session;

const MAX_SHOWN_CHARS: usize = 200;

/// A row as it is now.
pub(super) type Present = (Version, Cells);

/// A [`for_each`] over `keys`, a JSON array with each key's texts.
pub(super) fn by_key(shape: &Shape, keys: &str, columns: &str) -> String {
    let test = |(at, part): (usize, &ide99_core::undo::KeyPart)| {
        let column = &shape.columns[part.column];
        format!("t.{} {} (k.value ->> {at})::{}", quote_name(&column.name), part.equals, column.type_name)
    };
    let tests: Vec<_> = shape.key.iter().enumerate().map(test).collect();
    for_each(&format!("jsonb_array_elements({keys}::jsonb) k"), &shape.name, columns, &tests.join(" AND "))
}

/// Finds rows of one table, under the pinned settings.
pub(super) struct Locator<'a> {
    session: &'a Session,
    shape: &'a Shape,
    /// The columns in which a later restore has left other values than it found.
    tolerated: Vec<usize>,
    /// Equal rows without a key are each taken once.
    pub taken: HashSet<Place>,
}

impl<'a> Locator<'a> {
    pub(super) fn new(session: &'a Session, shape: &'a Shape, tolerated: Vec<usize>) -> Self {
        Self { session, shape, tolerated, taken: HashSet::new() }
    }

    /// For each row and its last known place: the row that has its key now or, without a key, one that equals it.
    pub(super) async fn find(&mut self, wanted: &[(&Cells, Option<&str>)]) -> Result<Vec<Option<Present>>, Failure> {
        let (shape, columns) = (self.shape, format!("t.xmin::text, {}", rows::whole(self.shape)));
        let mut found = Vec::with_capacity(wanted.len());
        if !shape.key.is_empty() {
            let key =
                |(cells, _): &(&Cells, _)| shape.key.iter().map(|part| cells[part.column].clone()).collect::<Cells>();
            let keys: Vec<_> = wanted.iter().map(key).collect();
            self.ask(&by_key(shape, "$1", &columns), json!(keys).to_string(), |present| found.push(present)).await?;
            return if found.len() == wanted.len() { Ok(found) } else { Err(unreadable()) };
        }
        let hints: Vec<_> = wanted.iter().map(|(_, place)| place).collect();
        let at_hint =
            for_each("jsonb_array_elements_text($1::jsonb) k", &shape.name, &columns, "t.ctid = k.value::tid");
        self.ask(&at_hint, json!(hints).to_string(), |present| found.push(present)).await?;
        let mut missing: HashMap<Cells, Vec<usize>> = HashMap::new();
        let mut taken = std::mem::take(&mut self.taken);
        for (at, (present, (cells, _))) in found.iter_mut().zip(wanted).enumerate() {
            present.take_if(|((place, _), now)| !self.differences(cells, now).is_empty() || !taken.insert(*place));
            if present.is_none() {
                missing.entry(self.compared(cells)).or_default().push(at);
            }
        }
        if !missing.is_empty() {
            let compared = rows::texts(shape, (0..shape.columns.len()).filter(|at| !self.tolerated.contains(at)));
            let search = format!(
                "SELECT t.ctid::text, {columns} FROM ONLY {} t WHERE (to_jsonb({compared}) IN (SELECT jsonb_array_elements($1::jsonb))) IS TRUE",
                shape.name
            );
            let values = json!(missing.keys().collect::<Vec<_>>()).to_string();
            let take = |present: Option<Present>| {
                let Some(present) = present.filter(|((place, _), _)| !taken.contains(place)) else { return };
                if let Some(at) = missing.get_mut(&self.compared(&present.1)).and_then(Vec::pop) {
                    taken.insert(present.0.0);
                    found[at] = Some(present);
                }
            };
            self.ask(&search, values, take).await?;
        }
        self.taken = taken;
        Ok(found)
    }

    /// The values go as a parameter, so that no other session sees them in the query's text.
    async fn ask(&self, sql: &str, json: String, mut each: impl FnMut(Option<Present>)) -> Result<(), Failure> {
        let rows = self.session.client().query_typed_raw(sql, [(json, Type::TEXT)]).await;
        let mut rows = pin!(rows.map_err(|error| failure(&error))?);
        while let Some(row) = rows.try_next().await.map_err(|error| failure(&error))? {
            let [place, writer, cells] = [0, 1, 2].map(|at| row.try_get::<_, Option<&str>>(at).ok().flatten());
            let version = place.and_then(|it| it.parse().ok()).zip(writer.and_then(|it| it.parse().ok()));
            each(version.zip(cells.map(rows::cells).transpose()?));
        }
        Ok(())
    }

    fn compared(&self, cells: &Cells) -> Cells {
        cells.iter().enumerate().filter(|(at, _)| !self.tolerated.contains(at)).map(|(_, cell)| cell.clone()).collect()
    }

    pub(super) fn differences(&self, kept: &Cells, now: &Cells) -> Vec<Difference> {
        let shown = |cell: &Option<String>| cell.as_deref().map(|text| clip(text, MAX_SHOWN_CHARS).into_owned());
        let columns = self.shape.columns.iter().zip(kept.iter().zip(now)).enumerate();
        let differing = columns.filter(|(at, (_, (kept, now)))| kept != now && !self.tolerated.contains(at));
        differing
            .map(|(_, (column, (kept, now)))| Difference {
                column: column.name.clone(),
                kept: shown(kept),
                now: shown(now),
            })
            .collect()
    }

    /// What the person knows the row by.
    pub(super) fn label(&self, cells: &Cells) -> String {
        let shape = self.shape;
        let is_key = |at: &usize| shape.key.is_empty() || shape.key.iter().any(|part| part.column == *at);
        let pair = |at: usize| {
            format!("{} = {}", shape.columns[at].name, clip(cells[at].as_deref().unwrap_or("NULL"), MAX_SHOWN_CHARS))
        };
        clip(&(0..shape.columns.len()).filter(is_key).map(pair).collect::<Vec<_>>().join(", "), MAX_SHOWN_CHARS)
            .into_owned()
    }
}
