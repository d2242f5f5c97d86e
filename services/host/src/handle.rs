//! How the rest of the program talks to the loop.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ide99_core::hidden::Rules;
use ide99_core::undo::ChangeId;
use ide99_core::{Config, ConnectionId, PersonEvent, Target};
use ide99_mcp::{Gateway, ListenError, Listener, SampleLine};
use ide99_postgres::{Connector, Keeper};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};

use crate::Snapshot;
use crate::driver::{Command, Driver};
use ide99_core::desk::Desk;

/// Enough that classifying a statement never has to switch to a stack of its own.
const STACK_BYTES: usize = 16 << 20;
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(3);

pub struct HostOptions {
    pub config: Config,
    pub audit_log: PathBuf,
    /// The window, if there is one.
    pub desk: Option<Arc<dyn Desk>>,
}

/// What may be done with a connection.
pub struct Access {
    /// If not, only the person's undo uses it.
    pub is_open_to_agents: bool,
    pub keeper: Option<Keeper>,
    /// `None` if the rules could not be loaded. Agents then get nothing.
    pub hidden: Option<Arc<Rules>>,
}

impl Default for Access {
    fn default() -> Self {
        Self { is_open_to_agents: true, keeper: None, hidden: Some(Arc::default()) }
    }
}

/// A handle to the loop. Call its methods from outside the loop's own runtime.
#[derive(Clone)]
pub struct Host {
    commands: mpsc::UnboundedSender<Command>,
    snapshots: watch::Receiver<Snapshot>,
    gateway: Gateway,
    runtime: Handle,
}

impl Host {
    pub fn start(options: HostOptions) -> io::Result<Self> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_all().max_blocking_threads(8).build()?;
        let (gateway, envelopes) = Gateway::new();
        let (commands, inbox) = mpsc::unbounded_channel();
        let (publisher, snapshots) = watch::channel(Snapshot::default());
        let host = Self { commands: commands.clone(), snapshots, gateway, runtime: runtime.handle().clone() };
        std::thread::Builder::new().name("ide99-host".to_owned()).stack_size(STACK_BYTES).spawn(move || {
            // As a task, because waking the future of `block_on` costs a system call each time.
            let quitting =
                runtime.block_on(runtime.spawn(Driver::new(options, commands, publisher).run(envelopes, inbox)));
            runtime.shutdown_background();
            drop(quitting);
        })?;
        Ok(host)
    }

    pub fn snapshots(&self) -> watch::Receiver<Snapshot> {
        self.snapshots.clone()
    }

    pub fn send(&self, event: PersonEvent) {
        self.command(Command::Person(event));
    }

    /// Opens a connection to agents. One that has the same id is replaced, which ends its grants and its calls.
    pub fn open(&self, target: Target, connector: Connector) {
        self.open_with(target, connector, Access::default());
    }

    pub fn open_with(&self, target: Target, connector: Connector, access: Access) {
        self.command(Command::Open(target, connector, access));
    }

    /// Changes [`Access::hidden`], and stops the connection's calls if that hides or shows anything.
    pub fn hide(&self, connection: ConnectionId, rules: Option<Arc<Rules>>) {
        self.command(Command::Hide(connection, rules));
    }

    /// For the person: tries taking those writes back, and then asks in [`Snapshot::undo`].
    pub fn undo(&self, connection: ConnectionId, changes: Vec<ChangeId>) {
        self.command(Command::Undo(self.gateway.next_call(), connection, changes));
    }

    /// Ends its grants and its calls. If it was active, none is.
    pub fn close(&self, connection: ConnectionId) {
        self.command(Command::Close(connection));
    }

    /// Says where calls go that name no connection. It ends no grant and stops no call.
    pub fn activate(&self, connection: Option<ConnectionId>) {
        self.command(Command::Activate(connection));
    }

    pub fn set_timeouts(&self, config: Config) {
        self.command(Command::Timeouts(config));
    }

    pub fn listen(&self, path: &Path) -> Result<(), ListenError> {
        let listener = {
            let _inside = self.runtime.enter();
            Listener::bind(path)?
        };
        let accepting = self.runtime.spawn(listener.run(self.gateway.clone()));
        self.command(Command::Listen(Some((path.to_owned(), accepting))));
        Ok(())
    }

    /// Also stops and disconnects every agent.
    pub fn stop_listening(&self) {
        self.command(Command::Listen(None));
    }

    /// Runs a transport on the loop's thread, and waits for its end. `None` if the loop ended first.
    pub fn attach<F>(&self, transport: impl FnOnce(Gateway) -> F) -> Option<F::Output>
    where
        F: Future<Output: Send> + Send + 'static,
    {
        let (done, ended) = std::sync::mpsc::channel();
        let transport = transport(self.gateway.clone());
        self.runtime.spawn(async move { done.send(transport.await).is_ok() });
        ended.recv().ok()
    }

    /// Starts the sample agent on that connection, as an ordinary client of the address that we listen on.
    pub fn play_sample_agent(&self, connection: String) {
        let Snapshot { listening: Some(address), sample_running: false, .. } = self.snapshots.borrow().clone() else {
            return;
        };
        let host = self.clone();
        host.command(Command::SampleRunning(true));
        self.runtime.spawn(async move {
            let report = |line| host.command(Command::Sample(line));
            let played = async {
                let (input, output) = ide99_mcp::connect(&address).await?;
                ide99_mcp::play_sample(input, output, Some(&connection), report).await
            };
            if let Err(error) = played.await {
                report(SampleLine::Answer { failed: true, text: error.to_string() });
            }
            host.command(Command::SampleRunning(false));
        });
    }

    /// Settles the open calls, gives up the address and syncs the log. Waits a few seconds at most.
    pub fn shutdown(&self) {
        let (done, ended) = std::sync::mpsc::channel();
        self.command(Command::Quit(done));
        let _ = ended.recv_timeout(SHUTDOWN_PATIENCE);
    }

    fn command(&self, command: Command) {
        let _ = self.commands.send(command);
    }
}
