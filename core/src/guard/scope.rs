//! The search path and the role under which a piece of code runs.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Place, Role};

/// The state of the database session in which a call is judged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Situation {
    pub database: String,
    /// The setting, as it is spelled.
    pub search_path: String,
    /// The adapter's record of all that makes a session resolve names as it does.
    pub resolution: String,
    /// Equal only while no transaction has committed. `None` where the server cannot tell.
    pub version: Option<String>,
    /// The two limits below, as the server spells them.
    pub limits: String,
    /// The role's own limits in milliseconds, where it has them.
    pub statement_timeout: Option<u64>,
    pub lock_timeout: Option<u64>,
    /// Its transactions keep their first snapshot.
    pub keeps_snapshot: bool,
    pub is_standby: bool,
    /// Its transactions are read-only by default.
    pub is_read_only: bool,
    /// It may not read which roles bypass row security.
    pub hides_roles: bool,
}

impl Situation {
    /// A call never gets longer than its role is meant to have.
    pub fn limit(&self, timeout: Option<Duration>) -> Option<Duration> {
        timeout.into_iter().chain(self.statement_timeout.map(Duration::from_millis)).min()
    }

    /// The same for a wait for a lock.
    pub fn lock_limit(&self, timeout: Option<Duration>) -> Option<Duration> {
        timeout.into_iter().chain(self.lock_timeout.map(Duration::from_millis)).min()
    }
}

const USER: &str = "$user";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Scope {
    pub places: BTreeSet<Place>,
    pub role: Role,
}

impl Scope {
    /// `added` are the schemas that a script puts on the path.
    pub(super) fn of_session<'a>(added: impl Iterator<Item = &'a str>) -> Self {
        Self { places: added.map(place).chain([Place::SessionPath]).collect(), role: Role::Session }
    }

    pub(super) fn unsettled() -> Self {
        Self { places: [Place::Anywhere].into(), role: Role::Any }
    }

    /// Another role has another `"$user"`, and may use schemas of the session's path that the session cannot.
    pub(super) fn as_role(&self, role: Role, situation: &Situation) -> Self {
        let mut places = self.places.clone();
        if places.contains(&Place::SessionPath) {
            places.extend(places_of(&situation.search_path));
        }
        Self { places, role }
    }

    pub(super) fn with_path(&self, setting: &str) -> Self {
        let implicit = ["pg_catalog", "pg_temp"].map(place);
        Self { places: places_of(setting).into_iter().chain(implicit).collect(), role: self.role }
    }
}

fn place(schema: &str) -> Place {
    if schema == USER { Place::RoleSchemas } else { Place::Schema(schema.to_owned()) }
}

fn places_of(setting: &str) -> Vec<Place> {
    schemas(setting).map_or_else(|| vec![Place::Anywhere], |schemas| schemas.iter().map(|it| place(it)).collect())
}

/// A setting's list is not SQL: a name needs quotes only for a comma, a space or a capital. `None` where in doubt.
fn schemas(setting: &str) -> Option<Vec<String>> {
    let (mut schemas, mut rest) = (Vec::new(), setting.trim_ascii());
    while !rest.is_empty() {
        let mut schema = String::new();
        while let Some((part, after)) = rest.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
            schema.extend([part, if after.starts_with('"') { "\"" } else { "" }]);
            rest = after;
            if !rest.starts_with('"') {
                break;
            }
        }
        if schema.is_empty() {
            let (bare, after) = rest.split_at(rest.find([',', ' ']).unwrap_or(rest.len()));
            bare.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"').then_some(())?;
            (schema, rest) = (bare.to_ascii_lowercase(), after);
        }
        schemas.extend((!schema.is_empty()).then_some(schema));
        rest = rest.trim_ascii_start();
        rest = if rest.is_empty() { rest } else { rest.strip_prefix(',')?.trim_ascii_start() };
    }
    Some(schemas)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_read_as_the_server_reads_it() {
        assert_eq!(schemas(r#" Lab-old ,$user,"$user", "A,""b""#).unwrap(), ["lab-old", "$user", "$user", "A,\"b"]);
        assert_eq!(schemas("\"\""), Some(Vec::new()));
        for doubtful in ["a b", "\"a", "a\"b", "É", "a\tb", "\"a\"\""] {
            assert_eq!(schemas(doubtful), None, "{doubtful}");
        }
    }
}
