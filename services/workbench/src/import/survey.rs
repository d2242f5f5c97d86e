//! A look at the start of a file: how it is laid out, and what its columns hold.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use ide99_core::clip;
use ide99_core::data::Kind;

use super::Destination;
use super::records::{SEPARATORS, SourceFile};
use super::spelling::{self, DateOrder, Mark, Spelling};

const LAYOUT_ROWS: usize = 200;
const LONGEST_TITLE: usize = 20;
const SURVEYED_BYTES: u64 = 8 << 20;
const PREVIEW_ROWS: usize = 50;
/// PostgreSQL's own limits.
const MOST_COLUMNS: usize = 1_600;
const LONGEST_NAME: usize = 63;

/// What the person has chosen. The rest is found out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    pub path: PathBuf,
    pub encoding: &'static str,
    pub separator: Option<u8>,
    pub skipped: Option<usize>,
    pub has_header: Option<bool>,
    /// The columns of the table, if it exists.
    pub known: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SurveyedColumn {
    /// Unique, and fit for a table.
    pub name: String,
    /// `None` if it has no values.
    pub guess: Option<&'static str>,
    mark: Spelling<Mark>,
    order: Spelling<DateOrder>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Survey {
    pub file: SourceFile,
    pub columns: Vec<SurveyedColumn>,
    pub preview: Vec<Vec<Option<String>>>,
    /// `None` for a file that is too long to count here.
    pub rows: Option<u64>,
    /// The first row that cannot be loaded.
    pub problem: Option<String>,
}

struct Sampled {
    fields: Vec<String>,
    extent: usize,
}

pub fn survey(choices: &Choices) -> Result<Survey, String> {
    let (path, encoding) = (choices.path.clone(), choices.encoding);
    let with = |separator| SourceFile {
        path: path.clone(),
        encoding,
        separator,
        skipped: 0,
        has_header: false,
        is_spaced: false,
    };
    let fit = |separator: &u8| sample(&with(*separator)).map_or(0, |rows| usual_width(&rows).1);
    let best = || SEPARATORS.into_iter().rev().max_by_key(|it| Some(fit(it)).filter(|fit| *fit > 0 || *it == b','));
    let mut file = with(choices.separator.or_else(best).unwrap_or(b','));
    let rows = sample(&file)?;
    file.skipped = choices.skipped.unwrap_or_else(|| title_rows(&rows, &choices.known));
    let first = rows.get(file.skipped).ok_or("The file has no rows.")?;
    file.has_header = choices.has_header.unwrap_or_else(|| is_header(first, &choices.known));
    let width = rows[file.skipped..].iter().map(|row| row.extent).max().unwrap_or(0).clamp(1, first.fields.len());
    let mut later_fields = rows[file.skipped..].iter().flat_map(|row| row.fields.iter().skip(1));
    file.is_spaced = file.has_header && later_fields.all(|field| field.is_empty() || field.starts_with(' '));
    if width > MOST_COLUMNS {
        return Err(format!("The file has {width} columns, and a table at most {MOST_COLUMNS}."));
    }
    let titles = first.fields[..width].iter().map(|title| if file.has_header { title.trim() } else { "" });
    let columns = names(titles).map(|name| SurveyedColumn { name, ..SurveyedColumn::default() }).collect();
    let mut survey = Survey { file, columns, preview: Vec::new(), rows: None, problem: None };
    survey.problem = survey.read_rows().err();
    Ok(survey)
}

impl Survey {
    fn read_rows(&mut self) -> Result<(), String> {
        let (mut records, mut count) = (self.file.rows()?, 0);
        while records.advance_to_row(self.columns.len())? {
            count += 1;
            if self.preview.len() < PREVIEW_ROWS {
                let cells = records.fields().take(self.columns.len());
                self.preview.push(cells.map(|cell| cell.map(|text| clip(text, 200).into_owned())).collect());
            }
            for (column, value) in self.columns.iter_mut().zip(records.fields()) {
                spelling::filled(value).inspect(|text| column.note(text, records.line));
            }
            if records.bytes_read() > SURVEYED_BYTES {
                return Ok(());
            }
        }
        self.rows = Some(count);
        Ok(())
    }

    /// What the columns that go into numbers and dates show.
    pub fn spelling(&self, destinations: &[Option<Destination>]) -> (Spelling<Mark>, Spelling<DateOrder>) {
        let of = |kind| {
            let pairs = self.columns.iter().zip(destinations);
            pairs.filter(move |(_, to)| to.as_ref().is_some_and(|to| to.kind == kind)).map(|(column, _)| column)
        };
        let mark = match of(Kind::Number).fold(Spelling::default(), |all, column| all.with(&column.mark)) {
            // Where commas separate the values, points do not group digits.
            Spelling::Doubtful(line, value) if self.file.separator == b',' && !value.contains(',') => {
                Spelling::Known(Mark::Point, line, value)
            }
            mark => mark,
        };
        (mark, of(Kind::Date).fold(Spelling::default(), |all, column| all.with(&column.order)))
    }

    /// For each of the file's columns, its place among `known`: by name, or without a header by position.
    pub fn mapping(&self, known: &[String]) -> Vec<Option<usize>> {
        let mut taken = HashSet::new();
        let place = |(at, column): (usize, &SurveyedColumn)| {
            let exact = known.iter().position(|name| *name == column.name);
            let is_free = |name: &String| self.columns.iter().all(|other| other.name != *name);
            let similar = || known.iter().position(|name| is_free(name) && folded(name) == folded(&column.name));
            let place = if self.file.has_header { exact.or_else(similar) } else { (at < known.len()).then_some(at) };
            place.filter(|place| taken.insert(*place))
        };
        self.columns.iter().enumerate().map(place).collect()
    }
}

impl SurveyedColumn {
    fn note(&mut self, text: &str, line: u64) {
        spelling::number_clue(text).inspect(|clue| self.mark.note(*clue, line, text));
        spelling::date(text).inspect(|(clue, _)| self.order.note(*clue, line, text));
        if self.guess != Some("text") {
            let guess = spelling::guess(text);
            self.guess = Some(spelling::wider(self.guess.unwrap_or(guess), guess));
        }
    }
}

/// It ends early at a row that makes no sense with this separator.
fn sample(file: &SourceFile) -> Result<Vec<Sampled>, String> {
    let (mut records, mut rows) = (file.records()?, Vec::new());
    while rows.len() < LAYOUT_ROWS && records.bytes_read() < SURVEYED_BYTES && records.advance_to_filled()? {
        let fields = records.fields().map(|field| field.unwrap_or_default().to_owned()).collect();
        rows.push(Sampled { fields, extent: records.extent() });
        if records.is_misquoted() && records.len() > 1 {
            break;
        }
    }
    Ok(rows)
}

/// The commonest number of fields above one, and how many rows have it. Nothing, if most rows have only one.
fn usual_width(rows: &[Sampled]) -> (usize, usize) {
    let mut counts = BTreeMap::<usize, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.fields.len()).or_default() += 1);
    let ends_wide = rows.last().is_some_and(|last| last.fields.len() > 1);
    let single = counts.remove(&1).filter(|_| !ends_wide).unwrap_or(0);
    counts.into_iter().max_by_key(|(_, count)| *count).filter(|(_, count)| *count >= single).unwrap_or((1, 0))
}

