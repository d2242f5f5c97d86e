//! Advice for the statements in `pg_stat_statements` as a whole.
//!
//! Their values are unknown, so the planner's costs say little. What counts is the pages that they were seen to read,
//! against those that an index would leave.

use std::time::Duration;

use ide99_core::sql::{Lexemes, parameter_count, plannable};
use ide99_core::{ErrorCode, Failure, clip};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::ideas::{DESCENT, Idea, Kind, ideas};
use super::index::Index;
use super::query::Advised;
use super::rewrites;
use super::table::Scans;
use crate::reports::plan::Plan;
use crate::reports::planner::Planner;
use crate::reports::row::{Cells, rows};
use crate::reports::{Site, slow};

/// No further statement is begun after this, so that the answer comes within a read's time.
const PATIENCE: Duration = Duration::from_secs(15);
const MOST_PARAMETERS: usize = 10_000;
const SMALLEST_DEFAULT_BUDGET: u64 = 100_000_000;

/// The hungriest, of those that read more than a few pages a call.
const STATEMENTS: &str = r"
SELECT query, sum(calls) AS calls, sum(rows) AS rows, sum(shared_blks_hit + shared_blks_read) AS pages,
       (SELECT sum(relpages) * current_setting('block_size')::bigint / 4 FROM pg_class WHERE oid >= 16384) AS budget
FROM {function}(true)
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND query !~ $1::text
  AND query ~* '^(\s|\(|/\*.*\*/|--[^\n]*\n)*(select|with|update|delete|insert|merge|prepare)\M'
GROUP BY query HAVING sum(shared_blks_hit + shared_blks_read) > 10 * sum(calls) ORDER BY pages DESC, query LIMIT 50";

struct Statement {
    sql: String,
    calls: f64,
    /// For one call.
    rows: f64,
    pages: f64,
}

/// Indexes that would serve one scan of one statement.
struct Need {
    indexes: Vec<Index>,
    /// Over all its calls.
    pages_saved: f64,
    statement: usize,
}

pub(super) async fn advise(site: &mut impl Site, budget: Option<u64>) -> Result<Advised, Failure> {
    let mut advised = Advised { head: json!({"candidates": []}), candidates: Vec::new(), rewrites: Vec::new() };
    let function = match slow::source(site.session()).await? {
        Ok(function) => function,
        Err(steps) => {
            advised.head["verdict"] =
                "There is no workload to advise on without pg_stat_statements. Pass sql instead.".into();
            advised.head["to_enable"] = steps.into();
            return Ok(advised);
        }
    };
    let found =
        rows(site.session(), &STATEMENTS.replace("{function}", &function.name), &[Some(&slow::bookkeeping())]).await?;
    let budget = budget.unwrap_or_else(|| {
        found.first().and_then(|row| row.number("budget")).unwrap_or(0).max(SMALLEST_DEFAULT_BUDGET)
    });
    let statement = |row: &tokio_postgres::SimpleQueryRow| {
        let [calls, rows, pages] = ["calls", "rows", "pages"].map(|name| row.number::<f64>(name).unwrap_or(1.0));
        Statement {
            sql: plannable(prepared_part(&row.text("query")).as_str()),
            calls,
            rows: rows / calls,
            pages: pages / calls,
        }
    };
    let statements: Vec<_> = found.iter().map(statement).collect();
    let (mask, deadline, mut needs, mut examined) = (site.mask().await, Instant::now() + PATIENCE, Vec::new(), 0);
    let shown = |at: usize| clip(&mask.apply(&statements[at].sql), 200).into_owned();
    for (at, statement) in statements.iter().enumerate() {
        if Instant::now() > deadline || parameter_count(&statement.sql) > MOST_PARAMETERS {
            continue;
        }
        let bare = match Planner::begin_other(site, &statement.sql).await {
            Ok(planner) => planner.bare_plan().await,
            Err(failure) => Err(failure),
        };
        let bare = match bare {
            Err(failure) if failure.code == ErrorCode::NoConnection => return Err(failure),
            Err(_) => continue,
            Ok(bare) => bare,
        };
        let scans = Scans::of(site.session(), &bare).await?;
        needs.extend(needs_of(at, statement, &bare, ideas(&bare, &scans)));
        // A rewrite quotes the statement, and so is given only where nothing in that is masked.
        let rewrites =
            rewrites::find(&statement.sql, &scans).into_iter().filter(|_| mask.apply(&statement.sql) == statement.sql);
        advised.rewrites.extend(rewrites.map(|rewrite| with(rewrite.json(&statement.sql), "in", shown(at))));
        examined += 1;
    }
    let (chosen, left_out) = choose(needs, budget);
    advised.head["verdict"] = match chosen.len() {
        0 if left_out > 0 => "An index would help, but none fits in the budget. Raise budget_mb.",
        0 => "None of the statements that read most lacks an index that would help.",
        _ => "Chosen by the pages that each saves for its size. Savings are estimates, over the calls counted so far.",
    }
    .into();
    let counts = [
        ("budget_bytes", budget),
        ("statements_examined", examined),
        ("statements_skipped", statements.len() as u64 - examined),
        ("over_budget", left_out),
    ];
    counts.into_iter().for_each(|(name, count)| advised.head[name] = count.into());
    let candidate = |(index, served): (Index, Vec<(usize, f64)>)| {
        let saved = served.iter().map(|(_, pages)| pages).sum::<f64>() as u64;
        let texts: Vec<_> = served.iter().take(3).map(|(at, _)| shown(*at)).collect();
        with(with(index.json("workload"), "estimated_pages_saved", saved), "for", texts.join("; "))
    };
    advised.candidates = chosen.into_iter().map(candidate).collect();
    Ok(advised)
}

