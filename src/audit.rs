//! `ide99 audit show` and `ide99 audit verify`.

use std::io::{BufWriter, IsTerminal, Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use ide99_audit::{Decision, Event, Filter, Record, Timestamp, parse_time};
use ide99_core::{clip, visible};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// List the log, oldest first
    Show(Show),
    /// Check the hash chain, and that every write follows a person's approval
    Verify {
        /// Also require a line with this hash, as an earlier run printed it
        #[arg(long, value_name = "HASH")]
        anchor: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Show {
    /// Part of a client's name, or a whole client_id
    #[arg(long)]
    client: Option<String>,

    /// Part of a connection's name
    #[arg(long)]
    connection: Option<String>,

    /// Part of a tool's name
    #[arg(long)]
    tool: Option<String>,

    /// Only calls that were allowed, or only those denied
    #[arg(long, value_parser = ["allow", "deny"], ignore_case = true)]
    decision: Option<String>,

    /// From this time: 2026-03-01, "2026-03-01 14:30" (UTC), RFC 3339, or an age such as 2h
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,

    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,

    /// Only the newest N matching lines
    #[arg(long, value_name = "N")]
    last: Option<usize>,

    /// Print the log's own lines, not a table
    #[arg(long)]
    jsonl: bool,
}

pub(crate) fn run(log: &Path, action: Action) -> anyhow::Result<ExitCode> {
    match action {
        Action::Show(arguments) => show(log, arguments).map(|()| ExitCode::SUCCESS),
        Action::Verify { anchor } => verify(log, anchor.as_deref()),
    }
}

fn show(log: &Path, arguments: Show) -> anyhow::Result<()> {
    let Show { client, connection, tool, decision, since, until, last, jsonl } = arguments;
    let decision = decision.map(|it| if it.eq_ignore_ascii_case("allow") { Decision::Allow } else { Decision::Deny });
    let filter = Filter { client, connection, tool, decision, since, until };
    let wanted = |record: &Result<Record, _>| record.as_ref().map_or(true, |record| filter.matches(record));
    let records: Box<dyn Iterator<Item = _>> = match last {
        None => Box::new(ide99_audit::oldest_first(log)?.filter(wanted)),
        Some(count) => {
            let newest: Vec<_> = ide99_audit::newest_first(log)?.filter(wanted).take(count).collect();
            Box::new(newest.into_iter().rev())
        }
    };
    let mut records = records.peekable();
    let (is_terminal, mut out) = (stdout().is_terminal(), BufWriter::new(stdout().lock()));
    if records.peek().is_none() {
        eprintln!("No matching lines in {}.", log.display());
    } else if !jsonl {
        writeln!(out, "{}", row(["TIME (UTC)", "CLIENT", "CONNECTION", "TOOL", "TIER", "WHAT HAPPENED", "CALL"]))?;
    }
    for record in records {
        let record = record?;
        match (jsonl, is_terminal) {
            (true, true) => writeln!(out, "{}", visible(&record.line))?,
            (true, false) => writeln!(out, "{}", record.line)?,
            (false, _) => writeln!(out, "{}", table_row(&record))?,
        }
    }
    Ok(out.flush()?)
}

fn table_row(record: &Record) -> String {
    let time = record.time.get(..19).unwrap_or(&record.time).replace('T', " ");
    let [client, connection, tool, tier, by] =
        [&record.client_name, &record.connection, &record.tool, &record.tier, &record.decided_by]
            .map(|field| field.as_deref().filter(|text| !text.is_empty()).unwrap_or("-"));
    let happened = match (record.event, record.decision, record.outcome, &record.error) {
        _ if record.joined.is_some() => "joined an identical call".to_owned(),
        (Event::Decision, Some(Decision::Allow), ..) => format!("allowed by {by}"),
        (Event::Decision, _, _, error) => format!("deny: {}", error.as_deref().unwrap_or(by)),
        (Event::Outcome, _, Some(outcome), Some(error)) => format!("{}: {error}", outcome.as_str()),
        (Event::Outcome, _, Some(outcome), None) => match record.rows_affected {
            Some(rows) => format!("{}, rows: {rows}", outcome.as_str()),
            None => outcome.as_str().to_owned(),
        },
        (event, ..) => event.as_str().to_owned(),
    };
    row([&time, client, connection, tool, tier, &happened, &record.summary()])
}

/// Agents choose most of this text, so each cell is kept to its width and to one line.
fn row(cells: [&str; 7]) -> String {
    let cells = cells.iter().zip([19, 18, 24, 25, 9, 25, 100]).map(|(text, width)| {
        let line = clip(text, 10 * width).split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        format!("{:1$}", clip(&visible(&line), width), width + 1)
    });
    cells.collect::<Vec<_>>().join(" ").trim_end().to_owned()
}

fn verify(log: &Path, anchor: Option<&str>) -> anyhow::Result<ExitCode> {
    let found = ide99_audit::verify(log, anchor.map(str::trim))?;
    let mut out = stdout().lock();
    for note in &found.notes {
        writeln!(out, "note: {}", visible(&note.to_string()))?;
    }
    let lost = anchor.filter(|_| !found.anchor_found).map(|hash| format!("no line has the hash {hash}"));
    if let Some(failure) = found.failure.map(|finding| finding.to_string()).or(lost) {
        writeln!(out, "FAILED: {}", visible(&failure))?;
        return Ok(ExitCode::FAILURE);
    }
    writeln!(
        out,
        "OK: the chain is whole, and every write follows a person's approval.\n\
         lines: {}, calls: {}, approved writes: {}, still running: {}\nlast hash: {}",
        found.lines, found.calls, found.approved_writes, found.open_calls, found.head
    )?;
    Ok(ExitCode::SUCCESS)
}
