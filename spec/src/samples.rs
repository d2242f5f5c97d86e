//! The requests, findings and previews that stand for all others.

use std::sync::{Arc, LazyLock};

use ide99_core::bound::{Blind, Changes, Destroyed, Destruction, Listing, Share, StatementChange, TableChange, Tally};
use ide99_core::guard::{Findings, Subject, Trustable};
use ide99_core::impact::{Cascade, CascadeAction, Count, Impact, RowImpact, StatementImpact};
use ide99_core::reason::{Effect, Reason};
use ide99_core::sql::{Name, Verb};
use ide99_core::tool::Request;
use ide99_core::undo::{Effects, Obstacle, Recovery, Refusal};
use ide99_core::{
    CallId, ConnectionId, Environment, ErrorCode, Event, Failure, PersonEvent, SystemEvent, Target, Tier, UndoEvent,
};
use serde_json::json;

use crate::{Did, Ending, Found, Kind, Preview, Undid, UndoMove};

const DELETE: &str = "DELETE FROM orders WHERE id < 3";

fn table(name: &str) -> Name {
    Name { schema: Some("public".into()), name: name.into() }
}

pub(crate) fn function() -> Trustable {
    Trustable { signature: "public.report()".into(), digest: "1".into() }
}

impl Kind {
    pub fn request(self) -> Arc<Request> {
        self.request_on(0)
    }

    /// Names one of the three connections, or with 0 none.
    pub(crate) fn request_on(self, connection: u64) -> Arc<Request> {
        static PARSED: LazyLock<[[Arc<Request>; 8]; 4]> =
            LazyLock::new(|| [0, 1, 2, 3].map(|connection| Kind::ALL.map(|kind| Arc::new(kind.parse(connection)))));
        PARSED[connection as usize][self as usize].clone()
    }

    fn parse(self, connection: u64) -> Request {
        let (tool, mut arguments) = match self {
            Self::Read => ("db_query_readonly", json!({"sql": "SELECT 1"})),
            Self::Editor => ("editor_current_query", json!({})),
            Self::Write => ("db_query_write", json!({"sql": DELETE})),
            Self::Script => ("db_ddl", json!({"sql": format!("{DELETE}; CREATE INDEX ON orders (id)")})),
            Self::DryRun => ("db_ddl", json!({"sql": DELETE, "dry_run": true})),
            Self::Vacuum => ("vacuum_analyze", json!({"table": "orders"})),
            Self::Drop => ("db_drop", json!({"kind": "table", "name": "orders"})),
            Self::Malformed => ("db_query_write", json!({})),
        };
        if connection > 0 {
            arguments["connection"] = target(connection).name.to_uppercase().into();
        }
        Request::parse(tool, arguments)
    }
}

impl Found {
    pub fn findings(self) -> Result<Arc<Findings>, Failure> {
        static PLAIN: LazyLock<Result<Arc<Findings>, Failure>> = LazyLock::new(|| Found::Plain.build());
        if self == Self::Plain { PLAIN.clone() } else { self.build() }
    }

    fn build(self) -> Result<Arc<Findings>, Failure> {
        let name = table("orders");
        let identity = if self == Self::Replaced { "2" } else { "1" }.to_owned();
        let mut findings =
            Findings { database: "shop".into(), subjects: vec![Subject { name, identity }], ..Findings::default() };
        match self {
            Self::Plain | Self::Replaced => {}
            Self::Presumed => findings.is_presumed = true,
            Self::Writes => findings.verdict.raise(Tier::Write, Reason::calls("nextval", Effect::ChangesSequence)),
            Self::Unreadable => {
                findings.verdict.raise(Tier::Write, Reason::DynamicSql);
                findings.trustable.push(function());
            }
            Self::Forbidden => {
                findings.verdict.raise(Tier::Refuse, Reason::calls("set_config", Effect::ChangesSetting))
            }
            Self::Withheld => findings.hiding.withheld = Some(Reason::NamesHidden { column: "token".into() }),
            Self::Error => return Err(Failure::new(ErrorCode::NoConnection, "The server is down")),
        }
        Ok(Arc::new(findings))
    }
}

