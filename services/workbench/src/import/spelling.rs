//! Numbers and dates as people write them.

use std::borrow::Cow;

use ide99_core::clip;
use ide99_core::data::{Kind, json};

/// The types that a new table's column can be given.
pub const TYPES: [&str; 12] = [
    "text",
    "bigint",
    "integer",
    "numeric",
    "double precision",
    "boolean",
    "date",
    "timestamp",
    "timestamptz",
    "time",
    "uuid",
    "jsonb",
];

pub fn kind_of(type_name: &str) -> Kind {
    match type_name {
        "text" => Kind::Text,
        "bigint" | "integer" | "numeric" | "double precision" => Kind::Number,
        "date" | "timestamp" | "timestamptz" => Kind::Date,
        _ => Kind::Other,
    }
}

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

impl DateOrder {
    pub(super) fn setting(self) -> &'static str {
        match self {
            Self::DayFirst => "DMY",
            Self::MonthFirst => "MDY",
            Self::YearFirst => "YMD",
        }
    }
}

/// What values show of the way in which they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Spelling<T> {
    #[default]
    Irrelevant,
    /// A line, and a value on it that can be read in two ways.
    Doubtful(u64, String),
    /// With a line and a value that prove it.
    Known(T, u64, String),
    /// A line, and a value on it that is written otherwise than those before.
    Mixed(u64, String),
}

impl<T: Copy + PartialEq> Spelling<T> {
    pub(super) fn note(&mut self, clue: Clue<T>, line: u64, value: &str) {
        let value = || clip(value, 40).into_owned();
        *self = match (&*self, clue) {
            (Self::Irrelevant, Clue::Doubt) => Self::Doubtful(line, value()),
            (Self::Irrelevant | Self::Doubtful(..), Clue::Proof(way)) => Self::Known(way, line, value()),
            (Self::Known(known, ..), Clue::Proof(way)) if *known != way => Self::Mixed(line, value()),
            _ => return,
        }
    }

    pub(super) fn with(mut self, other: &Self) -> Self {
        match other {
            Self::Irrelevant => {}
            Self::Doubtful(line, value) => self.note(Clue::Doubt, *line, value),
            Self::Known(way, line, value) => self.note(Clue::Proof(*way), *line, value),
            Self::Mixed(..) => return other.clone(),
        }
        self
    }

    pub fn known(&self) -> Option<T> {
        if let Self::Known(way, ..) = self { Some(*way) } else { None }
    }

