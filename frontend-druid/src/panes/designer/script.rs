//! The statements, each under a comment on its locks.

use ide99_core::design::Step;
use ide99_core::sql::{TableWork, lock_advice};

use crate::pane::fact::{lock_sentence, safer_sentence, sql_comment, work_sentence};
use crate::strings::Strings;

pub(super) fn write(strings: &Strings, steps: &[Step]) -> String {
    let step = |Step { sql, is_prepared }: &Step| {
        let mut notes = Vec::new();
        for advice in lock_advice(sql) {
            notes.push(lock_sentence(strings, advice.lock, &advice.tables(4)).0);
            notes.extend(
                (advice.work != TableWork::None && !is_prepared).then(|| work_sentence(strings, advice.work).0),
            );
            notes.extend(advice.safer.filter(|_| !is_prepared).map(|safer| safer_sentence(strings, safer)));
        }
        format!("{}{sql};\n", notes.iter().map(|note| sql_comment(note)).collect::<String>())
    };
    steps.iter().map(step).collect::<Vec<_>>().join("\n")
}
