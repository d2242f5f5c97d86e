//! The connection in use: its sessions, its catalog, and the search for its password.

use std::collections::HashMap;
use std::sync::Arc;

use ide99_core::{ConnectionId, ErrorCode, Failure, Target};
use ide99_postgres::console::Browser;
use ide99_postgres::{ConnectionSpec, Connector};
use ide99_profile::{Profile, SavedConnection};
use tokio::sync::Notify;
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
    cancels: Arc<Notify>,
    tasks: JoinSet<()>,
}

impl Link {
    pub(crate) fn new(id: ConnectionId, saved: &SavedConnection, connector: Connector, outbox: &Outbox) -> Self {
        let (browser, mut tasks) = (Browser::new(connector.clone()), JoinSet::new());
        let idle = browser.clone();
        tasks.spawn(async move { idle.make_way().await });
        Self {
            target: Target { id, name: saved.name.clone(), environment: saved.environment, read_only: saved.read_only },
            browser,
            connector,
            sessions: HashMap::new(),
            outbox: outbox.branch(),
            cancels: Arc::default(),
            tasks,
        }
    }

    pub(crate) fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(task);
    }

    pub(crate) fn cancel_loading(&mut self) {
        self.cancels.notify_waiters();
    }

    /// The work, which ends early if loading is cancelled from now on.
    pub(crate) fn cancellable<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<T, Failure>> + use<T, F> {
        let cancelled = self.cancels.clone().notified_owned();
        async {
            tokio::select! {
                result = work => result,
                () = cancelled => Err(Failure::new(ErrorCode::Cancelled, crate::CANCELLED)),
            }
        }
    }

    fn load<T: 'static, F: Future<Output = Result<T, Failure>> + Send + 'static>(
        &mut self,
        load: impl FnOnce(Browser) -> F,
        report: impl FnOnce(Result<T, Failure>) -> Update + Send + 'static,
    ) {
        let (loading, outbox) = (self.cancellable(load(self.browser.clone())), self.outbox.clone());
        self.spawn(async move {
            let update = report(loading.await);
            outbox.send(update);
        });
    }

    pub(crate) fn catalog(&mut self) {
        self.load(|browser| async move { browser.schemas().await }, Update::Schemas);
        self.load(|browser| async move { browser.completions().await }, |found| Update::Completions(found.ok()));
    }

    pub(crate) fn relations(&mut self, schema: String) {
        let name = schema.clone();
        self.load(|browser| async move { browser.relations(&name).await }, |found| Update::Relations(schema, found));
    }

    pub(crate) fn members(&mut self, relation: Relation) {
        let Relation { schema, name, .. } = relation.clone();
        self.load(
            |browser| async move { Ok((browser.columns(&schema, &name).await?, browser.indexes(&schema, &name).await?)) },
            |members| Update::Members(relation, members),
        );
    }

    pub(crate) fn ddl(&mut self, relation: Relation) {
        let Relation { schema, name, .. } = relation.clone();
        self.load(
            |browser| async move { browser.describe(&schema, &name).await },
            |description| match description {
                Ok(description) => Update::Ddl(relation, description.ddl),
                Err(failure) => Update::Problem(failure.message),
            },
        );
    }

    pub(crate) fn health(&mut self) {
        self.load(
            |browser| async move { Ok(Health { indicators: browser.health().await?, backends: browser.activity().await? }) },
            Update::Health,
        );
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
