//! Answers the questions of the core's lock rules. No query here takes a lock on a user's table.

use ide99_core::Failure;
use ide99_core::sql::lock_facts::{Answer, Keys, Link, Object, Question, Relation, Scope, Trait, TypeChange};
use ide99_core::sql::{Name, quote_literal};
use tokio_postgres::SimpleQueryRow;

use super::super::table::IN_SCHEMA;
use super::super::{Probe, is_true, number, text};
use super::oid_array;

/// A query and its parameters.
type Lookup = (String, Vec<Option<String>>);

/// Whether the column `a` cannot be null. A CHECK is read as its stored tree, since printing it would lock the table.
const NEVER_NULL: &str = r"(
    a.attnotnull AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'n' AND conkey = ARRAY[a.attnum] AND NOT convalidated)
    OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'c' AND convalidated
        AND conbin::text ~ '^[{](NULLTEST|BOOLEXPR)' AND conbin::text !~ ':boolop (or|not)|CASEEXPR'
        AND conbin::text ~ ('NULLTEST :arg [{]VAR :varno 1 :varattno ' || a.attnum || ' [^}]*[}] :nulltesttype 1')))";

const RETYPE: &str = "
    SELECT format_type(a.atttypid, a.atttypmod), old_base.typname, new_base.typname,
           new.oid <> old.oid AND (new.typnotnull OR EXISTS (SELECT FROM pg_constraint WHERE contypid = new.oid)),
           EXISTS (SELECT FROM pg_cast WHERE castsource = old_base.oid AND casttarget = new_base.oid AND castmethod = 'b'),
           CASE WHEN $4::name IS NULL THEN a.attcollation <> new.typcollation
                ELSE NOT EXISTS (SELECT FROM pg_collation WHERE oid = a.attcollation AND collname = $4) END,
           current_setting('TimeZone') ~* '^(etc/)?(utc|gmt)$'
    FROM pg_attribute a JOIN pg_type old ON old.oid = a.atttypid, pg_type new, pg_type old_base, pg_type new_base
    WHERE a.attrelid = $1::oid AND a.attname = $2::name AND new.oid = $3::oid
      AND old_base.oid = coalesce(nullif(old.typbasetype, 0), old.oid)
      AND new_base.oid = coalesce(nullif(new.typbasetype, 0), new.oid)";

/// All in one round trip, and one more for each type or signature that only the server can read.
pub(super) async fn answers(probe: &mut Probe<'_>, questions: &[Question]) -> Result<Vec<Answer>, Failure> {
    let mut lookups = Vec::new();
    for question in questions {
        lookups.push(lookup(probe, question).await);
    }
    let parameters: Vec<Vec<_>> =
        lookups.iter().map(|(_, texts)| texts.iter().map(Option::as_deref).collect()).collect();
    let queries: Vec<_> = lookups.iter().zip(&parameters).map(|((sql, _), texts)| (&**sql, &**texts)).collect();
    let results = probe.lease.catalog(&queries).await?;
    Ok(questions.iter().zip(results).map(|(question, rows)| answer(question, &rows)).collect())
}

fn answer(question: &Question, rows: &[SimpleQueryRow]) -> Answer {
    let relation = |row| Relation {
        oid: number(row, 0),
        name: Name { schema: Some(text(row, 1)), name: text(row, 2) },
        kind: number(row, 3).unwrap_or('r'),
        parent: number(row, 4),
    };
    match question {
        Question::IsVolatile(_) | Question::IsConstrainedDomain(_) => {
            Answer::Flag(rows.first().is_some_and(|row| is_true(row, 0)))
        }
        Question::Retype { .. } => Answer::Retype(rows.first().map(|row| TypeChange {
            old_type: text(row, 0),
            old_base: text(row, 1),
            new_base: text(row, 2),
            adds_constraints: is_true(row, 3),
            is_binary_coercible: is_true(row, 4),
            changes_collation: is_true(row, 5),
            time_zone_is_utc: is_true(row, 6),
        })),
        _ => Answer::Relations(rows.iter().map(relation).collect()),
    }
}

