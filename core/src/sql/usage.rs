//! How a statement uses the columns of the relations that it names. In doubt, it uses more.

mod definition;
mod flows;
mod reader;
mod stand_in;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) use self::definition::of_definition;
pub(crate) use self::flows::{Destination, Flow, flows};
pub(super) use self::reader::of_queries;
pub(crate) use self::stand_in::{StandIn, with_stand_ins};
use super::Name;

const MAX_NAME_BYTES: usize = 63;

/// Positions count tokens, so they hold for any statement that differs only in its constants. Names are [`folded`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Usage {
    pub items: Vec<Item>,
    /// Where each name stands that has no qualifier.
    bare: BTreeMap<String, Vec<usize>>,
    /// The names after each qualifier, where `*` is one.
    fields: BTreeMap<String, BTreeSet<String>>,
}

/// One naming of a relation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Item {
    pub name: Name,
    pub extent: Extent,
    pub role: Role,
    /// A stand-in would do no harm. It would in DDL, which would keep the NULLs for good.
    pub is_replaceable: bool,
    /// What qualifies its columns.
    aliases: Vec<String>,
    /// The tokens of its name, with ONLY.
    tokens: (usize, usize),
    /// The tokens that can see its columns.
    sight: (usize, usize),
}

/// How much of a relation's row is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Extent {
    Named,
    /// All, where a stand-in can take the relation's place.
    Whole,
    /// All, and nothing can.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// An item of FROM, which may lack an alias.
    Source { has_alias: bool },
    /// `TABLE name`.
    Table,
    /// Its rows are changed.
    Target,
    /// DDL is about it.
    Subject,
    /// It gets a trigger or a rule.
    Hooked,
    /// It gets a child, of which the catalog does not know yet.
    Parent,
    /// It gets another name or parent.
    Moved,
}

impl Usage {
    /// Whether the text may mean this column of the item.
    pub(crate) fn names(&self, item: &Item, column: &str) -> bool {
        let column = folded(column);
        self.is_bare_in(&column, item.sight.0..item.sight.1) || self.fields_of(item).any(|field| *field == column)
    }

    /// Whether it may mean a column of that name that a star has passed on.
    pub(crate) fn names_passed_on(&self, column: &str) -> bool {
        let column = folded(column);
        let is_item = |qualifier: &String| self.items.iter().any(|item| item.aliases.contains(qualifier));
        self.bare.contains_key(&column) || self.fields.iter().any(|(of, names)| names.contains(&column) && !is_item(of))
    }

    /// `alias.name` passes the whole row to a function, if there is no such column.
    pub(crate) fn extent<'a>(&self, item: &Item, columns: impl Iterator<Item = &'a str>) -> Extent {
        let columns: BTreeSet<_> = columns.map(folded).collect();
        match item.role {
            _ if self.fields_of(item).all(|field| field == "*" || columns.contains(field)) => item.extent,
            Role::Source { .. } | Role::Table => item.extent.max(Extent::Whole),
            _ => Extent::Fixed,
        }
    }

    fn fields_of<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a String> {
        item.aliases.iter().filter_map(|alias| self.fields.get(alias)).flatten()
    }

    fn is_bare_in(&self, name: &str, tokens: Range<usize>) -> bool {
        let places = self.bare.get(name).map_or(&[][..], Vec::as_slice);
        places.get(places.partition_point(|at| *at < tokens.start)).is_some_and(|at| *at < tokens.end)
    }
}

/// Equal for two names that the server may take for one: it cuts long ones, and some encodings fold beyond ASCII.
pub(crate) fn folded(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    if name.is_ascii() { name.to_owned() } else { name.to_lowercase() }
}
