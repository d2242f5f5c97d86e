//! What the adapter is asked, and the terms in which it answers.

use super::{Escape, Subject, node_tree};
use crate::sql::references::Reference;
use crate::sql::{Events, Name, body, functions};
use crate::{Tier, Verdict};

/// One question to the catalog. A name without a schema means every match on the search path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lookup {
    /// Relations and types.
    ObjectsNamed(Name),
    FunctionsNamed(Name),
    /// Functions that take one argument; only those that take a row unless `scalar`.
    FieldsNamed {
        name: String,
        scalar: bool,
    },
    OperatorsNamed(Name),
    SchemaNamed(String),
    Relation(u32),
    Type(u32),
    Function(u32),
    Operator(u32),
    /// Casts and orderings that users added to built-in types, which any statement may use unnamed.
    Ambient,
    EventTriggers,
}

/// One part of the answer to a lookup.
#[derive(Clone, Debug)]
pub enum Fact {
    /// What to call the object in a reason: `view v_nested`.
    Label(String),
    /// An object that the name resolves to.
    Resolves(Subject),
    /// A foreign table, with its name.
    Foreign(String),
    SystemCatalog,
    Routine(Routine),
    /// Code or another object that may be reached. `via` names the step, if it has a name: `trigger wipes`.
    Uses {
        stored: Stored,
        occasion: Occasion,
        via: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub enum Stored {
    Object(Lookup),
    /// A `pg_node_tree`.
    Tree(String),
    /// A rule's actions, as SQL.
    Actions(String),
}

/// When something stored with an object comes into play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Whenever the object is used.
    Use,
    /// Even while a statement is only parsed, as a domain's check is.
    Parse,
    /// The planner may simplify it; it runs when the relation is changed.
    Plan,
    /// A view's query or a child table: whatever is done to the relation is done to it.
    Shared,
    /// On these changes, planned ones too.
    Change(Events),
    /// On these changes, once they are executed.
    Fire(Events),
    /// A foreign key's action: `on` causes `does` in the other table.
    Cascade { on: Events, does: Events },
    /// A comparison between types of a user's, which no statement can reach without meeting one of them.
    Operands([u32; 2]),
}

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
    /// Its own settings, each as `name=value`.
    pub settings: Vec<String>,
    pub owner: String,
}

/// The answer to a lookup, digested once so that a cached one is cheap to walk again.
#[derive(Debug, Default)]
pub struct Facts {
    pub(super) label: Option<String>,
    pub(super) subjects: Vec<Subject>,
    pub(super) escape: Option<Escape>,
    pub(super) is_system_catalog: bool,
    /// A function that the planner may evaluate, as it is not volatile.
    pub(super) is_folded: bool,
    /// A volatile function whose body the planner never looks into.
    pub(super) is_sealed: bool,
    /// Holds even if the object is only planned with.
    pub(super) when_planned: Verdict,
    pub(super) when_run: Verdict,
    pub(super) uses: Vec<Use>,
}

#[derive(Debug)]
pub(super) struct Use {
    pub occasion: Occasion,
    pub via: Option<String>,
    pub verdict: Verdict,
    pub objects: Vec<Lookup>,
    pub references: Vec<Reference>,
}

impl Use {
    fn new(occasion: Occasion, via: Option<String>) -> Self {
        Self { occasion, via, verdict: Verdict::default(), objects: Vec::new(), references: Vec::new() }
    }

    /// `most` caps the tier that the text can give.
    fn add_code(&mut self, code: &str, most: Tier) {
        let code = body::classify(code);
        for (tier, reason) in code.verdict.entries() {
            self.verdict.raise(if tier > most { Tier::Write } else { tier }, format!("in which {reason}"));
        }
        self.references.extend(code.references);
    }
}

impl FromIterator<Fact> for Facts {
    fn from_iter<I: IntoIterator<Item = Fact>>(answer: I) -> Self {
        let mut facts = Self::default();
        for fact in answer {
            match fact {
                Fact::Label(label) => facts.label = Some(label),
                Fact::Resolves(subject) => facts.subjects.push(subject),
                Fact::Foreign(name) => {
                    facts.escape = Some(Escape::ForeignTable(name));
                    facts.when_planned.raise(Tier::Write, "which another system answers, unseen by the guard")
                }
                Fact::SystemCatalog => facts.is_system_catalog = true,
                Fact::Routine(routine) => facts.add_routine(&routine),
                Fact::Uses { stored, occasion, via } => {
                    let mut used = Use::new(occasion, via);
                    match stored {
                        Stored::Object(object) => used.objects.push(object),
                        Stored::Actions(sql) => used.add_code(&sql, Tier::Refuse),
                        Stored::Tree(tree) => {
                            used.objects = node_tree::objects(&tree);
                            if node_tree::locks_rows(&tree) {
                                used.verdict.raise(Tier::Write, "which locks rows");
                            }
                        }
                    }
                    facts.uses.push(used);
                }
            }
        }
        facts
    }
}

impl Facts {
    fn add_routine(&mut self, routine: &Routine) {
        let Routine { name, language, .. } = routine;
        let library = routine.library.rsplit('/').next().filter(|_| !routine.built_in);
        let is_native = routine.built_in || matches!(language.as_str(), "c" | "internal");
        // An alias keeps the symbol of the function that it stands for.
        let names = || [name.as_str(), &routine.source].into_iter().filter(|_| is_native);
        (self.is_folded, self.is_sealed) = (!routine.volatile, routine.volatile && language != "sql");

        self.escape = names().find_map(functions::escape);
        if let Some((tier, effect)) = names().filter_map(functions::known_effect).max() {
            self.when_run.raise(tier, format!("which {effect}"));
        } else if names().any(functions::runs_code_indirectly) {
            self.when_run.raise(Tier::Write, "which runs code that its arguments name");
        } else if routine.volatile && !(is_native && functions::is_harmless(name, library)) {
            self.when_run.raise(Tier::Write, "which is volatile, so it may have effects");
        }
        if is_native {
            return;
        }
        if !matches!(language.as_str(), "sql" | "plpgsql") {
            return self
                .when_run
                .raise(Tier::Write, format!("which is written in {language}, which the guard cannot read"));
        }
        let mut used = Use::new(Occasion::Use, None);
        used.add_code(&routine.source, Tier::Dangerous);
        for (setting, value) in routine.settings.iter().filter_map(|setting| setting.split_once('=')) {
            match setting.to_ascii_lowercase().as_str() {
                "search_path" => used.references.extend(search_path(value, &routine.owner)),
                "standard_conforming_strings" => {
                    used.verdict.raise(Tier::Write, "which changes how its strings are read")
                }
                _ => {}
            }
        }
        self.uses.push(used);
    }
}

fn search_path(setting: &str, owner: &str) -> Vec<Reference> {
    let lexemes = crate::sql::phrase::Lexemes::new(setting);
    let schemas = lexemes.phrase().items.iter().filter_map(|item| item.name());
    schemas.map(|schema| Reference::SearchPath(if schema == "$user" { owner } else { schema }.to_owned())).collect()
}
