//! What the keys of libpq and of other drivers mean here. A key that is not listed is an error: it may ask for a
//! check that we would not make.

use ide99_core::sql::quote_name;

use super::{Options, SpecError, keywords};

/// In the spelling of [`folded`], as are the next two.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("host", &["server", "datasource"]),
    ("dbname", &["database", "db", "initialcatalog"]),
    ("user", &["username", "userid", "uid"]),
    ("password", &["pwd", "psw"]),
    ("connect_timeout", &["timeout", "logintimeout", "connectiontimeout"]),
    ("search_path", &["currentschema"]),
    ("target_session_attrs", &["targetsessionattributes"]),
    ("sslrootcert", &["rootcertificate"]),
    ("sslcert", &["sslcertificate"]),
];

/// They tune another program's pool, cache or logging.
const WITHOUT_EFFECT: &str = "pgbouncer connectionlimit pooltimeout sockettimeout statementcachesize \
    maxidleconnectionlifetime maxconnectionlifetime supa workaround poolmode uselibpqcompat pool pooling minpoolsize \
    maxpoolsize minimumpoolsize maximumpoolsize connectionidlelifetime connectionlifetime commandtimeout keepalive \
    tcpkeepalive includeerrordetail multiplexing noresetonclose enlist maxautoprepare persistsecurityinfo \
    preparethreshold preparedstatementcachequeries preparedstatementcachesize rewritebatchedinserts stringtype \
    defaultrowfetchsize assumeminserverversion loggerlevel poolmaxconns poolminconns defaultqueryexecmode \
    binaryparameters serverversion charset encoding useunicode characterencoding cancellationtimeout logparameters \
    connectionpruninginterval readbuffersize writebuffersize autoprepareminusages";

/// These need more than another name.
const TRANSLATED: &str = "schema ssl sslaccept trustservercertificate sslfactory targetservertype";

fn folded(word: &str) -> String {
    word.to_ascii_lowercase().replace([' ', '_', '-'], "")
}

fn keyword(key: &str) -> Option<&'static str> {
    let synonym = || SYNONYMS.iter().find(|(_, others)| others.contains(&key)).map(|(keyword, _)| *keyword);
    keywords::KEYWORDS.iter().map(|(keyword, _)| *keyword).find(|keyword| folded(keyword) == key).or_else(synonym)
}

fn is_among(list: &str, key: &str) -> bool {
    list.split_whitespace().any(|listed| listed == key)
}

pub(super) fn is_known(word: &str) -> bool {
    let key = folded(word);
    keyword(&key).is_some() || is_among(WITHOUT_EFFECT, &key) || is_among(TRANSLATED, &key)
}

#[derive(Default)]
pub(super) struct Collected {
    pub options: Options,
    /// What other drivers' keys imply, unless the keyword itself is given.
    implied: Options,
    /// `ssl=true` checks the certificate, as in JDBC.
    ssl_verifies: bool,
    must_verify: bool,
    /// Without a root file the system's roots are meant.
    has_system_roots: bool,
    count: usize,
    has_secret: bool,
}

impl Collected {
    pub(super) fn with_system_roots() -> Self {
        Self { has_system_roots: true, ..Self::default() }
    }

    pub(super) fn for_jdbc() -> Self {
        Self { ssl_verifies: true, ..Self::default() }
    }

    pub(super) fn add(&mut self, word: &str, value: String) -> Result<(), SpecError> {
        let (key, choice) = (folded(word), folded(&value));
        self.count += 1;
        let (keyword, value) = match (key.as_str(), choice.as_str()) {
            ("sslmode", "verifyca") => ("sslmode", "verify-ca".to_owned()),
            ("sslmode", "verifyfull") => ("sslmode", "verify-full".to_owned()),
            ("schema", _) => ("search_path", quote_name(&value).to_string()),
            _ if is_among(WITHOUT_EFFECT, &key) => return Ok(()),
            _ if is_among(TRANSLATED, &key) => return self.translate(&key, &choice, &value),
            _ => (keyword(&key).ok_or_else(|| self.unknown(&key))?, value),
        };
        self.has_secret |= keywords::is_secret(keyword);
        self.options.insert(keyword, value);
        Ok(())
    }

    fn translate(&mut self, key: &str, choice: &str, value: &str) -> Result<(), SpecError> {
        let (keyword, implied) = match (key, choice) {
            ("ssl", "true" | "1" | "") => ("sslmode", if self.ssl_verifies { "verify-full" } else { "require" }),
            ("ssl", "false" | "0") => ("sslmode", "disable"),
            ("ssl", _) => ("sslmode", value),
            ("sslaccept", "acceptinvalidcerts") | ("trustservercertificate", "true") => return Ok(()),
            ("sslaccept", "strict") | ("trustservercertificate", "false") => {
                (self.must_verify, self.has_system_roots) = (true, true);
                return Ok(());
            }
            ("sslfactory", "org.postgresql.ssl.libpqfactory") => return Ok(()),
            ("sslfactory", "org.postgresql.ssl.nonvalidatingfactory") => {
                self.options.entry("sslmode").or_insert_with(|| "no-verify".to_owned());
                return Ok(());
            }
            ("sslfactory", "org.postgresql.ssl.defaultjavasslfactory") => {
                (self.must_verify, self.has_system_roots) = (true, true);
                return Ok(());
            }
            ("targetservertype", "any") => return Ok(()),
            ("targetservertype", "primary" | "master") => ("target_session_attrs", "primary"),
            ("targetservertype", "secondary" | "slave") => ("target_session_attrs", "standby"),
            ("targetservertype", "prefersecondary" | "preferslave") => ("target_session_attrs", "prefer-standby"),
            _ => return Err(SpecError::new(format!("ide99 does not know the value of option {}", self.count))),
        };
        self.implied.insert(keyword, implied.to_owned());
        Ok(())
    }

    /// A stray word after a secret may be the rest of that secret, so nothing is guessed from it.
    fn unknown(&self, key: &str) -> SpecError {
        let keywords = keywords::KEYWORDS.iter().map(|(keyword, _)| *keyword);
        let near = keywords
            .map(|keyword| (strsim::damerau_levenshtein(&folded(keyword), ide99_core::clip(key, 40).as_ref()), keyword))
            .min();
        let advice = match near {
            _ if self.has_secret => {
                "if it is part of the password, quote the password, or percent-encode it in a URL; if not, remove it \
                 unless it asks for a check"
                    .to_owned()
            }
            Some((0..=2, keyword)) => format!("did you mean {keyword}?"),
            _ => "it may ask for a check that ide99 would not make, so remove it if it does not".to_owned(),
        };
        SpecError::new(format!("option {} of the connection string is unknown; {advice}", self.count))
    }

    pub(super) fn finish(self) -> Result<Options, SpecError> {
        let mut options: Options = self.implied.into_iter().chain(self.options).collect();
        let is_mode =
            |options: &Options, mode: &str| options.get("sslmode").is_some_and(|it| it.eq_ignore_ascii_case(mode));
        if self.must_verify && !is_mode(&options, "disable") {
            options.insert("sslmode", "verify-full".to_owned());
            // Prisma's `sslcert` is the root. A client's certificate is no use without its key.
            if !options.contains_key("sslkey")
                && let Some(root) = options.remove("sslcert")
            {
                options.entry("sslrootcert").or_insert(root);
            }
        }
        if self.has_system_roots && is_mode(&options, "verify-full") {
            options.entry("sslrootcert").or_insert_with(|| "system".to_owned());
        }
        Ok(options)
    }
}
