//! Descriptions for an agent, in one round trip: each name is looked up in the message that also reads the relation
//! which it most likely means.

use ide99_core::sql::Name;
use ide99_core::{ErrorCode, Failure};
use serde_json::json;

use super::relation::Relation;
use super::{Description, describe_found, find};
use crate::connect::Query;
use crate::reports::Site;
use crate::reports::document::Document;

const GUESSED: &str = "(current_setting('ide99.relations')::oid[])[1]";

pub(in crate::reports) async fn one(site: &impl Site, name: &Name) -> Result<Document, Failure> {
    let description = all(site, std::slice::from_ref(name)).await?.pop();
    Ok(description.unwrap_or_else(|| Ok(Description::default()))?.document())
}

/// A name that means nothing does not spoil the others.
pub(in crate::reports) async fn several(site: &impl Site, names: &[Name]) -> Result<Document, Failure> {
    let items = names.iter().zip(all(site, names).await?).map(|(name, description)| match description {
        Ok(description) => description.brief(),
        Err(failure) => json!({"name": name.to_string(), "problem": failure.message}),
    });
    Ok(Document::new(json!({"tables": []})).list("tables", items))
}

async fn all(site: &impl Site, names: &[Name]) -> Result<Vec<Result<Description, Failure>>, Failure> {
    let (session, exactly) = (site.session(), find::exactly());
    let parts = Relation::queries(session).map(|sql| sql.replace("$1::oid", GUESSED));
    let parameters: Vec<_> = names.iter().map(|name| [Some(&*name.name), name.schema.as_deref()]).collect();
    let mut queries: Vec<Query<'_>> = Vec::new();
    for name in &parameters {
        queries.extend([(&*exactly, &name[..1]), (include_str!("guess.sql"), &name[..])]);
        queries.extend(parts.iter().map(|sql| (&**sql, &[][..])).chain(site.columns_query()));
    }
    let (mut results, mut descriptions) = (session.catalog(&queries).await?.into_iter(), Vec::new());
    for name in names {
        let [exact, guess] = [(); 2].map(|()| results.next().unwrap_or_default());
        let relation = Relation::of(results.by_ref().take(parts.len()).collect());
        let columns = site.columns_query().and_then(|_| results.next()).unwrap_or_default();
        let reached = guess.first().and_then(|row| row.get(0)).unwrap_or_default().split(['{', ',', '}']);
        let reached: Vec<u32> = reached.filter_map(|oid| oid.parse().ok()).collect();
        let found = match find::find_among(session, name, None, &exact).await {
            Err(failure) if failure.code == ErrorCode::InvalidArguments => {
                descriptions.push(Err(failure));
                continue;
            }
            found => found?,
        };
        let is_guessed = found.class == super::Class::Relation && found.oid.parse().ok() == reached.first().copied();
        let mut description = describe_found(session, &found, relation.filter(|_| is_guessed)).await?;
        let hidden = site.hidden_in(description.oid.as_slice(), (&reached, &columns)).await?;
        hidden.iter().for_each(|hidden| description.mark(hidden));
        descriptions.push(Ok(description));
    }
    Ok(descriptions)
}
