//! Edits Codex's TOML in place.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use crate::{Launch, SERVER};

pub(crate) fn merge(text: &str, launch: &Launch) -> Result<String, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {} is not valid TOML ({})", before.matches('\n').count() + 1, error.message())
    })?;
    let entry = child(child(document.as_table_mut(), "mcp_servers")?, SERVER)?;
    for (key, mut value) in [("command", Value::from(&launch.command)), ("args", Array::from_iter(&launch.args).into())]
    {
        let slot = entry.entry(key).or_insert(Item::None);
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = Item::Value(value);
    }
    // The library writes LF whatever it read.
    let merged = document.to_string();
    Ok(if text.contains("\r\n") { merged.replace("\r\n", "\n").replace('\n', "\r\n") } else { merged })
}

fn child<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).ok_or_else(|| format!("{key} is not a table"))
}
