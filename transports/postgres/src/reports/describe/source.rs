//! One object as SQL to edit. Where PostgreSQL can change the object in place, running that SQL does so.

use ide99_core::catalog::{Kind, Object};
use ide99_core::{ErrorCode, Failure};

use super::relation::Relation;
use super::{ddl, other};
use crate::connect::Session;
use crate::reports::row::{Cells, rows};

// Each gives `ddl`, the `target` of a COMMENT, and `comment`.
const CONSTRAINT: &str = r"
SELECT format(E'ALTER TABLE %s\n    DROP CONSTRAINT %I,\n    ADD CONSTRAINT %2$I %s', conrelid::regclass, conname,
              pg_get_constraintdef(oid)) AS ddl,
       format('CONSTRAINT %I ON %s', conname, conrelid::regclass) AS target, obj_description(oid, 'pg_constraint') AS comment
FROM pg_constraint WHERE oid = $1::oid";
const INDEX: &str = r"
SELECT format(E'BEGIN;\nDROP INDEX %s;\n%s;\nCOMMIT', indexrelid::regclass,
              replace(pg_get_indexdef(indexrelid), ' ON ONLY ' || indrelid::regclass, ' ON ' || indrelid::regclass)) AS ddl,
       'INDEX ' || indexrelid::regclass AS target, obj_description(indexrelid, 'pg_class') AS comment
FROM pg_index WHERE indexrelid = $1::oid";
const TRIGGER: &str = r"
SELECT format(E'BEGIN;\nDROP TRIGGER %I ON %s;\n%s;\n%sCOMMIT', tgname, tgrelid::regclass, pg_get_triggerdef(oid),
              'ALTER TABLE ' || tgrelid::regclass
              || CASE tgenabled WHEN 'D' THEN ' DISABLE' WHEN 'R' THEN ' ENABLE REPLICA' WHEN 'A' THEN ' ENABLE ALWAYS' END
              || format(E' TRIGGER %I;\n', tgname)) AS ddl,
       format('TRIGGER %I ON %s', tgname, tgrelid::regclass) AS target, obj_description(oid, 'pg_trigger') AS comment
FROM pg_trigger WHERE oid = $1::oid";
const POLICY: &str = r"
SELECT format(E'BEGIN;\nDROP POLICY %I ON %s;\n%s;\nCOMMIT', polname, polrelid::regclass, concat_ws(E'\n    ',
              format('CREATE POLICY %I ON %s', polname, polrelid::regclass), CASE WHEN NOT polpermissive THEN 'AS RESTRICTIVE' END,
              CASE polcmd WHEN 'r' THEN 'FOR SELECT' WHEN 'a' THEN 'FOR INSERT' WHEN 'w' THEN 'FOR UPDATE' WHEN 'd' THEN 'FOR DELETE' END,
              'TO ' || nullif(array_to_string(polroles::regrole[], ', '), '-'),
              'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')) AS ddl,
       format('POLICY %I ON %s', polname, polrelid::regclass) AS target, obj_description(oid, 'pg_policy') AS comment
FROM pg_policy WHERE oid = $1::oid";
const ENUM: &str = r"
SELECT string_agg(format('ALTER TYPE %s ADD VALUE IF NOT EXISTS %L', enumtypid::regtype, enumlabel), E';\n' ORDER BY enumsortorder) AS ddl,
       'TYPE ' || enumtypid::regtype AS target, obj_description(enumtypid, 'pg_type') AS comment
FROM pg_enum WHERE enumtypid = $1::oid GROUP BY enumtypid";
const DOMAIN: &str = r"
SELECT (SELECT concat(E'BEGIN;\n', string_agg(format(E'ALTER DOMAIN %s %s;\n', t.oid::regtype, action), '' ORDER BY place, name, step), 'COMMIT')
        FROM (SELECT 1, '', 0, coalesce('SET DEFAULT ' || pg_get_expr(typdefaultbin, 0), 'DROP DEFAULT')
              UNION ALL SELECT 2, '', 0, CASE WHEN typnotnull THEN 'SET NOT NULL' ELSE 'DROP NOT NULL' END
              UNION ALL SELECT 3, conname::text, step, action FROM pg_constraint c, LATERAL (VALUES
                  (1, format('DROP CONSTRAINT %I', conname)),
                  (2, format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(c.oid)))) steps(step, action)
              WHERE contypid = t.oid AND contype = 'c') actions(place, name, step, action)) AS ddl,
       'DOMAIN ' || t.oid::regtype AS target, obj_description(t.oid, 'pg_type') AS comment
