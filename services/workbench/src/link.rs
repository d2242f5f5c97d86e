//! One open connection: its tabs' sessions and its catalog.

use std::collections::HashMap;
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ide99_core::hidden::Change;
use ide99_core::{ConnectionId, ErrorCode, Failure, Target};
use ide99_host::{Access, Host};
use ide99_postgres::console::{Browser, Console, Memory};
use ide99_postgres::{Connector, Database, Keeper};
use ide99_profile::Profile;
use ide99_undo::Vault;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{Notify, oneshot};
use tokio::task::{JoinSet, spawn_blocking};

use crate::outbox::{LinkOutbox, Outbox};
use crate::session::Session;
use crate::{
    Health, LinkJob, LinkState, LinkUpdate, Opening, SessionJob, StoreJob, TabId, Wanted, diagram, login, trust,
};

/// What all connections share.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub profile: Profile,
    pub host: Host,
    pub outbox: Outbox,
    pub store: Sender<StoreJob>,
    pub vault: Vault,
    /// Fetching pauses each time a result has grown by this many bytes.
    pub memory: usize,
    pub idle_time: Duration,
    /// The rows that a reviewed statement may change where no count was shown.
    pub row_limit: u64,
}

/// Dropping it ends what is still loading, and cancels what its sessions run.
pub(crate) struct Link {
    pub opening: Opening,
    pub outbox: LinkOutbox,
    target: Target,
    connector: Connector,
    /// What previews the person's statements, and keeps the rows that they change.
    database: Database,
    has_logged_in: Arc<OnceLock<()>>,
    sessions: HashMap<TabId, UnboundedSender<SessionJob>>,
    /// What each tab has set up. It passes to the link that takes this one's place at the same address.
    memories: HashMap<TabId, Memory>,
    browser: Browser,
    hiding: UnboundedSender<Option<Change>>,
    cancels: Arc<Notify>,
    /// Dropping it cancels the import, dump or restore.
    transfer: Option<oneshot::Sender<()>>,
    tasks: JoinSet<()>,
}

impl Link {
    /// `retry` gets the opening with the keyring's password, if the server wants one.
    pub(crate) fn open(
        id: ConnectionId,
        opening: Opening,
        old: Option<Self>,
        around: &Surroundings,
        retry: impl FnOnce(Opening) + Send + 'static,
    ) -> Result<Self, String> {
        let (spec, saved) = (login::spec(&opening)?, &opening.saved);
        let (address, connector) = (spec.without_password(), Connector::new(spec));
        let (vault, connection) = (around.vault.clone(), opening.name.clone());
        let keeper = Keeper { vault, address: address.clone(), connection, is_on: !saved.no_undo };
        let (hiding, changes) = unbounded_channel();
        let mut link = Self {
            hiding,
            database: Database::new(id, connector.clone()).with_keeper(Some(keeper.clone())),
            target: Target {
                id,
                name: opening.name.clone(),
                environment: saved.environment,
                read_only: saved.read_only,
            },
            outbox: around.outbox.of(id),
            browser: Browser::new(connector.clone()),
            connector,
            has_logged_in: Arc::default(),
            sessions: HashMap::new(),
            memories: old.filter(|old| old.leads_to(&opening)).map(|old| old.memories).unwrap_or_default(),
            cancels: Arc::default(),
            transfer: None,
            tasks: JoinSet::new(),
            opening,
        };
        let is_open_to_agents = !link.opening.saved.closed_to_agents;
        let hidden = around.profile.hidden(&link.target.name, &address).ok().map(Arc::new);
        around.host.open_with(
            link.target.clone(),
            link.connector.clone(),
            Access { is_open_to_agents, keeper: Some(keeper), hidden },
        );
        link.outbox.send(LinkUpdate::Address(address.clone()));
        let hider = crate::hidden::Keeper {
            connection: id,
            name: link.target.name.clone(),
            address: address.clone(),
            profile: around.profile.clone(),
            host: around.host.clone(),
            database: Database::new(id, link.connector.clone()),
            outbox: link.outbox.clone(),
        };
        link.spawn(hider.serve(changes));
        if is_open_to_agents {
            link.spawn(trust::keep(&around.host, around.profile.clone(), (id, address), around.outbox.clone()));
        }
        let idle = link.browser.clone();
        link.spawn(async move { idle.make_way().await });
        link.log_in(around.profile.clone(), retry);
        Ok(link)
    }

    pub(crate) fn leads_to(&self, other: &Opening) -> bool {
        self.opening.saved.connection == other.saved.connection && self.opening.database == other.database
    }

    pub(crate) fn proven_password(&self) -> Option<String> {
        self.has_logged_in.get().and(self.opening.password.clone())
    }

