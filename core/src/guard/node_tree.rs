//! Reading a stored expression or query. `pg_depend` will not do, as it leaves out everything built in.

use super::Lookup;

/// Lower ids belong to objects that come with PostgreSQL.
const FIRST_USER_OID: u32 = 16_384;

/// The objects that the tree refers to. Text inside the tree can add to these, but cannot hide one.
pub(super) fn objects(tree: &str) -> Vec<Lookup> {
    let mut objects = Vec::new();
    let mut field = "";
    for token in tree.split_ascii_whitespace() {
        if token.starts_with(':') {
            field = token;
        } else if let Ok(oid @ 1..) = token.trim_end_matches([')', '}']).parse::<u32>() {
            objects.extend(match field {
                ":funcid" | ":opfuncid" | ":aggfnoid" | ":winfnoid" | ":startInRangeFunc" | ":endInRangeFunc" => {
                    Some(Lookup::Function(oid))
                }
                ":relid" => Some(Lookup::Relation(oid)),
                _ if oid < FIRST_USER_OID => None,
                ":opno" | ":opnos" | ":eqop" | ":sortop" => Some(Lookup::Operator(oid)),
                _ => ["type", "types", "typeid", "typid"]
                    .iter()
                    .any(|end| field.ends_with(end))
                    .then_some(Lookup::Type(oid)),
            });
        }
    }
    objects.sort_unstable();
    objects.dedup();
    objects
}

pub(super) fn locks_rows(tree: &str) -> bool {
    tree.contains(" :hasForUpdate true")
}
