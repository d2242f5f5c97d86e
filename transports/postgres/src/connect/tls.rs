//! TLS with libpq's meaning of each `sslmode`.
//!
//! This uses the system's TLS library, as psql does. rustls would turn down certificates that PostgreSQL's own
//! manual makes: version 1, self-signed as a CA, or with the host only in the common name.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::BoxFuture;
use native_tls::{Certificate, Identity, Protocol};
use tokio_postgres::tls::TlsConnect;

use super::stream::Stream;

type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum SslMode {
    Disable,
    Allow,
    Prefer,
    /// Encrypts, and checks nothing even if a root file exists.
    NoVerify,
    Require,
    VerifyCa,
    VerifyFull,
}

/// Whether the client's own certificate is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CertMode {
    Disable,
    Allow,
    Require,
}

#[derive(Clone)]
pub(super) struct TlsSettings {
    pub(super) mode: SslMode,
    /// `None` stands for the system's roots.
    pub(super) roots: Option<PathBuf>,
    pub(super) certificate: PathBuf,
    pub(super) key: PathBuf,
    pub(super) cert_mode: CertMode,
    pub(super) key_password: Option<String>,
    pub(super) sni: bool,
    pub(super) direct: bool,
    pub(super) only_newest: bool,
}

impl TlsSettings {
    fn load(&self) -> Result<native_tls::TlsConnector, Error> {
        let mut builder = native_tls::TlsConnector::builder();
        builder.min_protocol_version(Some(if self.only_newest { Protocol::Tlsv13 } else { Protocol::Tlsv12 }));
        builder.use_sni(self.sni).danger_accept_invalid_hostnames(self.mode != SslMode::VerifyFull);
        postgres_native_tls::set_postgresql_alpn(&mut builder);
        match &self.roots {
            None => {}
            // Whatever the mode, libpq checks the chain when the root file exists.
            Some(path) if path.exists() && self.mode != SslMode::NoVerify => {
                let roots = Certificate::stack_from_pem(&read(path)?).ok().filter(|roots| !roots.is_empty());
                builder.disable_built_in_roots(true);
                for root in roots.ok_or_else(|| format!("{} holds no PEM certificate", path.display()))? {
                    builder.add_root_certificate(root);
                }
            }
            Some(path) if self.mode >= SslMode::VerifyCa => {
                let advice = "name the file with sslrootcert, or use sslrootcert=system";
                return Err(format!("the root certificate {} does not exist; {advice}", path.display()).into());
            }
            Some(_) => {
                builder.danger_accept_invalid_certs(true);
            }
        }
        if self.cert_mode != CertMode::Disable && self.certificate.exists() {
            let identity = pkcs8(read(&self.key)?, self.key_password.as_deref())
                .and_then(|key| Ok(Identity::from_pkcs8(&read(&self.certificate)?, &key)?))
                .map_err(|error| format!("cannot use the client key {}: {error}", self.key.display()))?;
            builder.identity(identity);
        }
        Ok(builder.build()?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

#[cfg(not(any(windows, target_vendor = "apple")))]
fn pkcs8(key: Vec<u8>, password: Option<&str>) -> Result<Vec<u8>, Error> {
    // Without a passphrase, even an empty one, OpenSSL would ask for it on the terminal.
    let key = openssl::pkey::PKey::private_key_from_pem_passphrase(&key, password.unwrap_or_default().as_bytes())
        .map_err(|_| "it is not a PEM key, or sslpassword is missing or wrong")?;
    Ok(key.private_key_to_pem_pkcs8()?)
}

#[cfg(any(windows, target_vendor = "apple"))]
fn pkcs8(key: Vec<u8>, _password: Option<&str>) -> Result<Vec<u8>, Error> {
    if key.starts_with(b"-----BEGIN PRIVATE KEY-----") {
        return Ok(key);
    }
    Err("convert it to unencrypted PKCS #8 with `openssl pkcs8 -topk8 -nocrypt`".into())
}

/// Certificates, loaded when a server first agrees to TLS: that takes tens of milliseconds.
#[derive(Clone)]
pub(super) struct Tls(Arc<(TlsSettings, Mutex<Option<native_tls::TlsConnector>>)>);

impl Tls {
    pub(super) fn new(settings: TlsSettings) -> Self {
        Self(Arc::new((settings, Mutex::new(None))))
    }

    pub(super) fn handshake_with(&self, host: &str) -> Handshake {
        Handshake { tls: self.clone(), host: host.to_owned(), began: Arc::default() }
    }

    /// Makes the next handshake read the files again, which may have been renewed.
    pub(super) fn forget(&self) {
        *self.0.1.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn loaded(&self) -> Result<native_tls::TlsConnector, Error> {
        let (settings, cache) = &*self.0;
        let cached = cache.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let connector = cached.map_or_else(|| settings.load(), Ok)?;
        *cache.lock().unwrap_or_else(PoisonError::into_inner) = Some(connector.clone());
        Ok(connector)
    }
}

#[derive(Clone)]
pub(super) struct Handshake {
    tls: Tls,
    host: String,
    began: Arc<AtomicBool>,
}

impl Handshake {
    /// Whether the server agreed to TLS.
    pub(super) fn began(&self) -> bool {
        self.began.load(Ordering::Relaxed)
    }
}

impl<S: Stream + 'static> TlsConnect<S> for Handshake {
    type Stream = postgres_native_tls::TlsStream<S>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Stream, Error>>;

    fn connect(self, stream: S) -> Self::Future {
        let Self { tls, host, began } = self;
        began.store(true, Ordering::Relaxed);
        Box::pin(async move {
            let connector = tokio::task::spawn_blocking(move || tls.loaded()).await??;
            Ok(postgres_native_tls::TlsConnector::new(connector, &host).connect(stream).await?)
        })
    }
}
