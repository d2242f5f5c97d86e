//! Edits JSON in place, with the comments and trailing commas that editors allow in it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use crate::{Launch, SERVER};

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

pub(crate) fn merge(text: &str, section: &str, transport: Option<&str>, launch: &Launch) -> Result<String, String> {
    let root = CstRootNode::parse(text, &OPTIONS)
        .map_err(|error| format!("line {} is not valid JSON ({})", error.line_display(), error.kind()))?;
    let top = root.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let entry = child(&child(&top, section)?, SERVER)?;
    let transport = transport.map(|name| ("type", CstInputValue::from(name)));
    let command = [("command", launch.command.as_str().into()), ("args", launch.args.clone().into())];
    for (key, value) in transport.into_iter().chain(command) {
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
