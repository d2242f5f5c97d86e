//! The settings that a read may have for its own run.

use crate::reason::Reason;
use crate::sql::references::Reference;
use crate::sql::{Classification, quote_literal, quote_name};
use crate::{Tier, clip};

const MAX_SETTINGS: usize = 20;
const MAX_VALUE_CHARS: usize = 2_000;
const MAX_WORK_MEM_KB: u64 = 256 << 10;

/// Beside those that start with `enable_`.
const SWITCHES: [&str; 1] = ["jit"];
/// Each with its greatest value.
const NUMBERS: [(&str, f64); 14] = [
    ("seq_page_cost", 1e6),
    ("random_page_cost", 1e6),
    ("cpu_tuple_cost", 1e6),
    ("cpu_index_tuple_cost", 1e6),
    ("cpu_operator_cost", 1e6),
    ("parallel_setup_cost", 1e9),
    ("parallel_tuple_cost", 1e6),
    ("max_parallel_workers_per_gather", 4.0),
    ("join_collapse_limit", 12.0),
    ("from_collapse_limit", 12.0),
    ("hnsw.ef_search", 1_000.0),
    ("ivfflat.probes", 32_768.0),
    ("pg_trgm.similarity_threshold", 1.0),
    ("pg_trgm.word_similarity_threshold", 1.0),
];
/// Our own, and those that change how code is read or what is logged.
const CLOSED_PREFIXES: [&str; 6] = ["ide99", "plpgsql", "plperl", "pgaudit", "auto_explain", "pg_stat_statements"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// In lower case.
    pub name: String,
    pub value: String,
    /// A role, or an application's own setting, by which a policy may choose rows.
    asks: bool,
}

impl Setting {
    /// It ends with its semicolon.
    pub fn sql(&self) -> String {
        let name: Vec<_> = self.name.split('.').map(quote_name).collect();
        format!("SET LOCAL {} = {};", name.join("."), quote_literal(&self.value))
    }
}

pub(super) fn read<'a>(given: impl Iterator<Item = (&'a str, String)>) -> Result<Vec<Setting>, String> {
    let settings: Vec<_> =
        given.take(MAX_SETTINGS + 1).map(|(name, value)| one(name, value)).collect::<Result<_, _>>()?;
    if settings.len() > MAX_SETTINGS {
        Err(format!("settings may have at most {MAX_SETTINGS} names"))
    } else {
        Ok(settings)
    }
}

fn one(name: &str, value: String) -> Result<Setting, String> {
    let (name, spelled) = (clip(name.trim(), 100).to_lowercase(), value.trim().to_lowercase());
    let is_word = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let prefix = name.split_once('.').map(|(prefix, _)| prefix);
    let safe = |is_valid: bool, wanted: &str| match is_valid {
        true => Ok(Setting { name: name.clone(), value: spelled.clone(), asks: false }),
        false => Err(format!("settings: {name} must be {wanted}")),
    };
    match NUMBERS.iter().find(|(known, _)| *known == name) {
        _ if !name.split('.').all(is_word) => Err(format!("settings: \"{name}\" is not the name of a setting")),
        Some((_, most)) => {
            safe(spelled.parse().is_ok_and(|it| (0.0..=*most).contains(&it)), &format!("a number from 0 to {most}"))
        }
        None if prefix.is_none() && name.starts_with("enable_") || SWITCHES.contains(&&*name) => {
            safe(["on", "off", "true", "false", "1", "0"].contains(&&*spelled), "on or off")
        }
        None if name == "work_mem" => {
            let size = kilobytes(&spelled).filter(|size| (64..=MAX_WORK_MEM_KB).contains(size));
            Ok(Setting {
                value: format!("{}kB", size.unwrap_or_default()),
                ..safe(size.is_some(), "from 64kB to 256MB")?
            })
        }
        None if name == "role" || prefix.is_some_and(|prefix| !CLOSED_PREFIXES.contains(&prefix)) => {
            let is_valid = value.chars().count() <= MAX_VALUE_CHARS;
            Ok(Setting { value, asks: true, ..safe(is_valid, &format!("of at most {MAX_VALUE_CHARS} characters"))? })
        }
        None => Err(format!(
            "settings cannot have {name}. It takes enable_*, jit, work_mem, {}, and, with approval, role and an \
             application's own, such as app.tenant_id",
            NUMBERS.map(|(name, _)| name).join(", ")
        )),
    }
}

fn kilobytes(size: &str) -> Option<u64> {
    let (number, unit) = size.split_at(size.find(|it: char| !it.is_ascii_digit()).unwrap_or(size.len()));
    let shift = match unit.trim() {
        "" | "kb" => 0,
        "mb" => 10,
        _ => return None,
    };
    number.parse::<u64>().ok()?.checked_mul(1 << shift)
}

pub(super) fn judge(settings: &[Setting], found: &mut Classification) {
    for Setting { name, .. } in settings.iter().filter(|setting| setting.asks) {
        let is_role = name == "role";
        found.verdict.raise(
            Tier::Write,
            if is_role { Reason::ChangesRole } else { Reason::ChangesWhatIsSeen { name: name.clone() } },
        );
        found.references.extend(is_role.then_some(Reference::OtherRole));
    }
}