    /// The line and the value to ask the person about.
    pub fn doubt(&self) -> Option<(u64, &str)> {
        if let Self::Doubtful(line, value) | Self::Mixed(line, value) = self { Some((*line, value)) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Clue<T> {
    Nothing,
    Doubt,
    Proof(T),
}

/// `None` for what stands for NULL outside a column of text.
pub(super) fn filled(value: Option<&str>) -> Option<&str> {
    value.map(str::trim).filter(|text| !matches!(*text, "" | "\\N" | "NULL"))
}

/// The value as the server should get it.
pub(super) fn plain(
    value: Option<&str>,
    kind: Kind,
    mark: Option<Mark>,
    order: Option<DateOrder>,
) -> Result<Option<Cow<'_, str>>, String> {
    let quoted = |text| format!("\"{}\"", clip(text, 40));
    match (kind, filled(value)) {
        (Kind::Text, _) => Ok(value.map(Cow::from)),
        (Kind::Enum, _) => Ok(value.filter(|text| !text.is_empty()).map(Cow::from)),
        (Kind::Number, Some(text)) if mark.is_some_and(|mark| is_bare(text, mark)) => Ok(Some(text.into())),
        (Kind::Number, Some(text)) => match (mark, number_clue(text)) {
            (_, None) => Ok(Some(text.into())),
            (None, Some(Clue::Doubt)) => {
                Err(format!("{} can be read in two ways. Choose the decimal mark.", quoted(text)))
            }
            (None, Some(_)) => Ok(number(text, Mark::Point).or_else(|| number(text, Mark::Comma)).map(Cow::from)),
            (Some(mark), Some(_)) => {
                let other = || format!("{} is written with another decimal mark than the one chosen.", quoted(text));
                number(text, mark).map(|number| Some(number.into())).ok_or_else(other)
            }
        },
        (Kind::Date, Some(text)) if order.is_none() && date(text).is_some_and(|(clue, _)| clue != Clue::Nothing) => {
            Err(format!("{} needs an order of day and month. Choose it.", quoted(text)))
        }
        (_, text) => Ok(text.map(Cow::from)),
    }
}

fn is_bare(text: &str, mark: Mark) -> bool {
    let (whole, fraction) = text.split_once('.').filter(|_| mark == Mark::Point).unwrap_or((text, ""));
    are_digits(whole) && are_digits(fraction)
}

fn are_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// With a point and without grouping, if it is a number under that mark.
fn number(text: &str, mark: Mark) -> Option<String> {
    let (decimal, grouping) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let narrow =
        |c: char| if ('０'..='９').contains(&c) { char::from(b'0' + (c as u32 - '０' as u32) as u8) } else { c };
    let text: String = text.chars().map(narrow).collect();
    // Accounts write a negative amount in brackets, or with its sign behind it.
    let negative = text.strip_prefix(['-', '−']).or(text.strip_suffix('-'));
    let negative = negative.or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let unsigned = negative.or(text.strip_prefix('+')).unwrap_or(&text);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<_> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_grouped =
        (1..=3).contains(&groups[0].len()) && !whole.starts_with('0') && groups[1..].iter().all(|it| it.len() == 3);
    let is_sound = groups.iter().chain([&fraction]).all(|part| are_digits(part))
        && (groups.len() == 1 || is_grouped)
        && whole.len() + fraction.len() > 0
        && (exponent.is_empty() || exponent[1..].parse::<i16>().is_ok());
    let (sign, point) = (if negative.is_some() { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
    is_sound.then(|| [sign, &groups.concat(), point, fraction, exponent].concat())
}

/// `None` if it is no number.
pub(super) fn number_clue(text: &str) -> Option<Clue<Mark>> {
    if are_digits(text) {
        return Some(Clue::Nothing);
    }
    match (number(text, Mark::Point), number(text, Mark::Comma)) {
        (Some(one), Some(other)) => Some(if one == other { Clue::Nothing } else { Clue::Doubt }),
        (Some(_), None) => Some(Clue::Proof(Mark::Point)),
        (None, other) => other.map(|_| Clue::Proof(Mark::Comma)),
    }
}

/// What a date shows of its order, and the narrowest type for it. The server does the reading.
pub(super) fn date(text: &str) -> Option<(Clue<DateOrder>, &'static str)> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let hour = text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (day, time) = text.split_at(hour.unwrap_or(text.len()));
    let day = day.trim_end_matches(|c| hour.is_some() && matches!(c, ' ' | 'T' | ','));
    let mut parts = day.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let parts = [parts.next()?, parts.next()?, parts.next().filter(|_| parts.next().is_none())?];
    let is_month = |part: &str| part.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&part.to_lowercase()));
    let value = |part: &str| part.parse::<u16>().ok().filter(|_| are_digits(part));
    let clue = match (parts.map(value), parts.map(str::len)) {
        ([Some(_), Some(1..=12), Some(1..=31)], [4, 1 | 2, 1 | 2]) => Clue::Nothing,
        _ if parts.iter().any(|part| is_month(part)) && parts.iter().filter_map(|part| value(part)).count() == 2 => {
            Clue::Nothing
        }
        // Nobody puts the month first between points.
        ([Some(day_of_month @ 1..=31), Some(1..=12), Some(_)], [1 | 2, 1 | 2, 4])
            if day_of_month > 12 || day.contains('.') =>
        {
            Clue::Proof(DateOrder::DayFirst)
        }
        ([Some(1..=12), Some(13..=31), Some(_)], [1 | 2, 2, 4]) => Clue::Proof(DateOrder::MonthFirst),
        ([Some(one @ 1..=12), Some(other @ 1..=12), Some(_)], [1 | 2, 1 | 2, 4]) => {
            if one == other {
                Clue::Nothing
            } else {
                Clue::Doubt
            }
        }
        ([Some(_), Some(1..=31), Some(_)], [first @ (1 | 2), 1 | 2, 2]) if first == 2 || day.contains('/') => {
            Clue::Doubt
        }
        _ => return None,
    };
    let zone = time.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | '.')).trim().to_lowercase();
    let type_name = match zone.trim_start_matches("am").trim_start_matches("pm").trim() {
        _ if time.is_empty() => "date",
        "" => "timestamp",
        "z" | "utc" | "gmt" => "timestamptz",
        offset => {
            offset.strip_prefix(['+', '-']).filter(|it| are_digits(&it.replace(':', ""))).map(|_| "timestamptz")?
        }
    };
    Some((clue, type_name))
}

/// The narrowest of [`TYPES`] that loses nothing of the value. A leading zero or plus belongs to a code or a phone number.
pub(super) fn guess(text: &str) -> &'static str {
    let is_code = text.starts_with('+') || text.starts_with('0') && text[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_uuid = || {
        text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && text.bytes().all(|it| it == b'-' || it.is_ascii_hexdigit())
    };
    match date(text) {
        Some((_, type_name)) => type_name,
        None if text.parse::<i64>().is_ok() && !is_code => "bigint",
        None if !is_code
            && number_clue(text).is_some()
            && (!text.contains(['e', 'E']) || text.contains(['.', ',', '+', '-'])) =>
        {
            "numeric"
        }
        None if ["true", "false", "t", "f"].iter().any(|word| text.eq_ignore_ascii_case(word)) => "boolean",
        None if is_uuid() => "uuid",
        None if text.starts_with(['{', '[']) && json::check(text).is_ok() => "jsonb",
        None => "text",
    }
}

pub(super) fn wider(one: &'static str, other: &'static str) -> &'static str {
    let within = |ladder: &[&'static str]| {
        let rung = |name| ladder.iter().position(|it| *it == name);
        Some(ladder[rung(one)?.max(rung(other)?)])
    };
    let wider = within(&[one]).or_else(|| within(&["bigint", "numeric"]));
    wider.or_else(|| within(&["date", "timestamp", "timestamptz"])).unwrap_or("text")
}
