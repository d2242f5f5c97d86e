//! Judging one function by itself: by its body if it has one that can be read, and otherwise by what it is.

use super::facts::Use;
use super::scope::{Scope, Situation};
use super::{Argument, Facts, Lookup, Occasion, Role, Stored, Trustable};
use crate::reason::{Effect, Reason, Step};
use crate::sql::body::{self, Body};
use crate::sql::functions::{self, Indirection, Native};
use crate::{Tier, Verdict};

#[derive(Clone, Debug)]
pub struct Routine {
    pub name: String,
    pub built_in: bool,
    pub volatile: bool,
    pub language: String,
    /// The body, or for C the symbol.
    pub source: String,
    /// For C, the path of the library.
    pub library: String,
    pub extension: Option<String>,
    pub parameters: Vec<String>,
    pub takes: Argument,
    /// Its own settings, each as `name=value`.
    pub settings: Vec<String>,
    /// Its owner, if it is `SECURITY DEFINER`.
    pub runs_as: Option<u32>,
    pub definition: Trustable,
}

/// What calling a function does, apart from all that it names.
#[derive(Debug, Default)]
pub(super) struct Code {
    pub is_built_in: bool,
    pub is_in_extension: bool,
    /// It gives a function that runs its argument only fixed code of the extension's own.
    pub is_wrapper: bool,
    /// The planner may evaluate it, as it is not volatile.
    pub is_folded: bool,
    /// It is volatile, and the planner never looks into its body.
    pub is_sealed: bool,
    /// The planner may put its body in place of a call.
    pub is_inlined: bool,
    pub effects: Verdict,
    /// What the person may vouch for. A built-in's doubts are those of the function that calls it.
    pub doubts: Verdict,
    pub trustable: Option<Trustable>,
    pub indirection: Option<Indirection>,
    pub hides_lock_waits: bool,
    /// It may read any column: its language is unknown, or it reads raw data.
    pub is_opaque: bool,
    role: Option<Role>,
    search_path: Option<String>,
    is_unsettled: bool,
}

impl Routine {
    pub(super) fn digest_into(self, facts: &mut Facts) {
        let mut code = Code {
            is_built_in: self.built_in,
            is_in_extension: self.extension.is_some(),
            is_wrapper: self.extension.as_ref().is_some_and(|extension| functions::is_wrapper(extension, &self.name)),
            is_folded: !self.volatile,
            is_sealed: self.volatile && self.language != "sql",
            role: self.runs_as.map(Role::Oid),
            ..Code::default()
        };
        self.settings.iter().filter_map(|it| it.split_once('=')).for_each(|(name, value)| code.set(name, value));
        let variables = [std::slice::from_ref(&self.name), &self.parameters].concat();
        let body = match self.language.as_str() {
            _ if self.built_in => None,
            "sql" => Some(Body::of_sql(&self.source, &variables)),
            "plpgsql" => Some(Body::of_plpgsql(&self.source, &variables)),
            _ => None,
        };
        let is_native = self.built_in || matches!(self.language.as_str(), "c" | "internal");
        if let Some(body) = body {
            body.effects.entries().for_each(|(tier, reason)| code.effects.raise(tier, Reason::in_which(reason)));
            body.doubts.entries().for_each(|(tier, reason)| code.doubts.raise(tier, Reason::in_which(reason)));
            code.is_unsettled = body.is_unsettled;
            code.is_inlined = self.language == "sql" && self.settings.is_empty() && self.runs_as.is_none();
            code.hides_lock_waits |= body.catches_errors;
            facts.uses.push(Use { references: body.references, ..Use::new(Occasion::Body, None) });
        } else if is_native {
            self.judge_native(&mut code);
            code.is_opaque = [&self.name, &self.source].into_iter().any(|name| functions::reads_raw_data(name));
            facts.escape = [&self.name, &self.source].into_iter().find_map(|name| functions::escape(name));
            if code.indirection == Some(Indirection::Index) {
                // It runs an index's code as the table's owner. Without a constant, that is any index.
                (code.doubts, code.is_unsettled) = (Verdict::default(), true);
                facts.uses.push(Use::of(Stored::Object(Lookup::IndexedTables), Occasion::Body, None));
            }
        } else {
            code.is_opaque = true;
            code.doubts.raise(Tier::Write, Reason::WhichIsWrittenIn { language: self.language.clone() });
        }
        let shows_write = code.effects.tier() > Tier::Read || !is_native && body::mentions_write(&self.source);
        // Trusting a function that runs its argument would be trusting every argument.
        code.trustable = (!shows_write && !self.built_in && code.indirection.is_none()).then_some(self.definition);
        (facts.label, facts.code) = (Some(Step::Function { name: self.name }), Some(code));
    }

    fn judge_native(&self, code: &mut Code) {
        let (name, symbol) = (self.name.as_str(), self.source.as_str());
        let native = match &self.extension {
            _ if self.built_in => Native::BuiltIn { name },
            Some(extension) => Native::Extension { extension, symbol },
            None => Native::Other { library: &self.library, symbol },
        };
        code.indirection = functions::indirection(native, self.volatile, self.takes);
        // An alias keeps the symbol of the function that it stands for.
        let effect = [name, symbol].into_iter().filter_map(functions::known_effect).max_by_key(|(tier, _)| *tier);
        let is_undone = self.built_in && functions::ends_with_the_transaction(name);
        let verdict =
            if is_undone || effect.is_none() && !self.built_in { &mut code.doubts } else { &mut code.effects };
        if let Some((tier, effect)) = effect {
            verdict.raise(tier, Reason::Which { effect });
        } else if code.indirection.is_some() {
            code.doubts.raise(Tier::Write, Reason::Which { effect: Effect::RunsItsArguments });
        } else if self.volatile && !functions::is_harmless(native) {
            verdict.raise(Tier::Write, Reason::Which { effect: Effect::IsVolatile });
        }
    }
}

impl Code {
    fn set(&mut self, setting: &str, value: &str) {
        match setting.to_ascii_lowercase().as_str() {
            "search_path" => self.search_path = Some(value.to_owned()),
            "role" | "session_authorization" => self.role = Some(Role::Any),
            "lock_timeout" => self.hides_lock_waits = true,
            "standard_conforming_strings" if value != "on" => {
                self.effects.raise(Tier::Write, Reason::Which { effect: Effect::ChangesStrings });
            }
            _ => {}
        }
    }

    /// The scope of its body and of all that the body calls, if that is not the caller's.
    pub(super) fn scope(&self, caller: &Scope, situation: &Situation) -> Option<Scope> {
        if self.is_unsettled {
            return Some(Scope::unsettled());
        }
        let with_path = self.search_path.as_ref().map(|path| caller.with_path(path));
        self.role.map(|role| with_path.as_ref().unwrap_or(caller).as_role(role, situation)).or(with_path)
    }
}
