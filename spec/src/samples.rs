//! The requests, findings and previews that stand for all others.

use std::sync::{Arc, LazyLock};

use ide99_core::guard::{Findings, Subject};
use ide99_core::impact::{Count, Impact, RowImpact, StatementImpact};
use ide99_core::sql::{Change, Name};
use ide99_core::tool::Request;
use ide99_core::{ConnectionId, Environment, ErrorCode, Failure, Target, Tier};
use serde_json::json;

use crate::{Ending, Found, Kind, Preview};

impl Kind {
    pub fn request(self) -> Arc<Request> {
        static PARSED: LazyLock<[Arc<Request>; 6]> = LazyLock::new(|| Kind::ALL.map(|kind| Arc::new(kind.parse())));
        PARSED[self as usize].clone()
    }

    fn parse(self) -> Request {
        match self {
            Self::Read => Request::parse("db_query_readonly", json!({"sql": "SELECT 1"})),
            Self::Editor => Request::parse("editor_current_query", json!({})),
            Self::Write => Request::parse("db_query_write", json!({"sql": "DELETE FROM orders WHERE id < 3"})),
            Self::Vacuum => Request::parse("vacuum_analyze", json!({"table": "orders"})),
            Self::Drop => Request::parse("db_drop", json!({"kind": "table", "name": "orders"})),
            Self::Malformed => Request::parse("db_query_write", json!({})),
        }
    }
}

impl Found {
    pub fn findings(self) -> Result<Arc<Findings>, Failure> {
        let name = Name { schema: Some("public".into()), name: "orders".into() };
        let identity = if self == Self::Replaced { "2" } else { "1" }.to_owned();
        let mut findings =
            Findings { database: "shop".into(), subjects: vec![Subject { name, identity }], ..Findings::default() };
        match self {
            Self::Plain | Self::Replaced => {}
            Self::Writes => findings.verdict.raise(Tier::Write, "it reaches nextval()"),
            Self::Forbidden => findings.verdict.raise(Tier::Refuse, "it reaches dblink()"),
            Self::Error => return Err(Failure::new(ErrorCode::NoConnection, "The server is down")),
        }
        Ok(Arc::new(findings))
    }
}

impl Preview {
    pub fn impact(self) -> Arc<Impact> {
        let rows = RowImpact {
            change: Change::Delete,
            table: Name { schema: None, name: "orders".into() },
            count: match self {
                Self::Rows(rows) => Count::Exact(rows),
                Self::WholeTable => Count::Exact(6),
                Self::Estimate => Count::Estimate(1),
            },
            table_rows: None,
            every_row: self == Self::WholeTable,
            sample: Default::default(),
            cascades: Vec::new(),
            triggers: Vec::new(),
        };
        let statements = vec![StatementImpact { rows: Some(rows), ..StatementImpact::default() }];
        Arc::new(Impact { statements, ..Impact::default() })
    }
}

impl Ending {
    pub(crate) fn result(self) -> Result<Option<u64>, Failure> {
        match self {
            Self::Success => Ok(Some(2)),
            Self::Error => Err(Failure::new(ErrorCode::SqlError, "It failed")),
            Self::Unknown => Err(Failure::new(ErrorCode::OutcomeUnknown, "It was cut off")),
        }
    }
}

pub(crate) fn target(number: u64) -> Option<Target> {
    let (id, name) = (ConnectionId(number), format!("db{number}"));
    (number > 0).then_some(Target { id, name, environment: Environment::Dev, read_only: number == 3 })
}
