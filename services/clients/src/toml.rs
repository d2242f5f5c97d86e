//! Edits Codex's TOML in place.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use crate::{Fields, SERVER, Wanted};

const SECTION: &str = "mcp_servers";

fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {} is not valid TOML ({})", before.matches('\n').count() + 1, error.message())
    })
}

pub(crate) fn read(text: &str, timeout_key: Option<&str>) -> Result<Option<Fields>, String> {
    let document = parse(text)?;
    Ok(document.get(SECTION).and_then(|servers| servers.get(SERVER)).map(|entry| {
        let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
        let timeout = timeout_key.and_then(|key| entry.get(key));
        Fields {
            command: entry.get("command").and_then(Item::as_str).unwrap_or_default().to_owned(),
            args: args.filter_map(Value::as_str).map(str::to_owned).collect(),
            timeout: timeout.and_then(|it| it.as_float().or(it.as_integer().map(|whole| whole as f64))),
        }
    }))
}

pub(crate) fn merge(text: &str, wanted: &Wanted) -> Result<String, String> {
    let (mut document, launch) = (parse(text)?, &wanted.launch);
    let entry = child(child(document.as_table_mut(), SECTION)?, SERVER)?;
    let command = [("command", Value::from(&launch.command)), ("args", Array::from_iter(&launch.args).into())];
    let timeout = wanted.timeout.map(|(key, value)| (key, Value::from(i64::from(value))));
    for (key, mut value) in command.into_iter().chain(timeout) {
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
