//! Advice for one statement.

use futures_util::future::join_all;
use ide99_core::{ErrorCode, Failure};
use serde_json::{Value, json};

use super::ideas::{Idea, Kind, ideas};
use super::index::Index;
use super::rewrites;
use super::table::Scans;
use crate::reports::Site;
use crate::reports::plan::Plan;
use crate::reports::planner::{HypoPg, Planner};

/// An index must save this much of the cost to be worth its upkeep.
const LEAST_SAVING: f64 = 0.1;
/// Each costs one run of the planner in each round.
const MOST_IDEAS: usize = 24;
const MOST_ROUNDS: usize = 4;

pub(super) struct Advised {
    pub head: Value,
    pub candidates: Vec<Value>,
    pub rewrites: Vec<Value>,
}

/// `sql` is planned, and rewrites are of the statement as it was `written`.
pub(super) async fn advise(site: &mut impl Site, sql: &str, written: &str) -> Result<Advised, Failure> {
    let (plan, bare) = {
        let planner = Planner::begin(site, sql).await?;
        tokio::try_join!(biased; planner.plan(), planner.bare_plan())?
    };
    let (cost, scans) = (plan.root.number("Total Cost"), Scans::of(site.session(), &bare).await?);
    let (mut ideas, rewrites) = (ideas(&bare, &scans), rewrites::find(written, &scans));
    ideas.retain(|idea| idea.kind != Kind::AfterRewrite || !rewrites.is_empty());
    ideas.truncate(MOST_IDEAS);
    let (mut candidates, is_empty, hypopg) = (Vec::new(), ideas.is_empty(), HypoPg::find(site.session()).await?);
    if let Some(hypopg) = hypopg.as_ref().filter(|_| !is_empty) {
        candidates = costed(&Planner::begin(site, sql).await?, hypopg, cost, &mut ideas).await?;
    }
    let verified = candidates.len();
    let mut served = Vec::new();
    for idea in ideas.iter().filter(|idea| idea.is_likely && !is_fast_already(idea, &plan, &bare)) {
        candidates.extend(listed(idea, "unverified").filter(|_| !served.contains(&&idea.alias)));
        served.push(&idea.alias);
    }
    let verdict = match (candidates.len(), hypopg) {
        (0, _) if !rewrites.is_empty() => "No new index is needed, but the query must be rewritten to use one.",
        (0, Some(_)) if !is_empty => "HypoPG costed the likely indexes, and none lowers the cost by a tenth.",
        (0, _) => "No filter, join or sort in this plan lacks an index that would help.",
        (all, _) if all == verified => {
            "Costed with HypoPG, each together with those before it. Costs are the planner's estimates."
        }
        (_, Some(_)) => "HypoPG cannot cost those marked unverified. Check with db_explain after creating one.",
        (_, None) => {
            "Unverified: read off the plan, because the hypopg extension is not installed or not usable by this role. \
             Check with db_explain after creating one."
        }
    };
    let mut head = json!({"cost": cost, "verdict": verdict, "candidates": []});
    let rewritten =
        Some(rewrites::apply(written, &rewrites)).filter(|text| !rewrites.is_empty() && text.len() <= 2_000);
    rewritten.into_iter().for_each(|text| head["rewritten_sql"] = text.into());
    Ok(Advised { head, candidates, rewrites: rewrites.iter().map(|rewrite| rewrite.json(written)).collect() })
}

/// Takes the idea that saves most, then the best beside it, and so on. Leaves in `ideas` those that cannot be costed.
async fn costed(
    planner: &Planner<'_>,
    hypopg: &HypoPg,
    mut cost: f64,
    ideas: &mut Vec<Idea>,
) -> Result<Vec<Value>, Failure> {
    let (mut chosen, mut candidates) = (Vec::<Index>::new(), Vec::new());
    let mut open: Vec<_> = ideas.extract_if(.., |idea| idea.kind != Kind::AfterRewrite).collect();
    for _ in 0..MOST_ROUNDS {
        let together = |idea: &Idea| chosen.iter().chain(&idea.indexes).map(Index::hypothetical).collect();
        let trials: Vec<_> = open.iter().map(|idea| planner.cost_with(hypopg, together(idea))).collect();
        let mut costs = Vec::new();
        for (idea, result) in std::mem::take(&mut open).into_iter().zip(join_all(trials).await) {
            match result {
                Ok(with) => costs.push((idea, with)),
                Err(failure) if failure.code == ErrorCode::SqlError => {
                    ideas.extend(idea.indexes.iter().any(|index| index.is_gin).then_some(idea));
                }
                Err(failure) => return Err(failure),
            }
        }
        let best = costs.iter().min_by(|(_, a), (_, b)| a.total_cmp(b)).cloned();
        let Some((best, with)) = best.filter(|(_, with)| *with <= cost * (1.0 - LEAST_SAVING)) else { break };
        candidates.extend(listed(&best, "hypopg").map(|mut item| {
            item["cost_with_index"] = with.into();
            item
        }));
        open = costs.into_iter().map(|(idea, _)| idea).filter(|idea| idea.alias != best.alias).collect();
        ideas.retain(|idea| idea.alias != best.alias);
        chosen.extend(best.indexes);
        cost = with;
    }
    Ok(candidates)
}

/// The table is already read through an index, at a small part of what reading it whole costs.
fn is_fast_already(idea: &Idea, plan: &Plan, bare: &Plan) -> bool {
    let cost = |plan: &Plan| {
        let scan =
            plan.root.all().into_iter().find(|node| node.word("Alias") == Some(&idea.alias) && node.table().is_some());
        scan.map(|scan| scan.number("Total Cost"))
    };
    idea.kind != Kind::Order && cost(plan).zip(cost(bare)).is_some_and(|(now, whole)| now < whole / 10.0)
}

fn listed<'a>(idea: &'a Idea, evidence: &'a str) -> impl Iterator<Item = Value> + 'a {
    idea.indexes.iter().map(move |index| {
        let mut item = index.json(evidence);
        item["for"] = json!(idea.reason);
        item["needs_all"] =
            json!((idea.indexes.len() > 1).then_some("The OR is served only once each of its branches has an index."));
        item["needs_rewrite"] = json!(idea.kind == Kind::AfterRewrite);
        item["smaller_alternative"] = json!(idea.smaller.as_ref().map(Index::sql));
        item
    })
}
