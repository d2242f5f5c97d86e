use crate::sql::Name;
use crate::sql::phrase::Lexemes;

/// The name that a dangerous call needs typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameToType {
    name: String,
    /// The schemas that it may be qualified with.
    schemas: Vec<String>,
}

impl NameToType {
    pub(super) fn plain(name: String) -> Self {
        Self::in_schemas(name, Vec::new())
    }

    pub(super) fn in_schemas(name: String, schemas: Vec<String>) -> Self {
        Self { name, schemas }
    }

    /// What to ask for: the bare name, unquoted.
    pub fn label(&self) -> &str {
        &self.name
    }

    /// Takes the name qualified or not, quoted or not, as stored or as SQL would fold it.
    pub fn accepts(&self, typed: &str) -> bool {
        let typed = typed.trim();
        let matches = |name: &Name| {
            name.name == self.name && name.schema.as_ref().is_none_or(|schema| self.schemas.contains(schema))
        };
        let lexemes = Lexemes::new(typed);
        let folded = lexemes.phrase().qualified_name().filter(|(_, rest)| rest.is_empty());
        // A name that cannot be typed as it is, may be typed as the dialog spells it.
        let as_shown = typed == self.name.trim() || typed == crate::visible(&self.name);
        !typed.is_empty()
            && (as_shown || matches(&Name::as_spelled(typed)) || folded.is_some_and(|(name, _)| matches(&name)))
    }
}
