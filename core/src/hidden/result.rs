//! How much an agent may see of a result that the person has fetched.

use std::sync::Arc;

use super::{Catalog, Mask, Pins, Rules, Screen};
use crate::Column;
use crate::desk::LastResult;
use crate::guard::{Situation, Terms, walk};
use crate::sql::body::Body;
use crate::sql::{Classification, quote_name};

#[derive(Clone, Debug, Default)]
pub struct Clearance {
    pub mask: Mask,
    /// Its statement reaches a table with hidden columns, so its error may quote their values.
    pub(crate) is_near: bool,
    /// For each column of the result, whether it is certain to hold no hidden value.
    pub(crate) visible: Vec<bool>,
}

impl Clearance {
    /// For when the database cannot say.
    pub fn none() -> Self {
        Self { mask: Mask::Everything, is_near: true, visible: Vec::new() }
    }

    pub fn of(
        last: Option<&LastResult>,
        situation: &Arc<Situation>,
        (rules, seen): (&Arc<Rules>, &Pins),
        catalog: &mut Catalog<'_>,
    ) -> Self {
        let mask = Mask::of(Screen::new(rules, seen), catalog);
        let Some(last) = last else { return Self { mask, ..Self::none() } };
        // The person's session may have any search path and role.
        let mut code = Body::of_sql(&last.sql, &[]);
        code.is_unsettled = true;
        let statement =
            Classification { references: [code.into_block()].into(), may_read_values: true, ..Default::default() };
        let terms = Terms { hidden: Some(rules.clone()), ..Terms::default() };
        let hiding = walk(&statement, situation, (&terms, seen), catalog).hiding;
        let origins = last.outcome.as_ref().map(|rows| rows.origins()).unwrap_or_default();
        let mut screen = Screen::new(rules, seen);
        let is_visible = |(at, column): (usize, Column)| match origins.get(at).copied().flatten() {
            Some(origin) if hiding.withheld.is_some() => screen.is_plainly_visible(origin, catalog),
            Some((oid, number)) => match screen.of(oid, catalog) {
                Some(hidden) => hidden.among(&[number]).is_none(),
                // Its table is gone, or not committed yet.
                None => !mask.concerns(&quote_name(&column.name)),
            },
            None => hiding.withheld.is_none(),
        };
        let columns = last.outcome.as_ref().map(|rows| rows.columns()).unwrap_or_default();
        let visible = columns.into_iter().enumerate().map(is_visible).collect();
        Self { mask, is_near: hiding.is_near, visible }
    }
}
