//! The 20 tools: their tiers, arguments and the words that teach a model when to use them.

use crate::{Report, Tier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    DbQueryReadonly,
    DbExplain,
    DbExplainAnalyze,
    SchemaList,
    SchemaDescribe,
    ResultLastGet,
    EditorCurrentQuery,
    HealthStatus,
    ConnectionCurrent,
    ActivityList,
    SlowQueries,
    IndexAdvise,
    EditorPropose,
    DbQueryWrite,
    DbDdl,
    IndexCreateConcurrently,
    VacuumAnalyze,
    DbDrop,
    DbTruncate,
    PgTerminateBackend,
}

#[derive(Clone, Copy, Debug)]
pub struct ToolSpec {
    pub tool: Tool,
    pub name: &'static str,
    /// The least tier of a call; its SQL may raise it.
    pub tier: Tier,
    pub description: &'static str,
    pub arguments: &'static [Argument],
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: &'static str,
    pub kind: ArgumentKind,
    pub required: bool,
    /// May be empty.
    pub description: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum ArgumentKind {
    Text,
    Choice(&'static [&'static str]),
    TextList,
    /// An object whose values are strings, numbers or booleans.
    Pairs,
    Flag,
    Integer {
        min: u64,
        max: u64,
    },
}

use ArgumentKind::{Choice, Flag, Integer, Pairs, Text, TextList};

const fn required(name: &'static str, kind: ArgumentKind, description: &'static str) -> Argument {
    Argument { name, kind, required: true, description }
}

const fn optional(name: &'static str, kind: ArgumentKind, description: &'static str) -> Argument {
    Argument { name, kind, required: false, description }
}

const COUNT: ArgumentKind = Integer { min: 0, max: i32::MAX as u64 };
const SQL: Argument = required("sql", Text, "One statement");
const TABLE: Argument = required("table", Text, "name or schema.name");
const REASON: Argument = optional("reason", Text, "Why; shown to the person");
/// Explained once, in the server's instructions and by `connection_current`, as every tool takes it.
const CONNECTION: Argument = optional("connection", Text, "");
const CASCADE: Argument = optional("cascade", Flag, "");
const TIMEOUT: Argument = optional("timeout_ms", Integer { min: 1, max: 3_600_000 }, "Default 30000");
const SETTINGS: Argument = optional("settings", Pairs, "Planner switches, work_mem; role or app.* asks");
const FORMAT: Argument = optional("format", Choice(&["text", "json"]), "");
const MAX_ROWS: Argument = optional("max_rows", Integer { min: 1, max: 10_000 }, "Default 200");
const MAX_CHARS: Argument = optional("max_chars", Integer { min: 1, max: 1_000_000 }, "Default 8000");
const OFFSET: Argument = optional("offset", COUNT, "");
const CELL_OFFSET: Argument = optional("cell_offset", COUNT, "Continues a cut cell");

#[rustfmt::skip]
const DROP_KINDS: &[&str] = &[
    "table", "index", "view", "materialized_view", "foreign_table", "sequence", "schema", "type", "domain", "function",
    "procedure", "extension",
];

