use ide99_core::worded;
use serde::{Serialize, Serializer};

worded! {
    /// What a finding says about its node.
    #[derive(Clone, Debug, PartialEq)]
    pub enum Message {
        ShareOfCost { percent: f64 } => "{percent}% of the estimated cost.",
        ShareOfTime { percent: f64, ms: f64 } => "{percent}% of the time ({ms:.1} ms).",
        ShareOfTimeInLoops { percent: f64, ms: f64, loops: f64 } =>
            "{percent}% of the time ({ms:.1} ms in {loops} loops).",
        ReadsWholeTable { rows: f64, filter: String, remedy: Remedy } =>
            "Reads the whole table for about {rows} rows with {filter}. {remedy}",
        Discards { removed: f64, kept: f64, filter: String, remedy: Remedy } =>
            "Discards {removed} rows to keep {kept} with {filter}. {remedy}",
        DiscardsNearlyAll { removed: f64, most: f64, filter: String, remedy: Remedy } =>
            "Discards {removed} rows to keep at most {most} with {filter}. {remedy}",
        Spills { spill: Spill } => "{spill}. Raise work_mem for this query, or give the node fewer or narrower rows.",
        Misjudged { expected: f64, actual: f64, factor: f64 } =>
            "Expected {expected} rows and got {actual}, off by {factor} times. ANALYZE the tables below it; \
             for correlated columns or expressions use CREATE STATISTICS.",
        VisitsTable { rows: f64 } =>
            "Visits the table for {rows} rows, which an index-only scan need not do after VACUUM.",
        SlowTrigger { ms: f64, calls: f64 } => "Takes {ms:.1} ms in {calls} calls.",
        SlowConstraint { ms: f64, calls: f64 } =>
            "Takes {ms:.1} ms in {calls} calls. If it is a foreign key, index its referencing columns.",
    }
}

worded! {
    /// For a filter that throws most rows away.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Remedy {
        Index => "An index may help.",
        JoinCondition => "An equality condition or an index for the join would avoid comparing every pair.",
    }
}

worded! {
    /// What did not fit in memory.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Spill {
        Sort { kilobytes: f64 } => "Sorts {kilobytes} kB on disk",
        Hash { batches: f64 } => "Splits its hash table into {batches} batches on disk",
        Groups { kilobytes: f64 } => "Writes {kilobytes} kB of groups to disk",
        Bitmap { pages: f64 } => "Its bitmap outgrew memory, so {pages} pages are rechecked row by row",
        Other { blocks: f64 } => "Writes {blocks} temporary blocks",
    }
}

/// For agents, who have a tool for the advice.
impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let next = match self {
            Self::ReadsWholeTable { remedy: Remedy::Index, .. }
            | Self::Discards { remedy: Remedy::Index, .. }
            | Self::DiscardsNearlyAll { remedy: Remedy::Index, .. }
            | Self::SlowConstraint { .. } => " Try index_advise.",
            _ => "",
        };
        serializer.collect_str(&format_args!("{self}{next}"))
    }
}
