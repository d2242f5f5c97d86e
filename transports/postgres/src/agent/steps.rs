//! A script that cannot be one transaction. Each step is judged, run and committed as a call of its own would be, and
//! together they stay within the one bound.

use std::sync::Arc;

use ide99_core::bound::Changes;
use ide99_core::guard::Basis;
use ide99_core::sql::{self, Classification};
use ide99_core::tool::SqlWork;
use ide99_core::{Failure, Permit};
use serde_json::{Value, json};

use super::run::watch;
use super::{Answer, Control, Database, Progress, fresh, in_time, standalone, write};

/// The statements that one connection runs.
pub(super) struct Part<'a> {
    pub permit: &'a Permit,
    pub work: &'a SqlWork,
    /// Places in the work's statements.
    pub places: Vec<usize>,
    pub basis: Arc<Basis>,
    /// What the steps before it have committed.
    pub earlier: Changes,
}

impl<'a> Part<'a> {
    pub(super) fn whole(permit: &'a Permit, work: &'a SqlWork) -> Self {
        let (places, basis) = ((0..work.statements.len()).collect(), permit.findings().basis.clone());
        Self { permit, work, places, basis, earlier: Changes::default() }
    }

    pub(super) fn text(&self, place: usize) -> &'a str {
        &self.permit.sql()[self.work.statements[place].clone()]
    }

    pub(super) fn texts(&self) -> Vec<&'a str> {
        self.places.iter().map(|place| self.text(*place)).collect()
    }
}

pub(super) async fn run(
    database: &Database,
    permit: &Permit,
    work: &SqlWork,
    control: &mut Control,
) -> Result<Answer, Failure> {
    let (mut changes, mut steps, mut notices) = (Changes::default(), Vec::new(), Vec::new());
    for (step, committed) in work.steps.iter().zip(0..) {
        (control.report)(Progress::Status(format!("Step {} of {}", committed + 1, work.steps.len())));
        let mut part = Part { places: step.statements.clone(), earlier: changes.clone(), ..Part::whole(permit, work) };
        let running = async {
            if committed > 0 {
                part.basis = watch(permit, control, in_time(judge_again(database, &part)))
                    .await
                    .map_err(Failure::nothing_ran)?;
            }
            if !step.is_transaction {
                return standalone::run(database, part, control).await;
            }
            let answer;
            (answer, changes) = write::run(database, part, control).await?;
            Ok(answer)
        };
        let answer = running
            .await
            .map_err(|failure| Failure { steps_committed: Some(committed).filter(|count| *count > 0), ..failure })?;
        let said = serde_json::from_str::<Value>(&answer.json).unwrap_or_default()["notices"].take();
        notices.extend(said.as_array().into_iter().flatten().take(MAX_NOTICES - notices.len()).cloned());
        let lines = [step.lines.start, step.lines.end - 1];
        steps.push(json!({"lines": lines, "transaction": step.is_transaction, "committed": true}));
    }
    let rows = changes.rows_reported();
    let mut json =
        json!({"committed": true, "rows_affected": rows, "statement_count": work.statements.len(), "steps": steps});
    (!notices.is_empty()).then(|| json["notices"] = notices.into());
    Ok(Answer { json: json.to_string(), rows_affected: Some(rows) })
}

const MAX_NOTICES: usize = 20;

/// The earlier steps have changed definitions, so the approved findings cannot hold as they are. The step may run if
/// the guard finds nothing in it that is graver than what was approved.
async fn judge_again(database: &Database, part: &Part<'_>) -> Result<Arc<Basis>, Failure> {
    let (permit, mut step) = (part.permit, Classification::default());
    sql::classify_script(&part.texts().join("\n;")).iter().for_each(|statement| step.absorb(&statement.classification));
    let lease = database.pool.lease().await?;
    let findings = database.guard.judge(&lease, &step, &part.basis.terms).await;
    lease.release();
    let findings = findings?;
    match permit.objection_to_step(&step, &findings) {
        Some(reasons) => Err(Failure { reasons: reasons.into(), ..fresh::changed() }),
        None => Ok(findings.basis),
    }
}