fn with(mut item: Value, name: &str, value: impl Into<Value>) -> Value {
    item[name] = value.into();
    item
}

/// The statement that a PREPARE stands for, or else all of it.
fn prepared_part(sql: &str) -> String {
    let lexemes = Lexemes::new(sql);
    lexemes.phrase().strip("prepare").and_then(|rest| rest.following("as")).map_or(sql, |inner| inner.text()).to_owned()
}

/// For each scan, the idea that leaves fewest pages, if it at least halves them.
fn needs_of(at: usize, statement: &Statement, bare: &Plan, mut ideas: Vec<Idea>) -> Vec<Need> {
    let has = |kinds: &[&str]| {
        bare.root.all().iter().any(|node| node.word("Node Type").is_some_and(|kind| kinds.contains(&kind)))
    };
    let returns_what_it_finds = !has(&["Aggregate", "Unique", "WindowAgg", "Hash Join", "Merge Join", "Nested Loop"]);
    let is_limited = has(&["Limit"]);
    let pages = |idea: &Idea| match idea.kind {
        Kind::Order => idea.pages.0.min(statement.rows + DESCENT),
        Kind::Filter if returns_what_it_finds && !is_limited => statement.rows + DESCENT * idea.indexes.len() as f64,
        _ => idea.pages.0,
    };
    ideas.retain(|idea| idea.kind != Kind::AfterRewrite);
    // Of equals the likeliest stays first.
    ideas.sort_by(|a, b| pages(a).total_cmp(&pages(b)));
    let (mut served, mut needs) = (Vec::new(), Vec::new());
    for idea in ideas {
        // A subquery may read its table many times over.
        let now = if idea.kind == Kind::Join { statement.pages } else { statement.pages.min(idea.pages.1) };
        if !served.contains(&idea.alias) && pages(&idea) <= now.min(idea.pages.1) / 2.0 {
            served.push(idea.alias.clone());
            needs.push(Need {
                pages_saved: (now - pages(&idea)) * statement.calls,
                indexes: idea.indexes,
                statement: at,
            });
        }
    }
    needs
}

/// An index, and each statement that it serves with the pages that it saves there.
type Choice = (Index, Vec<(usize, f64)>);

/// Meets the needs that save most for their size first. Also gives how many did not fit.
fn choose(mut needs: Vec<Need>, mut room: u64) -> (Vec<Choice>, u64) {
    // The shorter of two indexes that start alike is never built: the planner might take it where the longer is meant.
    let all: Vec<_> = needs.iter().flat_map(|need| need.indexes.clone()).collect();
    for index in needs.iter_mut().flat_map(|need| &mut need.indexes) {
        let serving = all.iter().filter(|other| other.table == index.table && index.is_served_by(&other.built()));
        *index = serving.max_by_key(|other| other.keys.len()).unwrap_or(index).clone();
    }
    let mut chosen: Vec<Choice> = Vec::new();
    loop {
        let is_new = |index: &&Index| chosen.iter().all(|(known, _)| known.sql() != index.sql());
        let size = |need: &Need| need.indexes.iter().filter(is_new).map(|index| index.bytes).sum::<u64>();
        let worth = |need: &Need| {
            let is_met = |other: &&Need| {
                other.indexes.iter().filter(is_new).all(|it| need.indexes.iter().any(|own| own.sql() == it.sql()))
            };
            needs.iter().filter(is_met).map(|other| other.pages_saved).sum::<f64>() / size(need).max(1) as f64
        };
        let fitting = needs.iter().enumerate().filter(|(_, need)| size(need) <= room);
        let Some((best, _)) = fitting.max_by(|(_, a), (_, b)| worth(a).total_cmp(&worth(b))) else { break };
        room -= size(&needs[best]);
        let need = needs.remove(best);
        let share = (need.statement, need.pages_saved / need.indexes.len() as f64);
        for index in need.indexes {
            match chosen.iter_mut().find(|(known, _)| known.sql() == index.sql()) {
                Some((_, served)) => served.push(share),
                None => chosen.push((index, vec![share])),
            }
        }
    }
    (chosen, needs.len() as u64)
}
