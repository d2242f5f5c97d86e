//! A cheap sign that a read's facts still hold: the writers of the catalog rows that those facts come from.
//!
//! It may change when no fact has, but never the other way round. A read of anything that it does not cover, such as a
//! user's function or a policy, has none.

use std::collections::BTreeSet;

use ide99_core::guard::{Basis, Kind, Lookup, Place};
use ide99_core::sql::quote_literal;

use crate::agent::catalog::array;

const FIRST_USER_OID: u32 = 16_384;
/// What it may run depends on every partitioned table.
const PARTITION_CONSTRAINT: u32 = 3408;
const PATH: &str = "pg_catalog.current_schemas(true)";

/// It runs under the session's own search path, so every name in it is qualified.
pub(super) struct Stamp {
    /// Arguments for `concat`.
    pub expression: String,
    pub parameters: Vec<String>,
    form: Form,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The same on every backend. Its parameters are numbered from this one.
    Portable(usize),
    /// For one prepared statement on one backend. In place of most rows it has the time at which the backend last analysed
    /// that statement. To keep its own plans right, a backend does so again after any change to a relation that the
    /// statement names, to a schema, an operator or a family's operators, or to what the search path means.
    Watching,
}

#[derive(Default)]
struct Rows<'a> {
    schemas: BTreeSet<&'a str>,
    relation_names: BTreeSet<&'a str>,
    type_names: BTreeSet<&'a str>,
    function_names: BTreeSet<&'a str>,
    relations: BTreeSet<u32>,
    types: BTreeSet<u32>,
    functions: BTreeSet<u32>,
    has_names: bool,
}

impl Stamp {
    pub(super) fn of(basis: &Basis, form: Form) -> Option<Self> {
        let rows = Rows::of(basis)?;
        let mut stamp = Self { expression: String::new(), parameters: Vec::new(), form };
        // What users attach to types and operators. There are few of them.
        let users = |catalog| (catalog, format!("oid OPERATOR(pg_catalog.>=) '{FIRST_USER_OID}'"));
        let mut scans = Vec::from(["pg_cast", "pg_opclass", "pg_amproc"].map(users));
        for (catalog, column, names) in [
            ("pg_class", "relname", &rows.relation_names),
            ("pg_type", "typname", &rows.type_names),
            ("pg_proc", "proname", &rows.function_names),
        ] {
            scans.extend((!names.is_empty()).then(|| (catalog, is_any(column, &stamp.names(names)))));
        }
        if let Some(oids) = stamp.oids(&rows.types) {
            scans.extend([("pg_type", is_any("oid", &oids)), ("pg_depend", depends_on(1247, &oids))]);
        }
        scans.extend(stamp.oids(&rows.functions).map(|oids| ("pg_proc", is_any("oid", &oids))));
        let rest = match form {
            Form::Watching => last_analysis(&rows.relations),
            Form::Portable(_) => {
                scans.extend(["pg_operator", "pg_amop"].map(users));
                if rows.has_names {
                    let schemas = format!("pg_catalog.array_cat({}, {PATH})", stamp.names(&rows.schemas));
                    scans.push(("pg_namespace", is_any("nspname", &schemas)));
                }
                if let Some(oids) = stamp.oids(&rows.relations) {
                    scans.push(("pg_attribute", is_any("attrelid", &oids) + " AND attnum OPERATOR(pg_catalog.>) '0'"));
                    scans.extend([("pg_depend", depends_on(1259, &oids)), ("pg_inherits", is_any("inhrelid", &oids))]);
                }
                PATH.to_owned()
            }
        };
        let scans: Vec<_> =
            scans.iter().map(|(catalog, test)| format!("SELECT xmin FROM pg_catalog.{catalog} WHERE {test}")).collect();
        stamp.expression =
            format!("pg_catalog.hash_array_extended(ARRAY({}), '0'), ' ', {rest}", scans.join(" UNION ALL "));
        Some(stamp)
    }

    fn names(&mut self, names: &BTreeSet<&str>) -> String {
        self.parameter(array(names.iter().copied().map(Some)), "name")
    }

    fn oids(&mut self, oids: &BTreeSet<u32>) -> Option<String> {
        let list = || format!("{{{}}}", oids.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
        (!oids.is_empty()).then(|| self.parameter(list(), "oid"))
    }

    fn parameter(&mut self, list: String, element: &str) -> String {
        let Form::Portable(first) = self.form else {
            return format!("{}::pg_catalog.{element}[]", quote_literal(&list));
        };
        self.parameters.push(list);
        format!("${}::pg_catalog.{element}[]", first + self.parameters.len() - 1)
    }
}

/// `'now'` becomes a constant when it is analysed. A `regclass` constant names a relation without locking it.
fn last_analysis(relations: &BTreeSet<u32>) -> String {
    let named: Vec<_> = relations.iter().map(|oid| format!("'{oid}'::pg_catalog.regclass")).collect();
    format!(
        "'now'::pg_catalog.timestamptz, CASE WHEN false THEN ARRAY[{}]::pg_catalog.regclass[] END",
        named.join(", ")
    )
}

/// Whatever is stored with a relation or a type depends on it: indexes, rules, policies, constraints, children.
fn depends_on(class: u32, oids: &str) -> String {
    format!("refclassid OPERATOR(pg_catalog.=) '{class}' AND {}", is_any("refobjid", oids))
}

fn is_any(column: &str, list: &str) -> String {
    format!("{column} OPERATOR(pg_catalog.=) ANY ({list})")
}

impl<'a> Rows<'a> {
    fn of(basis: &'a Basis) -> Option<Self> {
        let mut rows = Self::default();
        for (lookup, facts) in &basis.answers {
            match lookup {
                Lookup::Named { place: Place::RoleSchemas, .. } | Lookup::Named { kind: Kind::Schema, .. } => {
                    return None;
                }
                Lookup::Named { kind, place, name } => {
                    rows.has_names = true;
                    rows.schemas.extend(if let Place::Schema(schema) = place { Some(&**schema) } else { None });
                    match kind {
                        Kind::Relation => _ = rows.relation_names.insert(name),
                        Kind::Type => _ = rows.type_names.insert(name),
                        Kind::Function | Kind::Field | Kind::RowField => _ = rows.function_names.insert(name),
                        Kind::Operator | Kind::Schema => {}
                    }
                }
                Lookup::Relation(oid) | Lookup::Columns(oid) => {
                    rows.relations.insert(*oid);
                    rows.schemas.extend(facts.table().into_iter().flat_map(|table| table.schemas()));
                    rows.relation_names.extend(facts.table().map(|table| &*table.name));
                }
                Lookup::Type(oid) => match facts.type_names().iter().find(|(own, ..)| own == oid)? {
                    (.., 0) => _ = rows.types.insert(*oid),
                    (_, name, relation) => _ = (rows.relations.insert(*relation), rows.relation_names.insert(name)),
                },
                Lookup::Function(oid) if *oid < FIRST_USER_OID && *oid != PARTITION_CONSTRAINT => {
                    _ = rows.functions.insert(*oid)
                }
                Lookup::Ambient => {}
                _ => return None,
            }
        }
        Some(rows)
    }
}
