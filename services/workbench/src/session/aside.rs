//! What the window does on a tab's session besides running its text. It is not kept in the history.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use ide99_core::data::RowEdit;
use ide99_core::sql::{Name, quote_literal};
use ide99_core::{ErrorCode, Failure, person};
use ide99_postgres::console::{Output, Rejection};
use ide99_profile::replace_file;
use tokio::sync::mpsc::{self, Receiver, UnboundedReceiver};
use tokio::task::spawn_blocking;

use super::{REFRESH, Session};
use crate::export::Writer;
use crate::{Advice, Batch, Format, LinkUpdate, RunEvent, SessionJob, Sorting, Table, sql_file};

/// More text than this is sorted here, by code point.
const MOST_SORTED_BYTES: usize = 256 << 20;

#[derive(Clone, Debug)]
pub enum Aside {
    /// It stops at the memory limit, and so never keeps a lock while the person reads.
    Read(String),
    Sort(Sorting),
    Submit(Vec<Arc<RowEdit>>),
    /// Indexes for a statement, which is only planned. Those for `table` come alone, if there are any.
    Advise {
        sql: Arc<str>,
        table: Option<String>,
    },
    /// Only the columns at these places, in this order.
    Export {
        sql: String,
        columns: Vec<usize>,
        format: Format,
        path: PathBuf,
    },
}

#[derive(Debug)]
pub enum Answer {
    Rows(Table),
    Sorted(Sorting),
    Submitted,
    Advice(Vec<Advice>),
    Rejected(Box<Rejection>),
    /// The rows so far.
    Exporting(u64),
    Exported(PathBuf, u64),
    Failed(Failure),
}

impl Session {
    pub(super) async fn aside(&mut self, aside: Aside) -> Result<Answer, Failure> {
        match aside {
            Aside::Read(sql) => self.fetch(&sql).await.map(Answer::Rows),
            Aside::Sort(sorting) => self.sort(sorting).await.map(Answer::Sorted),
            Aside::Export { sql, columns, format, path } => self.export(&sql, columns, format, path).await,
            Aside::Advise { sql, table } => {
                let advising = Box::pin(self.console.advise(person::plan_aside(&sql, &self.target)?));
                let all = tokio::select! {
                    advice = advising => advice?,
                    () = cancelled(&mut self.jobs) => return Err(Failure::new(ErrorCode::Cancelled, crate::CANCELLED)),
                };
                let is_for_table = |advice: &Advice| Some(Name::as_spelled(&advice.table).name) == table;
                let (own, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_for_table);
                Ok(Answer::Advice(if own.is_empty() { others } else { own }))
            }
            Aside::Submit(rows) => {
                let permit = person::confirmed_write(&self.target)?;
                let keeping = Some(&self.database).filter(|_| self.keeps_rows);
                let submitting = self.console.submit(permit, &rows, keeping, cancelled(&mut self.jobs));
                Ok(Box::pin(submitting).await.map_or_else(Answer::Rejected, |()| Answer::Submitted))
            }
        }
    }

    /// The statement is cancelled if `take` ends first.
    async fn read<F: Future<Output = ()>>(
        &mut self,
        sql: &str,
        take: impl FnOnce(Receiver<Output>) -> F,
    ) -> Result<(), Failure> {
        let (permit, (sender, output)) = (person::read_aside(sql, &self.target)?, mpsc::channel(2));
        let taking = async {
            tokio::select! {
                () = take(output) => false,
                () = cancelled(&mut self.jobs) => true,
            }
        };
        match tokio::join!(self.console.run(permit, "", sender), taking) {
            (Ok(_), true) => Err(Failure::new(ErrorCode::Cancelled, crate::CANCELLED)),
            (result, _) => result.map(drop),
        }
    }

    async fn fetch(&mut self, sql: &str) -> Result<Table, Failure> {
        let (mut table, mut room) = (Table::default(), self.memory);
        let (filling, left) = (&mut table, &mut room);
        let take = |mut output: Receiver<Output>| async move {
            while let Some(next) = output.recv().await.filter(|_| *left > 0) {
                *left = left.saturating_sub(if let Output::Rows(batch) = &next { batch.bytes() } else { 0 });
                filling.take(next);
            }
        };
        match self.read(sql, take).await {
            Ok(()) if room > 0 => table.set_complete(true),
            Err(failure) if failure.code != ErrorCode::Cancelled || room > 0 => return Err(failure),
            _ => {}
        }
        Ok(table)
    }