impl Preview {
    pub fn impact(self) -> Arc<Impact> {
        let count = match self {
            Self::Rows(rows) => Count::Exact(rows),
            Self::Cascade | Self::Undoable => Count::Exact(2),
            Self::WholeTable => Count::Exact(6),
            Self::Unknown => Count::Unknown("too slow".into()),
        };
        let listing = count.limit().filter(|rows| *rows <= 5).map(|rows| Listing {
            table: table("orders"),
            key: vec!["id".into()],
            rows: (0..rows).map(|id| vec![id.to_string()]).collect(),
            can_lock: true,
            is_whole_statement: true,
        });
        let (items, action) = (table("items"), CascadeAction::Deleted);
        let cascade = Cascade {
            table: items.clone(),
            counted_as: items,
            action,
            count: Count::Exact(3),
            writes: 3,
            table_rows: None,
        };
        let rows = RowImpact {
            count,
            every_row: self == Self::WholeTable,
            listing,
            cascades: (self == Self::Cascade).then_some(cascade).into_iter().collect(),
            is_followed: true,
            is_whole_statement: true,
            ..RowImpact::uncounted(Verb::Delete, table("orders"))
        };
        let statements = vec![StatementImpact { rows: Some(rows), ..StatementImpact::default() }];
        let recovery = (self == Self::Undoable).then_some(Recovery::Undo);
        Arc::new(Impact { statements, recovery, complete: true, ..Impact::default() })
    }
}

impl Did {
    pub fn changes(self) -> Arc<Changes> {
        let deleted = |name, rows, of| TableChange {
            table: table(name),
            rows: Tally { deleted: rows, ..Tally::default() },
            is_partitioned: false,
            share: Some(Share { taken: rows, of }),
        };
        let (rows, of) = match self {
            Self::Rows(rows) => (rows, 100_000),
            Self::WholeTable => (6, 6),
            _ => (2, 100_000),
        };
        let statements = vec![StatementChange { rows, unlisted: u64::from(self == Self::OtherRows) }];
        let mut changes = Changes { tables: vec![deleted("orders", rows, of)], statements, ..Changes::default() };
        match self {
            Self::Children(rows) => changes.tables.push(deleted("items", rows, 100_000)),
            Self::Truncate => {
                changes.destroyed.push(Destruction {
                    what: Destroyed::Rows,
                    table: table("items"),
                    ancestors: Vec::new(),
                });
            }
            Self::Foreign => changes.unmeasured.push(Blind::Table(table("remote"))),
            Self::Kept { is_exact: true } => changes.recovery = Some(Recovery::Undo),
            Self::Kept { is_exact: false } => changes.recovery = Some(Recovery::Restore(Obstacle::WritesMore)),
            Self::Rows(_) | Self::OtherRows | Self::WholeTable => {}
        }
        Arc::new(changes)
    }
}

impl Ending {
    pub(crate) fn result(self) -> Result<Option<u64>, Failure> {
        match self {
            Self::Success => Ok(Some(2)),
            Self::Error => Err(Failure::new(ErrorCode::SqlError, "It failed")),
            Self::Stale => Err(Failure::new(ErrorCode::ImpactChanged, "A definition changed")),
            Self::Unknown => Err(Failure::new(ErrorCode::OutcomeUnknown, "It was cut off")),
        }
    }
}

impl UndoMove {
    pub(crate) fn event(self, call: CallId) -> Event {
        let refusal = |failure: Failure| Arc::new(Refusal::from(failure));
        let event = match self {
            Self::Confirm { chose_restore } => return PersonEvent::UndoConfirmed { call, chose_restore }.into(),
            Self::Cancel => return PersonEvent::UndoCancelled { call }.into(),
            Self::Recorded => UndoEvent::Recorded,
            Self::RecordFails => UndoEvent::RecordFailed,
            Self::Tried(Undid::Conflict) => {
                UndoEvent::Tried(Err(refusal(Failure::new(ErrorCode::ImpactChanged, "A conflict"))))
            }
            Self::Tried(undid) => UndoEvent::Tried(Ok(undid.effects())),
            Self::Executed(undid) => UndoEvent::Executed(undid.effects()),
            Self::Finished(ending) => UndoEvent::Finished(ending.result().map(drop).map_err(refusal)),
        };
        SystemEvent::Undo { call, event }.into()
    }
}

impl Undid {
    pub fn effects(self) -> Arc<Effects> {
        let mut effects = Effects::default();
        effects.of(&table("orders")).rows.inserted = 2;
        if let Self::WithTriggers(rows) = self {
            effects.is_restore = true;
            effects.of(&table("log")).by_triggers.inserted = rows;
        }
        Arc::new(effects)
    }
}

pub(crate) fn target(number: u64) -> Target {
    let (id, name) = (ConnectionId(number), format!("db{number}"));
    Target { id, name, environment: Environment::Dev, read_only: number == 3 }
}