/// A title is passed over only where a header follows it, so that no row of data is taken for one.
fn title_rows(rows: &[Sampled], known: &[String]) -> usize {
    let (usual, top) = (usual_width(rows).0, &rows[..rows.len().min(LONGEST_TITLE)]);
    let width = rows.iter().filter(|row| row.fields.len() == usual).map(|row| row.extent).max().unwrap_or(1);
    let is_full = |row: &Sampled| row.fields.iter().filter(|field| !field.trim().is_empty()).count() * 2 > width;
    let by_name = top.iter().position(|row| is_full(row) && names_any(row, known));
    let by_shape = || top.iter().position(|row| is_full(row) && (row.fields.len() >= usual || row.extent >= width));
    by_name.or_else(by_shape).filter(|at| is_header(&rows[*at], known)).unwrap_or(0)
}

fn is_header(row: &Sampled, known: &[String]) -> bool {
    let is_value = |field: &String| spelling::filled(Some(field)).is_some_and(|text| spelling::guess(text) != "text");
    names_any(row, known)
        || !row.fields.iter().any(|field| field.len() > 1 && is_value(field) || field.parse::<u8>().is_ok())
}

fn names_any(row: &Sampled, known: &[String]) -> bool {
    row.fields.iter().any(|field| !field.is_empty() && known.iter().any(|name| folded(name) == folded(field)))
}

/// `Order ID` and `order_id` are the same name.
fn folded(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '_', '-'], "")
}

fn names<'a>(titles: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut taken = HashSet::new();
    titles.enumerate().map(move |(at, title)| {
        let title = if title.is_empty() { format!("column_{}", at + 1) } else { title.to_owned() };
        let numbered =
            |suffix: String| format!("{}{suffix}", &title[..title.floor_char_boundary(LONGEST_NAME - suffix.len())]);
        let suffixes = std::iter::once(String::new()).chain((2..).map(|number| format!("_{number}")));
        suffixes.map(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    })
}
