/// Rows as the text that psql prints, in two allocations however many cells there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Batch {
    width: usize,
    rows: usize,
    text: String,
    /// Where each cell ends in `text`, with [`NULL`] set for a null.
    ends: Vec<u32>,
}

/// PostgreSQL sends no row over 1 GiB, and a batch is cut long before that, so this bit is free.
const NULL: u32 = 1 << 31;

impl Batch {
    /// Adds a row as wide as those before it.
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Option<&'a str>>) {
        let start = self.ends.len();
        for cell in cells {
            self.text.push_str(cell.unwrap_or_default());
            self.ends.push(self.text.len() as u32 | if cell.is_none() { NULL } else { 0 });
        }
        self.width = self.ends.len() - start;
        self.rows += 1;
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// `None` for NULL, and outside the batch.
    pub fn cell(&self, row: usize, column: usize) -> Option<&str> {
        let at = (row < self.rows && column < self.width).then(|| row * self.width + column)?;
        let start = at.checked_sub(1).map_or(0, |previous| self.ends[previous] & !NULL);
        (self.ends[at] & NULL == 0).then(|| &self.text[start as usize..self.ends[at] as usize])
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(self.ends.as_slice())
    }

    pub(super) fn take(&mut self) -> Self {
        self.text.shrink_to_fit();
        self.ends.shrink_to_fit();
        std::mem::take(self)
    }
}
