//! A tool call, parsed and judged by its text.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::arguments::{Arguments, for_log};
use super::build::Built;
use super::{
    EditorWork, Named, Output, Setting, SqlWork, Tool, ToolSpec, Transaction, Work, build, migration, settings,
};
use crate::sql::phrase::Lexemes;
use crate::sql::{self, Classification, KnownReads, Name};
use crate::undo::ChangeId;
use crate::{ErrorCode, Failure, Listing, Page, Report, Tier, clip};

const MAX_NAME_CHARS: usize = 100;
const MAX_REASON_CHARS: usize = 2_000;
const MAX_PARAMETERS: usize = 65_535;
const MAX_DESCRIBED: usize = 200;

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
    pub settings: Vec<Setting>,
    pub reason: Option<String>,
    /// Equal for writes that differ only in comments, spacing and letter case; 0 for anything else.
    pub fingerprint: u64,
    /// The object of a statement that ide99 built, until its name has been resolved.
    pub named: Option<Named>,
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

    /// A message that was too long to be read, for the log. `tool` is empty where its start did not name one.
    pub fn unread(tool: &str) -> Self {
        let failure = Failure::new(ErrorCode::InvalidArguments, "The message is over the limit of 8 MiB");
        Self { plan: Err(failure), ..Self::parse(tool, Value::Null) }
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
        let work = Work::Sql(SqlWork {
            statements: spans,
            steps: Vec::new(),
            transaction,
            output: Output::Script,
            prefix_chars: 0,
        });
        let plan = Arc::new(Plan { sql, classification, ..Plan::new(work) });
        let (tool, logged_arguments) = Default::default();
        (Self { tool, logged_arguments, connection: None, plan: Ok(plan.clone()), tier: None }, plan)
    }

    /// The same call with its statement built for the object that its name was found to mean.
    pub(crate) fn meaning(&self, meant: &Name) -> Option<(Self, Arc<Plan>)> {
        let plan = self.plan.as_ref().ok()?;
        let mut sql = plan.sql.clone();
        sql.replace_range(plan.named.as_ref()?.span.clone(), &meant.to_string());
        let rebuilt = write(sql, Page::default());
        let plan = Arc::new(Plan { reason: plan.reason.clone(), fingerprint: plan.fingerprint, ..rebuilt });
        Some((Self { plan: Ok(plan.clone()), ..self.clone() }, plan))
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

    /// Empty for a call that is one transaction, or one statement.
    pub fn steps(&self) -> &[super::Step] {
        self.plan.as_deref().map_or(&[], Plan::steps)
    }

    pub fn settings(&self) -> &[Setting] {
        self.plan.as_deref().map_or(&[], |plan| &plan.settings)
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
    pub(super) fn new(work: Work) -> Self {
        Self {
            work,
            sql: String::new(),
            classification: Classification::default(),
            timeout: None,
            settings: Vec::new(),
            reason: None,
            fingerprint: 0,
            named: None,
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
            ..Self::new(Work::Sql(SqlWork { statements, steps: Vec::new(), transaction, output, prefix_chars: 0 }))
        }
    }

    /// The same work with other text, which differs only inside its queries.
    pub(crate) fn with_sql(&self, sql: String, known: &mut KnownReads) -> Self {
        let mut work = self.work.clone();
        let mut classification = match &mut work {
            Work::Sql(work) if work.output == Output::Script => {
                let Self { classification, work: edited, .. } =
                    migration::plan(&sql, work.transaction == Transaction::RolledBack);
                if let Work::Sql(edited) = edited {
                    (work.statements, work.steps) = (edited.statements, edited.steps);
                }
                classification
            }
            work => {
                match work {
                    Work::Sql(work) => work.statements = std::iter::once(0..sql.len()).collect(),
                    Work::Report(Report::IndexAdvice { sql: own, .. } | Report::GenericPlan { sql: own, .. }) => {
                        *own = sql[self.sql.len() - own.len()..].to_owned();
                    }
                    _ => {}
                }
                // The tier is that of the agent's own text, so sqlparser need not judge again.
                known.recall_or(&sql, |sql| {
                    sql::classify_statement(&sql[sql::split(sql).pop().unwrap_or_default()], false)
                })
            }
        };
        settings::judge(&self.settings, &mut classification);
        Self {
            work,
            sql,
            classification,
            settings: self.settings.clone(),
            reason: self.reason.clone(),
            named: None,
            ..*self
        }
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

    pub(crate) fn steps(&self) -> &[super::Step] {
        if let Work::Sql(work) = &self.work { &work.steps } else { &[] }
    }

    pub(crate) fn is_plain_write(&self) -> bool {
        self.transaction() == Some(Transaction::Committed) && !self.is_job()
    }

    /// Whether the effect outlasts the call.
    pub(crate) fn lasts(&self) -> bool {
        matches!(self.transaction(), Some(Transaction::Committed | Transaction::None | Transaction::Steps))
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
    let mut plan = match spec.tool {
        Tool::DbQueryReadonly => {
            Plan::statement(sql.into(), known.classify(sql), Transaction::ReadOnly, Output::Rows(page))
        }
        Tool::DbExplain if sql::parameter_count(sql) > 0 => {
            let as_json = arguments.text("format") == Some("json");
            planned(sql, &arguments, |sql| Report::GenericPlan { sql, as_json, page })?
        }
        Tool::DbExplainAnalyze if sql::parameter_count(sql) > 0 => {
            return Err("A statement with $1 cannot be run. Put in values, or use db_explain".to_owned());
        }
        Tool::DbExplain => explain("EXPLAIN (FORMAT JSON) ", sql, &arguments)?,
        Tool::DbExplainAnalyze => explain("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ", sql, &arguments)?,
        Tool::SchemaList => {
            let schema = arguments.filled("schema").map(Name::part);
            let (kind, pattern, with_columns) = (owned("kind"), owned("pattern"), arguments.flag("columns"));
            report(Report::SchemaList { listing: Listing { schema, kind, pattern, with_columns }, page })
        }
        Tool::SchemaDescribe => report(describe(&arguments)?),
        Tool::ResultLastGet => editor(EditorWork::LastResult(page)),
        Tool::EditorCurrentQuery => editor(EditorWork::CurrentQuery(page)),
        Tool::HealthStatus => report(Report::Health { page }),
        Tool::ConnectionCurrent => report(Report::Connection),
        Tool::ActivityList => report(Report::Activity { page }),
        Tool::SlowQueries => report(Report::SlowQueries {
            order_by: owned("order_by").unwrap_or_else(|| Report::ORDERS[0].into()),
            page,
        }),
        Tool::IndexAdvise if sql.trim().is_empty() => report(Report::WorkloadAdvice {
            budget_bytes: arguments.integer("budget_mb").map(|mb: u64| mb * 1_000_000),
            page,
        }),
        Tool::IndexAdvise => planned(sql, &arguments, |sql| Report::IndexAdvice { written: sql.clone(), sql, page })?,
        Tool::EditorPropose if sql.len() > sql::MAX_SQL_BYTES => return Err("sql is over the limit of 1 MiB".into()),
        Tool::EditorPropose => {
            let title = arguments.filled("title").map(|title| clip(title, MAX_NAME_CHARS).into_owned());
            editor(EditorWork::Propose { sql: sql.to_owned(), title })
        }
        Tool::DbQueryWrite => write(sql.to_owned(), page),
        Tool::DbDdl => migration::plan(sql, arguments.flag("dry_run")),
        Tool::IndexCreateConcurrently => built(build::create_index(&arguments)?, page),
        Tool::VacuumAnalyze => built(build::vacuum(&arguments)?, page),
        Tool::DbDrop => built(build::drop(&arguments)?, page),
        Tool::DbTruncate => built(build::truncate(&arguments)?, page),
        Tool::PgTerminateBackend => {
            let pid = arguments.integer("pid").unwrap_or_default();
            Plan { sql: format!("SELECT pg_terminate_backend({pid})"), ..Plan::new(Work::Terminate { pid }) }
        }
    };
    plan.settings = settings::read(arguments.pairs("settings"))?;
    settings::judge(&plan.settings, &mut plan.classification);
    let reason = arguments.filled("reason").map(|reason| clip(reason, MAX_REASON_CHARS).into_owned());
    let fingerprint = if plan.lasts() && plan.sql.len() <= sql::MAX_SQL_BYTES { plan.hash_tokens() } else { 0 };
    Ok(Plan { fingerprint, timeout: arguments.integer("timeout_ms").map(Duration::from_millis), reason, ..plan })
}

fn describe(arguments: &Arguments) -> Result<Report, String> {
    let name = |text: &str| {
        let name = Name::as_spelled(text);
        Name { schema: name.schema.or(arguments.filled("schema").map(Name::part)), ..name }
    };
    let (one, page) = (arguments.filled("table").map(name), arguments.page());
    let several: Vec<_> = arguments.list("tables").map(name).collect();
    match (one, several.len()) {
        (Some(name), 0) => Ok(Report::SchemaDescribe { name, page }),
        (None, 0) => Err("schema_describe needs the argument table, or tables".to_owned()),
        (one, ..=MAX_DESCRIBED) => {
            Ok(Report::SchemaDescribeSeveral { names: one.into_iter().chain(several).collect(), page })
        }
        _ => Err(format!("tables may have at most {MAX_DESCRIBED} names")),
    }
}

fn built(Built { sql, named }: Built, page: Page) -> Plan {
    Plan { named, ..write(sql, page) }
}

fn write(sql: String, page: Page) -> Plan {
    let classification = sql::classify(&sql);
    let transaction = if classification.needs_no_transaction { Transaction::None } else { Transaction::Committed };
    Plan::statement(sql, classification, transaction, Output::Rows(page))
}

/// A report on a statement that is only planned.
fn planned(statement: &str, arguments: &Arguments, report: impl FnOnce(String) -> Report) -> Result<Plan, String> {
    if sql::parameter_count(statement) > MAX_PARAMETERS {
        return Err(format!("A statement may have at most {MAX_PARAMETERS} parameters"));
    }
    let statement = sql::plannable(statement);
    let plan = explain("EXPLAIN (FORMAT JSON) ", &statement, arguments)?;
    Ok(Plan { work: Work::Report(report(statement)), ..plan })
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
