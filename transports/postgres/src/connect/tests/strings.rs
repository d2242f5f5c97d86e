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
fn other_programs_strings_mean_what_they_mean_there() {
    const SHOP: &str = "host=db port=6432 dbname=shop user=ann";
    let cases = [
        ("postgresql://ann:pw@db:6432/shop?pgbouncer=true&connection_limit=1&pool_timeout=0", ""),
        ("postgresql://ann:pw@db:6432/shop?schema=My%20App", r#" search_path='"My App"'"#),
        ("postgresql://ann:pw@db:6432/shop?sslaccept=strict&sslcert=ca.pem", " sslmode=verify-full sslrootcert=ca.pem"),
        ("postgres://ann:pw@db:6432/shop?sslmode=require&supa=base-pooler.x", " sslmode=require"),
        (
            "postgres://ann:pw@db:6432/shop?options=endpoint%3Dep-1&channel_binding=require",
            " options=endpoint=ep-1 channel_binding=require",
        ),
        ("postgres://ann:pw@db:6432/shop?sslmode=no-verify", " sslmode=no-verify"),
        ("postgres://ann:pw@db:6432/shop?sslmode=verify-full&ssl=true", " sslmode=verify-full"),
        ("postgresql+psycopg://ann:pw@db:6432/shop", ""),
        ("postgresql+asyncpg://ann:pw@db:6432/shop?ssl=require", " sslmode=require"),
        ("jdbc:postgresql://db:6432/shop?user=ann&password=pw&ApplicationName=a+b", " application_name='a b'"),
        (
            "jdbc:postgresql://db:6432/shop?user=ann&password=pw&ssl=true&currentSchema=a,b",
            " sslmode=verify-full search_path=a,b",
        ),
        ("Host=db;Port=6432;Database=shop;Username=ann;Password=pw", ""),
        ("Password=pw;Host=db;Port=6432;Database=shop;Username=ann", ""),
        ("Server = db:6432; User Id=ann; Pwd='pw'; Database=\"shop\"; Pooling=true;;\r\n", ""),
        (
            "Host=db;Port=6432;Database=shop;Username=ann;Password=pw;SSL Mode=VerifyFull",
            " sslmode=verify-full sslrootcert=system",
        ),
        (r#"  "Default": "Host=db;Port=6432;Database=shop;Username=ann;Password=\"pw\"","#, ""),
        (
            "Host=db:6432;Database=shop;Username=ann;Password=pw;Target Session Attributes=primary;Log Parameters=false",
            " target_session_attrs=primary",
        ),
        ("jdbc:postgresql://db:6432/shop?user=ann&password=pw&useUnicode=true&characterEncoding=UTF-8", ""),
        ("psql 'postgresql://ann:pw@db:6432/shop?sslmode=require'", " sslmode=require"),
        ("$ PGPASSWORD=pw psql -h db \\\r\n -p6432 --username=ann shop", ""),
        ("psql -U ann -d \"host=db port=6432 dbname=shop password=pw\"", ""),
        ("PGHOST='db'\nPGPORT=6432\n\nexport PGDATABASE=shop\nPGUSER=ann\nPGPASSWORD=\"pw\"", ""),
        ("DATABASE_URL=postgres://ann:pw@db:6432/shop?pgbouncer=true&connection_limit=1", ""),
        (
            "\u{feff}# pooled\r\nexport DATABASE_URL=\"postgres://ann:pw@db:6432/shop\" # main\r\nDIRECT_URL=postgres://x\r\n",
            "",
        ),
        ("spring.datasource.url: jdbc:postgresql://db:6432/shop?user=ann&password=pw", ""),
        ("'postgres://ann:pw@db:6432/shop'", ""),
    ];
    for (text, more) in cases {
        let spec = ConnectionSpec::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!((spec.without_password(), spec.password()), (format!("{SHOP}{more}"), Some("pw")), "{text}");
        assert_eq!(ConnectionSpec::parse(&spec.without_password()).unwrap().with_password("pw"), spec);
    }
    assert_eq!(ConnectionSpec::parse("shop_2").unwrap().without_password(), "dbname=shop_2");
    for (text, password) in
        [("host=h password=a;b=c", "a;b=c"), ("password=a;b host=h", "a;b"), ("Host=h;Password=\"a;\"\"\"", "a;\"")]
    {
        assert_eq!(ConnectionSpec::parse(text).unwrap().password(), Some(password));
    }
}

#[test]
fn however_the_options_are_joined_the_password_is_never_shown() {
    let options =
        ["Host=h", "port=5432", "dbname=d", "User Id=u", "user=u", "colour=red", "postgres://h/d", "service=s"];
    let secrets =
        ["Password=hunter2", "password = hunter2", "pwd=hunter2", "password='hunter2'", "postgres://u:hunter2@h"];
    let joints = [";", "; ", " ", ",", "&", "?", "\n", "|", ":", "/", ""];
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..20_000 {
        let mut parts: Vec<_> = (0..random.usize(..4)).map(|_| options[random.usize(..options.len())]).collect();
        parts.insert(random.usize(..=parts.len()), secrets[random.usize(..secrets.len())]);
        let text = parts.join(joints[random.usize(..joints.len())]);
        let shown = ConnectionSpec::parse(&text).map_or_else(|error| error.to_string(), |spec| spec.without_password());
        assert!(!shown.contains("hunter2"), "{text}: {shown}");
    }
}

#[test]
fn mistakes_are_named_without_the_password() {
    let cases = [
        ("ann:hunter2@db/shop", "expected a URL"),
        ("mysql://u:hunter2@h/d?a=b", "expected a URL"),
        ("hots=a password=hunter2", "option 1 of the connection string is unknown; did you mean host?"),
        ("password=my hunter2", "single quotes"),
        ("password=my hunter2=x", "quote the password"),
        ("user= password=hunter2", "user has no value"),
        ("password='hunter2", "is not closed"),
        ("postgres://u:hunter2/d", "port must be a number"),
        ("postgres://u:a/hunter2@h", "two ways"),
        ("postgres://h?password=a&hunter2=b", "percent-encode"),
        ("postgres://[::1/d", "IPv6"),
        ("Host=h;Password=hunter2;Colour=red", "option 3"),
        ("Host=h;Password=my;hunter2", "double quotes"),
        ("Host=h;Password=\"hunter2", "double quotes"),
        ("user=u;Secret=hunter2", "option 2"),
        ("host=h,port=5432,password=hunter2", "runs into what follows"),
        ("dbname=d&password=hunter2", "runs into what follows"),
        ("host=postgres://u:hunter2@h/d", "runs into what follows"),
        ("dbname=postgres://u:hunter2@h/d", "runs into what follows"),
        ("postgres://h/d;Pwd=hunter2", "runs into what follows"),
        ("postgres://h/d&password=hunter2", "runs into what follows"),
        ("postgres://h/d password=hunter2", "runs into what follows"),
        ("postgres://u:a?hunter2=b", "option 1"),
        ("postgres://h/d?password_command=hunter2", "cannot name a password command"),
        ("psql -c hunter2", "keep only"),
        ("psql 'hunter2", "not closed"),
        ("psql $hunter2", "shell variable"),
        ("DB_PASSWORD=hunter2", "no variable holds a URL"),
        ("A_URL=postgres://u:hunter2@a\nB_URL=postgres://b", "paste only one"),
        ("postgres://h/d?sslidentity=hunter2.p12", "a check that ide99 would not make"),
        ("jdbc:postgresql://h/d?readOnly=true", "a check that ide99 would not make"),
        ("jdbc:postgresql://h/d?sslfactory=hunter2", "value of option 1"),
        ("Host=h;Check Certificate Revocation=true", "a check that ide99 would not make"),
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
    let pieces = [
        "postgres://",
        "@",
        ":",
        "/",
        "?",
        "=",
        "&",
        "%",
        "[",
        "]",
        ",",
        "'",
        "\\",
        " ",
        "é",
        "host",
        "1",
        ";",
        "psql",
        "\"",
        "A_B",
    ];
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
        ("require_auth=md5", "cannot make the check"),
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

#[tokio::test]
async fn session_defaults_hold_directly_and_behind_a_pooler() {
    SERVER.create_database("defaults").unwrap();
    SERVER.psql("defaults", r#"CREATE SCHEMA "My App""#).unwrap();
    let around = surroundings(Path::new("/nonexistent"), &[("PGTZ", "Asia/Tokyo"), ("PGDATESTYLE", "German, DMY")]);
    let shown = "SELECT timestamptz '2020-01-02 00:00Z' || ' ' || current_schema()";
    let with = |url: String, schema| format!("{url}{}schema={schema}", if url.contains('?') { '&' } else { '?' });
    let direct = connect_in(&with(SERVER.url("defaults"), "My%20App"), &around).await.unwrap();
    assert_eq!(value(&direct, &format!("RESET ALL; {shown}")).await, "02.01.2020 09:00:00 JST My App");
    let pooler = SERVER.pgbouncer().unwrap();
    let pooled = connect_in(&with(pooler.url("defaults"), "public"), &around).await.unwrap();
    assert_eq!(value(&pooled, shown).await, "02.01.2020 09:00:00 JST public");
    assert!(refusal(&with(pooler.url("defaults"), "My%20App")).await.to_string().contains("ALTER ROLE"));
}

#[tokio::test]
async fn a_password_command_runs_without_a_shell_and_again_when_its_token_has_expired() {
    let dir = tempfile::tempdir().unwrap();
    let token = dir.path().join("a $token; file");
    let connector = |command: &str| {
        let spec = ConnectionSpec::parse(&format!("host=127.0.0.1 port={} user=iam dbname=postgres", SERVER.port()));
        Connector::within(&spec.unwrap().with("password_command", command).unwrap(), &surroundings(dir.path(), &[]))
    };
    let reading = connector(&format!("cat \"{}\"", token.display()));
    for (change, password) in [("CREATE", "hunter2-a"), ("ALTER", "hunter2-b")] {
        SERVER.psql("postgres", &format!("{change} USER iam PASSWORD '{password}'")).unwrap();
        std::fs::write(&token, format!("{password}\r\n")).unwrap();
        reading.test().await.unwrap();
        std::fs::remove_file(&token).unwrap();
        reading.test().await.unwrap();
    }
    for (command, cause) in [
        ("echo hunter2", "from the password command"),
        ("sh -c 'echo hunter2; echo hunter2 >&2; exit 3'", "exit status: 3"),
        ("true", "printed no password"),
        ("/nonexistent/hunter2", "could not be started"),
    ] {
        let error = connector(command).test().await.unwrap_err();
        let message = error.to_string();
        assert!(message.contains(cause) && !message.contains("hunter2") && !error.needs_password(), "{message}");
    }
}

#[test]
fn services_and_pgpass_entries_are_offered_without_their_passwords() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join(".pg_service.conf"), "\u{feff}[prod]\r\nhost=a\r\npassword=hunter2\r\n").unwrap();
    write_private(
        &home.path().join(".pgpass"),
        "# a:1:b:c:d\r\n\r\ndb:6432:a\\:b:ann:hunter2\r\ndb:*:*:bob:x\n*:*:*:*:y\nshort:1",
    );
    let (found, problems) = ConnectionSpec::importable_in(&surroundings(home.path(), &[]));
    let found: Vec<_> = found
        .iter()
        .map(|(name, spec)| format!("{name} = {} {:?}", spec.without_password(), spec.password()))
        .collect();
    let expected = [
        "prod = service=prod None",
        "ann@db:6432/a:b = host=db port=6432 dbname=a:b user=ann None",
        "bob@db/postgres = host=db dbname=postgres user=bob None",
    ];
    assert_eq!((found, problems), (expected.map(str::to_owned).to_vec(), Vec::new()));
}
