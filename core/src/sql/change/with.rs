//! A statement's WITH clause, made fit for a query that only looks.

use super::selection;
use crate::sql::phrase::Phrase;
use crate::sql::query::{Change, Dml, main_part};

/// One common table expression.
struct Part<'a> {
    whole: Phrase<'a>,
    /// The same as a plain query. `None` if its rows exist only once it has run.
    harmless: Option<String>,
}

pub(super) struct With<'a> {
    is_recursive: bool,
    parts: Vec<Part<'a>>,
}

impl<'a> With<'a> {
    pub(super) fn of(statement: Phrase<'a>) -> Self {
        let clause = statement.before(statement.len() - main_part(statement).len()).skip(&["with"]);
        let list = clause.skip(&["recursive"]);
        // SEARCH and CYCLE have commas of their own, so a part starts only where `name [(columns)] AS` follows one.
        let opens = |rest: Phrase<'_>| rest.after(1).group().map_or(rest.after(1), |(_, rest)| rest).word(0) == "as";
        let commas = list.outer().filter(|at| list.word(*at) == "," && opens(list.after(at + 1)));
        let (mut parts, mut start) = (Vec::new(), 0);
        for end in commas.chain([list.len()]).filter(|end| *end > 0) {
            parts.push(Part::of(list.before(end).after(start)));
            start = end + 1;
        }
        Self { is_recursive: clause.starts_with("recursive"), parts }
    }

    /// The clause that a change within the statement needs, or why there is none.
    pub(super) fn seen_by(&self, change: Phrase<'_>) -> Result<String, &'static str> {
        let is_own = |part: &Part<'_>| part.whole.span().contains(&change.span().start);
        let own = self.parts.iter().position(is_own);
        if own.is_some_and(|own| body(self.parts[own].whole).is_some_and(|body| body.word(0) == "with")) {
            return Err("its rows come from a nested WITH");
        }
        let visible = self.parts.iter().take(own.filter(|_| !self.is_recursive).unwrap_or(usize::MAX));
        let (mut kept, mut missing) = (Vec::new(), Vec::new());
        let needs = |text: Phrase<'_>, missing: &[&str]| {
            text.items.iter().any(|item| item.name().is_some_and(|name| missing.contains(&name)))
        };
        for part in visible.filter(|part| !is_own(part)) {
            match part.harmless.as_deref().filter(|_| !needs(part.whole, &missing)) {
                Some(text) => kept.push(text),
                None => missing.extend(part.whole.name(0)),
            }
        }
        match kept.is_empty() {
            _ if needs(change, &missing) => Err("its rows come from another change in the same statement"),
            true => Ok(String::new()),
            false => Ok(format!("WITH {}{}", if self.is_recursive { "RECURSIVE " } else { "" }, kept.join(", "))),
        }
    }
}

impl<'a> Part<'a> {
    fn of(whole: Phrase<'a>) -> Self {
        let harmless = match body(whole).and_then(|body| Some((body, Dml::parse(main_part(body))?))) {
            None => Some(whole.text().to_owned()),
            // What a DELETE returns is there to be read beforehand.
            Some((body, dml)) if dml.change == Change::Delete && body.word(0) == "delete" => {
                let picked = selection(&dml, "");
                let returned = dml.body.following("returning").filter(|_| picked.joined.is_none());
                returned
                    .map(|list| format!("{} AS ({})", whole.until("as").text(), picked.select(&dml.table, list.text())))
            }
            Some(_) => None,
        };
        Self { whole, harmless }
    }
}

fn body(part: Phrase<'_>) -> Option<Phrase<'_>> {
    let rest = part.following("as")?;
    Some(rest.after(rest.find("(")?).group()?.0)
}
