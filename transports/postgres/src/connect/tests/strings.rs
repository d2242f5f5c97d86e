//! Connection strings, variables and libpq's files.

use super::*;
use crate::connect::Cause;
use crate::connect::settings::Settings;

#[test]
fn strings_are_read_as_libpq_reads_them_and_as_people_type_them() {
    let cases = [
        ("postgresql://", "", None),
        (" POSTGRES://ann@db/shop\r\n", "host=db dbname=shop user=ann", None),
        ("postgres://a:1,[::1],c:3/x?sslmode=require", "host=a,::1,c port=1,,3 dbname=x sslmode=require", None),
        ("postgres://%2Frun%2Fpg/my%20db?ssl=true", "host=/run/pg dbname='my db' sslmode=require", None),
        ("postgres:///x?host=/tmp&user=me@corp&password=a%26b", "host=/tmp dbname=x user=me@corp", Some("a&b")),
        ("postgres://me@corp:p%40ss@db:6432", "host=db port=6432 user=me@corp", Some("p@ss")),
        ("postgres://u:p@s:s@db/x?application_name=a@b", "host=db dbname=x user=u application_name=a@b", Some("p@s:s")),
        ("postgres://u:12/a?b#c@db/x", "host=db dbname=x user=u", Some("12/a?b#c")),
        ("postgres://u:100%ab%@db/x", "host=db dbname=x user=u", Some("100%ab%")),
        ("postgres://u@db/a@b", "host=db dbname=a@b user=u", None),
        ("\u{feff}Host = db\n  password='it\\'s \\\\ ok' dbname=''", "host=db dbname=''", Some("it's \\ ok")),
        ("password=a=b://c sslpassword=d options='-c a=b'", "options='-c a=b'", Some("a=b://c")),
    ];
    for (text, shown, password) in cases {
        let spec = ConnectionSpec::parse(text).unwrap();
        assert_eq!((spec.without_password().as_str(), spec.password()), (shown, password), "{text}");
        assert_eq!(ConnectionSpec::parse(shown).unwrap().without_password(), shown);
    }
}

#[test]
fn mistakes_are_named_without_the_password() {
    let cases = [
        ("hunter2", "expected a URL"),
        ("mysql://u:hunter2@h/d?a=b", "expected a URL"),
        ("hots=a password=hunter2", "\"hots\" is not a connection option"),
        ("password=my hunter2", "single quotes"),
        ("password=my hunter2=x", "quote the password"),
        ("user= password=hunter2", "user has no value"),
        ("password='hunter2", "is not closed"),
        ("postgres://u:hunter2/d", "port must be a number"),
        ("postgres://u:a/hunter2@h", "two ways"),
        ("postgres://h?password=a&hunter2=b", "percent-encode"),
        ("postgres://[::1/d", "IPv6"),
        ("sslmode=strict", "disable, allow, prefer, require, verify-ca, verify-full"),
        ("sslrootcert=system sslmode=require", "needs sslmode=verify-full"),
    ];
    for (text, expected) in cases {
        let message = ConnectionSpec::parse(text).unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains("hunter2"), "{text}: {message}");
    }
    let spec = ConnectionSpec::parse("postgres://u:hunter2@h/d?sslpassword=hunter2").unwrap();
    assert!(!format!("{spec:?} {:?} {}", Connector::new(spec.clone()), spec.label()).contains("hunter2"));
}

#[test]
fn no_text_makes_the_parser_panic() {
    let pieces = ["postgres://", "@", ":", "/", "?", "=", "&", "%", "[", "]", ",", "'", "\\", " ", "é", "host", "1"];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(spec) = ConnectionSpec::parse(&text) {
            assert_eq!(
                ConnectionSpec::parse(&spec.without_password()).unwrap().without_password(),
                spec.without_password()
            );
        }
    }
}

#[test]
fn the_string_beats_the_service_which_beats_the_variables() {
    let home = tempfile::tempdir().unwrap();
    let services = "\u{feff}[other]\r\nbad line\r\n\r\n[prod]\r\n# main\r\n host = svc \r\nport=6000\r\nuser=svc\r\n[next]\r\ndbname=no";
    std::fs::write(home.path().join(".pg_service.conf"), services).unwrap();
    let around = surroundings(home.path(), &[("PGHOST", "env"), ("PGUSER", "env"), ("PGDATABASE", "env")]);
    let label = |text| Settings::resolve(&ConnectionSpec::parse(text).unwrap(), &around).map(|it| it.label());
    assert_eq!(label("").unwrap(), "env@env/env");
    assert_eq!(label("service=prod user=me").unwrap(), "me@svc:6000/env");
    assert_eq!(label("host=/run/pg dbname=''").unwrap(), "env@local/env");
    for (text, expected) in [
        ("service=other", "line 2 of"),
        ("service=missing", "\"missing\" is not defined in"),
        ("host=a,b,c port=1,2", "2 ports cannot be matched to 3 hosts"),
        ("sslcrl=revoked.pem", "cannot make the check"),
        ("gssencmode=require", "gssencmode must be one of"),
    ] {
        assert!(label(text).unwrap_err().to_string().contains(expected), "{text}");
    }
}

#[tokio::test]
async fn odd_passwords_log_in_escaped_or_as_typed() {
    let port = SERVER.port();
    let escaped = percent_encoding::utf8_percent_encode(ODD_PASSWORD, percent_encoding::NON_ALPHANUMERIC);
    let quoted = ODD_PASSWORD.replace('\\', "\\\\").replace('\'', "\\'");
    for text in [
        format!("postgres://odd:{ODD_PASSWORD}@127.0.0.1:{port}/postgres"),
        format!("postgres://odd:{escaped}@127.0.0.1:{port}/postgres"),
        format!("hostaddr=127.0.0.1 port={port} user=odd dbname=postgres password='{quoted}'"),
    ] {
        assert_eq!(value(&connect(&text).await.unwrap(), "SELECT current_user").await, "odd");
    }
}

#[tokio::test]
async fn variables_and_pgpass_fill_in_the_rest() {
    let home = tempfile::tempdir().unwrap();
    let port = SERVER.port().to_string();
    let variables =
        [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGDATABASE", "postgres"), ("PGOPTIONS", "-c work_mem=7MB")];
    let around = surroundings(home.path(), &variables);
    let pgpass = home.path().join(".pgpass");
    let odd = ODD_PASSWORD.replace('\\', "\\\\").replace(':', "\\:");
    write_private(
        &pgpass,
        format!("\u{feff}*:1:*:*:no\r\n# note\r\n\r\n127.0.0.1:{port}:*:odd:{odd}\r\n*:*:*:*:secret\r\n"),
    );
    for user in ["odd", "ann"] {
        let session = connect_in(&format!("user={user}"), &around).await.unwrap();
        assert_eq!(value(&session, "SELECT current_user || current_setting('work_mem')").await, format!("{user}7MB"));
    }
    std::fs::set_permissions(&pgpass, PermissionsExt::from_mode(0o644)).unwrap();
    let error = connect_in("user=ann", &around).await.err().unwrap();
    assert_eq!(error.cause(), Cause::PasswordNeeded);
    assert!(error.to_string().contains("chmod 600"), "{error}");
}