    /// Only the server knows the order of every type, and only this session how its values were written.
    async fn sort(&mut self, sorting: Sorting) -> Result<Sorting, Failure> {
        let Sorting { table, column, .. } = &sorting;
        let (plain, oid) = (table.unsorted(), table.origins().get(*column).map_or(0, |origin| origin.type_oid));
        let values: Vec<_> = (0..plain.row_count()).map(|row| plain.cell(row, *column)).collect();
        let values = serde_json::to_string(&values).unwrap_or_default();
        let named = self.fetch(&format!("SELECT pg_catalog.format_type({oid}, -1)")).await?;
        let sql = format!(
            "SELECT pg_catalog.string_agg(pg_catalog.concat(n), ' ' ORDER BY v::{} {}, n)
             FROM pg_catalog.json_array_elements_text({}) WITH ORDINALITY given(v, n)",
            named.cell(0, 0).unwrap_or("text"),
            if sorting.descending { "DESC" } else { "ASC" },
            quote_literal(&values)
        );
        let places = match values.len() <= MOST_SORTED_BYTES {
            true => self.fetch(&sql).await,
            false => Ok(Table::default()),
        };
        let places = match places {
            Err(failure) if failure.code != ErrorCode::SqlError => return Err(failure),
            // Some types have no order.
            places => places.unwrap_or_default(),
        };
        let order =
            places.cell(0, 0).unwrap_or_default().split(' ').filter_map(|n| n.parse::<usize>().ok()?.checked_sub(1));
        Ok(match plain.in_order(order.collect()) {
            Some(table) => Sorting { table, ..sorting },
            None => sorting.by_text(),
        })
    }

    async fn export(
        &mut self,
        sql: &str,
        columns: Vec<usize>,
        format: Format,
        path: PathBuf,
    ) -> Result<Answer, Failure> {
        let ((to_file, mut pieces), target) = (mpsc::channel::<Option<Output>>(2), path.clone());
        let writing = spawn_blocking(move || {
            let mut count = 0;
            let written = replace_file(&target, |out| {
                let mut writer = None;
                loop {
                    match (pieces.blocking_recv().ok_or(io::ErrorKind::Interrupted)?, &mut writer) {
                        (Some(Output::Columns(all)), _) => writer = Some(Writer::begin(format, &all, &columns, out)?),
                        (Some(Output::Rows(batch)), Some(writer)) => count += write(writer, &batch, out)?,
                        (None, Some(writer)) => return writer.end(out),
                        _ => {}
                    }
                }
            });
            written.map(|()| count)
        });
        let (outbox, tab, file) = (self.outbox.clone(), self.tab, &to_file);
        let take = |mut output: Receiver<Output>| async move {
            let (mut rows, mut told) = (0, Instant::now());
            while let Some(next) = output.recv().await {
                rows += if let Output::Rows(batch) = &next { batch.len() as u64 } else { 0 };
                if file.send(Some(next)).await.is_err() {
                    return;
                } else if told.elapsed() >= REFRESH * 4 {
                    outbox.send(LinkUpdate::Run(tab, RunEvent::Aside(Answer::Exporting(rows))));
                    told = Instant::now();
                }
            }
        };
        let read = self.read(sql, take).await;
        if read.is_ok() {
            let _ = to_file.send(None).await;
        }
        drop(to_file);
        match (writing.await.map_err(io::Error::other).flatten(), read) {
            (Ok(rows), _) => Ok(Answer::Exported(path, rows)),
            (Err(error), Err(failure)) if error.kind() == io::ErrorKind::Interrupted => Err(failure),
            (Err(error), _) => Err(Failure::new(ErrorCode::Refused, sql_file::explain(&path, &error))),
        }
    }
}

fn write(writer: &mut Writer, batch: &Batch, out: &mut dyn io::Write) -> io::Result<u64> {
    (0..batch.len()).try_for_each(|row| writer.row(&|column| batch.cell(row, column), out)).map(|()| batch.len() as u64)
}

pub(super) async fn cancelled(jobs: &mut UnboundedReceiver<SessionJob>) {
    while !matches!(jobs.recv().await, Some(SessionJob::Cancel) | None) {}
}
