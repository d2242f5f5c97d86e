//! Edits JSON in place, with the comments and trailing commas that editors allow in it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};

use crate::{Fields, SERVER, Wanted};

const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &OPTIONS)
        .map_err(|error| format!("line {} is not valid JSON ({})", error.line_display(), error.kind()))
}

pub(crate) fn read(text: &str, section: &str, timeout_key: Option<&str>) -> Result<Option<Fields>, String> {
    let root = parse(text)?;
    let entry = root.object_value().and_then(|top| top.object_value(section)?.object_value(SERVER));
    Ok(entry.map(|entry| {
        let value = |key: &str| entry.get(key)?.value();
        let string = |node: CstNode| node.as_string_lit()?.decoded_value().ok();
        let args = entry.array_value("args").map(|args| args.elements()).unwrap_or_default();
        Fields {
            command: value("command").and_then(string).unwrap_or_default(),
            args: args.into_iter().filter_map(string).collect(),
            timeout: timeout_key.and_then(|key| value(key)?.as_number_lit()?.to_string().parse().ok()),
        }
    }))
}

pub(crate) fn merge(text: &str, section: &str, transport: Option<&str>, wanted: &Wanted) -> Result<String, String> {
    let (root, launch) = (parse(text)?, &wanted.launch);
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let entry = child(&child(&top, section)?, SERVER)?;
    let transport = transport.map(|name| ("type", CstInputValue::from(name)));
    let command = [("command", launch.command.as_str().into()), ("args", launch.args.clone().into())];
    let timeout = wanted.timeout.map(|(key, value)| (key, CstInputValue::Number(value.to_string())));
    for (key, value) in transport.into_iter().chain(command).chain(timeout) {
        match entry.get(key) {
            Some(old) => old.set_value(value),
            None => drop(entry.append(key, value)),
        }
    }
    Ok(root.to_string())
}

fn child(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    let names = parent.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    // We would edit the first, and the client would read the last.
    if names.filter(|name| name == key).count() > 1 {
        return Err(format!("\"{key}\" appears twice"));
    }
    parent.object_value_or_create(key).ok_or_else(|| format!("\"{key}\" is not an object"))
}
