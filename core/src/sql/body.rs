//! The text of a function in SQL or PL/pgSQL, of a rule's actions, or of a query that is passed as a string.

mod plpgsql;

use std::collections::BTreeSet;

use self::plpgsql::Step;
use super::classify::{Classification, explained, is_query, is_query_or_dml, judge_tokens};
use super::phrase::{Lexemes, Phrase};
use super::references::{self, Reference};
use super::{Name, TokenKind, query, usage};
use crate::reason::Reason;
use crate::{Tier, Verdict};

/// What code shows. It is harmless only if it has neither effects nor doubts, and all that it names is harmless.
#[derive(Debug, Default)]
pub(crate) struct Body {
    pub effects: Verdict,
    /// The parts that cannot be read.
    pub doubts: Verdict,
    pub references: BTreeSet<Reference>,
    /// Its names may be resolved under another search path or role than it starts with.
    pub is_unsettled: bool,
    pub catches_errors: bool,
    is_plpgsql: bool,
}

/// Settings that decide what a text means.
const RESOLVING_SETTINGS: &[&str] = &["search_path", "role", "session_authorization", "standard_conforming_strings"];

impl Body {
    /// `variables` are the function's name and those of its parameters.
    pub(crate) fn of_sql(code: &str, variables: &[String]) -> Self {
        let mut body = Self::default();
        body.add_sql(code, variables);
        body.finish(Lexemes::new(code).phrase())
    }

    pub(crate) fn of_plpgsql(source: &str, variables: &[String]) -> Self {
        let lexemes = Lexemes::new(source);
        let code = lexemes.phrase();
        let (mut body, steps) = (Self { is_plpgsql: true, ..Self::default() }, plpgsql::steps(code));
        body.add_names(Lexemes::new(&plpgsql::without_types(source, &steps)).phrase(), variables);
        let mut has_hidden_sql = false;
        for step in steps {
            match step {
                Step::Sql { statement, sets_variables } => {
                    body.add_statement(statement, sets_variables);
                    if let Some(sent) = plpgsql::without_into(statement).filter(|_| sets_variables) {
                        body.add_sql(&sent, variables);
                    }
                }
                Step::Expression(expression) => body.add_names(expression, variables),
                Step::Dynamic(text) => {
                    let is_constant = text.len() == 1 || matches!(text.word(1), "into" | "using");
                    match references::constant(text).filter(|_| is_constant) {
                        Some(sql) => body.add_sql(&sql, &[]),
                        None => has_hidden_sql = true,
                    }
                }
                Step::Declaration(declaration) => references::collect_types(declaration, &mut body.references),
                // The caller may fetch from it, under a path of its own.
                Step::OpensCursor => body.is_unsettled = true,
                Step::CatchesErrors => body.catches_errors = true,
            }
        }
        if has_hidden_sql {
            body.doubts.raise(Tier::Write, Reason::DynamicSql);
            (0..code.len()).filter_map(|at| code.string(at)).for_each(|text| body.add_fragment(&text));
        }
        body.finish(code)
    }

    fn finish(mut self, code: Phrase<'_>) -> Self {
        self.references.extend(usage::flows(code).into_iter().map(Reference::Flow));
        self.references.extend((self.doubts.tier() > Tier::Read).then_some(Reference::Unreadable));
        self
    }

    /// The reasons of its dangerous statements.
    pub(crate) fn dangers(&self) -> impl Iterator<Item = &Reason> {
        self.effects.entries().filter(|(tier, _)| *tier == Tier::Dangerous).map(|(_, reason)| reason)
    }

    pub(crate) fn into_block(self) -> Reference {
        Reference::Block { references: self.references, is_unsettled: self.is_unsettled }
    }

    fn add_sql(&mut self, code: &str, variables: &[String]) {
        let lexemes = Lexemes::new(code);
        self.add_names(lexemes.phrase(), variables);
        for statement in lexemes.phrase().skip(&["begin atomic"]).split(";") {
            let is_frame = statement.word(0) == "return" || statement.skip(&["end"]).is_empty();
            if !is_frame {
                self.add_statement(statement, false);
            }
        }
    }

