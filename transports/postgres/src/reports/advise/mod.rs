//! `index_advise`: indexes for one query, and for foreign keys that have none.

mod candidates;
mod trial;
mod uses;

use ide99_core::Failure;
use serde_json::{Value, json};

use self::candidates::Candidate;
use self::trial::{HypoPg, Trial};
use super::Site;
use super::document::Document;
use super::row::{Cells, rows};

/// An index must save this much of the cost to be worth its upkeep.
const LEAST_SAVING: f64 = 0.1;

pub(super) async fn advise(site: &mut impl Site, sql: Option<&str>) -> Result<Document, Failure> {
    let (mut head, suggestions) = match sql {
        Some(sql) => for_query(site, sql).await?,
        None => (json!({}), Vec::new()),
    };
    let keys = rows(site.session(), include_str!("foreign_keys.sql"), &[]).await?;
    head["unindexed_foreign_key_count"] = json!(keys.len());
    let keys = keys.iter().map(|row| {
        json!({
            "table": row.cell("table_name"),
            "columns": row.list::<String>("columns"),
            "references": row.cell("referenced"),
            "estimated_rows": row.number::<u64>("estimated_rows"),
            "sql": candidates::create_index(&row.text("table_name"), row.flag("partitioned"), &row.text("definition")),
        })
    });
    Ok(Document::new(head).list("candidates", suggestions).list("unindexed_foreign_keys", keys))
}

/// An index worth trying for one statement.
#[derive(Clone, Debug)]
pub struct Advice {
    pub table: String,
    pub sql: String,
    /// The planner's, without the index and with it, where HypoPG could tell.
    pub costs: Option<(f64, f64)>,
}

pub(crate) async fn advice(site: &mut impl Site, sql: &str) -> Result<Vec<Advice>, Failure> {
    let (head, suggestions) = for_query(site, sql).await?;
    let advice = |item: Value| {
        let [table, sql] = ["table", "sql"].map(|field| item[field].as_str().unwrap_or_default().to_owned());
        Advice { table, sql, costs: head["cost"].as_f64().zip(item["cost_with_index"].as_f64()) }
    };
    Ok(suggestions.into_iter().map(advice).collect())
}

async fn for_query(site: &mut impl Site, sql: &str) -> Result<(Value, Vec<Value>), Failure> {
    let plan = Trial::begin(site, sql, None).await?.plan().await?;
    let cost = plan.root.number("Total Cost");
    let candidates = candidates::for_plan(site.session(), &plan).await?;
    let hypopg = HypoPg::find(site.session()).await?;
    let (verdict, suggestions) = match hypopg {
        _ if candidates.is_empty() => {
            ("No filter, join or sort in this plan lacks an index that we can propose.", Vec::new())
        }
        Some(hypopg) => match costed(Trial::begin(site, sql, Some(hypopg)).await?, cost, &candidates).await? {
            found if found.is_empty() => {
                ("HypoPG costed the likely indexes, and none lowers the cost by a tenth.", found)
            }
            found => ("Costed one at a time with HypoPG. Costs are the planner's estimates.", found),
        },
        None => {
            let likely = candidates.iter().filter(|candidate| candidate.is_first_choice);
            let verdict = "Unverified: read off the plan, because the hypopg extension is not installed or not usable \
                           by this role. Check with db_explain after creating one.";
            (verdict, likely.map(Candidate::unverified).collect())
        }
    };
    Ok((json!({"cost": cost, "verdict": verdict, "candidates": []}), suggestions))
}

/// The best candidate for each table, best first, and then those that HypoPG cannot cost.
async fn costed(trial: Trial<'_>, cost: f64, candidates: &[Candidate]) -> Result<Vec<Value>, Failure> {
    let (mut helpful, mut uncosted) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match trial.with_index(&candidate.hypothetical()).await? {
            Some(result) if result.cost <= cost * (1.0 - LEAST_SAVING) => helpful.push((candidate, result)),
            None if candidate.is_first_choice => uncosted.push(candidate.unverified()),
            Some(_) | None => {}
        }
    }
    helpful
        .sort_by(|(a, with_a), (b, with_b)| with_a.cost.total_cmp(&with_b.cost).then(a.keys.len().cmp(&b.keys.len())));
    let mut tables = std::collections::HashSet::new();
    let best =
        helpful.into_iter().filter(|(candidate, _)| tables.insert(&candidate.table)).map(|(candidate, result)| {
            let mut item = candidate.unverified();
            item["evidence"] = json!("hypopg");
            item["cost_with_index"] = json!(result.cost);
            item["estimated_bytes"] = json!(result.bytes);
            item
        });
    Ok(best.chain(uncosted).collect())
}
