//! The connection keywords, and the environment variable behind each.

pub(super) const KEYWORDS: &[(&str, Option<&str>)] = &[
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("service", Some("PGSERVICE")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("fallback_application_name", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("keepalives", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("keepalives_count", None),
    ("tcp_user_timeout", None),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslpassword", None),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslsni", Some("PGSSLSNI")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    // Our own.
    ("timezone", Some("PGTZ")),
    ("datestyle", Some("PGDATESTYLE")),
    ("search_path", None),
    ("password_command", None),
    ("ssh", None),
    ("ssh_key", None),
    ("ssh_config", None),
    // Only for a SQL_ASCII database: any other converts to UTF-8 itself.
    ("client_encoding", Some("PGCLIENTENCODING")),
    // Accepted without effect: servers no longer compress.
    ("sslcompression", None),
    // See `UNSUPPORTED`.
    ("require_auth", Some("PGREQUIREAUTH")),
    ("requirepeer", Some("PGREQUIREPEER")),
];

/// Checks that libpq can make and we cannot. Ignoring one would connect less safely than the person asked.
pub(super) const UNSUPPORTED: &[&str] = &["require_auth", "requirepeer"];

pub(super) fn is_secret(keyword: &str) -> bool {
    matches!(keyword, "password" | "sslpassword")
}

pub(super) fn find(word: &str) -> Option<&'static str> {
    KEYWORDS.iter().map(|(keyword, _)| *keyword).find(|keyword| keyword.eq_ignore_ascii_case(word))
}

pub(super) fn of_variable(name: &str) -> Option<&'static str> {
    KEYWORDS.iter().find(|(_, variable)| *variable == Some(name)).map(|(keyword, _)| *keyword)
}
