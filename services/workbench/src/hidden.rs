//! Keeps one connection's hidden columns: stores each change, tells the host, and lists what comes of it.

use std::sync::Arc;

use ide99_core::hidden::{Change, Rules, Survey};
use ide99_core::{ConnectionId, Failure};
use ide99_host::Host;
use ide99_postgres::Database;
use ide99_profile::Profile;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;

use crate::LinkUpdate;
use crate::outbox::LinkOutbox;

/// What is hidden on a connection.
#[derive(Clone, Debug)]
pub struct Hiding {
    /// While they cannot be read, agents get nothing.
    pub rules: Result<Arc<Rules>, String>,
    /// `None` until the database has answered.
    pub survey: Option<Result<Arc<Survey>, Failure>>,
}

pub(crate) struct Keeper {
    pub connection: ConnectionId,
    pub name: String,
    pub address: String,
    pub profile: Profile,
    pub host: Host,
    pub database: Database,
    pub outbox: LinkOutbox,
}

impl Keeper {
    /// `None` only asks for the list again. A change does not wait for the database.
    pub(crate) async fn serve(self, mut jobs: UnboundedReceiver<Option<Change>>) {
        let mut next = jobs.recv().await;
        while let Some(change) = next {
            let rules = self.store(move |rules| change.into_iter().for_each(|change| rules.apply(change))).await;
            self.outbox.send(LinkUpdate::Hiding(Hiding { rules: rules.clone(), survey: None }));
            next = tokio::select! {
                job = jobs.recv() => job,
                () = self.list(rules) => jobs.recv().await,
            };
        }
    }

    async fn list(&self, rules: Result<Arc<Rules>, String>) {
        let Ok(known) = &rules else { return };
        let survey = self.database.survey(known).await.map(Arc::new);
        self.database.rest();
        let rules = match survey.as_ref().map(|survey| survey.pins.clone()) {
            Ok(pins) if pins != known.pins => self.store(|rules| rules.pins = pins).await,
            _ => rules,
        };
        self.outbox.send(LinkUpdate::Hiding(Hiding { rules, survey: Some(survey) }));
    }

    async fn store(&self, change: impl FnOnce(&mut Rules) + Send + 'static) -> Result<Arc<Rules>, String> {
        // Every connection's rules are in one file.
        static IN_TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (connection, name, address) = (self.connection, self.name.clone(), self.address.clone());
        let (profile, host) = (self.profile.clone(), self.host.clone());
        let storing = spawn_blocking(move || {
            let _turn = IN_TURN.lock();
            profile.change_hidden(&name, &address, change).map(Arc::new).map_err(|error| error.to_string())
        });
        let rules = storing.await.unwrap_or_else(|error| Err(error.to_string()));
        host.hide(connection, rules.clone().ok());
        rules
    }
}
