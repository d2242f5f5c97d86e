use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{Cluster, DEMO_DATABASE, programs};

#[test]
fn the_demo_is_private_stocked_and_removed() {
    let cluster = Cluster::demo().unwrap();
    let ask = |sql| cluster.psql(DEMO_DATABASE, sql).unwrap();
    assert_eq!(ask("SHOW listen_addresses"), "");
    assert_eq!(cluster.dir().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(ask("SELECT count(*), count(*) FILTER (WHERE status = 'pending') FROM orders"), "2000|49");
    assert_eq!(ask("SELECT count(*) FROM orders WHERE total = 0"), "0");
    cluster.restart().unwrap();
    assert_eq!(ask("SELECT count(*) FROM customer_totals"), "300");
    assert!(cluster.psql(DEMO_DATABASE, "SELECT 1 / 0").unwrap_err().to_string().contains("division by zero"));
    let dir = cluster.dir().to_owned();
    drop(cluster);
    assert!(!dir.exists());
}

#[test]
fn a_standby_follows_and_pgbouncer_forwards() {
    let primary = Cluster::start().unwrap();
    let standby = primary.standby().unwrap();
    primary.psql("postgres", "CREATE TABLE t AS SELECT 7 AS n").unwrap();
    standby.catch_up_with(&primary).unwrap();
    assert_eq!(standby.psql("postgres", "SELECT n, pg_is_in_recovery() FROM t").unwrap(), "7|t");
    let pooler = primary.pgbouncer().unwrap();
    let through = format!("\\connect '{}'\nSELECT n FROM t", pooler.url("postgres"));
    assert_eq!(primary.psql("postgres", &through).unwrap(), "7");
}

/// The test runs itself as the owner that gets killed.
#[test]
fn a_killed_owner_leaves_nothing_behind() {
    if std::env::var_os("IDE99_TEST_OWNER").is_some() {
        let cluster = Cluster::start().unwrap();
        println!("\ndir={}", cluster.dir().display());
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }
    let mut owner = Command::new(std::env::current_exe().unwrap())
        .args(["a_killed_owner_leaves_nothing_behind", "--nocapture"])
        .env("IDE99_TEST_OWNER", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(owner.stdout.take().unwrap()).lines();
    let dir = lines.find_map(|line| line.unwrap().strip_prefix("dir=").map(PathBuf::from)).unwrap();
    assert!(dir.join("data/postmaster.pid").exists());
    owner.kill().unwrap();
    owner.wait().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while dir.exists() {
        assert!(Instant::now() < deadline, "{} is still there", dir.display());
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn the_newest_complete_installation_wins() {
    let root = tempfile::tempdir().unwrap();
    for (name, files) in [("postgresql@9.6", 4), ("postgresql@16", 4), ("postgresql@17", 3), ("other18", 4)] {
        let bin = root.path().join(name).join("bin");
        std::fs::create_dir_all(&bin).unwrap();
        ["initdb", "pg_ctl", "psql", "postgres"][..files]
            .iter()
            .for_each(|file| std::fs::write(bin.join(file), "").unwrap());
    }
    let found = programs::newest([(root.path().to_owned(), "postgresql")].into_iter());
    assert_eq!(found, Some(root.path().join("postgresql@16/bin")));
    let error = Cluster::builder().bin_dir(root.path()).start().unwrap_err();
    assert!(error.to_string().contains("does not hold PostgreSQL's server programs"));
}
