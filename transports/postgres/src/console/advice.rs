//! Index advice for the person's statement.

use std::time::Duration;

use ide99_core::person::PersonPermit;
use ide99_core::{ErrorCode, Failure};

use super::Console;
use crate::connect::{Session, TIME_LIMITS, failure};
use crate::reports::{self, Advice, Site};

const PATIENCE: Duration = Duration::from_secs(60);

struct Planning(Session);

impl Site for Planning {
    fn session(&self) -> &Session {
        &self.0
    }

    async fn begin_planning(&mut self, _: &str) -> Result<(), Failure> {
        self.0.client().batch_execute(&format!("BEGIN READ ONLY; {TIME_LIMITS}")).await.map_err(|error| failure(&error))
    }
}

impl Console {
    /// Only plans the statement. It takes a connection of its own, set up as the tab's, whose transaction and locks so stay.
    pub async fn advise(&self, permit: PersonPermit) -> Result<Vec<Advice>, Failure> {
        let advising = async {
            let session = self.connector.connect().await?;
            self.restore(&session).await?;
            reports::advice(&mut Planning(session), permit.sql()).await
        };
        let late =
            |_| Failure::new(ErrorCode::Timeout, format!("The server has not answered for {} s.", PATIENCE.as_secs()));
        tokio::time::timeout(PATIENCE, advising).await.map_err(late)?
    }
}