FROM pg_type t WHERE t.oid = $1::oid";
const SCHEMA: &str = r"
SELECT format(E'CREATE SCHEMA IF NOT EXISTS %I;\nALTER SCHEMA %1$I OWNER TO %s', nspname, nspowner::regrole) AS ddl,
       format('SCHEMA %I', nspname) AS target, obj_description(oid, 'pg_namespace') AS comment
FROM pg_namespace WHERE oid = $1::oid";
const EXTENSION: &str = r"
SELECT format(E'CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s;\nALTER EXTENSION %1$I UPDATE TO %3$L', extname,
              extnamespace::regnamespace, extversion) AS ddl,
       format('EXTENSION %I', extname) AS target, obj_description(oid, 'pg_extension') AS comment
FROM pg_extension WHERE oid = $1::oid";
const ROLE: &str = r"
SELECT concat(format('ALTER ROLE %I %sLOGIN %sSUPERUSER %sCREATEDB %sCREATEROLE %sINHERIT %sREPLICATION %sBYPASSRLS', rolname,
                     no[1], no[2], no[3], no[4], no[5], no[6], no[7]),
              ' CONNECTION LIMIT ', rolconnlimit, ' VALID UNTIL ' || quote_literal(rolvaliduntil),
              (SELECT string_agg(DISTINCT format(E';\nGRANT %s TO %I%s', roleid::regrole, rolname,
                                                 CASE WHEN admin_option THEN ' WITH ADMIN OPTION' END), '')
               FROM pg_auth_members WHERE member = r.oid)) AS ddl,
       format('ROLE %I', rolname) AS target, shobj_description(r.oid, 'pg_authid') AS comment
FROM pg_roles r, LATERAL (SELECT ARRAY(SELECT CASE WHEN has THEN '' ELSE 'NO' END FROM unnest(ARRAY[
    rolcanlogin, rolsuper, rolcreatedb, rolcreaterole, rolinherit, rolreplication, rolbypassrls]) has)) flags(no)
WHERE r.oid = $1::oid";

pub(crate) async fn source(session: &Session, object: &Object) -> Result<String, Failure> {
    let oid = object.oid.to_string();
    let gone = || Failure::new(ErrorCode::InvalidArguments, format!("{} no longer exists.", object.spelled()));
    let overload = other::FUNCTION.replace("WHERE one.oid = $1::oid", "WHERE one.oid = $1::oid AND p.oid = one.oid");
    let queries: &[&str] = match object.kind {
        Kind::Table | Kind::View | Kind::MaterializedView | Kind::ForeignTable | Kind::Column => {
            let created = ddl::of_relation(&Relation::read(session, &oid).await?.ok_or_else(gone)?);
            return Ok(created
                .strip_prefix("CREATE VIEW")
                .map(|rest| format!("CREATE OR REPLACE VIEW{rest}"))
                .unwrap_or(created));
        }
        Kind::Function | Kind::Procedure => &[&overload],
        Kind::Type => &[ENUM, other::TYPE],
        Kind::Domain => &[DOMAIN],
        Kind::Sequence => &[other::SEQUENCE],
        Kind::Constraint => &[CONSTRAINT],
        Kind::Index => &[INDEX],
        Kind::Trigger => &[TRIGGER],
        Kind::Policy => &[POLICY],
        Kind::Schema => &[SCHEMA],
        Kind::Extension => &[EXTENSION],
        Kind::Role => &[ROLE],
    };
    for query in queries {
        let Some(row) = rows(session, query, &[Some(&oid)]).await?.pop() else { continue };
        let text = row.text("ddl");
        let text = text.strip_prefix("CREATE SEQUENCE").map(|rest| format!("ALTER SEQUENCE{rest}")).unwrap_or(text);
        let comment = ddl::comment(&row.text("target"), row.cell("comment"));
        let (text, commit) =
            text.strip_suffix(";\nCOMMIT").map_or((&*text, None), |rest| (rest, Some("COMMIT".to_owned())));
        return Ok(ddl::script([text.to_owned()].into_iter().chain(comment).chain(commit)));
    }
    Err(gone())
}
