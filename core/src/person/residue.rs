//! What a statement leaves in its session, and a new session would lack.

use crate::sql::phrase::{Lexemes, Phrase};
use crate::sql::{TokenKind, is_keyword};

/// Calls that fill everyday queries and set nothing.
const PLAIN_CALLS: &str = "abs age array_agg array_length array_to_string avg bool_and bool_or btrim cardinality ceil \
    concat concat_ws count current_database current_setting date date_part date_trunc dense_rank floor format \
    generate_series json_agg json_build_object jsonb_agg jsonb_array_elements jsonb_build_object jsonb_pretty jsonb_set \
    lag lead length lower max md5 min now percentile_cont pg_backend_pid pg_relation_size pg_size_pretty \
    pg_total_relation_size random rank regexp_match regexp_replace repeat round row_number split_part string_agg substr \
    sum to_char to_date to_json to_jsonb to_timestamp unnest upper version";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Residue {
    /// It clears the session.
    Discard,
    /// Running it again has the same effect, and no other.
    Setting,
    /// Something that is plainly gone when it is gone, such as a prepared statement.
    Held,
    /// It calls code, which may have set anything.
    Possible,
    /// Something that cannot be made again, such as a temporary table that hides a real one.
    State,
}

pub fn residue(statement: &str) -> Option<Residue> {
    let lexemes = Lexemes::new(statement);
    let phrase = lexemes.phrase();
    let mut places = 0..phrase.len();
    let is_temporary = |at| {
        let follows_verb = matches!(phrase.word_before(at, 1), "create" | "into" | "replace" | "local" | "global");
        let is_schema = phrase.name(at) == Some("pg_temp") && phrase.word(at + 1) == ".";
        is_schema || (follows_verb && matches!(phrase.word(at), "temp" | "temporary"))
    };
    let is_call = |at| {
        let name = phrase.name(at).filter(|_| phrase.word(at + 1) == "(");
        name.is_some_and(|name| !is_keyword(name) && PLAIN_CALLS.split(' ').all(|plain| plain != name))
    };
    match (phrase.word(0), phrase.word(1)) {
        ("discard", "all") => Some(Residue::Discard),
        ("set", "local" | "transaction" | "constraints") => None,
        // It would undo the connection's own choice.
        ("set", "client_encoding" | "names") => None,
        ("set" | "reset", _) => Some(Residue::Setting),
        ("select", _) if sets_constant(phrase.after(1)) => Some(Residue::Setting),
        ("update", _) if phrase.after(1).relation().is_some_and(|(table, _)| table.name == "pg_settings") => {
            Some(Residue::State)
        }
        _ if places.clone().any(|at| is_temporary(at) || phrase.name(at) == Some("set_config")) => {
            Some(if matches!(phrase.word(0), "select" | "create" | "with") {
                Residue::State
            } else {
                Residue::Possible
            })
        }
        ("prepare" | "declare" | "listen", _) => Some(Residue::Held),
        ("do" | "call" | "execute" | "load", _) => Some(Residue::Possible),
        ("select" | "values" | "with" | "(" | "explain", _) => places.any(is_call).then_some(Residue::Possible),
        _ => None,
    }
}

/// `set_config('name', 'value', false)` and nothing else.
fn sets_constant(call: Phrase<'_>) -> bool {
    let arguments = call.skip(&["pg_catalog ."]);
    arguments.name(0) == Some("set_config")
        && arguments.after(1).group().is_some_and(|(arguments, rest)| {
            let is_string = |at: usize| arguments.items.get(at).is_some_and(|item| item.kind == TokenKind::String);
            rest.is_empty() && arguments.len() == 5 && is_string(0) && is_string(2) && arguments.word(4) == "false"
        })
}
