//! A MERGE as the inserts, updates and deletes that its WHEN clauses make.

use super::{AffectedRows, RowChange, Selection, Verb, assigned};
use crate::sql::phrase::Phrase;
use crate::sql::query::Dml;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Both,
    SourceOnly,
    TargetOnly,
}

pub(super) fn actions(dml: &Dml<'_>, with: &str) -> Vec<RowChange> {
    let body = dml.body.until("returning");
    let mut starts: Vec<usize> = outside_case(body).filter(|at| body.word(*at) == "when").collect();
    let head = body.before(starts.first().copied().unwrap_or(usize::MAX));
    starts.push(body.len());
    let (target, joined) = (head.until("using"), head.following("using").unwrap_or(head));
    // The source may be a join with conditions of its own.
    let on = joined.outer().filter(|at| joined.word(*at) == "on").last().unwrap_or(0);
    let (source, on) = (joined.before(on).text(), joined.after(on + 1).text());
    let alias = target.relation().and_then(|(_, rest)| rest.skip(&["as"]).name(0)).map(str::to_owned);

    let (mut changes, mut earlier) = (Vec::new(), Vec::<(Side, &str)>::new());
    for clause in starts.windows(2).map(|span| body.before(span[1]).after(span[0] + 1)) {
        let then = outside_case(clause).find(|at| clause.word(*at) == "then").unwrap_or(clause.len());
        let (test, action) = (clause.before(then), clause.after(then + 1));
        let side = match test.word(0) {
            "matched" => Side::Both,
            _ if test.starts_with("not matched by source") => Side::TargetOnly,
            _ => Side::SourceOnly,
        };
        let own = test.following("and").map_or("true", Phrase::text);
        // A row goes to the first clause that takes it.
        let untaken =
            earlier.iter().filter(|(other, _)| *other == side).map(|(_, test)| format!(" AND ({test}) IS NOT TRUE"));
        let picks = format!("({own}){}", untaken.collect::<String>());
        earlier.push((side, own));
        let selection = |joined, condition| Selection {
            with: with.to_owned(),
            only: target.starts_with("only"),
            alias: alias.clone(),
            joined,
            condition,
            assignments: action
                .strip("update set")
                .into_iter()
                .flat_map(|list| list.split(","))
                .flat_map(assigned)
                .collect(),
        };
        let rows = match side {
            Side::Both => AffectedRows::Selected(selection(Some(source.to_owned()), format!("({on}) AND {picks}"))),
            Side::TargetOnly => AffectedRows::Selected(selection(
                None,
                format!("NOT EXISTS (SELECT FROM {source} WHERE {on}) AND {picks}"),
            )),
            Side::SourceOnly => AffectedRows::Counted(format!(
                "{with} SELECT pg_catalog.count(*) FROM {source} WHERE NOT EXISTS (SELECT FROM {} WHERE {on}) AND {picks}",
                target.text()
            )),
        };
        let verb = match action.word(0) {
            "insert" => Verb::Insert,
            "update" => Verb::Update,
            "delete" => Verb::Delete,
            _ => continue,
        };
        changes.push(RowChange::new(verb, &dml.table, rows));
    }
    changes
}

/// Positions outside brackets and outside `CASE … END`, which has a WHEN and a THEN of its own.
fn outside_case(phrase: Phrase<'_>) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    phrase.outer().filter(move |at| {
        match phrase.word(*at) {
            "case" => depth += 1,
            "end" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    })
}
