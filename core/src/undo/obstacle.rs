use serde::{Deserialize, Serialize};

use crate::sql::Name;
use crate::worded;

worded! {
    /// Why a write has no exact undo. It is stored, so a variant keeps its name. A `message` is the server's and may
    /// quote a row, so no obstacle goes to an agent or into the audit log.
    #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Obstacle {
        TurnedOff => "undo is turned off for this connection",
        NoTransaction => "it does not run in one transaction",
        Definitions => "it changes more than rows",
        Destroys => "it drops or empties a table or a column",
        NotAllCopied { table: Name } => "what it takes from {table} cannot be copied first",
        LargeObjects => "it changes large objects",
        Unmeasured => "what it changes cannot be measured",
        TooManyRows { limit: u64 } => "it takes more than {limit} rows, the most that are kept",
        TooManyBytes { mib: u64 } => "its rows take more than {mib} MiB, the most that is kept",
        TooLargeToSearch { table: Name } => "its text does not show which rows it changes, and {table} is too large to search",
        CannotRead { table: Name } => "this role cannot read all of {table}",
        CannotWrite { table: Name } => "this role may not put the rows of {table} back",
        Trigger { trigger: String, table: Name } => "trigger {trigger} on {table} would fire again",
        WritesMore => "what its triggers or functions write elsewhere stays",
        TriggerReachesOutside => "a trigger that would fire again acts outside the transaction",
        Rule { table: Name } => "a rule on {table} would change the undo",
        Incomplete { table: Name } =>
            "the rows found in {table} do not match the server's count, as when one is written twice or hidden from this role",
        OneConnection => "the old rows are read on a second connection, which this role may not open",
        NoEncoding => "this database has no encoding, so its text may not come back as it was",
        KeepsSnapshot => "its isolation level hides the newest rows from the copy",
        Rejected { message: String } => "the server would not take the old rows back: {message}",
        NotExact { table: Name } => "a trial did not give {table} its old rows",
        Failed { message: String } => "its rows could not be kept: {message}",
    }
}
