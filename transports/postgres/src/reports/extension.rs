//! Finds an extension's functions without trusting a name that anyone could have taken.

use ide99_core::Failure;

use super::row::{Cells, rows};
use crate::connect::Session;

/// Only a superuser can create a C function, so one that belongs to the extension is not a user's code.
const FUNCTION: &str = "
SELECT format('%I.%I', n.nspname, p.proname) AS name, to_json(p.proargnames) AS arguments,
       has_schema_privilege(n.oid, 'usage') AND has_function_privilege(p.oid, 'execute') AS permitted
FROM pg_proc p
JOIN pg_namespace n ON n.oid = p.pronamespace
JOIN pg_language l ON l.oid = p.prolang AND l.lanname = 'c'
JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
JOIN pg_extension e ON e.oid = d.refobjid
WHERE e.extname = $1::name AND p.proname = $2::name AND oidvectortypes(p.proargtypes) = $3::text";

pub(super) struct Function {
    /// Qualified and quoted. Call it with arguments of exactly the types that it was found by: an exact match
    /// always beats an overload.
    pub(super) name: String,
    pub(super) argument_names: Vec<String>,
    pub(super) is_permitted: bool,
}

pub(super) async fn function(
    session: &Session,
    extension: &str,
    name: &str,
    argument_types: &str,
) -> Result<Option<Function>, Failure> {
    let found = rows(session, FUNCTION, &[Some(extension), Some(name), Some(argument_types)]).await?;
    Ok(found.first().map(|row| Function {
        name: row.text("name"),
        argument_names: row.list("arguments"),
        is_permitted: row.flag("permitted"),
    }))
}
