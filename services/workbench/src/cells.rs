//! Work on fetched cells that may be too much for the window's thread.

use std::ops::Range;
use std::path::PathBuf;
use std::{fs, io};

use bigdecimal::{BigDecimal, RoundingMode};
use ide99_profile::replace_file;

use crate::export::{self, CopyForm};
use crate::{Format, TabId, Table, Update, sql_file};

/// It is held as hex, and sent in one message.
const LARGEST_VALUE_FILE: u64 = 64 << 20;

/// Some rows of some columns, in the order in which they are shown.
#[derive(Clone, Debug)]
pub struct Block {
    pub table: Table,
    pub rows: Range<usize>,
    pub columns: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Sorting {
    pub table: Table,
    pub column: usize,
    pub descending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Of values, so not of NULLs.
    pub count: u64,
    /// Sum and average of the numbers among them, exactly.
    pub numbers: Option<(String, String)>,
}

pub enum CellsJob {
    Sort(TabId, Sorting),
    Copy(Block, CopyForm),
    Export(Block, Format, PathBuf),
    Total(Block),
    /// From the cell at that row and place among the block's columns, which counts too. It goes round the end.
    Find {
        ticket: u64,
        block: Block,
        needle: String,
        from: (usize, usize),
        forward: bool,
    },
    /// A `bytea` as the server writes it.
    SaveBytes(String, PathBuf),
    LoadBytes(PathBuf),
}

pub enum CellsUpdate {
    Sorted(TabId, Sorting),
    /// With the rows written, and whether there were no more.
    Exported(PathBuf, u64, bool),
    Total(Totals),
    /// The row and the place, and how many cells match in all.
    Found(u64, Option<(usize, usize)>, u64),
    BytesSaved(PathBuf),
    BytesLoaded(String),
}

impl CellsJob {
    pub(crate) fn work(self) -> Update {
        let on_file = |path: PathBuf, work: &dyn Fn(&PathBuf) -> io::Result<CellsUpdate>| {
            work(&path).map_or_else(|error| Update::Problem(sql_file::explain(&path, &error)), Update::Cells)
        };
        match self {
            Self::Sort(tab, sorting) => Update::Cells(CellsUpdate::Sorted(tab, sorting.by_text())),
            Self::Copy(block, form) => Update::Clipboard(export::clipboard(&block, &form)),
            Self::Total(block) => Update::Cells(CellsUpdate::Total(block.totals())),
            Self::Find { ticket, block, needle, from, forward } => {
                let (found, count) = block.find(&needle, from, forward);
                Update::Cells(CellsUpdate::Found(ticket, found, count))
            }
            Self::Export(block, format, path) => on_file(path, &|path| {
                replace_file(path, |out| export::write(&block, format, out))?;
                Ok(CellsUpdate::Exported(path.clone(), block.rows.len() as u64, block.table.is_complete()))
            }),
            Self::SaveBytes(text, path) => on_file(path, &|path| {
                let bytes = bytes_of(&text).ok_or_else(|| io::Error::other("set bytea_output to hex first"))?;
                replace_file(path, |out| out.write_all(&bytes)).map(|()| CellsUpdate::BytesSaved(path.clone()))
            }),
            Self::LoadBytes(path) => on_file(path, &|path| match path.metadata()? {
                file if file.is_file() && file.len() <= LARGEST_VALUE_FILE => {
                    Ok(CellsUpdate::BytesLoaded(format!("\\x{}", hex::encode(fs::read(path)?))))
                }
                _ => Err(io::Error::other("only a file of up to 64 MiB can be loaded into a cell")),
            }),
        }
    }
}

/// Of a `bytea` in hex.
pub fn bytes_of(text: &str) -> Option<Vec<u8>> {
    hex::decode(text.strip_prefix("\\x")?).ok()
}

impl Sorting {
    pub(crate) fn by_text(self) -> Self {
        Self { table: self.table.sorted(self.column, self.descending), ..self }
    }
}

impl Block {
    fn totals(&self) -> Totals {
        let (mut count, mut sum, mut numbers) = (0, Some(BigDecimal::default()), 0_u64);
        for &column in &self.columns {
            let is_numeric = self.table.is_numeric(column);
            for text in self.rows.clone().filter_map(|row| self.table.cell(row, column)) {
                count += 1;
                if is_numeric {
                    // NaN and infinity leave no sum.
                    sum = sum.zip(text.parse::<BigDecimal>().ok()).map(|(sum, number)| sum + number);
                    numbers += 1;
                }
            }
        }
        let figures = |sum: BigDecimal| {
            let scale = sum.fractional_digit_count().max(0) + 4;
            let average = (&sum / BigDecimal::from(numbers)).with_scale_round(scale, RoundingMode::HalfUp);
            (sum.to_plain_string(), average.normalized().to_plain_string())
        };
        Totals { count, numbers: sum.filter(|_| numbers > 0).map(figures) }
    }

    /// A capital letter makes it case-sensitive.
    fn find(&self, needle: &str, from: (usize, usize), forward: bool) -> (Option<(usize, usize)>, u64) {
        let is_exact = needle.contains(char::is_uppercase);
        let holds = |text: &str| text.contains(needle) || !is_exact && text.to_lowercase().contains(needle);
        let cells = self.rows.clone().flat_map(|row| (0..self.columns.len()).map(move |place| (row, place)));
        let (mut count, mut best) = (0, None);
        for cell in cells.filter(|(row, place)| self.table.cell(*row, self.columns[*place]).is_some_and(holds)) {
            count += 1;
            let is_better = best.is_none_or(|best| match forward {
                true => best < from && cell >= from,
                false => cell <= from || best > from,
            });
            best = if is_better { Some(cell) } else { best };
        }
        (best, count)
    }
}

#[cfg(test)]
mod tests {
    use ide99_core::Column;

    use super::*;
    use crate::Batch;

    fn block(rows: &[[Option<&str>; 2]]) -> Block {
        let (mut table, mut batch) =
            (Table::new(vec![Column::new("n", "numeric"), Column::new("t", "text")]), Batch::default());
        rows.iter().for_each(|row| batch.push(*row));
        table.push(batch);
        Block { table, rows: 0..rows.len(), columns: vec![0, 1] }
    }

    #[test]
    fn a_sum_is_exact_and_null_is_not_counted() {
        let totals = block(&[[Some("9007199254740993.10"), Some("7")], [None, None], [Some("2e-1"), None]]).totals();
        let numbers = Some(("9007199254740993.30".into(), "4503599627370496.65".into()));
        assert_eq!(totals, Totals { count: 3, numbers });
        assert_eq!(block(&[[Some("NaN"), None], [Some("1"), None]]).totals(), Totals { count: 2, numbers: None });
    }

    #[test]
    fn a_search_goes_either_way_and_round_the_ends() {
        let block = block(&[[None, Some("Яблоко")], [None, None], [None, Some("яблоня")]]);
        let from = |row, forward| block.find("ябл", (row, 0), forward).0.unwrap().0;
        assert_eq!([from(0, true), from(1, true), from(3, true), from(1, false), from(0, false)], [0, 2, 0, 0, 2]);
        assert_eq!(block.find("Ябл", (1, 0), true), (Some((0, 1)), 1));
    }
}
