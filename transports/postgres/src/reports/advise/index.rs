//! An index that could be built.

use ide99_core::sql::Lexemes;
use serde_json::{Value, json};

use super::condition::Key;
use super::table::{Existing, Table};

const TRIGRAMS: &str = "gin_trgm_ops";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Index {
    pub table: String,
    is_partitioned: bool,
    pub is_gin: bool,
    pub keys: Vec<Key>,
    /// So many of the first keys are tested for equality, and serve in any order.
    equal: usize,
    predicate: Option<String>,
    lacks_trigrams: bool,
    /// On the high side: duplicates may take less.
    pub bytes: u64,
}

impl Index {
    pub(super) fn btree(table: &Table, equal: &[Key], rest: &[Key]) -> Self {
        let mut keys: Vec<Key> = Vec::new();
        for key in equal.iter().chain(rest) {
            keys.extend(keys.iter().all(|known| known.sql != key.sql).then(|| key.clone()));
        }
        // Each entry has a header and a pointer, is padded to eight bytes, and pages are filled to nine tenths.
        let entry = (keys.iter().map(|key| (key.width / 4.0).ceil() * 4.0).sum::<f64>() / 8.0).ceil() * 8.0 + 12.0;
        Self {
            table: table.name.clone(),
            is_partitioned: table.is_partitioned,
            is_gin: false,
            equal: keys.iter().filter(|key| equal.contains(key)).count(),
            keys,
            predicate: None,
            lacks_trigrams: false,
            bytes: (table.all_rows * entry * 1.15) as u64 + 16_384,
        }
    }

    pub(super) fn gin(table: &Table, key: &Key) -> Self {
        let bytes = (table.all_rows * (3.0 * key.width + 16.0)) as u64 + 16_384;
        Self { is_gin: true, bytes, ..Self::btree(table, &[], std::slice::from_ref(key)) }
    }

    pub(super) fn trigrams(table: &Table, key: &Key) -> Self {
        let suffix = format!(" {}{TRIGRAMS}", table.trigram_schema.as_deref().unwrap_or_default());
        Self { lacks_trigrams: table.trigram_schema.is_none(), ..Self::gin(table, &Key { suffix, ..key.clone() }) }
    }

    /// For that `share` of the rows.
    pub(super) fn partial(self, predicate: &str, share: f64) -> Self {
        Self { predicate: Some(predicate.to_owned()), bytes: (self.bytes as f64 * share) as u64 + 16_384, ..self }
    }

    pub(super) fn sql(&self) -> String {
        create_index(&self.table, self.is_partitioned, &self.definition())
    }

    pub(super) fn hypothetical(&self) -> String {
        format!("CREATE INDEX ON {} {}", self.table, self.definition())
    }

    fn definition(&self) -> String {
        let keys: Vec<_> = self.keys.iter().map(|key| format!("{}{}", key.sql, key.suffix)).collect();
        let predicate = self.predicate.as_ref().map(|predicate| format!(" WHERE {predicate}")).unwrap_or_default();
        format!("{}({}){predicate}", if self.is_gin { "USING gin " } else { "" }, keys.join(", "))
    }

    pub(super) fn json(&self, evidence: &str) -> Value {
        let plain = self.keys.iter().map(|key| key.column.as_ref().filter(|_| key.suffix.is_empty()));
        json!({
            "table": self.table,
            "columns": plain.collect::<Option<Vec<_>>>(),
            "method": self.is_gin.then_some("gin"),
            "where": self.predicate,
            "requires": self.lacks_trigrams.then_some("CREATE EXTENSION pg_trgm"),
            "sql": self.sql(),
            "estimated_bytes": self.bytes,
            "evidence": evidence,
        })
    }

    pub(super) fn is_served_by(&self, existing: &Existing) -> bool {
        let is_hash = existing.method == "hash" && self.keys.len() == self.equal;
        let has_method = if self.is_gin {
            matches!(&*existing.method, "gin" | "gist")
        } else {
            existing.method == "btree" || is_hash
        };
        let has_rows = existing.predicate.as_deref().is_none_or(|own| {
            let is_implied = |key: &Key| essence(own) == essence(&format!("{} IS NOT NULL", key.sql));
            self.predicate.as_deref().is_some_and(|wanted| essence(own) == essence(wanted))
                || self.keys[..self.equal].iter().any(is_implied)
        });
        // Its keys do not test what its condition does.
        let needs_condition = self.predicate.is_some() && self.equal == 0 && existing.predicate.is_none();
        let is = |wanted: &Key, (sql, class, _): &(String, String, bool)| {
            let needs = |kind: &str| !wanted.suffix.contains(kind) || class.contains(kind);
            essence(sql) == essence(&wanted.sql) && needs("pattern_ops") && needs("trgm_ops")
        };
        let (equal, rest) = self.keys.split_at(self.equal);
        let is_unique =
            existing.is_unique && existing.keys.iter().all(|own| equal.iter().any(|wanted| is(wanted, own)));
        let has_keys = match existing.keys.split_at_checked(self.equal) {
            _ if self.is_gin => existing.keys.iter().any(|own| is(&self.keys[0], own)),
            Some((leading, following)) if following.len() >= rest.len() => {
                let flips: Vec<_> =
                    rest.iter().zip(following).map(|(wanted, own)| wanted.suffix.contains("DESC") != own.2).collect();
                equal.iter().all(|wanted| leading.iter().any(|own| is(wanted, own)))
                    && rest.iter().zip(following).all(|(wanted, own)| is(wanted, own))
                    && flips.iter().all(|flip| *flip == flips[0])
            }
            _ => false,
        };
        has_method
            && has_rows
            && !needs_condition
            && (has_keys || is_unique || self.predicate.is_some() && existing.predicate.is_some() && rest.is_empty())
    }

    /// How it would look once built.
    pub(super) fn built(&self) -> Existing {
        let keys = self.keys.iter().map(|key| (key.sql.clone(), key.suffix.clone(), key.suffix.contains("DESC")));
        let method = if self.is_gin { "gin" } else { "btree" }.to_owned();
        Existing { method, is_unique: false, predicate: self.predicate.clone(), keys: keys.collect() }
    }
}

/// PostgreSQL cannot build an index concurrently on a partitioned table.
pub(super) fn create_index(table: &str, partitioned: bool, definition: &str) -> String {
    format!("CREATE INDEX {}ON {table} {definition}", if partitioned { "" } else { "CONCURRENTLY " })
}

/// An expression without what differs between a plan's spelling and the catalog's: brackets, schemas and casts to text.
fn essence(sql: &str) -> Vec<String> {
    let lexemes = Lexemes::new(sql);
    let phrase = lexemes.phrase();
    let is_kept = |at: &usize| {
        let is_cast = phrase.after(*at).starts_with(":: text")
            || phrase.word(*at) == "text" && phrase.word_before(*at, 1) == "::";
        !is_cast && !matches!(phrase.word(*at), "(" | ")" | ".") && phrase.word(at + 1) != "."
    };
    (0..phrase.len()).filter(is_kept).map(|at| phrase.items[at].value.to_string()).collect()
}
