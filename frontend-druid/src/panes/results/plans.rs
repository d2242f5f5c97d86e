//! A tab's earlier plans, and the index advice for its latest.

use ide99_core::sql::{self, Lexemes};
use ide99_profile::TabKind;
use ide99_workbench::plan::Plan;
use ide99_workbench::{Advice, Aside};
use std::sync::Arc;
use std::time::SystemTime;

use super::message::{Message, Page, Planning};
use super::tab::{KeptPlan, Tab, Why};
use crate::pane::fact::sql_comment;
use crate::pane::{Context, Event, NewTab, Picking};
use crate::widgets::Item;

const MOST_PLANS: usize = 30;

fn is_same_statement(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(Lexemes::new);
    one.phrase().items.iter().map(|it| &it.value).eq(other.phrase().items.iter().map(|it| &it.value))
}

impl Tab {
    pub(super) fn keep_plan(&mut self, plan: &Arc<Plan>, sql: &Arc<str>) {
        self.plans.drain(..self.plans.len().saturating_sub(MOST_PLANS - 1));
        self.plans.push(KeptPlan { plan: plan.clone(), sql: sql.clone(), time: SystemTime::now() });
        self.compared = None;
    }

    pub(super) fn allows_planning(&self, message: &Planning) -> bool {
        self.outcome.plan.is_some() && (self.plans.len() > 1 || matches!(message, Planning::Advise(_)))
    }

    pub(super) fn plan(&mut self, message: &Planning, cx: &mut Context) {
        let Some((latest, earlier)) = self.plans.split_last() else { return };
        match message {
            Planning::Pick => {
                // A rewritten statement is compared with what it was, so the others follow.
                let mut places: Vec<_> = (0..earlier.len()).rev().collect();
                places.sort_by_cached_key(|at| !is_same_statement(&earlier[*at].sql, &latest.sql));
                let item = |at: usize| {
                    let label = ide99_core::clip(&sql::summary(&earlier[at].sql), 44).into_owned();
                    let detail = earlier[at].describe(&cx.model.strings);
                    Item { is_harmless: true, ..Item::new(label, detail, Message::Plan(Planning::Compare(Some(at)))) }
                };
                let items = places.into_iter().map(item).collect();
                cx.tell(Event::Pick(Picking::Search(cx.tr("plan-compare"), items)));
            }
            Planning::Compare(at) => {
                self.compared = *at;
                self.outcome.turn_to(Page::Plan);
            }
            Planning::Advise(table) => {
                _ = self.ask(Why::Advice, Aside::Advise { sql: latest.sql.clone(), table: table.clone() }, cx)
            }
        }
    }

    /// Into a tab of its own. Nothing runs.
    pub(super) fn advised(&self, advice: &[Advice], cx: &mut Context) {
        let entry = |advice: &Advice| {
            let number = |cost: f64| cx.model.strings.number(cost.round() as u64);
            let note = advice.costs.map_or_else(
                || cx.tr("plan-advice-unverified"),
                |(before, after)| {
                    cx.with("plan-advice-costed", &[("before", &number(before)), ("after", &number(after))])
                },
            );
            format!("{}{};\n", sql_comment(&note), advice.sql)
        };
        let (sql, title) = (advice.iter().map(entry).collect::<Vec<_>>().join("\n"), Some(cx.tr("plan-advice")));
        if advice.is_empty() {
            return cx.say(cx.tr("plan-advice-none"));
        }
        cx.tell(Event::OpenTab(NewTab {
            connection: self.connection,
            title,
            sql,
            kind: TabKind::Fix,
            ..NewTab::default()
        }));
    }
}
