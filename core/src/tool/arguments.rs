//! Checking a call's arguments against its tool's list.

use serde_json::{Map, Value};

use super::{Argument, ArgumentKind, ToolSpec};
use crate::sql::{MAX_SQL_BYTES, mask_passwords};
use crate::{Page, clip};

/// Arguments that are known to have the kinds that the tool lists.
pub(super) struct Arguments(Map<String, Value>);

impl Arguments {
    pub(super) fn check(spec: &ToolSpec, given: Value) -> Result<Self, String> {
        let mut given = match given {
            Value::Object(fields) => fields,
            Value::Null => Map::new(),
            _ => return Err("The arguments must be an object".to_owned()),
        };
        given.retain(|_, value| !value.is_null());
        // A misspelt `dry_run` must not be ignored.
        if let Some(unknown) = given.keys().find(|name| spec.arguments.iter().all(|known| known.name != *name)) {
            let known: Vec<_> = spec.arguments.iter().map(|argument| argument.name).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(format!("{} has no argument \"{}\"; it takes: {known}", spec.name, clip(unknown, 60)));
        }
        for argument in spec.arguments {
            match given.get_mut(argument.name) {
                Some(value) => {
                    normalize(argument, value).map_err(|wanted| format!("{} must be {wanted}", argument.name))?
                }
                None if argument.required => return Err(format!("{} needs the argument {}", spec.name, argument.name)),
                None => {}
            }
        }
        Ok(Self(given))
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// An optional text, where a blank one means none.
    pub(super) fn filled(&self, name: &str) -> Option<&str> {
        self.text(name).filter(|text| !text.trim().is_empty())
    }

    pub(super) fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.get(name).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    pub(super) fn pairs(&self, name: &str) -> impl Iterator<Item = (&str, String)> {
        let pairs = self.0.get(name).and_then(Value::as_object).into_iter().flatten();
        pairs.map(|(name, value)| (&**name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.0.get(name).and_then(Value::as_bool).unwrap_or(false)
    }

    pub(super) fn integer<T: TryFrom<u64>>(&self, name: &str) -> Option<T> {
        self.0.get(name)?.as_u64()?.try_into().ok()
    }

    pub(super) fn page(&self) -> Page {
        let default = Page::default();
        Page {
            max_rows: self.integer("max_rows").unwrap_or(default.max_rows),
            max_chars: self.integer("max_chars").unwrap_or(default.max_chars),
            offset: self.integer("offset").unwrap_or(0),
            cell_offset: self.integer("cell_offset").unwrap_or(0),
        }
    }
}

/// Accepts the unambiguous spellings that models produce, such as `"10"` for 10. The error is what was wanted.
fn normalize(argument: &Argument, value: &mut Value) -> Result<(), String> {
    let spelled = || value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    *value = match argument.kind {
        ArgumentKind::Text => return check_text(value),
        ArgumentKind::TextList => {
            return value.as_array().ok_or("an array of strings")?.iter().try_for_each(check_text);
        }
        ArgumentKind::Pairs => {
            let object = value.as_str().map_or_else(|| Some(value.clone()), |text| serde_json::from_str(text).ok());
            let is_plain = |value: &Value| value.is_number() || value.is_boolean() || check_text(value).is_ok();
            object
                .filter(|it| it.as_object().is_some_and(|it| it.values().all(is_plain)))
                .ok_or("an object of names and values")?
        }
        ArgumentKind::Flag => spelled().parse::<bool>().map_err(|_| "true or false")?.into(),
        ArgumentKind::Choice(choices) => {
            let choice = Some(spelled().replace([' ', '-'], "_")).filter(|choice| choices.contains(&choice.as_str()));
            choice.ok_or_else(|| format!("one of: {}", choices.join(", ")))?.into()
        }
        ArgumentKind::Integer { min, max } => {
            let number = spelled().trim_end_matches(".0").parse::<u64>().ok().filter(|n| (min..=max).contains(n));
            number.ok_or_else(|| format!("a whole number from {min} to {max}"))?.into()
        }
    };
    Ok(())
}

fn check_text(value: &Value) -> Result<(), String> {
    match value.as_str() {
        Some(text) if text.contains('\0') => Err("free of NUL characters".to_owned()),
        Some(_) => Ok(()),
        None => Err("a string".to_owned()),
    }
}

/// The arguments as the log keeps them: passwords masked, and text beyond the SQL limit cut.
pub(super) fn for_log(value: &Value) -> Value {
    const KEPT_OF_OVERSIZE: usize = 2_000;
    match value {
        Value::String(text) if text.len() > MAX_SQL_BYTES => mask_passwords(&clip(text, KEPT_OF_OVERSIZE)).into(),
        Value::String(text) => mask_passwords(text).into(),
        Value::Array(items) => items.iter().map(for_log).collect(),
        Value::Object(fields) => {
            let masked =
                |name: &str, field| if name.to_lowercase().contains("passw") { "***".into() } else { for_log(field) };
            Value::Object(fields.iter().map(|(name, field)| (name.clone(), masked(name, field))).collect())
        }
        other => other.clone(),
    }
}