async fn lookup(probe: &mut Probe<'_>, question: &Question) -> Lookup {
    let of_oids = |oids: &[u32], (sql, detail): (String, Option<String>)| {
        (sql, [oid_array(oids)].into_iter().chain(detail).map(Some).collect())
    };
    let (oids, parameters) = match question {
        Question::IsVolatile(name) => return (nearest("o.provolatile = 'v'", "pg_proc", "pro"), parts(name)),
        Question::IsConstrainedDomain(name) => {
            let constrained = "o.typnotnull AND o.typtype = 'd'
                OR EXISTS (SELECT FROM pg_constraint WHERE contypid IN (o.oid, nullif(o.typbasetype, 0)))";
            return (nearest(constrained, "pg_type", "typ"), parts(name));
        }
        Question::Retype { table, column, new_type, collation } => {
            let new_type = resolve(probe, "to_regtype", new_type).await;
            return (
                RETYPE.to_owned(),
                vec![Some(table.to_string()), Some(column.clone()), new_type, collation.clone()],
            );
        }
        Question::Relation(name) => (nearest("o.oid", "pg_class", "rel"), parts(name)),
        Question::Linked(oids, link) => of_oids(oids, linked(link)),
        Question::Having(oids, wanted) => {
            let (condition, detail) = condition(wanted);
            of_oids(
                oids,
                (format!("SELECT r.oid FROM pg_class r WHERE r.oid = ANY ($1::oid[]) AND {condition}"), detail),
            )
        }
        Question::Within(scope) => within(scope),
        Question::Dropped { object, cascade, partly } => {
            let (named, parameters) = addresses(probe, object).await;
            let walk = include_str!("dropped.sql").replace("{named}", &named);
            (walk.replace("{cascade}", &cascade.to_string()).replace("{partly}", &partly.to_string()), parameters)
        }
    };
    let sql = format!(
        "SELECT c.oid, s.nspname, c.relname, c.relkind, (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND inhseqno = 1)
         FROM unnest(ARRAY({oids})) found(oid) JOIN pg_class c USING (oid) JOIN pg_namespace s ON s.oid = c.relnamespace
         GROUP BY 1, 2, 3, 4 ORDER BY 2, 3"
    );
    (sql, parameters)
}

fn parts(name: &Name) -> Vec<Option<String>> {
    vec![name.schema.clone(), Some(name.name.clone())]
}

/// The objects `o` that are called `$1.$2`.
fn all_named(columns: &str, catalog: &str, prefix: &str) -> String {
    format!(
        "SELECT {columns} FROM {catalog} o JOIN pg_namespace n ON n.oid = o.{prefix}namespace
         WHERE o.{prefix}name = $2::name AND {IN_SCHEMA}"
    )
}

fn nearest(columns: &str, catalog: &str, prefix: &str) -> String {
    all_named(columns, catalog, prefix) + " LIMIT 1"
}

async fn resolve(probe: &mut Probe<'_>, function: &str, written: &str) -> Option<String> {
    let rows = probe.read(&format!("SELECT pg_catalog.{function}({})::pg_catalog.oid", quote_literal(written))).await;
    rows.ok()?.first()?.get(0).map(str::to_owned)
}

fn linked(link: &Link) -> (String, Option<String>) {
    let below = |condition: &str| {
        format!(
            "WITH RECURSIVE below(oid) AS (
                 SELECT inhrelid FROM pg_inherits WHERE inhparent = ANY ($1::oid[])
                 UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = oid)
             SELECT oid FROM below JOIN pg_class USING (oid) WHERE {condition}"
        )
    };
    // `near` is `con` for the referencing end of a key and `conf` for the referenced one.
    let keys = |near: &str, far: &str, keys: &Keys, more: &str| {
        let (chosen, detail) = match keys {
            Keys::All => (String::new(), None),
            Keys::Named(name) => ("AND k.conname = $2::name".to_owned(), Some(name.clone())),
            Keys::OnColumn(column) => (
                format!(
                    "AND (SELECT attnum FROM pg_attribute WHERE attrelid = k.{near}relid AND attname = $2::name) = ANY (k.{near}key)"
                ),
                Some(column.clone()),
            ),
        };
        let sql = format!(
            "SELECT k.{far}relid FROM pg_constraint k WHERE k.contype = 'f' AND k.{near}relid = ANY ($1::oid[])"
        );
        (format!("{sql} {chosen} {more}"), detail)
    };
    let sql = match link {
        Link::Partitions => below("relispartition"),
        Link::Descendants => below("true"),
        Link::Parent => {
            "SELECT inhparent FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE relispartition AND oid = ANY ($1::oid[])".to_owned()
        }
        Link::DefaultPartition => "SELECT partdefid FROM pg_partitioned_table WHERE partrelid = ANY ($1::oid[])".to_owned(),
        Link::Indexed => "SELECT indrelid FROM pg_index WHERE indexrelid = ANY ($1::oid[])".to_owned(),
        Link::Viewed => "
            WITH RECURSIVE viewed(oid) AS (
                SELECT unnest($1::oid[])
                UNION SELECT d.refobjid FROM viewed v JOIN pg_rewrite w ON w.ev_class = v.oid AND w.ev_type = '1'
                JOIN pg_depend d ON d.classid = w.tableoid AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
                JOIN pg_class r ON r.oid = d.refobjid AND r.relkind IN ('r', 'p', 'v'))
            SELECT oid FROM viewed WHERE oid <> ALL ($1)"
            .to_owned(),
        Link::Referenced(chosen) => return keys("con", "conf", chosen, ""),
        Link::Referencing(chosen) => {
            let own = "AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND conrelid <> k.conrelid)";
            return keys("conf", "con", chosen, own);
        }
        Link::ReferencedAlsoBy(other) => {
            let also = "AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = $2::oid AND confrelid = k.confrelid)";
            return (keys("con", "conf", &Keys::All, also).0, Some(other.to_string()));
        }
    };
    (sql, None)
}

