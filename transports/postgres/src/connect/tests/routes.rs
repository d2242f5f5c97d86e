//! Several hosts, failures, and the SSH tunnel.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use ide99_cluster::{Helper, free_port};

use super::*;
use crate::connect::Cause;

#[tokio::test]
async fn a_failure_names_its_cause() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let tcp = format!("host=127.0.0.1 port={} dbname=postgres user=ann", SERVER.port());
    let silent_port = silent.local_addr().unwrap().port();
    let cases = [
        (tcp.clone(), Cause::PasswordNeeded, "asks for a password"),
        (format!("{tcp} password=hunter2"), Cause::WrongPassword, "password authentication failed for user \"ann\""),
        (format!("{tcp} password=secret dbname=nope"), Cause::UnknownDatabase, "\"nope\" does not exist"),
        (format!("{tcp} sslmode=require"), Cause::Tls, "server does not support TLS"),
        (format!("{tcp} port={}", free_port().unwrap()), Cause::Unreachable, "is PostgreSQL running"),
        (format!("{tcp} port={silent_port} connect_timeout=1"), Cause::Timeout, "no answer within 1 s"),
        (format!("{tcp} host={}/data", SERVER.dir().display()), Cause::Unreachable, "no such socket"),
        (format!("{tcp} host=not..a..name"), Cause::UnknownHost, "not..a..name"),
        (SERVER.url_as("nobody", "postgres"), Cause::NotAdmitted, "role \"nobody\" does not exist"),
    ];
    for (text, cause, words) in cases {
        let error = refusal(&text).await;
        assert_eq!(error.cause(), cause, "{error}");
        assert!(error.to_string().contains(words) && !error.to_string().contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn several_hosts_are_tried_for_the_wanted_role() {
    let standby = SERVER.standby().unwrap();
    let (primary_dir, standby_dir) = (SERVER.dir().display(), standby.dir().display());
    let common = format!("user=postgres port=1,{},{}", standby.port(), SERVER.port());
    let all = format!("{common} host={primary_dir},{standby_dir},{primary_dir}");
    let cases = [("any", "t"), ("read-write", "f"), ("primary", "f"), ("read-only", "t"), ("prefer-standby", "t")];
    for (wanted, in_recovery) in cases {
        let session = connect(&format!("{all} target_session_attrs={wanted}")).await.unwrap();
        assert_eq!(value(&session, "SELECT pg_is_in_recovery()").await, in_recovery, "{wanted}");
    }
    standby.stop().unwrap();
    connect(&format!("{all} target_session_attrs=prefer-standby")).await.unwrap();
    let error = refusal(&format!("{all} target_session_attrs=standby")).await;
    assert_eq!((error.cause(), error.to_string().lines().count()), (Cause::WrongRole, 3), "{error}");
}

#[tokio::test]
async fn a_tunnel_goes_through_the_systems_ssh() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name: &str| dir.path().join(name).display().to_string();
    for key in ["host", "mine", "stranger"] {
        let made = Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", &path(key)]).status();
        assert!(made.unwrap().success());
    }
    let port = free_port().unwrap();
    let (host_key, allowed, known) = (path("host"), path("mine.pub"), path("known"));
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {host_key}\nAuthorizedKeysFile {allowed}\nStrictModes no\n\
         PidFile none\nUsePAM yes\nAuthenticationMethods publickey\nPermitOpen localhost:{}\nMaxSessions 0\n",
        SERVER.port()
    );
    std::fs::write(path("sshd_config"), server).unwrap();
    let client = format!("UserKnownHostsFile {known}\nIdentitiesOnly yes\nIdentityAgent none\n");
    std::fs::write(path("ssh_config"), client).unwrap();
    // As root, sshd wants the empty directory that its service would have made.
    let _ = std::fs::create_dir("/run/sshd");
    let _sshd = Helper::start(&["/usr/sbin/sshd", "-D", "-f", &path("sshd_config")].map(AsRef::as_ref)).unwrap();
    eventually(|| TcpStream::connect(("127.0.0.1", port)).is_ok()).await;

    let through = |key| {
        let database = format!("port={} user=ann password=secret dbname=postgres connect_timeout=120", SERVER.port());
        format!("{database} ssh=127.0.0.1:{port} ssh_key={} ssh_config={}", path(key), path("ssh_config"))
    };
    let error = refusal(&through("mine")).await;
    assert!(error.cause() == Cause::Tunnel && error.to_string().contains("Host key verification failed"), "{error}");

    let host_key = std::fs::read_to_string(path("host.pub")).unwrap();
    std::fs::write(known, format!("[127.0.0.1]:{port} {host_key}")).unwrap();
    let session = connect(&through("mine")).await.unwrap();
    assert!(session.is_tunnelled());
    assert_eq!(value(&session, "SELECT repeat('x', 1000000)").await.len(), 1_000_000);
    assert_cancellable(&session, &SERVER).await;

    let error = refusal(&through("stranger")).await;
    assert!(error.cause() == Cause::Tunnel && error.to_string().contains("Permission denied"), "{error}");
}
