//! Every object's name. After the first time, only the ranges of oids in which something has changed are read.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use ide99_core::Failure;
use ide99_core::catalog::{Catalog, Object, Query, Shelf};

use super::{Browser, array, parsed, text};

const SEARCH_PATH: &str = "SELECT unnest(current_setting('ide99.schemas')::name[])";
/// It is put in here, as a database in another encoding may have no arrow.
const RETURNS: (&str, &str) = (" \u{1} ", " → ");

impl Browser {
    /// The same `Arc` as last time, if nothing has changed.
    pub async fn catalog(&self) -> Result<Arc<Catalog>, Failure> {
        let queries = [(include_str!("stamps.sql"), &[][..]), (SEARCH_PATH, &[])];
        let reading = self.ask(|session| async move {
            let known = self.known.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let mut results = session.catalog(&queries).await?;
            let path: Vec<_> = results.pop().iter().flatten().map(|row| text(row, 0)).collect();
            let (mut shelves, mut changed) = (BTreeMap::new(), Vec::new());
            for row in results.iter().flatten() {
                let (number, stamp) = (parsed::<u32>(row, 0)?, text(row, 1));
                let kept = known.shelves.get(&number).filter(|shelf| shelf.stamp == stamp).cloned();
                changed.extend(kept.is_none().then_some(number));
                shelves.insert(number, kept.unwrap_or(Shelf { stamp, objects: Vec::new() }));
            }
            if changed.is_empty() && shelves.len() == known.shelves.len() && path == known.search_path {
                return Ok(known);
            }
            let changed = array(&changed);
            let query = (include_str!("objects.sql"), &[Some(&*changed), Some(RETURNS.0)][..]);
            for row in session.catalog(&[query]).await?.iter().flatten() {
                let mut object: Object = parsed(row, 1)?;
                object.detail = object.detail.replace(RETURNS.0, RETURNS.1);
                shelves.entry(parsed(row, 0)?).or_default().objects.push(Arc::new(object));
            }
            let catalog = Arc::new(Catalog::new(path, shelves));
            *self.known.lock().unwrap_or_else(PoisonError::into_inner) = catalog.clone();
            Ok(catalog)
        });
        reading.await
    }

    /// The best hundred columns, constraints, indexes, triggers and policies, which the catalog does not hold.
    pub async fn find_parts(&self, query: &Query) -> Result<Vec<Arc<Object>>, Failure> {
        let scattered = |typed: &str| {
            let letter = |c: char| if c.is_alphanumeric() { format!("{c}%") } else { format!("\\{c}%") };
            "%".to_owned() + &typed.chars().filter(|c| *c != ' ').map(letter).collect::<String>()
        };
        let (name, owner) = (scattered(&query.name), scattered(&query.owner));
        self.list((include_str!("parts.sql"), &[Some(&name), Some(&owner), Some(&query.name)]), |row| parsed(row, 0))
            .await
    }
}