/// A condition on the relation `r`, and its `$2`.
fn condition(wanted: &Trait) -> (String, Option<String>) {
    let column = |test: &str| {
        format!("EXISTS (SELECT FROM pg_attribute a WHERE attrelid = r.oid AND attname = $2::name AND {test})")
    };
    let constraint = |test: &str| format!("EXISTS (SELECT FROM pg_constraint WHERE conrelid = r.oid AND {test})");
    let index = |test: &str| format!("EXISTS (SELECT FROM pg_index WHERE indrelid = r.oid AND {test})");
    let trigger =
        |test: &str| format!("EXISTS (SELECT FROM pg_trigger WHERE tgrelid = r.oid AND tgtype & 1 = 1 AND {test})");
    let (sql, detail) = match wanted {
        Trait::Column(name) => (column("true"), Some(name)),
        Trait::VirtualColumn(name) => (column("attgenerated = 'v'"), Some(name)),
        Trait::DeclaredNotNull(name) => (column(&format!("attnotnull AND {NEVER_NULL}")), Some(name)),
        Trait::NeverNull(name) => (column(NEVER_NULL), Some(name)),
        Trait::IndexNeverNull(name) => (
            index(&format!(
                "(SELECT relname FROM pg_class WHERE oid = indexrelid) = $2::name AND NOT EXISTS (
                     SELECT FROM pg_attribute a WHERE attrelid = r.oid AND attnum = ANY (indkey[0:indnkeyatts - 1]) AND NOT {NEVER_NULL})"
            )),
            Some(name),
        ),
        Trait::ValidatedCheck => (constraint("contype = 'c' AND convalidated"), None),
        Trait::ValidatedCheckOn(name) => {
            (column(&constraint("contype = 'c' AND convalidated AND a.attnum = ANY (conkey)")), Some(name))
        }
        Trait::IndexOn(name) => (column(&index("a.attnum = ANY (indkey)")), Some(name)),
        Trait::ComputedIndexOn(name) => (
            column(&index(
                "(indexprs IS NOT NULL OR indpred IS NOT NULL)
                 AND (a.attnum = ANY (indkey) OR concat(indexprs, indpred) LIKE '%:varattno ' || a.attnum || ' %')",
            )),
            Some(name),
        ),
        Trait::ValidatedConstraint(name) => (constraint("conname = $2::name AND convalidated"), Some(name)),
        Trait::InheritedConstraint(name) => {
            (constraint("conname = $2::name AND contype IN ('c', 'n') AND NOT connoinherit"), Some(name))
        }
        Trait::RowTrigger(name) => (trigger(if name.is_some() { "tgname = $2::name" } else { "true" }), name.as_ref()),
        Trait::NoIndex => (format!("r.relkind <> 'p' AND NOT {}", index("true")), None),
        Trait::AttachedIndex => (index("indexrelid IN (SELECT inhrelid FROM pg_inherits)"), None),
        Trait::Exclusion => {
            ("EXISTS (SELECT FROM pg_index WHERE indisexclusion AND (indrelid = r.oid OR indexrelid = r.oid))".to_owned(), None)
        }
        Trait::SystemCatalog => ("r.relnamespace = 'pg_catalog'::regnamespace".to_owned(), None),
        Trait::Unlogged => ("r.relpersistence = 'u'".to_owned(), None),
        Trait::InTablespace(name) => (in_tablespace("$2"), Some(name)),
        Trait::AccessMethod(name) => ("r.relam = (SELECT oid FROM pg_am WHERE amname = $2::name)".to_owned(), Some(name)),
        Trait::Unpopulated => ("NOT r.relispopulated".to_owned(), None),
        Trait::NoPlainUniqueIndex => {
            (format!("NOT {}", index("indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL")), None)
        }
    };
    (sql, detail.cloned())
}

