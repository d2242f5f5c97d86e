//! Settings that a connection string or a `PG*` variable gives the session.

use ide99_core::sql::quote_literal;

use super::{Cause, ConnectError, Session};

#[derive(Clone, Default)]
pub(super) struct Defaults {
    pub(super) time_zone: Option<String>,
    pub(super) date_style: Option<String>,
    pub(super) search_path: Option<String>,
}

impl Defaults {
    fn each(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [("TimeZone", &self.time_zone), ("DateStyle", &self.date_style), ("search_path", &self.search_path)];
        all.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.each().next().is_none()
    }

    /// Given at the start, they outlast RESET.
    pub(super) fn as_options(&self) -> impl Iterator<Item = String> {
        let escaped = |value: &str| value.replace('\\', "\\\\").replace(char::is_whitespace, "\\ ");
        self.each().map(move |(name, value)| format!("-c {name}={}", escaped(value)))
    }

    /// A pooler refuses or drops startup options. It follows the first two when they are SET, but a SET of the
    /// search path would reach other clients' statements and miss ours.
    pub(super) async fn confirm(&self, session: &Session) -> Result<(), ConnectError> {
        let check = |(name, value): (&str, &str)| match (name, quote_literal(value)) {
            ("search_path", path) => format!(
                "(pg_catalog.current_setting('search_path') = {path} OR pg_catalog.current_schemas(false) = ARRAY[{path}]::pg_catalog.name[])"
            ),
            (_, value) => format!("pg_catalog.set_config('{name}', {value}, false) IS NOT NULL"),
        };
        if self.is_empty() || session.holds(&self.each().map(check).collect::<Vec<_>>().join(" AND ")).await? {
            return Ok(());
        }
        let advice = "set it with ALTER ROLE … SET search_path, or connect to the server itself";
        Err(ConnectError::new(Cause::Settings, format!("a pooler does not pass the search path on; {advice}")))
    }
}
