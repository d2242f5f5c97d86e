//! The cases that the checks find. A query gives each as a JSON object, whose `kind` is the variant's name.

use ide99_core::worded;
use serde::{Deserialize, Serialize, Serializer};

worded! {
    /// Names, sizes and spans of time are as the server prints them.
    #[derive(Clone, Debug, PartialEq, Deserialize)]
    #[serde(tag = "kind")]
    pub enum Evidence {
        DatabaseSize { name: String, size: String } => "database {name}: {size}",
        TableSize { name: String, size: String } => "{name}: about {size} with TOAST, without indexes",
        CacheHits { percent: f64, reads: i64, buffers: String } =>
            "{percent:.1}% of {reads} block reads hit; shared_buffers is {buffers}",
        Connections { used: i64, room: i64 } => "{used} of {room} in use",
        LongQuery { pid: String, user: String, time: String } => "pid {pid} ({user}) for {time}",
        IdleTransaction { pid: String, user: String, time: String } => "pid {pid} ({user}) idle for {time} after",
        PreparedTransaction { name: String, database: String, since: String } =>
            "prepared transaction {name} in {database} since {since}",
        HiddenBackends { count: i64 } => "{count} backends of other roles are hidden; GRANT pg_read_all_stats shows them",
        Blocker { pid: String, backend: String, count: i64 } => "pid {pid} ({backend}) directly blocks {count}",
        WithQuery { evidence: Box<Evidence>, query: String } => "{evidence}: {query}",
        Bloat { name: String, percent: f64, size: String } => "{name}: about {percent}% of {size} is unused",
        NoStatistics { count: i64 } =>
            "{count} large tables have no statistics that this role can read; they need ANALYZE or SELECT",
        Unvacuumed { name: String, dead: i64, live: i64, changed: i64, ago: String } =>
            "{name}: {dead} dead and {live} live rows, {changed} changed since analyze; last vacuum {ago} ago",
        NeverVacuumed { name: String, dead: i64, live: i64, changed: i64 } =>
            "{name}: {dead} dead and {live} live rows, {changed} changed since analyze; last vacuum never",
        WithoutAutovacuum { evidence: Box<Evidence> } => "{evidence}; autovacuum is off for it",
        AutovacuumOff => "autovacuum is off",
        NoVacuumOnStandby => "a standby keeps no vacuum statistics; check the primary",
        DatabaseAge { name: String, age: i64, percent: f64 } => "database {name}: age {age}, {percent:.1}% of the limit",
        TableAge { name: String, age: i64, percent: f64 } => "{name}: age {age}, {percent:.1}% of the limit",
        SequenceUsed { name: String, last: i64, percent: f64 } => "{name} is at {last}, {percent:.1}% of its range",
        SequencesHidden { count: i64 } => "{count} sequences cannot be read; they need SELECT or USAGE",
        SequencesSampled { count: i64 } => "of {count} sequences, the 1,000 most likely to run out were read",
        UnusedSince { name: String, table: String, size: String, since: String } =>
            "{name} on {table}: about {size}, no scans since {since}",
        NeverUsed { name: String, table: String, size: String } =>
            "{name} on {table}: about {size}, no scans since statistics began",
        Covered { name: String, by: String } => "{name} is covered by {by}",
        InvalidIndex { name: String, table: String } => "{name} on {table}",
        StandbyHidden { name: String } => "standby {name} is hidden; GRANT pg_read_all_stats shows it",
        StandbyBehind { name: String, state: String, size: String, time: String } =>
            "standby {name} is {state}, {size} and {time} behind",
        Receiving { size: String } => "this standby is receiving WAL and has {size} to replay",
        NotReceiving { size: String } => "this standby is not receiving WAL and has {size} to replay",
        WithLastReplay { evidence: Box<Evidence>, age: String } => "{evidence}; the last replayed commit is {age} old",
        ActiveSlot { name: String, class: String, size: String } =>
            "{class} slot {name} is active and keeps {size} of WAL",
        InactiveSlot { name: String, class: String, size: String } =>
            "{class} slot {name} is inactive and keeps {size} of WAL",
        LostSlot { name: String, class: String, size: String } => "{class} slot {name} is lost and keeps {size} of WAL",
    }
}

worded! {
    /// Why a check has no verdict.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum Unchecked {
        Failed { problem: String } => "Cannot be checked: {problem}",
        InPart => "Cannot be checked in full.",
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::super::checks::CHECKS;
    use super::*;

    /// Some cases take an hour or a billion transactions to bring about.
    #[test]
    fn each_kind_comes_from_a_query_that_names_all_its_fields() {
        for (id, fields) in Evidence::FORMS.iter().filter(|(id, _)| *id != "Evidence-WithQuery") {
            let kind = format!("'{}'", id.trim_start_matches("Evidence-"));
            let queries: Vec<_> = CHECKS.iter().filter_map(|check| check.sql.split_once(&kind)).collect();
            let names_all = |rest: &str| fields.iter().all(|field| rest.contains(&format!("'{field}', ")));
            assert!(!queries.is_empty() && queries.iter().all(|(_, rest)| names_all(rest)), "{id}");
        }
    }
}
