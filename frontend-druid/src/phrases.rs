//! The guard's reasons, plan findings and health evidence in the window's language. Their English is their own.

use ide99_core::clip;
use ide99_core::reason::{MAX_REASON_CHARS, Reason};
use ide99_core::undo::Obstacle;
use ide99_core::wording::{Worded, Wording};
use ide99_workbench::plan::Finding;
use ide99_workbench::{Evidence, Unchecked};

use crate::strings::Strings;

pub(crate) fn reason(strings: &Strings, reason: &Reason) -> String {
    clip(&say(strings, reason), MAX_REASON_CHARS).into_owned()
}

pub(crate) fn reasons(strings: &Strings, reasons: &[Reason], separator: &str) -> String {
    reasons.iter().map(|it| reason(strings, it)).collect::<Vec<_>>().join(separator)
}

pub(crate) fn obstacle(strings: &Strings, obstacle: &Obstacle) -> String {
    clip(&say(strings, obstacle), MAX_REASON_CHARS).into_owned()
}

pub(crate) fn finding(strings: &Strings, finding: &Finding) -> String {
    format!("{}: {}", finding.node, say(strings, &finding.message))
}

pub(crate) fn evidence(strings: &Strings, evidence: &Evidence) -> String {
    say(strings, evidence)
}

pub(crate) fn unchecked(strings: &Strings, unchecked: &Unchecked) -> String {
    say(strings, unchecked)
}

fn say(strings: &Strings, value: &impl Worded) -> String {
    if strings.is_russian() { translate(strings, value.wording()) } else { value.to_string() }
}

fn translate(strings: &Strings, wording: Wording) -> String {
    match wording {
        Wording::Verbatim(text) => text,
        Wording::Number(digits) => digits.parse().map_or_else(|_| digits.replace('.', ","), |it| strings.number(it)),
        Wording::List(steps) => steps.into_iter().map(|step| translate(strings, step)).collect::<Vec<_>>().join(" → "),
        Wording::Form { id, fields } => {
            let fields: Vec<_> = fields.into_iter().map(|(name, field)| (name, translate(strings, field))).collect();
            strings.with(id, &fields.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>())
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fluent_bundle::FluentResource;
    use ide99_core::reason::{Effect, Step, Steps};
    use ide99_core::sql::classify;
    use ide99_profile::Language;
    use ide99_workbench::plan::{FindingKind, Message, Remedy, Spill};

    use super::*;
    use crate::strings::RUSSIAN_PHRASES;

    fn languages() -> [Strings; 2] {
        [Language::En, Language::Ru].map(|language| Strings::new(language, ""))
    }

    #[test]
    fn every_form_has_a_russian_one_that_leaves_out_no_field() {
        assert_eq!(FluentResource::try_new(RUSSIAN_PHRASES.to_owned()).err().map(|(_, errors)| errors), None);
        let of_guard = [Reason::FORMS, Effect::FORMS, Step::FORMS, Obstacle::FORMS];
        let of_reports = [Message::FORMS, Remedy::FORMS, Spill::FORMS, Evidence::FORMS, Unchecked::FORMS];
        let forms = [of_guard.concat(), of_reports.concat()].concat();
        let written =
            RUSSIAN_PHRASES.lines().filter_map(|line| Some(line.split_once(" =")?.0)).filter(|id| !id.contains(' '));
        assert_eq!(written.collect::<BTreeSet<_>>(), forms.iter().map(|(id, _)| *id).collect());

        let [_, russian] = languages();
        for (id, fields) in forms {
            let marks: Vec<_> = fields.iter().map(|field| format!("<{field}>")).collect();
            let values: Vec<_> = fields.iter().copied().zip(marks.iter().map(String::as_str)).collect();
            let text = russian.with(id, &values);
            assert!(marks.iter().all(|mark| text.contains(mark)) && !text.contains("{$"), "{id}: {text}");
            let has_no_words = ["Step-Function", "Step-More", "Evidence-WithQuery"].contains(&id);
            assert!(has_no_words || text.chars().any(|letter| ('а'..='я').contains(&letter)), "{id}: {text}");
        }
    }

    #[test]
    fn a_reason_is_translated_all_the_way_down() {
        let name = |name: &str| name.to_owned();
        let way = Reason::ReachesThrough {
            first: Step::View { name: name("v") },
            between: Steps(vec![Step::Trigger { name: name("t") }, Step::ColumnDefault]),
            last: Step::Function { name: name("nextval") },
            finding: Box::new(Reason::Which { effect: Effect::ChangesSequence }),
        };
        assert_eq!(
            languages().map(|strings| reason(&strings, &way)),
            [
                "view v reaches nextval(), which changes a sequence (through trigger t, a column default)",
                "по цепочке «представление v → триггер t → значение по умолчанию → nextval()»: \
                 эта функция меняет последовательность",
            ]
        );
    }

    #[test]
    fn a_long_name_is_cut_in_either_language() {
        let found = classify(&format!("CREATE FUNCTION f() LANGUAGE '{}'", "a".repeat(500)));
        let long = Reason::Runs { verb: "A".repeat(5_000) };
        for strings in languages() {
            assert_eq!(reason(&strings, &long).chars().count(), MAX_REASON_CHARS + 1);
        }
        let [english, _] = languages();
        let shown: Vec<_> = found.verdict().entries().map(|(_, it)| reason(&english, it)).collect();
        assert_eq!(shown, found.verdict().reasons());
    }

    #[test]
    fn numbers_follow_the_language() {
        let message = Message::ShareOfTimeInLoops { percent: 60.0, ms: 2.54, loops: 12_000.0 };
        let slow = Finding { kind: FindingKind::Costliest, node: "Sort".into(), message };
        assert_eq!(
            languages().map(|strings| finding(&strings, &slow)),
            ["Sort: 60% of the time (2.5 ms in 12000 loops).", "Sort: 60% времени (2,5 мс, циклов: 12\u{a0}000)."]
        );
    }
}
