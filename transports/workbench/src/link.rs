//! The connection in use: its sessions, its catalog, and the search for its password.

use std::collections::HashMap;

use ide99_core::{ConnectionId, Target};
use ide99_postgres::console::Browser;
use ide99_postgres::{ConnectionSpec, Connector};
use ide99_profile::{Profile, SavedConnection};
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;

use crate::outbox::Outbox;
use crate::{Health, LinkState, Relation, SessionJob, TabId, Update};

/// Dropping it silences what is still loading, and cancels what its sessions run.
pub(crate) struct Link {
    pub target: Target,
    pub connector: Connector,
    pub sessions: HashMap<TabId, UnboundedSender<SessionJob>>,
    pub outbox: Outbox,
    browser: Browser,
    tasks: JoinSet<()>,
}

impl Link {
    pub(crate) fn new(id: ConnectionId, saved: &SavedConnection, connector: Connector, outbox: &Outbox) -> Self {
        Self {
            target: Target { id, name: saved.name.clone(), environment: saved.environment, read_only: saved.read_only },
            browser: Browser::new(connector.clone()),
            connector,
            sessions: HashMap::new(),
            outbox: outbox.branch(),
            tasks: JoinSet::new(),
        }
    }

    pub(crate) fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(task);
    }

    fn load<F: Future<Output = Update> + Send + 'static>(&mut self, load: impl FnOnce(Browser) -> F) {
        let (loading, outbox) = (load(self.browser.clone()), self.outbox.clone());
        self.spawn(async move { outbox.send(loading.await) });
    }

    pub(crate) fn catalog(&mut self) {
        self.load(|browser| async move { Update::Schemas(browser.schemas().await) });
        self.load(|browser| async move { Update::Completions(browser.completions().await.unwrap_or_default()) });
    }

    pub(crate) fn relations(&mut self, schema: String) {
        self.load(|browser| async move { Update::Relations(schema.clone(), browser.relations(&schema).await) });
    }

    pub(crate) fn members(&mut self, relation: Relation) {
        self.load(|browser| async move {
            let Relation { schema, name, .. } = &relation;
            let members =
                async { Ok((browser.columns(schema, name).await?, browser.indexes(schema, name).await?)) }.await;
            Update::Members(relation, members)
        });
    }

    pub(crate) fn ddl(&mut self, relation: Relation) {
        self.load(|browser| async move {
            match browser.describe(&relation.schema, &relation.name).await {
                Ok(description) => Update::Ddl(relation, description.ddl),
                Err(failure) => Update::Problem(failure.message),
            }
        });
    }

    pub(crate) fn health(&mut self) {
        self.load(|browser| async move {
            let health =
                async { Ok(Health { indicators: browser.health().await?, backends: browser.activity().await? }) };
            Update::Health(health.await)
        });
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.outbox.mute();
    }
}

pub(crate) fn connector(saved: &SavedConnection, password: Option<&str>) -> Result<Connector, String> {
    let spec = ConnectionSpec::parse(&saved.connection).map_err(|error| error.to_string())?;
    Ok(Connector::new(password.into_iter().fold(spec, ConnectionSpec::with_password)))
}

pub(crate) async fn probe(connector: &Connector) -> LinkState {
    match connector.test().await {
        Ok(version) => LinkState::Connected(version),
        Err(error) if error.needs_password() => LinkState::NeedsPassword(error.to_string()),
        Err(error) => LinkState::Failed(error.to_string()),
    }
}

/// Asked only once the server wants a password, since the keyring may put up an unlock dialog.
pub(crate) async fn stored_password(profile: &Profile, saved: &SavedConnection) -> Option<String> {
    let (profile, saved) = (profile.clone(), saved.clone());
    tokio::task::spawn_blocking(move || profile.password(&saved)).await.ok()?.ok()?
}
