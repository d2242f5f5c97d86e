use crate::worded;

worded! {
    /// What calling a function does.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Effect {
        ChangesSetting => "changes a setting of the session",
        EndsBackend => "ends a backend",
        UsesSecondConnection => "works through a second connection that commits by itself",
        ChangesRowsForGood => "changes rows outside any transaction",
        ChangesTableForGood => "changes a table outside any transaction",
        UsesFiles => "uses the server's files",
        ChangesReplication => "changes replication for good",
        ChangesIsbnInput => "changes how the session reads ISBNs",
        ChangesSequence => "changes a sequence",
        ResetsStatistics => "resets statistics",
        CancelsQuery => "cancels another session's query",
        TakesLastingLock => "takes a lock that outlasts the call",
        SendsMessage => "sends a message",
        ChangesServer => "changes the server's state",
        RunsItsArguments => "runs code that its arguments name",
        IsVolatile => "is volatile, so it may have effects",
        ChangesStrings => "changes how its strings are read",
    }
}
