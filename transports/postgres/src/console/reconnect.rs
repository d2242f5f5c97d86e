//! Replacing a lost session without changing what the next statement means.

use std::convert::Infallible;
use std::time::Duration;

use ide99_core::person::Residue;
use ide99_core::{ErrorCode, Failure, sql};
use tokio::sync::mpsc::Sender;

use super::{Console, Output, Transaction, warning};
use crate::connect::{Session, failure};

const RUN_AGAIN: &str = "Set up again what it needs, then run it again. Nothing ran.";

impl Console {
    pub(super) async fn take_session(&mut self, only_reads: bool, output: &Sender<Output>) -> Result<Session, Failure> {
        let session = match self.session.take().filter(|session| !session.is_closed()) {
            Some(session) => session,
            None => self.new_session(output).await?,
        };
        let stops = |missing: &mut Residue| *missing == Residue::State || !only_reads;
        if self.memory.state().missing.take_if(stops).is_some() {
            self.session = Some(session);
            let message = "The connection was lost, and with it any temporary tables and whatever functions had set, so \
                this statement may not mean what it did.";
            return Err(Failure::new(ErrorCode::NoConnection, message).and(RUN_AGAIN));
        }
        Ok(session)
    }

    async fn new_session(&mut self, output: &Sender<Output>) -> Result<Session, Failure> {
        self.memory.state().cut_off(false);
        // Running the statement on a new connection would commit it alone, without the ones before it.
        if std::mem::take(&mut self.transaction) != Transaction::Idle {
            let message = "The connection was lost, and the open transaction was rolled back. Nothing ran.";
            return Err(Failure::new(ErrorCode::NoConnection, message));
        }
        let session = self.connector.connect().await?;
        session.serve_person();
        let restored = self.restore(&session).await?;
        let was_connected = {
            let mut state = self.memory.state();
            state.missing = state.lost.take().max(state.missing);
            std::mem::replace(&mut state.was_connected, true)
        };
        if was_connected {
            let restored = if restored.is_empty() { restored } else { format!(" Set again: {restored}") };
            let _ = output.send(warning(format!("Reconnected.{restored}"))).await;
        }
        Ok(session)
    }

    /// Gives the idle connection up after `idle_time` if it holds nothing, and when a CONNECTION LIMIT refuses another
    /// of ours if a new one can be made the same. It never returns.
    pub async fn make_way(&mut self, idle_time: Duration) -> Infallible {
        let mut crowded = self.connector.crowded();
        loop {
            let is_needed = tokio::select! {
                Ok(()) = crowded.changed() => true,
                () = tokio::time::sleep(idle_time), if self.session.is_some() => false,
                else => std::future::pending().await,
            };
            let mut state = self.memory.state();
            let can_go = state.can_be_made_again() && (is_needed || state.settings.is_empty());
            if self.transaction == Transaction::Idle && can_go && self.session.take().is_some() {
                state.was_connected = false;
            }
        }
    }

    /// Repeats the settings, and lists them.
    pub(super) async fn restore(&self, session: &Session) -> Result<String, Failure> {
        let settings = self.memory.state().settings.clone();
        let listed = settings.iter().map(|setting| sql::summary(setting)).collect::<Vec<_>>().join("; ");
        if !settings.is_empty()
            && let Err(error) = session.client().batch_execute(&settings.join("\n;")).await
        {
            let cause = failure(&error);
            if cause.code != ErrorCode::NoConnection {
                self.memory.state().settings.clear();
            }
            let message = format!("The connection was lost, and its settings cannot be made again ({listed}): {cause}");
            return Err(Failure::new(ErrorCode::NoConnection, message).and(RUN_AGAIN));
        }
        // A setting has many spellings, and one of them may have changed the encoding again.
        session.restore_encoding().await;
        Ok(listed)
    }
}
