//! TLS by OpenSSL, set up as libpq sets it up.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use openssl::pkey::{PKey, Private};
use openssl::ssl::{SslConnector, SslFiletype, SslMethod, SslVerifyMode, SslVersion};
use openssl::x509::X509;
use openssl::x509::store::{X509Lookup, X509Store, X509StoreBuilder};
use openssl::x509::verify::X509VerifyFlags;
use tokio_postgres::tls::TlsConnect;

use super::{Error, Library, Secured, SslMode, Stream, TlsSettings, Trust, read};

struct OpenSsl {
    connector: SslConnector,
    sni: bool,
    checks_host: bool,
}

pub(in crate::connect) fn load(settings: &TlsSettings) -> Result<Arc<dyn Library>, Error> {
    let mut builder = SslConnector::builder(SslMethod::tls_client())?;
    builder.set_min_proto_version(Some(if settings.only_newest { SslVersion::TLS1_3 } else { SslVersion::TLS1_2 }))?;
    postgres_openssl::set_postgresql_alpn(&mut builder)?;
    match settings.trust()? {
        Trust::Anyone => builder.set_verify(SslVerifyMode::NONE),
        trust => builder.set_cert_store(store(settings, &trust)?),
    }
    if settings.has_identity() {
        let mut chain = X509::stack_from_pem(&read(&settings.certificate)?).unwrap_or_default().into_iter();
        let own = chain.next().ok_or_else(|| format!("{} holds no PEM certificate", settings.certificate.display()))?;
        builder.set_certificate(&own)?;
        chain.try_for_each(|issuer| builder.add_extra_chain_cert(issuer))?;
        let key = private_key(&read(&settings.key)?, settings.key_password.as_deref().unwrap_or_default());
        key.and_then(|key| {
            builder.set_private_key(&key).and_then(|()| builder.check_private_key()).map_err(Error::from)
        })
        .map_err(|error| format!("cannot use the client key {}: {error}", settings.key.display()))?;
    }
    let checks_host = settings.mode == SslMode::VerifyFull;
    Ok(Arc::new(OpenSsl { connector: builder.build(), sni: settings.sni, checks_host }))
}

fn store(settings: &TlsSettings, trust: &Trust<'_>) -> Result<X509Store, Error> {
    let mut store = X509StoreBuilder::new()?;
    if let Trust::File(path) = trust {
        let roots = X509::stack_from_pem(&read(path)?).ok().filter(|roots| !roots.is_empty());
        let roots = roots.ok_or_else(|| format!("{} holds no PEM certificate", path.display()))?;
        roots.into_iter().try_for_each(|root| store.add_cert(root))?;
    } else {
        store.set_default_paths()?;
    }
    for list in settings.revocation_lists(trust)? {
        let loaded = store.add_lookup(X509Lookup::file())?.load_crl_file(&list, SslFiletype::PEM);
        loaded.map_err(|_| format!("{} holds no PEM revocation list", list.display()))?;
        store.set_flags(X509VerifyFlags::CRL_CHECK | X509VerifyFlags::CRL_CHECK_ALL)?;
    }
    Ok(store.build())
}

fn private_key(bytes: &[u8], password: &str) -> Result<PKey<Private>, Error> {
    // Without a passphrase, even an empty one, OpenSSL would ask for it on the terminal.
    PKey::private_key_from_pem_passphrase(bytes, password.as_bytes())
        .or_else(|_| PKey::private_key_from_der(bytes))
        .or_else(|_| PKey::private_key_from_pkcs8_passphrase(bytes, password.as_bytes()))
        .map_err(|_| "it is not a PEM or DER key, or sslpassword is missing or wrong".into())
}

impl Library for OpenSsl {
    fn connect<'a>(&'a self, host: &'a str, stream: Box<dyn Stream>) -> BoxFuture<'a, Result<Box<dyn Secured>, Error>> {
        Box::pin(async move {
            let configured = self.connector.configure()?;
            let configured = configured.use_server_name_indication(self.sni).verify_hostname(self.checks_host);
            Ok(Box::new(postgres_openssl::TlsConnector::new(configured, host).connect(stream).await?) as _)
        })
    }
}
