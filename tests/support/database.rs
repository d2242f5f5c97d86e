use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ide99_cluster::Cluster;

/// Shared by the tests that neither restart it nor look at server-wide state.
pub(crate) fn cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<Cluster> =
        LazyLock::new(|| Cluster::builder().setting("max_connections", "300").start().unwrap());
    &CLUSTER
}

/// A database of one test's own.
pub(crate) struct Db<'a> {
    pub cluster: &'a Cluster,
    pub name: String,
}

impl<'a> Db<'a> {
    pub(crate) fn new(script: &str) -> Self {
        Self::on(cluster(), script)
    }

    pub(crate) fn shop() -> Self {
        Self::new(ide99_cluster::SHOP)
    }

    pub(crate) fn on(cluster: &'a Cluster, script: &str) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let db = Self { cluster, name: format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed)) };
        cluster.create_database(&db.name).unwrap();
        db.sql(script);
        db
    }

    pub(crate) fn url(&self) -> String {
        self.cluster.url(&self.name)
    }

    /// What psql prints, unaligned.
    #[track_caller]
    pub(crate) fn sql(&self, script: &str) -> String {
        self.cluster.psql(&self.name, script).unwrap().trim_end_matches('\n').to_owned()
    }

    /// The number of this database's backends that meet the condition.
    pub(crate) fn backends(&self, condition: &str) -> usize {
        let own = "datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
        self.sql(&format!("SELECT count(*) FROM pg_stat_activity WHERE {own} AND {condition}")).parse().unwrap()
    }

    pub(crate) fn major_version(&self) -> u32 {
        self.sql("SHOW server_version_num").parse::<u32>().unwrap() / 10_000
    }

    pub(crate) fn session(&self) -> Session {
        self.session_at(&self.url())
    }

    pub(crate) fn session_at(&self, url: &str) -> Session {
        let mut psql = Command::new(self.cluster.bin_dir().join("psql"));
        psql.args(["-XqAt", "-v", "ON_ERROR_STOP=1", url]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = psql.spawn().unwrap();
        Session { output: BufReader::new(child.stdout.take().unwrap()), child }
    }
}

/// Another user's psql, which stays open.
pub(crate) struct Session {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Session {
    pub(crate) fn start(&mut self, sql: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{sql}\n\\echo end of output").unwrap();
    }

    #[track_caller]
    pub(crate) fn finish(&mut self) -> String {
        let mut output = String::new();
        while !output.ends_with("end of output\n") {
            assert!(self.output.read_line(&mut output).unwrap() > 0, "psql ended: {output}");
        }
        output.trim_end_matches("end of output\n").trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn sql(&mut self, sql: &str) -> String {
        self.start(sql);
        self.finish()
    }

    pub(crate) fn is_open(&mut self) -> bool {
        self.start("SELECT 1;");
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap() > 0 && self.finish().is_empty()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
