//! Resolves a name as an agent typed it.

use ide99_core::sql::Name;
use ide99_core::tool::Class;
use ide99_core::{ErrorCode, Failure, clip};
use tokio_postgres::SimpleQueryRow;

use crate::connect::Session;
use crate::reports::row::{Cells, rows};

const MOST_CANDIDATES: usize = 10;

/// The names of everything that can be described. Where one name has several meanings, the lowest `class` wins.
const OBJECTS: &str = "
SELECT o.oid, o.name, n.nspname, o.class, array_position(current_setting('ide99.schemas')::name[], n.nspname) AS rank
FROM (SELECT oid, relname, relnamespace, CASE relkind WHEN 'S' THEN 1 WHEN 'i' THEN 2 WHEN 'I' THEN 2 ELSE 0 END
      FROM pg_class WHERE relkind NOT IN ('c', 't')
      UNION ALL SELECT oid, proname, pronamespace, 3 FROM pg_proc
      WHERE prosrc NOT IN ('range_constructor2', 'range_constructor3') -- These share their type's name.
      UNION ALL SELECT oid, typname, typnamespace, 4 FROM pg_type
      WHERE typtype IN ('e', 'd', 'r') OR typtype = 'c' AND (SELECT relkind FROM pg_class WHERE oid = typrelid) = 'c'
     ) AS o (oid, name, namespace, class)
JOIN pg_namespace n ON n.oid = o.namespace AND n.nspname !~ '^pg_(toast|temp)'
WHERE ";

#[derive(Clone)]
pub(super) struct Object {
    pub(super) oid: String,
    pub(super) name: Name,
    pub(super) class: Class,
    /// Its schema's place on the session's search path.
    rank: Option<u32>,
}

impl Object {
    fn is_built_in(&self) -> bool {
        matches!(self.name.schema.as_deref(), Some("pg_catalog" | "information_schema"))
    }
}

/// Takes the name without its schema.
pub(super) fn exactly() -> String {
    format!("{OBJECTS}o.name = $1::name")
}

/// The exact spelling wins; failing that, the name in any letter case. Only the second needs a scan of the catalog.
pub(super) async fn find(session: &Session, wanted: &Name, class: Option<Class>) -> Result<Object, Failure> {
    find_among(session, wanted, class, &rows(session, &exactly(), &[Some(&wanted.name)]).await?).await
}

/// The same, given the rows of [`exactly`].
pub(super) async fn find_among(
    session: &Session,
    wanted: &Name,
    class: Option<Class>,
    exact: &[SimpleQueryRow],
) -> Result<Object, Failure> {
    let mut exact = objects(exact, class);
    exact.retain(|it| wanted.schema.is_none() || it.name.schema == wanted.schema);
    if let Some(found) = choose(wanted, exact)? {
        return Ok(found);
    }
    let all = objects(&rows(session, &format!("{OBJECTS}true"), &[]).await?, class);
    let (name, schema) = (wanted.name.to_lowercase(), wanted.schema.as_deref().map(str::to_lowercase));
    let in_schema = |it: &Object| schema.is_none() || it.name.schema.as_deref().map(str::to_lowercase) == schema;
    let similar = all.iter().filter(|it| it.name.name.to_lowercase() == name && in_schema(it)).cloned().collect();
    choose(wanted, similar)?.ok_or_else(|| {
        let likely = all.iter().filter(|it| class.is_some() || !matches!(it.class, Class::Index | Class::Sequence));
        let likely = likely.filter(|it| !it.is_built_in() || name.starts_with("pg_"));
        let candidates = nearest(&name, likely.map(|it| (it.name.name.as_str(), it.name.to_string())));
        let message = format!("Nothing is named {}. {candidates}", clip(&wanted.to_string(), 200));
        Failure::new(ErrorCode::InvalidArguments, message).and("schema_list shows what exists.")
    })
}

fn objects(found: &[SimpleQueryRow], class: Option<Class>) -> Vec<Object> {
    let classes = [Class::Relation, Class::Sequence, Class::Index, Class::Function, Class::Type];
    let object = |row: &SimpleQueryRow| {
        let name = Name { schema: row.optional("nspname"), name: row.text("name") };
        Some(Object {
            oid: row.text("oid"),
            name,
            class: *classes.get(row.number::<usize>("class")?)?,
            rank: row.number("rank"),
        })
    };
    found.iter().filter_map(object).filter(|it| class.is_none_or(|class| it.class == class)).collect()
}

/// As in SQL, the search path decides. Off the path, a name must be unique.
fn choose(wanted: &Name, mut matches: Vec<Object>) -> Result<Option<Object>, Failure> {
    // A user's table `position` or `columns` is meant sooner than a built-in function or information_schema's view.
    let key = |it: &Object| {
        (it.is_built_in() && (it.class != Class::Relation || it.rank.is_none()), it.class, it.rank.unwrap_or(u32::MAX))
    };
    let Some(best) = matches.iter().map(key).min() else { return Ok(None) };
    matches.retain(|it| key(it) == best);
    matches.sort_by(|a, b| a.name.cmp(&b.name));
    matches.dedup_by(|a, b| a.name == b.name);
    if matches.len() == 1 {
        return Ok(matches.pop());
    }
    let names: Vec<_> = matches.iter().take(MOST_CANDIDATES).map(|it| it.name.to_string()).collect();
    let more =
        if matches.len() > names.len() { format!(" and {} more", matches.len() - names.len()) } else { String::new() };
    let message =
        format!("{wanted} is ambiguous: it could be {}{more}. Give the exact name with its schema.", names.join(", "));
    Err(Failure::new(ErrorCode::InvalidArguments, message))
}

/// A sentence that offers the names most like `wanted`. Each comes as the text to compare and the text to show.
pub(in crate::reports) fn nearest<'a>(wanted: &str, names: impl Iterator<Item = (&'a str, String)>) -> String {
    let wanted = clip(wanted, 63).to_lowercase();
    let mut scored: Vec<_> = names
        .filter_map(|(name, shown)| {
            let name = name.to_lowercase();
            let likeness = if name.contains(&wanted) { 0.9 } else { 0.0 };
            let likeness = strsim::jaro_winkler(&wanted, &name).max(likeness);
            (likeness > 0.8).then_some((-(likeness * 1000.0) as i32, shown))
        })
        .collect();
    scored.sort();
    scored.dedup();
    let names: Vec<_> = scored.into_iter().take(MOST_CANDIDATES).map(|(_, shown)| shown).collect();
    if names.is_empty() { "No name is like it.".to_owned() } else { format!("Did you mean {}?", names.join(", ")) }
}
