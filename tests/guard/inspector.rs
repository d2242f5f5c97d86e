use std::sync::Arc;

use ide99_core::guard::{Findings, Trustable};
use ide99_core::{ConnectionId, InspectPermit, sql};
use ide99_postgres::{ConnectionSpec, Connector, Database};
use tokio::runtime::Runtime;

/// The guard by itself, for what it finds besides a tier.
pub(super) struct Inspector {
    database: Database,
    runtime: Runtime,
}

impl Inspector {
    pub(super) fn new(url: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        Self {
            database: Database::new(ConnectionId::OF_CHECK, Connector::new(ConnectionSpec::parse(url).unwrap())),
            runtime,
        }
    }

    #[track_caller]
    pub(super) fn inspect(&self, statement: &str) -> Findings {
        self.trusting(&[], statement)
    }

    #[track_caller]
    pub(super) fn trusting(&self, trusted: &[Trustable], statement: &str) -> Findings {
        let trusted = Arc::new(trusted.iter().cloned().collect());
        let permit = InspectPermit::for_check(statement, sql::classify(statement)).trusting(trusted);
        self.runtime.block_on(self.database.inspect(permit)).unwrap()
    }
}
