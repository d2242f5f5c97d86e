//! A tool call, parsed and judged by its text.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::arguments::{Arguments, for_log};
use super::{EditorWork, Output, SqlWork, Tool, ToolSpec, Transaction, Work, build};
use crate::sql::phrase::Lexemes;
use crate::sql::{self, Classification, KnownReads, Name};
use crate::undo::ChangeId;
use crate::{ErrorCode, Failure, Page, Report, Tier, clip};

const MAX_NAME_CHARS: usize = 100;
const MAX_REASON_CHARS: usize = 2_000;

/// What an agent asked for. Only [`Request::parse`] makes one, so its tier always belongs to its SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    tool: String,
    logged_arguments: String,
    /// The name of the connection that it asks for, in lower case.
    pub(crate) connection: Option<String>,
    pub(crate) plan: Result<Arc<Plan>, Failure>,
    pub(crate) tier: Option<Tier>,
}

/// A request that may run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub work: Work,
    /// What the dialog shows and the guard judged. Empty for tools that take no SQL.
    pub sql: String,
    pub classification: Classification,
    pub timeout: Option<Duration>,
    pub reason: Option<String>,
    /// Equal for writes that differ only in comments, spacing and letter case; 0 for anything else.
    pub fingerprint: u64,
}

impl Request {
    /// Never fails: a bad call is a request too, which the core logs and turns down.
    pub fn parse(tool: &str, arguments: Value) -> Self {
        Self::parse_with(&mut KnownReads::default(), tool, arguments)
    }

    /// The same, but quicker for a read like one that `known` has seen.
    pub fn parse_with(known: &mut KnownReads, tool: &str, arguments: Value) -> Self {
        let logged = if arguments.is_null() { "{}".to_owned() } else { for_log(&arguments).to_string() };
        // Apart from the plan, so that a bad call is logged under its connection too.
        let connection = arguments["connection"].as_str().filter(|name| !name.trim().is_empty()).map(str::to_lowercase);
        let spec = ToolSpec::named(tool);
        let tool = clip(tool, MAX_NAME_CHARS).into_owned();
        let plan =
            spec.ok_or_else(|| format!("There is no tool \"{tool}\"")).and_then(|spec| plan(known, spec, arguments));
        let judged = plan.as_ref().map_or(Tier::Read, |plan| plan.classification.verdict.tier());
        let plan = plan
            .map_err(|problem| Failure::new(ErrorCode::InvalidArguments, problem))
            .and_then(Plan::admit)
            .map(Arc::new);
        Self { tool, logged_arguments: logged, connection, plan, tier: spec.map(|spec| spec.tier.max(judged)) }
    }

    /// How the person's undo appears in the log. It has no plan, so it cannot run as a call.
    pub(crate) fn of_undo(changes: &[ChangeId]) -> Self {
        let ids: Vec<_> = changes.iter().map(|change| change.0.to_string()).collect();
        Self::parse("undo", serde_json::json!({"changes": ids}))
    }

    /// The person's own statements, to be previewed as a script. Nothing of it is logged, and it is no call.
    pub(crate) fn of_person(statements: &[&str], transaction: Transaction) -> (Self, Arc<Plan>) {
        let (mut sql, mut spans, mut classification) = (String::new(), Vec::new(), Classification::default());
        for statement in statements {
            sql += if sql.is_empty() { "" } else { ";\n" };
            spans.push(sql.len()..sql.len() + statement.len());
            sql += statement;
            classification.absorb(&sql::classify(statement));
        }
        let work = Work::Sql(SqlWork { statements: spans, transaction, output: Output::Script, prefix_chars: 0 });
        let plan = Arc::new(Plan { sql, classification, ..Plan::new(work) });
        let (tool, logged_arguments) = Default::default();
        (Self { tool, logged_arguments, connection: None, plan: Ok(plan.clone()), tier: None }, plan)
    }

    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The arguments as JSON, with passwords masked.
    pub fn logged_arguments(&self) -> &str {
        &self.logged_arguments
    }

    /// The SQL, if ide99 built it from the call's arguments.
    pub fn built_sql(&self) -> Option<&str> {
        let takes_sql = |spec: &ToolSpec| spec.arguments.iter().any(|argument| argument.name == "sql");
        self.sql().filter(|_| !ToolSpec::named(&self.tool).is_some_and(takes_sql))
    }

    pub fn statement_count(&self) -> usize {
        match self.plan.as_deref() {
            Ok(Plan { work: Work::Sql(work), .. }) => work.statements.len(),
            _ => 0,
        }
    }

    /// Whether the call, if it succeeds, leaves a change in the database.
    pub fn commits(&self) -> bool {
        self.plan.as_ref().is_ok_and(|plan| plan.lasts())
    }

    /// The SQL that the call would run or plan, unmasked.
    pub fn sql(&self) -> Option<&str> {
        self.plan.as_ref().ok().map(|plan| plan.sql.as_str()).filter(|sql| !sql.is_empty())
    }
}

