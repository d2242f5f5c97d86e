//! What has been typed and chosen.

use std::collections::BTreeSet;
use std::sync::Arc;

use ide99_core::ConnectionId;
use ide99_core::data::Definition;
use ide99_core::design::{Added, Addition, ColumnDraft, Draft};

use crate::pane::Context;
use crate::widgets::Scroll;
use crate::widgets::editing::Buffer;

#[derive(Debug, PartialEq)]
pub(super) enum Message {
    AddColumn,
    /// One of the table's is marked or unmarked, and a new one removed.
    DropColumn(usize),
    NotNull(usize),
    Add(Added),
    Remove(usize),
    DropPart(usize),
    Safer,
    Write,
    Cancel,
}

#[derive(Debug, PartialEq)]
pub(super) enum Part {
    /// The name, then the comment.
    Table(usize),
    /// A column, and its name, type, default or comment.
    Column(usize, usize),
    /// A new key, and its columns or the rest of it.
    Key(usize, usize),
    All,
}

pub(super) struct ColumnRow {
    pub fields: [Buffer; 4],
    pub not_null: bool,
    pub is_dropped: bool,
}

pub(super) struct Form {
    pub connection: ConnectionId,
    pub table: Arc<Definition>,
    pub head: [Buffer; 2],
    pub columns: Vec<ColumnRow>,
    pub dropped: BTreeSet<usize>,
    pub added: Vec<(Added, [Buffer; 2])>,
    pub is_safer: bool,
    pub problem: Option<String>,
    pub scroll: Scroll,
}

impl ColumnRow {
    fn of(ColumnDraft { name, type_name, default, comment, not_null, is_dropped }: ColumnDraft) -> Self {
        Self { fields: [name, type_name, default, comment].map(|text| Buffer::new(&text)), not_null, is_dropped }
    }
}

impl Form {
    pub(super) fn new(connection: ConnectionId, table: Arc<Definition>) -> Self {
        Self {
            connection,
            head: [&table.name.name, table.comment.as_deref().unwrap_or_default()].map(Buffer::new),
            columns: table.columns.iter().map(ColumnDraft::of).map(ColumnRow::of).collect(),
            dropped: BTreeSet::new(),
            added: Vec::new(),
            is_safer: true,
            problem: None,
            scroll: Scroll::default(),
            table,
        }
    }

    pub(super) fn field(&mut self, part: &Part) -> Option<&mut Buffer> {
        match *part {
            Part::Table(field) => self.head.get_mut(field),
            Part::Column(at, field) => self.columns.get_mut(at)?.fields.get_mut(field),
            Part::Key(at, field) => self.added.get_mut(at)?.1.get_mut(field),
            Part::All => None,
        }
    }

    pub(super) fn update(&mut self, message: &Message, cx: &mut Context) {
        self.problem = None;
        match *message {
            Message::AddColumn => {
                cx.focus(Part::Column(self.columns.len(), 0));
                self.columns
                    .push(ColumnRow::of(ColumnDraft { type_name: "text".to_owned(), ..ColumnDraft::default() }));
            }
            Message::DropColumn(at) if at < self.table.columns.len() => self.columns[at].is_dropped ^= true,
            Message::DropColumn(at) if at < self.columns.len() => _ = self.columns.remove(at),
            Message::NotNull(at) => self.columns.get_mut(at).into_iter().for_each(|column| column.not_null ^= true),
            Message::Add(kind) => {
                cx.focus(Part::Key(self.added.len(), 0));
                self.added.push((kind, Default::default()));
            }
            Message::Remove(at) if at < self.added.len() => _ = self.added.remove(at),
            Message::DropPart(at) => self.dropped = &self.dropped ^ &BTreeSet::from([at]),
            Message::Safer => self.is_safer ^= true,
            _ => {}
        }
    }

    pub(super) fn draft(&self) -> Draft {
        // A name that the table has already may well end in a blank.
        let named =
            |typed: String, old: Option<&String>| if Some(&typed) == old { typed } else { typed.trim().to_owned() };
        let column = |(at, row): (usize, &ColumnRow)| {
            let [name, type_name, default, comment] = row.fields.each_ref().map(Buffer::text);
            let name = named(name, self.table.columns.get(at).map(|old| &old.name));
            ColumnDraft { name, type_name, default, comment, not_null: row.not_null, is_dropped: row.is_dropped }
        };
        let addition = |(kind, [columns, rest]): &(Added, [Buffer; 2])| Addition {
            kind: *kind,
            columns: columns.text(),
            rest: rest.text(),
        };
        Draft {
            name: named(self.head[0].text(), Some(&self.table.name.name)),
            comment: self.head[1].text(),
            columns: self.columns.iter().enumerate().map(column).collect(),
            dropped: self.dropped.clone(),
            added: self.added.iter().map(addition).collect(),
            is_safer: self.is_safer,
        }
    }
}
