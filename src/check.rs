//! `ide99 check`: the guard's verdict on SQL that is not run.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use ide99_core::impact::LockImpact;
use ide99_core::sql::{self, Blocks, Classification, PartKind, TableWork};
use ide99_core::{ConnectionId, InspectPermit, Tier, Verdict, clip, visible};
use ide99_postgres::{ConnectionSpec, Connector, Database};
use serde::Deserialize;
use serde_json::json;

/// As the editor's. Without the rows of its COPY statements, the limit on SQL applies.
const MOST_FILE_MIB: usize = 32;
const TEXT_ONLY: &str =
    "Judged by the text alone. Views, functions and triggers can raise a tier; add --url to follow them.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also follow views, functions and triggers in this database's catalog
    #[arg(long)]
    url: Option<String>,

    /// Read {"sql"} lines and print {"tier","reasons"} lines, judging each as one statement
    #[arg(long)]
    jsonl: bool,

    /// A statement, a migration or a dump; without it, standard input
    file: Option<PathBuf>,
}

struct Judge {
    database: Option<Database>,
    runtime: tokio::runtime::Runtime,
}

pub(crate) fn run(arguments: &Args) -> anyhow::Result<ExitCode> {
    let spec = arguments.url.as_deref().map(ConnectionSpec::parse).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let judge =
        Judge { database: spec.map(|spec| Database::new(ConnectionId::OF_CHECK, Connector::new(spec))), runtime };
    let input: Box<dyn BufRead> = match arguments.file.as_ref().filter(|path| path.as_os_str() != "-") {
        Some(path) => Box::new(io::BufReader::new(
            std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?,
        )),
        None => Box::new(io::stdin().lock()),
    };
    if arguments.jsonl { check_lines(&judge, input) } else { check_script(&judge, input) }
}

fn check_lines(judge: &Judge, input: impl BufRead) -> anyhow::Result<ExitCode> {
    #[derive(Deserialize)]
    struct Line {
        sql: String,
    }
    if judge.database.is_none() {
        eprintln!("{TEXT_ONLY}");
    }
    let mut code = ExitCode::SUCCESS;
    for (index, line) in input.split(b'\n').enumerate() {
        let line = line?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        let answer = match serde_json::from_slice(line) {
            _ if line.is_empty() => continue,
            Ok(Line { sql }) => {
                let sql = sql.trim_start_matches('\u{feff}');
                let verdict = judge.verdict(sql, &sql::classify(sql))?;
                json!({"tier": verdict.tier().as_str(), "reasons": verdict.reasons()})
            }
            // Still one line out for one line in, so that the two stay paired.
            Err(error) => {
                let reason = format!("line {} is not a UTF-8 JSON object with \"sql\": {error}", index + 1);
                eprintln!("ide99: {}", visible(&reason));
                code = ExitCode::from(2);
                json!({"tier": "refuse", "reasons": [reason]})
            }
        };
        writeln!(io::stdout(), "{answer}")?;
    }
    Ok(code)
}

fn check_script(judge: &Judge, input: impl Read) -> anyhow::Result<ExitCode> {
    let mut bytes = Vec::new();
    input.take((MOST_FILE_MIB << 20) as u64 + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(bytes.len() <= MOST_FILE_MIB << 20, "the file is over the limit of {MOST_FILE_MIB} MiB");
    let script = String::from_utf8(bytes).context("the SQL is not UTF-8; save the file as UTF-8")?;
    let script = script.trim_start_matches('\u{feff}');
    let (mut parts, mut for_server) = (Vec::new(), String::new());
    for part in sql::parts(script) {
        if !matches!(part.kind, PartKind::Unusable(_)) {
            for_server.extend([if for_server.is_empty() { "" } else { ";" }, &script[part.span.clone()]]);
        }
        anyhow::ensure!(for_server.len() <= sql::MAX_SQL_BYTES, "the SQL is over the limit of 1 MiB");
        parts.push(part);
    }
    anyhow::ensure!(!parts.is_empty(), "there is no statement to check");
    let mut statements = sql::classify_script(&for_server).into_iter();

    let (mut out, mut whole) = (io::BufWriter::new(io::stdout().lock()), Tier::Read);
    let (mut line, mut counted_to) = (1, 0);
    for part in &parts {
        line += sql::line_breaks(&script[counted_to..part.span.start]);
        counted_to = part.span.start;
        let text = &script[part.span.clone()];
        let (tier, notes) = if let PartKind::Unusable(why) = &part.kind {
            (Tier::Refuse, vec![why.clone()])
        } else {
            let statement = statements.next().with_context(|| format!("line {line} cannot be read as SQL"))?;
            let verdict = judge.verdict(text, &statement.classification)?;
            let mut notes = verdict.reasons();
            if let PartKind::Copy(rows) = &part.kind {
                notes
                    .push(format!("the editor can run it; lines of data: {}", sql::line_breaks(&script[rows.clone()])));
            }
            notes.extend(judge.locks(text)?.iter().flat_map(describe));
            (verdict.tier(), notes)
        };
        writeln!(out, "{:<9}  line {line}: {}", tier.as_str(), visible(&sql::summary(text)))?;
        for note in notes {
            writeln!(out, "{:11}- {}", "", visible(&note).replace('\n', " "))?;
        }
        whole = whole.max(tier);
    }
    if parts.len() > 1 {
        writeln!(out, "\nHighest tier: {}", whole.as_str())?;
    }
    if judge.database.is_none() {
        writeln!(out, "\n{TEXT_ONLY}")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl Judge {
    fn verdict(&self, statement: &str, classification: &Classification) -> anyhow::Result<Verdict> {
        let Some(database) = &self.database else { return Ok(classification.verdict().clone()) };
        let permit = InspectPermit::for_check(statement, classification.clone());
        Ok(classification.verdict_with(&self.runtime.block_on(database.inspect(permit))?))
    }

    fn locks(&self, statement: &str) -> anyhow::Result<Vec<LockImpact>> {
        Ok(match &self.database {
            Some(database) => self
                .runtime
                .block_on(database.advise(InspectPermit::for_check(statement, Classification::default())))?,
            None => sql::lock_advice(statement).into_iter().map(LockImpact::from).collect(),
        })
    }
}

fn describe(LockImpact { advice, size_bytes, holders }: &LockImpact) -> Vec<String> {
    let blocks = match advice.lock.blocks() {
        Blocks::OtherDdl => "other DDL",
        Blocks::Writes => "writes",
        Blocks::ReadsAndWrites => "reads and writes",
    };
    let work = match advice.work {
        TableWork::None => "",
        TableWork::MayScan => "; may scan the table",
        TableWork::Scans => "; scans the table",
        TableWork::MayRewrite => "; may rewrite the table",
        TableWork::Rewrites => "; rewrites the table",
    };
    let size = size_bytes.map(|bytes| format!(" ({:.1} MiB)", bytes as f64 / f64::from(1 << 20))).unwrap_or_default();
    let mut notes =
        vec![format!("{} lock on {}{size} blocks {blocks}{work}", advice.lock.as_str(), advice.tables(usize::MAX))];
    notes.extend(
        holders
            .iter()
            .map(|holder| format!("would wait for PID {} ({}): {}", holder.pid, holder.user, clip(&holder.query, 80))),
    );
    notes.extend(advice.safer.map(|safer| format!("safer: {}", safer.as_str())));
    notes
}