/// Every tool, in the order that `tools/list` gives them.
pub const TOOLS: [ToolSpec; 20] = [
    ToolSpec {
        tool: Tool::DbQueryReadonly,
        name: "db_query_readonly",
        tier: Tier::Read,
        description: "Run one SELECT, SHOW or EXPLAIN, read-only. Values come as psql's text. Use ORDER BY when paging.",
        arguments: &[SQL, SETTINGS, TIMEOUT, MAX_ROWS, MAX_CHARS, OFFSET, CELL_OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::DbExplain,
        name: "db_explain",
        tier: Tier::Read,
        description: "Show a statement's plan and what stands out in it, without running it. Takes $1. Leave out the word EXPLAIN.",
        arguments: &[SQL, FORMAT, SETTINGS, MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::DbExplainAnalyze,
        name: "db_explain_analyze",
        tier: Tier::Read,
        description: "Run a statement for its real timings: slowest nodes, bad estimates, spills. A write asks first and is rolled back.",
        arguments: &[SQL, FORMAT, SETTINGS, TIMEOUT, MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::SchemaList,
        name: "schema_list",
        tier: Tier::Read,
        description: "List tables, views and other objects. Start here, with columns=true. kind=column finds columns by name or comment.",
        arguments: &[
            optional("schema", Text, ""),
            optional("kind", Choice(Report::KINDS), ""),
            optional("pattern", Text, "Part of a name, or a LIKE pattern"),
            optional("columns", Flag, "Add columns and keys"),
            MAX_ROWS,
            MAX_CHARS,
            OFFSET,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::SchemaDescribe,
        name: "schema_describe",
        tier: Tier::Read,
        description: "Describe a table, view or function: DDL, columns, keys in both directions, indexes, triggers, policies.",
        arguments: &[
            optional("table", Text, "name or schema.name"),
            optional("tables", TextList, "Several, in brief"),
            optional("schema", Text, ""),
            MAX_CHARS,
            OFFSET,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::ResultLastGet,
        name: "result_last_get",
        tier: Tier::Read,
        description: "Get the result or error that the person last saw in the IDE, with its SQL and the rows that they selected in a table. Runs nothing.",
        arguments: &[MAX_ROWS, MAX_CHARS, OFFSET, CELL_OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::EditorCurrentQuery,
        name: "editor_current_query",
        tier: Tier::Read,
        description: "Get the person's editor text, selection and the statement under the caret. Use when they say \"this query\".",
        arguments: &[MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::HealthStatus,
        name: "health_status",
        tier: Tier::Read,
        description: "Check connections, blocking, bloat, vacuum, wraparound, sequences, indexes and replication; each with evidence and a fix.",
        arguments: &[MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::ConnectionCurrent,
        name: "connection_current",
        tier: Tier::Read,
        description: "Show the active connection (environment, database, role, version, read-only) and list the open ones, which any tool takes by name as connection.",
        arguments: &[CONNECTION],
    },
    ToolSpec {
        tool: Tool::ActivityList,
        name: "activity_list",
        tier: Tier::Read,
        description: "List backends, who blocks whom, and the root blocker. Use when something hangs.",
        arguments: &[MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::SlowQueries,
        name: "slow_queries",
        tier: Tier::Read,
        description: "List the costliest statements from pg_stat_statements.",
        arguments: &[optional("order_by", Choice(Report::ORDERS), ""), MAX_ROWS, MAX_CHARS, OFFSET, CONNECTION],
    },
    ToolSpec {
        tool: Tool::IndexAdvise,
        name: "index_advise",
        tier: Tier::Read,
        description: "Suggest indexes and rewrites for sql or, without it, for the whole workload. Creates nothing.",
        arguments: &[
            optional("sql", Text, "One statement"),
            optional("budget_mb", COUNT, ""),
            MAX_CHARS,
            OFFSET,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::EditorPropose,
        name: "editor_propose",
        tier: Tier::Read,
        description: "Open SQL in a new background tab for the person to review. Runs and overwrites nothing.",
        arguments: &[required("sql", Text, ""), optional("title", Text, ""), CONNECTION],
    },
    ToolSpec {
        tool: Tool::DbQueryWrite,
        name: "db_query_write",
        tier: Tier::Write,
        description: "Run and commit one INSERT, UPDATE, DELETE or MERGE after the person approves. Gives rows affected and RETURNING rows. impact_changed: it did more than was shown and was rolled back.",
        arguments: &[SQL, REASON, MAX_ROWS, MAX_CHARS, CONNECTION],
    },
    ToolSpec {
        tool: Tool::DbDdl,
        name: "db_ddl",
        tier: Tier::Write,
        description: "Run DDL or a whole migration, as one transaction if possible, after the person approves. still_running: repeat the call to wait. impact_changed: rolled back.",
        arguments: &[
            required("sql", Text, "One or more statements"),
            optional("dry_run", Flag, "Run, then roll back"),
            REASON,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::IndexCreateConcurrently,
        name: "index_create_concurrently",
        tier: Tier::Write,
        description: "Build an index without blocking writes, after the person approves. For an expression index use db_ddl. still_running: repeat the call to wait.",
        arguments: &[
            TABLE,
            required("columns", TextList, "Column names, each with an optional DESC"),
            optional("name", Text, ""),
            optional("unique", Flag, ""),
            optional("method", Text, "btree, gin, gist, brin, …"),
            optional("include", TextList, ""),
            optional("where", Text, "Condition of a partial index"),
            REASON,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::VacuumAnalyze,
        name: "vacuum_analyze",
        tier: Tier::Write,
        description: "VACUUM (ANALYZE) one table after the person approves: reclaims dead rows, refreshes statistics. still_running: repeat the call to wait.",
        arguments: &[TABLE, REASON, CONNECTION],
    },
    ToolSpec {
        tool: Tool::DbDrop,
        name: "db_drop",
        tier: Tier::Dangerous,
        description: "Drop one object for good. The person must type its name.",
        arguments: &[
            required("kind", Choice(DROP_KINDS), ""),
            required("name", Text, "name or schema.name; a function may add (argument types)"),
            CASCADE,
            REASON,
            CONNECTION,
        ],
    },
    ToolSpec {
        tool: Tool::DbTruncate,
        name: "db_truncate",
        tier: Tier::Dangerous,
        description: "Remove every row of a table for good. The person must type its name.",
        arguments: &[TABLE, CASCADE, optional("restart_identity", Flag, ""), REASON, CONNECTION],
    },
    ToolSpec {
        tool: Tool::PgTerminateBackend,
        name: "pg_terminate_backend",
        tier: Tier::Dangerous,
        description: "End a backend found with activity_list, rolling back its transaction. The person must type its PID.",
        arguments: &[required("pid", Integer { min: 1, max: i32::MAX as u64 }, ""), REASON, CONNECTION],
    },
];

impl ToolSpec {
    pub fn named(name: &str) -> Option<&'static Self> {
        TOOLS.iter().find(|spec| spec.name == name)
    }
}
