//! Each `sslmode` against a server with a self-signed certificate, with psql as the judge.

use std::process::Command;

use super::*;
use crate::connect::Cause;

const HBA: &str = "local all all trust
hostssl all only_tls 127.0.0.1/32 trust
hostnossl all only_plain 127.0.0.1/32 trust
hostssl all holder 127.0.0.1/32 cert
host all either 127.0.0.1/32 trust
host all ann 127.0.0.1/32 scram-sha-256
";

struct Secured {
    cluster: Cluster,
}

impl Secured {
    fn start(dir: &Path) -> Self {
        // Made as PostgreSQL's manual makes them: the host only in the common name, the client's of version 1.
        for arguments in [
            "req -x509 -nodes -newkey rsa:2048 -keyout server.key -out server.crt -subj /CN=db.test",
            "req -x509 -nodes -newkey rsa:2048 -keyout other.key -out other.crt -subj /CN=other.test",
            "req -new -nodes -newkey rsa:2048 -keyout client.key -out client.csr -subj /CN=holder",
            "x509 -req -in client.csr -CA server.crt -CAkey server.key -set_serial 2 -out client.crt",
            "rsa -in client.key -traditional -aes128 -passout pass:opensesame -out locked.key",
        ] {
            let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output().unwrap();
            assert!(made.status.success(), "{made:?}");
        }
        let read = |name| std::fs::read(dir.join(name)).unwrap();
        let builder = Cluster::builder().tcp().setting("ssl", "on").setting("ssl_ca_file", "server.crt");
        let builder = builder.setting("password_encryption", "scram-sha-256").file("pg_hba.conf", HBA);
        let cluster =
            builder.file("server.crt", read("server.crt")).file("server.key", read("server.key")).start().unwrap();
        let roles = ["only_tls", "only_plain", "holder", "either", "ann PASSWORD 'secret'"];
        cluster.psql("postgres", &roles.map(|role| format!("CREATE USER {role};")).concat()).unwrap();
        Self { cluster }
    }

    fn spec(&self, rest: &str) -> String {
        format!(
            "host=db.test hostaddr=127.0.0.1 port={} dbname=postgres connect_timeout=120 {rest}",
            self.cluster.port()
        )
    }

    fn psql_encrypts(&self, spec: &str) -> Option<bool> {
        let mut psql = Command::new(self.cluster.bin_dir().join("psql"));
        let output =
            psql.env_clear().env("HOME", "/nonexistent").args(["-XAtw", "-c", ENCRYPTED, spec]).output().unwrap();
        output.status.success().then(|| output.stdout.starts_with(b"t"))
    }
}

const ENCRYPTED: &str = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

#[tokio::test]
async fn sslmodes_and_certificates_mean_what_they_mean_to_psql() {
    let dir = tempfile::tempdir().unwrap();
    let server = Secured::start(dir.path());
    let (tls, plain) = (Ok(true), Ok(false));
    let cases = [
        ("user=either sslmode=disable", plain),
        ("user=only_tls sslmode=disable", Err("no pg_hba.conf entry")),
        ("user=either sslmode=allow", plain),
        ("user=only_tls sslmode=allow", tls),
        ("user=either", tls),
        ("user=only_plain sslmode=prefer", plain),
        ("user=either sslmode=prefer sslrootcert=DIR/other.crt", plain),
        ("user=either sslmode=require", tls),
        ("user=only_plain sslmode=require", Err("no pg_hba.conf entry")),
        ("user=either sslmode=require sslrootcert=DIR/other.crt", Err("certificate verify failed")),
        ("user=either sslmode=verify-ca sslrootcert=DIR/none.crt", Err("none.crt does not exist")),
        ("user=either sslmode=verify-ca sslrootcert=DIR/server.key", Err("holds no PEM certificate")),
        ("user=either sslmode=verify-ca sslrootcert=DIR/other.crt", Err("certificate verify failed")),
        ("user=either sslmode=verify-ca sslrootcert=DIR/server.crt host=wrong.test", tls),
        ("user=either sslmode=verify-full sslrootcert=DIR/server.crt", tls),
        ("user=either sslmode=verify-full sslrootcert=DIR/server.crt host=wrong.test", Err("hostname mismatch")),
        ("user=either sslmode=verify-full sslrootcert=system", Err("certificate verify failed")),
        ("user=holder sslmode=require", Err("requires a valid client certificate")),
        ("user=holder sslcert=DIR/client.crt sslkey=DIR/client.key", tls),
        ("user=holder sslcert=DIR/client.crt sslkey=DIR/locked.key sslpassword=opensesame", tls),
        ("user=holder sslcert=DIR/client.crt sslkey=DIR/locked.key sslpassword=no", Err("sslpassword")),
        ("user=ann password=secret channel_binding=require", tls),
        ("user=ann password=secret channel_binding=require sslmode=disable", Err("channel binding")),
    ];
    for (rest, expected) in cases {
        let spec = server.spec(&rest.replace("DIR", dir.path().to_str().unwrap()));
        assert_eq!(server.psql_encrypts(&spec), expected.ok(), "psql with {rest}");
        match (connect(&spec).await, expected) {
            (Ok(session), Ok(encrypted)) => {
                assert_eq!(
                    (value(&session, ENCRYPTED).await == "t", session.is_encrypted()),
                    (encrypted, encrypted),
                    "{rest}"
                );
            }
            (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{rest}: {error}"),
            (got, _) => panic!("{rest}: {:?}", got.err()),
        }
    }

    std::fs::create_dir(dir.path().join(".postgresql")).unwrap();
    for (from, to) in [("server.crt", "root.crt"), ("client.crt", "postgresql.crt"), ("client.key", "postgresql.key")] {
        std::fs::copy(dir.path().join(from), dir.path().join(".postgresql").join(to)).unwrap();
    }
    let around = surroundings(dir.path(), &[("PGSSLMODE", "verify-full")]);
    assert_cancellable(&connect_in(&server.spec("user=holder"), &around).await.unwrap(), &server.cluster).await;
    assert_eq!(refusal(&server.spec("user=ann password=wrong")).await.cause(), Cause::WrongPassword);
}