    fn log_in(&mut self, profile: Profile, retry: impl FnOnce(Opening) + Send + 'static) {
        let (connector, opening, has_logged_in) =
            (self.connector.clone(), self.opening.clone(), self.has_logged_in.clone());
        let logging_in = self.cancellable(async move {
            let state = login::probe(&connector).await;
            if let Some(stored) = login::stored_password(&profile, &opening, &state).await {
                retry(Opening { password: Some(stored), remember: false, ..opening });
                return Ok(None);
            }
            if let LinkState::Connected(_) = state {
                has_logged_in.get_or_init(|| ());
                // Without a keyring the person is simply asked again next time.
                if let Opening { saved, password: Some(password), remember: true, .. } = opening {
                    spawn_blocking(move || profile.save_password(&saved, &password));
                }
            }
            Ok(Some(state))
        });
        let outbox = self.outbox.clone();
        self.spawn(async move {
            let state = logging_in.await.unwrap_or_else(|failure| Some(LinkState::Failed(failure.message)));
            state.into_iter().for_each(|state| outbox.send(LinkUpdate::State(state)));
        });
    }

    pub(crate) fn handle(&mut self, job: LinkJob, around: &Surroundings, sessions: &mut JoinSet<()>) {
        match job {
            LinkJob::CancelLoading => self.cancels.notify_waiters(),
            LinkJob::Session(tab, job) => drop(self.session(tab, around, sessions).send(job)),
            LinkJob::CloseSession(tab) => drop((self.sessions.remove(&tab), self.memories.remove(&tab))),
            LinkJob::Undo(changes) => around.host.undo(self.target.id, changes),
            LinkJob::Hide(change) => drop(self.hiding.send(change)),
            LinkJob::CancelTransfer => self.transfer = None,
            LinkJob::Transfer(transfer) => {
                let (cancel, cancelled) = oneshot::channel();
                self.transfer = Some(cancel);
                let (target, connector, outbox) = (self.target.clone(), self.connector.clone(), self.outbox.clone());
                sessions.spawn(Box::pin(transfer.run(target, connector, outbox, async { drop(cancelled.await) })));
            }
            LinkJob::Definition(wanted) => {
                let asked = wanted.clone();
                let read = |browser: Browser| async move {
                    match asked {
                        Wanted::Oid(oid) => Ok(browser.definitions(&[oid]).await?.pop()),
                        Wanted::Name(name) => browser.definition(&name).await,
                        Wanted::WithSql(oid) => browser.definition_with_sql(oid).await,
                    }
                };
                self.load(read, |found| LinkUpdate::Definition(wanted, found));
            }
            LinkJob::Catalog => self.load(|browser| async move { browser.catalog().await }, LinkUpdate::Catalog),
            LinkJob::OtherDatabases => {
                self.load(|browser| async move { browser.other_databases().await }, LinkUpdate::OtherDatabases);
            }
            LinkJob::Definitions(oids) => {
                let asked = oids.clone();
                self.load(|it| async move { it.definitions(&asked).await }, |found| LinkUpdate::Definitions(oids, found));
            }
            LinkJob::FindParts(query) => {
                let asked = query.clone();
                self.load(|it| async move { it.find_parts(&asked).await }, |found| LinkUpdate::Parts(query, found));
            }
            LinkJob::Source(object) => {
                let asked = object.clone();
                self.load(|it| async move { it.source(&asked).await }, |found| LinkUpdate::Source(object, found));
            }
            LinkJob::Diagram(drawn) => {
                let asked = drawn.clone();
                self.load(|browser| diagram::load(browser, asked), |found| LinkUpdate::Diagram(drawn, found));
            }
            LinkJob::Health => self.load(
                |it| async move { Ok(Health { indicators: it.health().await?, backends: it.activity().await? }.into()) },
                LinkUpdate::Health,
            ),
        }
    }

    fn session(&mut self, tab: TabId, around: &Surroundings, tasks: &mut JoinSet<()>) -> &UnboundedSender<SessionJob> {
        self.sessions.entry(tab).or_insert_with(|| {
            let (sender, jobs) = unbounded_channel();
            let session = Session {
                tab,
                jobs,
                target: self.target.clone(),
                console: Console::new(self.connector.clone(), self.memories.entry(tab).or_default().clone()),
                outbox: self.outbox.clone(),
                store: around.store.clone(),
                memory: around.memory,
                idle_time: around.idle_time,
                database: self.database.clone(),
                keeps_rows: !self.opening.saved.no_undo,
                row_limit: around.row_limit,
                is_cancelled: false,
            };
            tasks.spawn(session.serve());
            sender
        })
    }

    fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        self.tasks.spawn(task);
    }

    /// The work, which ends early if loading is cancelled from now on.
    fn cancellable<T, F: Future<Output = Result<T, Failure>>>(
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
        report: impl FnOnce(Result<T, Failure>) -> LinkUpdate + Send + 'static,
    ) {
        let (loading, outbox) = (self.cancellable(load(self.browser.clone())), self.outbox.clone());
        self.spawn(async move {
            let update = report(loading.await);
            outbox.send(update);
        });
    }
}