    /// A string from which dynamic SQL may be built.
    fn add_fragment(&mut self, text: &str) {
        let fragment = Self::of_sql(text, &[]);
        fragment.dangers().for_each(|reason| self.effects.raise(Tier::Dangerous, reason.clone()));
        self.references.extend(fragment.references);
    }

    fn add_names(&mut self, code: Phrase<'_>, variables: &[String]) {
        let mut names = BTreeSet::new();
        references::collect_in_queries(code, variables, self.is_plpgsql, &mut names);
        if names.iter().any(changes_resolution) {
            self.is_unsettled = true;
            self.effects.raise(Tier::Write, Reason::ChangesNames);
        }
        self.references.extend(names);
        let semicolons = code.items.iter().filter(|item| item.word() == ";").count();
        let is_open = code.items.last().is_some_and(|last| last.kind == TokenKind::Unterminated);
        if is_open || code.split(";").count() != semicolons + 1 {
            self.doubts.raise(Tier::Write, Reason::OpenQuoteOrBracket);
        }
        // PL/pgSQL makes a query of every expression, so the clause may stand anywhere.
        if query::locks_rows(code) {
            self.effects.raise(Tier::Write, Reason::LocksRows);
        }
    }

    fn add_statement(&mut self, statement: Phrase<'_>, sets_variables: bool) {
        let statement = explained(statement).map_or(statement, |(inner, _)| inner);
        if sets_variables && is_query(statement) && query::all_dml(statement).next().is_none() {
            return;
        }
        let mut own = Classification::default();
        if !judge_tokens(statement, &mut own) {
            let start = crate::clip(statement.before(1).text(), 40);
            self.doubts.raise(Tier::Write, Reason::UnreadableStatement { start: start.into_owned() });
        } else if !is_query_or_dml(statement) && statement.word(0) != "show" {
            references::collect(statement, &mut own.references);
        }
        // These give the rows of a query that stands elsewhere.
        if matches!(statement.word(0), "execute" | "fetch") {
            self.references.insert(Reference::Unreadable);
        }
        self.is_unsettled |= matches!(statement.word(0), "set" | "reset");
        for (tier, reason) in own.verdict.entries() {
            // What an agent may not send is everyday work for a function.
            match tier {
                Tier::Refuse => {
                    self.effects.raise(Tier::Write, Reason::Runs { verb: statement.word(0).to_uppercase() })
                }
                _ => self.effects.raise(tier, reason.clone()),
            }
        }
        self.references.extend(own.references);
    }
}

/// The code in a statement's strings, as DO and CREATE FUNCTION have it.
pub(super) fn blocks(statement: Phrase<'_>) -> impl Iterator<Item = Body> {
    let strings = statement.outer().filter_map(move |at| statement.string(at));
    strings.map(|code| Body::of_plpgsql(&code, &[]))
}

/// The code of the function or procedure that the statement creates, if it does.
pub(super) fn defined_code(statement: Phrase<'_>) -> Option<(Name, impl Iterator<Item = Body>)> {
    let rest = statement.strip("create")?.skip(&["or replace"]);
    let (name, _) = rest.strip("function").or(rest.strip("procedure"))?.qualified_name()?;
    let atomic = statement.following("begin atomic").map(|code| Body::of_sql(code.text(), &[]));
    Some((name, blocks(statement).chain(atomic)))
}

pub(super) fn defined(statement: Phrase<'_>) -> Option<Reference> {
    let (name, _) = defined_code(statement)?;
    // Its other strings are a language's name or a setting's value.
    let text = statement.following("as").and_then(|rest| rest.string(0));
    let references = text.map(|code| Body::of_plpgsql(&code, &[]).references)?;
    Some(Reference::Defined { function: name.name, references })
}

fn changes_resolution(reference: &Reference) -> bool {
    let Reference::Call(call) = reference else { return false };
    let is_other = |setting: &String| !RESOLVING_SETTINGS.contains(&setting.to_ascii_lowercase().as_str());
    call.name.name == "set_config" && !call.literals.first().is_some_and(|first| first.as_ref().is_some_and(is_other))
}

