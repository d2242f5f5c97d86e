mod browsing;
mod sessions;
mod statements;
mod transactions;

use std::sync::LazyLock;
use std::time::Duration;

use ide99_cluster::Cluster;
use ide99_core::person::{Gate, PersonPermit, gate};
use ide99_core::{ConnectionId, Environment, Failure, Target};
use tokio::sync::mpsc;

use super::{Console, Done, Memory, Output};
use crate::{ConnectionSpec, Connector};

static SERVER: LazyLock<Cluster> = LazyLock::new(|| Cluster::start().unwrap());

fn connector(url: &str) -> Connector {
    Connector::new(ConnectionSpec::parse(url).unwrap())
}

fn permit(sql: &str, read_only: bool) -> PersonPermit {
    match gate(sql, &Target { id: ConnectionId(1), name: "test".into(), environment: Environment::Dev, read_only }) {
        Gate::Run(permit) => permit,
        other => panic!("{other:?}"),
    }
}

struct Person {
    console: Console,
    read_only: bool,
}

#[derive(Debug, Default)]
struct Seen {
    columns: Vec<String>,
    rows: Vec<Vec<Option<String>>>,
    notices: Vec<String>,
    left_out: u64,
}

impl Person {
    fn at(url: &str) -> Self {
        Self { console: Console::new(connector(url), Memory::default()), read_only: false }
    }

    fn in_new_database(name: &str, setup: &str) -> Self {
        SERVER.create_database(name).unwrap();
        SERVER.psql(name, setup).unwrap();
        Self::at(&SERVER.url(name))
    }

    async fn watch(&mut self, sql: &str) -> (Result<Done, Failure>, Seen) {
        self.feed(sql, "").await
    }

    async fn feed(&mut self, sql: &str, input: &str) -> (Result<Done, Failure>, Seen) {
        let (sender, mut receiver) = mpsc::channel(1);
        let collect = async {
            let mut seen = Seen::default();
            while let Some(output) = receiver.recv().await {
                match output {
                    Output::Origins(_) => {}
                    Output::Columns(all) | Output::Types(all) => {
                        seen.columns = all.iter().map(|c| format!("{} {}", c.name, c.type_name)).collect()
                    }
                    Output::Notice(notice) => seen.notices.push(notice.message),
                    Output::NoticesLeftOut(count) => seen.left_out += count,
                    Output::Rows(batch) => seen.rows.extend((0..batch.len()).map(|row| {
                        (0..seen.columns.len()).map(|column| batch.cell(row, column).map(str::to_owned)).collect()
                    })),
                }
            }
            seen
        };
        tokio::join!(self.console.run(permit(sql, self.read_only), input, sender), collect)
    }

    async fn run(&mut self, sql: &str) -> Result<Done, Failure> {
        self.watch(sql).await.0
    }

    async fn value(&mut self, sql: &str) -> String {
        let (result, mut seen) = self.watch(sql).await;
        result.unwrap();
        seen.rows.remove(0).remove(0).unwrap()
    }
}

async fn until_backend(database: &str, condition: &str) {
    let sql = format!("SELECT count(*) FROM pg_stat_activity WHERE datname = '{database}' AND {condition}");
    let wait = async {
        while SERVER.psql("postgres", &sql).unwrap() == "0" {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect(condition);
}
