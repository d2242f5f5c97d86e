//! Each `sslmode` against a server with a self-signed certificate, with psql as the judge.

use std::process::Command;

use super::*;
use crate::connect::Cause;
use crate::connect::tls::{self, Loader, with_rustls};

const LIBRARIES: [(&str, Loader); 2] = [("the system's", tls::load), ("rustls", with_rustls::load)];

const HBA: &str = "local all all trust
hostssl all only_tls 127.0.0.1/32 trust
hostnossl all only_plain 127.0.0.1/32 trust
hostssl all holder 127.0.0.1/32 cert
host all either 127.0.0.1/32 trust
host all ann 127.0.0.1/32 scram-sha-256
";

fn openssl(dir: &Path, arguments: &str) {
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(dir).output().unwrap();
    assert!(made.status.success(), "{made:?}");
}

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
            "rsa -in client.key -outform DER -out client.der",
        ] {
            openssl(dir, arguments);
        }
        Self::serving(dir, "TLSv1.3")
    }

    fn serving(dir: &Path, newest: &str) -> Self {
        let read = |name| std::fs::read(dir.join(name)).unwrap();
        let builder = Cluster::builder().tcp().setting("ssl", "on").setting("ssl_ca_file", "server.crt");
        let builder = builder.setting("ssl_max_protocol_version", newest);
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

    /// Whether each library encrypts, or what it says.
    async fn expect(&self, dir: &Path, rest: &str, expected: Result<bool, &str>) {
        let spec = self.spec(&rest.replace("DIR", dir.to_str().unwrap()));
        for (library, loader) in LIBRARIES {
            let lacks = library == "rustls" && rest.contains("sslpassword");
            let expected = if lacks { Err("sslpassword is not supported") } else { expected };
            match (connect_in(&spec, &Surroundings { tls: Some(loader), ..surroundings(dir, &[]) }).await, expected) {
                (Ok(session), Ok(encrypted)) => {
                    let real = (value(&session, ENCRYPTED).await == "t", session.is_encrypted());
                    assert_eq!(real, (encrypted, encrypted), "{library}: {rest}");
                }
                (Err(error), Err(words)) => assert!(error.to_string().contains(words), "{library}: {rest}: {error}"),
                (got, _) => panic!("{library}: {rest}: {:?}", got.err()),
            }
        }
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
        ("user=holder sslcert=DIR/client.crt sslkey=DIR/client.der", tls),
        ("user=ann password=secret channel_binding=require", tls),
        ("user=ann password=secret channel_binding=require sslmode=disable", Err("channel binding")),
    ];
    for (rest, expected) in cases {
        let spec = server.spec(&rest.replace("DIR", dir.path().to_str().unwrap()));
        assert_eq!(server.psql_encrypts(&spec), expected.ok(), "psql with {rest}");
        server.expect(dir.path(), rest, expected).await;
    }
    // psql 15 lacks these.
    for (rest, expected) in [
        ("user=either sslmode=no-verify sslrootcert=DIR/other.crt", tls),
        ("user=holder sslcertmode=require sslcert=DIR/client.crt sslkey=DIR/client.key", tls),
        (
            "user=holder sslcertmode=disable sslcert=DIR/client.crt sslkey=DIR/client.key",
            Err("valid client certificate"),
        ),
        ("user=either sslcertmode=require", Err("took no client certificate")),
    ] {
        server.expect(dir.path(), rest, expected).await;
    }

    std::fs::create_dir(dir.path().join(".postgresql")).unwrap();
    for (from, to) in [("server.crt", "root.crt"), ("client.crt", "postgresql.crt"), ("client.key", "postgresql.key")] {
        std::fs::copy(dir.path().join(from), dir.path().join(".postgresql").join(to)).unwrap();
    }
    for (_, loader) in LIBRARIES {
        let around = Surroundings { tls: Some(loader), ..surroundings(dir.path(), &[("PGSSLMODE", "verify-full")]) };
        let session = connect_in(&server.spec("user=holder"), &around).await.unwrap();
        session.serve_person();
        assert_cancellable(&session, &server.cluster).await;
        assert_eq!(session.origins()[0].type_oid, 25);
    }
    assert_eq!(refusal(&server.spec("user=ann password=wrong")).await.cause(), Cause::WrongPassword);
}

#[tokio::test]
async fn an_issued_certificate_is_found_among_a_hundred_roots_until_it_is_revoked() {
    const CA: &str = "[ca]\ndefault_ca=a\n[a]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\ndefault_crl_days=1\n\
        [v3]\nsubjectAltName=DNS:db.test\n";
    const FULL: &str = "user=either sslmode=verify-full sslrootcert=DIR/bundle.crt";
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let read = |name: &str| std::fs::read_to_string(dir.join(name)).unwrap();
    let root = |name: &str, subject: &str| {
        openssl(
            dir,
            &format!(
                "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout {name}.key -out {name}.crt -subj /CN={subject}"
            ),
        );
        read(&format!("{name}.crt"))
    };
    let bundle: String = (0..100).map(|n| root("ca", &format!("root{n}"))).collect();
    root("impostor", "root99");
    std::fs::write(dir.join("bundle.crt"), bundle.replace('\n', "\r\n")).unwrap();
    std::fs::create_dir(dir.join(".postgresql")).unwrap();
    openssl(dir, "req -new -nodes -newkey rsa:2048 -keyout server.key -out server.csr -subj /CN=db.test");
    for (extensions, newest) in [("", "TLSv1.2"), (" -extfile ca.cnf -extensions v3", "TLSv1.3")] {
        for (name, text) in [("ca.cnf", CA), ("index", ""), ("number", "01\n")] {
            std::fs::write(dir.join(name), text).unwrap();
        }
        openssl(
            dir,
            &format!(
                "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -set_serial 200 -days 3650 -out server.crt{extensions}"
            ),
        );
        let server = Secured::serving(dir, newest);
        let ca = "ca -config ca.cnf -cert ca.crt -keyfile ca.key";
        openssl(dir, &format!("{ca} -gencrl -out empty.crl"));
        openssl(dir, &format!("{ca} -revoke server.crt"));
        openssl(dir, &format!("{ca} -gencrl -out revoked.crl"));
        for (more, expected) in [
            ("", Ok(true)),
            ("host=other.test", Err("hostname mismatch")),
            ("sslrootcert=DIR/impostor.crt", Err("certificate verify failed")),
            ("sslcrl=DIR/empty.crl", Ok(true)),
            ("sslcrl=DIR/revoked.crl", Err("revoked")),
            ("sslcrl=DIR/ca.crt", Err("holds no PEM revocation list")),
            ("sslcrldir=DIR/.postgresql", Err("openssl rehash")),
        ] {
            server.expect(dir, &format!("{FULL} {more}"), expected).await;
        }
        std::fs::rename(dir.join("revoked.crl"), dir.join(".postgresql/root.crl")).unwrap();
        server.expect(dir, FULL, Err("revoked")).await;
        std::fs::remove_file(dir.join(".postgresql/root.crl")).unwrap();
    }
}