/// Whether text in any language, its strings and comments included, has the words of a statement that writes.
pub(crate) fn mentions_write(source: &str) -> bool {
    const OBJECTS: &[&str] =
        &["table", "index", "view", "schema", "function", "sequence", "role", "user", "temp", "temporary", "or"];
    let source = source.to_ascii_lowercase();
    let words: Vec<_> =
        source.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| !it.is_empty()).collect();
    words.iter().enumerate().any(|(at, word)| {
        let rest = &words[at + 1..];
        let next = rest.first().copied().unwrap_or_default();
        match *word {
            "insert" | "merge" => next == "into",
            "delete" => next == "from",
            "update" => rest.iter().take(8).any(|word| *word == "set"),
            "create" | "alter" | "drop" => OBJECTS.contains(&next),
            "truncate" | "grant" | "revoke" | "nextval" | "setval" => true,
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_harmless(code: &str) -> bool {
        let body = Body::of_plpgsql(code, &[]);
        body.effects.tier().max(body.doubts.tier()) == Tier::Read
    }

    /// Every place where PL/pgSQL runs a statement, with `{}` for the statement.
    const PLACES: &[&str] = &[
        "BEGIN {}; END",
        "#variable_conflict use_column\n<<top>> DECLARE a int := 1; b t%ROWTYPE; BEGIN a := 2; b.c[1] = 3; {}; END top",
        "BEGIN IF a THEN NULL; ELSIF (CASE WHEN b THEN c END) THEN {}; END IF; END",
        "BEGIN IF a THEN RETURN; ELSE BEGIN {}; END; END IF; END",
        "BEGIN CASE a WHEN 1, 2 THEN RAISE NOTICE 'x'; WHEN 3 THEN {}; END CASE; END",
        "BEGIN <<l>> LOOP {}; EXIT l WHEN a; END LOOP l; END",
        "BEGIN WHILE a LOOP FOR i IN REVERSE 9..1 BY 2 LOOP FOREACH x IN ARRAY y LOOP {}; END LOOP; END LOOP; END LOOP; END",
        "BEGIN FOR r IN {} LOOP CONTINUE; END LOOP; END",
        "DECLARE c NO SCROLL CURSOR (a int) FOR {}; BEGIN FOR r IN c(1) LOOP NULL; END LOOP; END",
        "BEGIN OPEN c FOR {}; FETCH c INTO r; CLOSE c; END",
        "BEGIN RETURN QUERY {}; END",
        "BEGIN RETURN QUERY EXECUTE '{}' USING a; END",
        "BEGIN EXECUTE $q${}$q$ INTO a; GET DIAGNOSTICS n = ROW_COUNT; END",
        "BEGIN PERFORM 1; EXCEPTION WHEN a OR b THEN {}; END",
    ];

    #[test]
    fn only_a_query_is_harmless_wherever_it_stands() {
        for place in PLACES {
            assert!(is_harmless(&place.replace("{}", "SELECT execute, update FROM t")), "{place}");
            for statement in [
                "UPDATE t SET a = 1 WHERE b RETURNING a",
                "WITH d AS (DELETE FROM t WHERE b) SELECT 1",
                "SELECT 1 FROM t FOR SHARE",
                "EXPLAIN ANALYZE INSERT INTO t VALUES (1)",
                "ANALYZE t",
                "LOCK t",
                "SET search_path = a",
                "PREPARE p AS SELECT 1",
                "FUTURE statement",
            ] {
                assert!(!is_harmless(&place.replace("{}", statement)), "{statement} in {place}");
            }
        }
    }

    #[test]
    fn what_cannot_be_read_is_not_harmless() {
        for code in ["EXECUTE 'SELECT ' || a", "EXECUTE a", "IF a THEN SELECT (; END IF; CHECKPOINT", "SELECT '"] {
            assert!(!is_harmless(&format!("BEGIN {code}; END")), "{code}");
        }
    }

    #[test]
    fn into_makes_a_table_only_in_sql() {
        assert!(is_harmless("BEGIN SELECT a INTO STRICT b FROM t; END"));
        assert_eq!(Body::of_sql("SELECT a INTO b FROM t", &[]).effects.tier(), Tier::Write);
    }
}
