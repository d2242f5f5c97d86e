//! The audit log as the Agents screen lists it: one line a call, newest first.

use std::collections::VecDeque;

use ide99_audit::{Event, Record};

const MOST_LINES: usize = 2000;

#[derive(Default)]
pub(super) struct Log {
    /// Each with its words in lower case.
    lines: VecDeque<(Record, String)>,
    shown: Vec<usize>,
    /// `None` until the log has been read.
    pub state: Option<Result<(), String>>,
}

impl Log {
    /// `records` come oldest first. A call's later line takes the place of its earlier one.
    pub(super) fn take(&mut self, records: Result<Vec<Record>, String>, filter: &str) {
        self.state = Some(records.as_ref().map(drop).map_err(String::clone));
        for mut record in records.into_iter().flatten() {
            let earlier =
                self.lines.iter_mut().take_while(|_| matches!(record.event, Event::Decision | Event::Outcome));
            match earlier.into_iter().find(|(known, _)| known.call_id == record.call_id) {
                Some(line) => {
                    (record.time, record.sql) = (line.0.time.clone(), record.sql.or(line.0.sql.take()));
                    *line = with_words(record);
                }
                None => self.lines.push_front(with_words(record)),
            }
            self.lines.truncate(MOST_LINES);
        }
        self.filter(filter);
    }

    /// Shows the lines that hold every word of `filter`.
    pub(super) fn filter(&mut self, filter: &str) {
        let filter = filter.to_lowercase();
        let matches = |index: &usize| filter.split_whitespace().all(|word| self.lines[*index].1.contains(word));
        self.shown = (0..self.lines.len()).filter(matches).collect();
    }

    pub(super) fn len(&self) -> usize {
        self.shown.len()
    }

    pub(super) fn shown(&self, index: usize) -> Option<&Record> {
        Some(&self.lines[*self.shown.get(index)?].0)
    }
}

fn with_words(record: Record) -> (Record, String) {
    let fields =
        [&record.client_name, &record.tool, &record.connection, &record.tier, &record.error, &record.decided_by];
    let states = [record.decision.map(|it| it.as_str()), record.outcome.map(|it| it.as_str())];
    let summary = record.summary();
    let words = fields.into_iter().map(Option::as_deref).chain(states).flatten().chain([&*summary]);
    let words = words.collect::<Vec<_>>().join("\n").to_lowercase();
    (record, words)
}

#[cfg(test)]
mod tests {
    use ide99_audit::{Decision, Outcome};

    use super::*;

    #[test]
    fn a_call_is_one_line_and_any_of_its_words_finds_it() {
        let call = |id: &str, sql: &str, decision| Record {
            call_id: Some(id.into()),
            sql: Some(sql.into()),
            decision: Some(decision),
            ..Record::default()
        };
        let (first, second) =
            (call("1", "UPDATE orders", Decision::Allow), call("2", "DROP TABLE orders", Decision::Deny));
        let ended = Record { event: Event::Outcome, outcome: Some(Outcome::Succeeded), ..first.clone() };
        let mut log = Log::default();
        log.take(Ok(vec![first, second, ended]), "");
        assert_eq!((log.len(), log.shown(1).unwrap().outcome), (2, Some(Outcome::Succeeded)));
        log.filter("Orders deny");
        assert_eq!((log.len(), log.shown(0).unwrap().summary()), (1, "DROP TABLE orders".to_owned()));
    }
}
