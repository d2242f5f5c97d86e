//! Saying how an approved write has ended.

use ide99_core::{CallId, ErrorCode, Outcome, clip, visible};
use ide99_host::Ended;
use ide99_workbench::LinkJob;

use crate::pane::Context;

pub(super) fn tell(told: &mut Vec<CallId>, cx: &mut Context) {
    let ended = &cx.model.agents.ended;
    ended.iter().filter(|ended| !told.contains(&ended.call)).for_each(|ended| tell_one(ended, cx));
    *told = ended.iter().map(|ended| ended.call).collect();
}

fn tell_one(ended: &Ended, cx: &mut Context) {
    let Some(failure) = &ended.failure else {
        let text = match ended.rows_changed.filter(|rows| *rows > 0) {
            _ if !ended.request.commits() => return cx.say(cx.tr("ended-rolled-back")),
            Some(rows) => cx.with("ended-committed-rows", &[("rows", &cx.model.strings.counted("count-rows", rows))]),
            None => cx.tr("ended-committed"),
        };
        cx.on(ended.target.id, LinkJob::Catalog);
        return cx.say(text);
    };
    let id = match (ended.outcome, failure.code) {
        (Outcome::Unknown, _) => "ended-unknown",
        (_, ErrorCode::ImpactChanged) => "ended-impact-changed",
        (_, ErrorCode::Timeout) => "ended-timeout",
        (Outcome::Cancelled, _) => return cx.say(cx.tr("ended-stopped")),
        _ => "ended-failed",
    };
    cx.complain(cx.with(id, &[("reason", &visible(&clip(&failure.message, 200)))]));
}
