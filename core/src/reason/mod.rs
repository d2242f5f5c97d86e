//! Why a statement has its tier.

mod effect;
mod step;

pub use effect::Effect;
pub use step::{Step, Steps};

use crate::sql::Name;
use crate::worded;

/// A name in a reason may be as long as the SQL.
pub const MAX_REASON_CHARS: usize = 400;

worded! {
    /// A `verb` or a `kind` is SQL's own word.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub enum Reason {
        // Text that is not one statement.
        NoStatement => "there is no statement",
        SeveralStatements { count: usize } => "there are {count} statements; send one a call, or a migration to db_ddl",
        TooLong { bytes: usize } => "the SQL has {bytes} bytes, and the limit is 1 MiB",
        HasNul => "the SQL contains a NUL character",
        OpenQuoteOrComment => "a quote or a comment is never closed",
        BackslashCommand => "backslash commands belong to psql and are not SQL",
        UnknownStart { start: String } => "no SQL statement starts with \"{start}\"",
        OnLine { line: usize, reason: Box<Reason> } => "on line {line}, {reason}",
        EmptyScript => "the script has no statement, and changes nothing",
        CannotBeTried => "the statement cannot run in a transaction, so it cannot be part of a dry run",
        TooManySteps { most: usize } => "the script needs more than {most} transactions; send it in parts",
        NeverCommits => "BEGIN has no COMMIT, so the script may be cut short",

        // Queries and changes of rows.
        ChangesRows => "it changes rows",
        ChangesRowsOf { verb: String, table: Name } => "{verb} changes rows of {table}",
        NoWhere { verb: String } => "{verb} has no WHERE",
        NoWhereOn { verb: String, table: Name } => "{verb} of {table} has no WHERE",
        AlwaysTrue { verb: String, table: Name } => "{verb} of {table} has a WHERE that is always true",
        MergesAll { table: Name } => "MERGE of {table} has no condition that picks rows",
        ChangesSettings => "changing pg_settings changes a setting of the session",
        SelectInto => "SELECT INTO creates a table",
        LocksRows => "it locks rows",
        NotAQuery => "it is not a query",

        // Other statements.
        ControlsTransaction { verb: String } =>
            "{verb} controls the transaction, and each call is a transaction of its own",
        UsesSession { verb: String } => "{verb} uses the session's state, and calls share none",
        LocksTable => "LOCK blocks other sessions",
        ChangesRole => "it runs as another role",
        ChangesWhatIsSeen { name: String } => "the setting {name} may change which rows can be seen",
        RunsCode { verb: String } => "{verb} runs code that may do anything",
        ChangesPrivileges { verb: String } => "{verb} changes privileges",
        Truncates { table: Name } => "TRUNCATE removes every row of {table}",
        TruncatesUnnamed => "TRUNCATE empties tables",
        ChangesDatabase { verb: String } => "{verb} changes the database",
        Maintenance { verb: String } => "{verb} is maintenance",
        Notifies => "NOTIFY sends a message",
        CopyNeedsStream => "COPY needs a data stream; use SELECT or INSERT",
        CopyRunsProgram => "COPY … PROGRAM runs an operating-system command",
        CopyUsesFiles => "COPY uses the server's files",
        Drops { kind: String, name: Name } => "DROP removes {kind} {name}",
        DropsUnnamed => "DROP removes objects",
        DestroysData => "it destroys data",
        ChangesSchema { verb: String } => "{verb} changes the schema",
        ChangesRules { verb: String, kind: String } => "{verb} {kind} changes what later statements may do",
        UnreadableLanguage { language: String } => "a function in language {language} may do anything",
        ForeignFiles => "the foreign table uses the server's files or programs",
        DropsColumn { column: String, table: Name } => "it drops column {column} of {table}",
        RetypesColumn { column: String, table: Name } => "it changes the type of column {column} of {table}",
        LiftsRowSecurity { table: Name } => "it lifts row-level security from {table}",
        ChangesPolicy { table: Name } => "it adds or changes a policy of {table}, which may open its rows to more roles",
        Disables { kind: String, table: Name } => "it keeps a {kind} of {table} from firing",
        ChangesOwner => "OWNER TO hands the object, and every right to it, to another role",
        Unlogs { table: Name } => "SET UNLOGGED lets a crash empty {table}, and takes it off the standbys",
        DropsConstraintWithOthers { table: Name } => "it drops a constraint of {table} with all that depends on it",
        NothingToDrop { name: Name } => "{name} does not exist, so dropping it loses nothing",
        WidensColumn { column: String, table: Name } => "it widens column {column} of {table}, which loses nothing",
        LosesSomeColumn => "it drops or retypes a column",

        // The body of a function.
        DynamicSql => "it runs dynamic SQL",
        ChangesNames => "a setting may change what names mean",
        OpenQuoteOrBracket => "a quote or a bracket is never closed",
        UnreadableStatement { start: String } => "the guard cannot read the statement that starts with \"{start}\"",
        Runs { verb: String } => "it runs {verb}",
        InDefinedFunction { reason: Box<Reason> } => "in a function that the script defines, {reason}",

        // The way through the catalog. Each `finding` is one of the clauses below.
        Uses { step: Step, finding: Box<Reason> } => "it uses {step}, {finding}",
        Reaches { first: Step, last: Step, finding: Box<Reason> } => "{first} reaches {last}, {finding}",
        ReachesThrough { first: Step, between: Steps, last: Step, finding: Box<Reason> } =>
            "{first} reaches {last}, {finding} (through {between})",
        TooManyObjects => "it reaches more objects than the guard follows",

        // Clauses about the last step of a way.
        Which { effect: Effect } => "which {effect}",
        InWhich { reason: Box<Reason> } => "in which {reason}",
        InWhoseQuery { reason: Box<Reason> } => "in whose query {reason}",
        WhichIsWrittenIn { language: String } => "which is written in {language}, which the guard cannot read",
        WhichIsForeign => "which another system answers, unseen by the guard",
        WhichIsCatalog => "which is a system catalog, and would be changed",
        WhichLocksRows => "which locks rows",

        // Hidden columns.
        NamesHidden { column: String } => "it names the hidden column {column}",
        ReadsHidden { column: String } => "it reads the hidden column {column}",
        UsesHiddenRow { column: String } => "a star or a whole row takes in the hidden column {column}",
        CopiesHidden { column: String } => "it passes on the hidden column {column}",
        MovesHidden { column: String } => "it could bring the hidden column {column} under another name",
        MayReadHidden { column: String } => "it may get at any column, and some are hidden, such as {column}",

        // What a preview has counted, or a run was measured to do.
        ChangesEveryRow { table: Name } => "it changes every row of {table}",
        ChangesMostRows { table: Name } => "it changes most rows of {table}",
        LosesTable { table: Name } => "it drops table {table}",
        LosesRows { table: Name } => "it truncates {table}",
        LosesColumn { column: String, table: Name } => "it drops or retypes column {column} of {table}",
        CountsAreOff => "what it changes cannot be measured: track_counts is off on this server",
        TableIsUncounted { table: Name } =>
            "what it changes cannot be measured: this server does not count the rows of {table}",
        FunctionIsUncounted { name: String } =>
            "what it changes cannot be measured: {name}() acts outside the transaction",
    }
}

impl Reason {
    /// The same value as the catalog walk finds for a direct call, so that the two count as one reason.
    pub fn calls(name: &str, effect: Effect) -> Self {
        Self::Uses { step: Step::Function { name: name.to_owned() }, finding: Box::new(Self::Which { effect }) }
    }

    pub(crate) fn in_which(reason: &Self) -> Self {
        Self::InWhich { reason: Box::new(reason.clone()) }
    }
}
