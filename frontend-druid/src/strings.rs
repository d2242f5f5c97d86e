//! The interface's words, numbers and times, in English or Russian.

use std::time::{Duration, SystemTime};

use fluent_bundle::{FluentArgs, FluentBundle, FluentResource};
use ide99_profile::Language;
use jiff::Timestamp;
use jiff::tz::TimeZone;

const ENGLISH: &str = include_str!("../i18n/en.ftl");
const RUSSIAN: &str = include_str!("../i18n/ru.ftl");
/// For the values that `phrases` puts into words.
pub(crate) const RUSSIAN_PHRASES: &str = include_str!("../i18n/phrases.ru.ftl");

pub(crate) struct Strings {
    bundle: FluentBundle<FluentResource>,
    russian: bool,
    zone: TimeZone,
}

impl Strings {
    /// `locale` is the system's, such as `ru-RU`.
    pub(crate) fn new(language: Language, locale: &str) -> Self {
        let russian = language == Language::Ru || language == Language::System && locale.starts_with("ru");
        let (tag, sources) = if russian { ("ru", &[RUSSIAN, RUSSIAN_PHRASES][..]) } else { ("en", &[ENGLISH][..]) };
        let mut bundle = FluentBundle::new(tag.parse().into_iter().collect());
        bundle.set_use_isolating(false);
        for &source in sources {
            bundle.add_resource_overriding(FluentResource::try_new(source.to_owned()).unwrap_or_else(|(read, _)| read));
        }
        Self { bundle, russian, zone: TimeZone::system() }
    }

    pub(crate) fn is_russian(&self) -> bool {
        self.russian
    }

    pub(crate) fn get(&self, id: &str) -> String {
        self.with(id, &[])
    }

    pub(crate) fn optional(&self, id: &str) -> Option<String> {
        self.bundle.has_message(id).then(|| self.get(id))
    }

    pub(crate) fn with(&self, id: &str, values: &[(&str, &str)]) -> String {
        self.format(id, &values.iter().copied().collect())
    }

    /// A message that chooses its plural form by `$n` and shows the number as `$count`.
    pub(crate) fn counted(&self, id: &str, count: u64) -> String {
        let mut arguments = FluentArgs::new();
        arguments.set("n", count);
        arguments.set("count", self.number(count));
        self.format(id, &arguments)
    }

    fn format(&self, id: &str, arguments: &FluentArgs<'_>) -> String {
        let Some(pattern) = self.bundle.get_message(id).and_then(|message| message.value()) else {
            tracing::warn!(id, "a message has no text");
            return id.to_owned();
        };
        self.bundle.format_pattern(pattern, Some(arguments), &mut Vec::new()).into_owned()
    }

    pub(crate) fn number(&self, number: u64) -> String {
        let mut digits = number.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, if self.russian { '\u{a0}' } else { ',' });
        }
        digits
    }

    /// One decimal below ten, none above.
    fn amount(&self, unit: &str, value: f64) -> String {
        let text = if value < 9.95 && value.fract() != 0.0 { format!("{value:.1}") } else { format!("{value:.0}") };
        self.with(unit, &[("value", &if self.russian { text.replace('.', ",") } else { text })])
    }

    /// A count in a few characters, such as `2.4k`.
    pub(crate) fn rounded(&self, count: u64) -> String {
        match count as f64 {
            ..1e3 => count.to_string(),
            count @ ..1e6 => self.amount("unit-thousand", count / 1e3),
            count => self.amount("unit-million", count / 1e6),
        }
    }

    pub(crate) fn duration(&self, duration: Duration) -> String {
        match duration.as_secs_f64() {
            ..0.0001 => format!("<{}", self.amount("unit-ms", 0.1)),
            seconds @ ..1.0 => self.amount("unit-ms", seconds * 1000.0),
            seconds @ ..120.0 => self.amount("unit-s", seconds),
            seconds @ ..7200.0 => self.amount("unit-min", seconds / 60.0),
            seconds => self.amount("unit-h", seconds / 3600.0),
        }
    }

    pub(crate) fn bytes(&self, bytes: u64) -> String {
        let units = ["unit-kb", "unit-mb", "unit-gb", "unit-tb"];
        let power = (bytes.max(1).ilog2() / 10).clamp(1, 4);
        self.amount(units[power as usize - 1], bytes as f64 / 1024_f64.powi(power as i32))
    }

    /// Never rounded to none or all unless it is.
    pub(crate) fn percent(&self, share: f64) -> String {
        match share * 100.0 {
            percent if percent > 0.0 && percent < 0.1 => format!("<{}", self.amount("unit-percent", 0.1)),
            percent if percent > 99.0 && percent < 100.0 => format!(">{}", self.amount("unit-percent", 99.0)),
            percent => self.amount("unit-percent", percent),
        }
    }

    /// Local time; for another day than today, with its date.
    pub(crate) fn time(&self, time: SystemTime) -> String {
        let Ok(time) = Timestamp::try_from(time).map(|time| self.zone.to_datetime(time)) else { return String::new() };
        let today = time.date() == self.zone.to_datetime(Timestamp::now()).date();
        time.strftime(if today { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" }).to_string()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;

    fn ids(source: &str) -> BTreeSet<&str> {
        let heads = source.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase()));
        heads.filter_map(|line| Some(line.split_once(" =")?.0)).collect()
    }

    fn sources(dir: &Path) -> String {
        let read = |path: &Path| if path.is_dir() { sources(path) } else { std::fs::read_to_string(path).unwrap() };
        dir.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
    }

    #[test]
    fn both_languages_have_every_message_that_the_code_names() {
        for source in [ENGLISH, RUSSIAN] {
            assert_eq!(FluentResource::try_new(source.to_owned()).err().map(|(_, errors)| errors), None);
        }
        let known = ids(ENGLISH);
        assert_eq!(known, ids(RUSSIAN));
        let families: BTreeSet<_> = known.iter().filter_map(|id| id.split('-').next()).collect();
        let is_id = |text: &&str| {
            text.split_once('-').is_some_and(|(family, _)| families.contains(family))
                && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        };
        let code = sources(Path::new("src"));
        let missing: Vec<_> = code.split('"').filter(is_id).filter(|id| !known.contains(id)).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn numbers_follow_the_language() {
        let (english, russian) = (Strings::new(Language::System, "de-DE"), Strings::new(Language::System, "ru-RU"));
        assert_eq!([1, 1_234_567].map(|n| english.counted("count-rows", n)), ["1 row", "1,234,567 rows"]);
        assert_eq!(
            [21, 3, 1011].map(|n| russian.counted("count-rows", n)),
            ["21 строка", "3 строки", "1\u{a0}011 строк"]
        );
        assert_eq!(russian.bytes(1536 << 10), "1,5 МБ");
        assert_eq!(
            [0.00001, 0.0245, 0.999, 1.0].map(|share| english.percent(share)),
            ["<0.1%", "2.5%", ">99%", "100%"]
        );
    }
}