impl Plan {
    fn new(work: Work) -> Self {
        Self {
            work,
            sql: String::new(),
            classification: Classification::default(),
            timeout: None,
            reason: None,
            fingerprint: 0,
        }
    }

    pub(crate) fn statement(
        sql: String,
        classification: Classification,
        transaction: Transaction,
        output: Output,
    ) -> Self {
        let statements = std::iter::once(0..sql.len()).collect();
        Self {
            sql,
            classification,
            ..Self::new(Work::Sql(SqlWork { statements, transaction, output, prefix_chars: 0 }))
        }
    }

    /// The same work with other text, which differs only inside its queries.
    pub(crate) fn with_sql(&self, sql: String) -> Self {
        let mut work = self.work.clone();
        let classification = match &mut work {
            Work::Sql(work) if work.output == Output::Script => {
                let Self { classification, work: edited, .. } = script(&sql, false);
                work.statements = if let Work::Sql(edited) = edited { edited.statements } else { Vec::new() };
                classification
            }
            work => {
                match work {
                    Work::Sql(work) => work.statements = std::iter::once(0..sql.len()).collect(),
                    Work::Report(Report::IndexAdvice { sql: Some(own), .. }) => {
                        *own = sql[self.sql.len() - own.len()..].to_owned();
                    }
                    _ => {}
                }
                // The tier is that of the agent's own text, so sqlparser need not judge again.
                sql::classify_statement(&sql[sql::split(&sql).pop().unwrap_or_default()], false)
            }
        };
        Self { work, sql, classification, reason: self.reason.clone(), ..*self }
    }

    /// Turns down what no approval could allow.
    fn admit(self) -> Result<Self, Failure> {
        let found = &self.classification;
        let reasons = found.verdict.reasons();
        let first = reasons.first().map_or("", String::as_str);
        let (code, message) = match &self.work {
            _ if found.malformed => (ErrorCode::SqlError, format!("Invalid SQL: {first}")),
            _ if found.verdict.tier() == Tier::Refuse => (ErrorCode::Refused, format!("Refused: {first}")),
            Work::Sql(SqlWork { transaction: Transaction::ReadOnly, .. }) | Work::Report(_) if found.changes => {
                (ErrorCode::WrongTool, format!("This tool only reads, and {first}. Use db_query_write or db_ddl"))
            }
            Work::Sql(work) if found.needs_no_transaction && work.transaction != Transaction::None => (
                ErrorCode::Refused,
                "Refused: VACUUM, CONCURRENTLY and the like cannot run in a transaction, so they cannot be part of a \
                 script or a dry run. Send that statement alone"
                    .to_owned(),
            ),
            _ => return Ok(self),
        };
        Err(Failure { reasons: reasons.into(), ..Failure::new(code, message) })
    }

    pub(crate) fn transaction(&self) -> Option<Transaction> {
        match &self.work {
            Work::Sql(work) => Some(work.transaction),
            Work::Report(_) | Work::Editor(_) | Work::Terminate { .. } => None,
        }
    }

    /// A migration, an index build or a vacuum: work that may take longer than any client waits.
    pub(crate) fn is_job(&self) -> bool {
        let is_script = matches!(self.work, Work::Sql(SqlWork { output: Output::Script, .. }));
        let verbs =
            ["create", "alter", "drop", "truncate", "refresh", "reindex", "cluster", "vacuum", "analyze", "analyse"];
        self.lasts() && (is_script || verbs.into_iter().any(|verb| starts_with(&self.sql, verb)))
    }

    /// Whether the effect outlasts the call.
    pub(crate) fn lasts(&self) -> bool {
        matches!(self.transaction(), Some(Transaction::Committed | Transaction::None))
    }

    fn hash_tokens(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let lexemes = Lexemes::new(&self.sql);
        lexemes.phrase().items.iter().filter(|item| item.word() != ";").for_each(|item| item.value.hash(&mut hasher));
        hasher.finish()
    }
}

fn starts_with(sql: &str, word: &str) -> bool {
    let first = sql::lex(sql).find(|token| !token.is_trivia());
    first.is_some_and(|token| sql[token.start..token.end].eq_ignore_ascii_case(word))
}