fn in_tablespace(parameter: &str) -> String {
    format!(
        "coalesce(nullif(r.reltablespace, 0), (SELECT dattablespace FROM pg_database WHERE datname = current_database()))
         = (SELECT oid FROM pg_tablespace WHERE spcname = {parameter}::name)"
    )
}

fn within(scope: &Scope) -> Lookup {
    const OF_USERS: &str = "r.relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)";
    let of_type = nearest("o.oid", "pg_type", "typ");
    let (condition, parameters) = match scope {
        Scope::Database => (OF_USERS.to_owned(), Vec::new()),
        Scope::Catalogs => (condition(&Trait::SystemCatalog).0, Vec::new()),
        Scope::Schema(name) => {
            ("r.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name)".to_owned(), vec![Some(name.clone())])
        }
        Scope::Tablespace(name) => (format!("{OF_USERS} AND {}", in_tablespace("$1")), vec![Some(name.clone())]),
        Scope::Clustered => ("r.oid IN (SELECT indrelid FROM pg_index WHERE indisclustered)".to_owned(), Vec::new()),
        Scope::Typed(name) => (format!("r.reloftype = ({of_type})"), parts(name)),
        Scope::Domain(name) => (
            format!(
                "r.oid IN (WITH RECURSIVE built(oid) AS (({of_type}) UNION SELECT t.oid FROM pg_type t JOIN built ON t.typbasetype = built.oid)
                           SELECT attrelid FROM pg_attribute JOIN built ON atttypid = built.oid)"
            ),
            parts(name),
        ),
    };
    let stored = "r.relkind IN ('r', 'm') AND r.relpersistence <> 't'";
    (format!("SELECT r.oid FROM pg_class r WHERE {stored} AND {condition}"), parameters)
}

/// A query for the object's catalog, oid and column number, as `pg_depend` has them.
async fn addresses(probe: &mut Probe<'_>, object: &Object) -> Lookup {
    const ADDRESS: &str = "o.tableoid, o.oid, 0";
    let part = |columns: &str, catalog: &str, prefix: &str, tables: &[u32], name: &String| {
        let sql = format!(
            "SELECT {columns} FROM {catalog} o WHERE {prefix}relid = ANY ($1::oid[]) AND {prefix}name = $2::name"
        );
        (sql, vec![Some(oid_array(tables)), Some(name.clone())])
    };
    let global = |catalog: &str, column: &str, name: &String| {
        (format!("SELECT {ADDRESS} FROM {catalog} o WHERE {column} = $1::name"), vec![Some(name.clone())])
    };
    match object {
        Object::Relations(oids) => {
            (format!("SELECT {ADDRESS} FROM pg_class o WHERE oid = ANY ($1::oid[])"), vec![Some(oid_array(oids))])
        }
        Object::Column(tables, name) => part("'pg_class'::regclass::oid, attrelid, attnum::int", "pg_attribute", "att", tables, name),
        Object::Constraint(tables, name) => part(ADDRESS, "pg_constraint", "con", tables, name),
        Object::Trigger(tables, name) => part(ADDRESS, "pg_trigger", "tg", tables, name),
        Object::Type(name) => (nearest(ADDRESS, "pg_type", "typ"), parts(name)),
        Object::Collation(name) => (nearest(ADDRESS, "pg_collation", "coll"), parts(name)),
        Object::Routine(name, arguments) => {
            if let Some(arguments) = arguments
                && let Some(oid) = resolve(probe, "to_regprocedure", &format!("{name}({arguments})")).await
            {
                return (format!("SELECT {ADDRESS} FROM pg_proc o WHERE oid = $1::oid"), vec![Some(oid)]);
            }
            (all_named(ADDRESS, "pg_proc", "pro"), parts(name))
        }
        Object::Schema(name) => global("pg_namespace", "nspname", name),
        Object::Extension(name) => global("pg_extension", "extname", name),
        Object::Server(name) => global("pg_foreign_server", "srvname", name),
        Object::OwnedBy(role) => (
            "SELECT classid, objid, objsubid FROM pg_shdepend
             WHERE deptype = 'o' AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
               AND refobjid = (SELECT oid FROM pg_roles WHERE rolname = CASE $1::name WHEN 'current_user' THEN current_user ELSE $1 END)"
                .to_owned(),
            vec![Some(role.clone())],
        ),
    }
}