fn plan(known: &mut KnownReads, spec: &ToolSpec, arguments: Value) -> Result<Plan, String> {
    let arguments = Arguments::check(spec, arguments)?;
    let page = arguments.page();
    let owned = |name| arguments.filled(name).map(str::to_owned);
    let sql = arguments.text("sql").unwrap_or_default().trim_start_matches('\u{feff}');
    let report = |report| Plan::new(Work::Report(report));
    let editor = |work| Plan::new(Work::Editor(work));
    let plan = match spec.tool {
        Tool::DbQueryReadonly => {
            Plan::statement(sql.into(), known.classify(sql), Transaction::ReadOnly, Output::Rows(page))
        }
        Tool::DbExplain => explain("EXPLAIN (FORMAT JSON) ", sql, &arguments)?,
        Tool::DbExplainAnalyze => explain("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ", sql, &arguments)?,
        Tool::SchemaList => {
            let schema = arguments.filled("schema").map(Name::part);
            report(Report::SchemaList { schema, kind: owned("kind"), pattern: owned("pattern"), page })
        }
        Tool::SchemaDescribe => {
            let mut name = Name::as_spelled(arguments.filled("table").ok_or("table must not be empty")?);
            name.schema = name.schema.or(arguments.filled("schema").map(Name::part));
            report(Report::SchemaDescribe { name, page })
        }
        Tool::ResultLastGet => editor(EditorWork::LastResult(page)),
        Tool::EditorCurrentQuery => editor(EditorWork::CurrentQuery(page)),
        Tool::HealthStatus => report(Report::Health { page }),
        Tool::ConnectionCurrent => report(Report::Connection),
        Tool::ActivityList => report(Report::Activity { page }),
        Tool::SlowQueries => report(Report::SlowQueries {
            order_by: owned("order_by").unwrap_or_else(|| Report::ORDERS[0].into()),
            page,
        }),
        Tool::IndexAdvise if sql.trim().is_empty() => report(Report::IndexAdvice { sql: None, page }),
        Tool::IndexAdvise => Plan {
            work: Work::Report(Report::IndexAdvice { sql: Some(sql.to_owned()), page }),
            ..explain("EXPLAIN (FORMAT JSON) ", sql, &arguments)?
        },
        Tool::EditorPropose if sql.len() > sql::MAX_SQL_BYTES => return Err("sql is over the limit of 1 MiB".into()),
        Tool::EditorPropose => {
            let title = arguments.filled("title").map(|title| clip(title, MAX_NAME_CHARS).into_owned());
            editor(EditorWork::Propose { sql: sql.to_owned(), title })
        }
        Tool::DbQueryWrite => write(sql.to_owned(), page),
        Tool::DbDdl => script(sql, arguments.flag("dry_run")),
        Tool::IndexCreateConcurrently => write(build::create_index(&arguments)?, page),
        Tool::VacuumAnalyze => write(build::vacuum(&arguments)?, page),
        Tool::DbDrop => write(build::drop(&arguments)?, page),
        Tool::DbTruncate => write(build::truncate(&arguments)?, page),
        Tool::PgTerminateBackend => {
            let pid = arguments.integer("pid").unwrap_or_default();
            Plan { sql: format!("SELECT pg_terminate_backend({pid})"), ..Plan::new(Work::Terminate { pid }) }
        }
    };
    let reason = arguments.filled("reason").map(|reason| clip(reason, MAX_REASON_CHARS).into_owned());
    let fingerprint = if plan.lasts() && plan.sql.len() <= sql::MAX_SQL_BYTES { plan.hash_tokens() } else { 0 };
    Ok(Plan { fingerprint, timeout: arguments.integer("timeout_ms").map(Duration::from_millis), reason, ..plan })
}

fn write(sql: String, page: Page) -> Plan {
    let classification = sql::classify(&sql);
    let transaction = if classification.needs_no_transaction { Transaction::None } else { Transaction::Committed };
    Plan::statement(sql, classification, transaction, Output::Rows(page))
}

fn explain(prefix: &str, statement: &str, arguments: &Arguments) -> Result<Plan, String> {
    if starts_with(statement, "explain") {
        return Err("sql must be the statement itself, without EXPLAIN".to_owned());
    }
    let sql = format!("{prefix}{statement}");
    let classification = sql::classify(if sql::split(statement).is_empty() { "" } else { &sql });
    let transaction = if classification.changes && prefix.contains("ANALYZE") {
        Transaction::RolledBack
    } else {
        Transaction::ReadOnly
    };
    let output = Output::Plan { as_json: arguments.text("format") == Some("json"), page: arguments.page() };
    let mut plan = Plan::statement(sql, classification, transaction, output);
    if let Work::Sql(work) = &mut plan.work {
        work.prefix_chars = u32::try_from(prefix.len()).unwrap_or_default();
    }
    Ok(plan)
}

fn script(sql: &str, dry_run: bool) -> Plan {
    let mut classification = Classification::default();
    let mut statements = Vec::new();
    for statement in sql::classify_script(sql).into_iter().filter(|statement| !statement.is_wrapper) {
        classification.absorb(&statement.classification);
        statements.push(statement.span);
    }
    if statements.is_empty() {
        classification = sql::classify("");
    }
    let transaction = match statements.len() {
        _ if dry_run => Transaction::RolledBack,
        1 if classification.needs_no_transaction => Transaction::None,
        _ => Transaction::Committed,
    };
    let work = Work::Sql(SqlWork { statements, transaction, output: Output::Script, prefix_chars: 0 });
    Plan { sql: sql.to_owned(), classification, ..Plan::new(work) }
}
