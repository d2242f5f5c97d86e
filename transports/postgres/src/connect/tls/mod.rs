//! TLS with libpq's meaning of each `sslmode`.
//!
//! Where the system has OpenSSL it is used, as by psql. Elsewhere it is rustls: macOS's own library lacks TLS 1.3,
//! and applies rules for the web that turn down RDS's roots and long-lived certificates. The tests run both.

#[cfg(any(test, windows, target_vendor = "apple"))]
mod verifier;
#[cfg(not(any(windows, target_vendor = "apple")))]
pub(super) mod with_openssl;
#[cfg(any(test, windows, target_vendor = "apple"))]
pub(super) mod with_rustls;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::BoxFuture;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};
#[cfg(not(any(windows, target_vendor = "apple")))]
pub(super) use with_openssl::load;
#[cfg(any(windows, target_vendor = "apple"))]
pub(super) use with_rustls::load;

use super::stream::Stream;
use super::tap::{Switches, Tap};

/// A TLS library, with the certificates loaded.
pub(super) trait Library: Send + Sync {
    fn connect<'a>(&'a self, host: &'a str, stream: Box<dyn Stream>) -> BoxFuture<'a, Result<Box<dyn Secured>, Error>>;
}

pub(super) type Loader = fn(&TlsSettings) -> Result<Arc<dyn Library>, Error>;

pub(super) trait Secured: TlsStream + Stream {}
impl<T: TlsStream + Stream> Secured for T {}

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
    /// Files and directories of revocation lists.
    pub(super) revoked: Vec<PathBuf>,
    pub(super) usual_revoked: PathBuf,
    pub(super) certificate: PathBuf,
    pub(super) key: PathBuf,
    pub(super) cert_mode: CertMode,
    pub(super) key_password: Option<String>,
    pub(super) sni: bool,
    pub(super) direct: bool,
    pub(super) only_newest: bool,
    pub(super) loader: Loader,
}

/// Whose word for a server is taken.
enum Trust<'a> {
    Anyone,
    System,
    File(&'a Path),
}

impl TlsSettings {
    fn trust(&self) -> Result<Trust<'_>, Error> {
        match &self.roots {
            None => Ok(Trust::System),
            // Whatever the mode, libpq checks the chain when the root file exists.
            Some(path) if path.exists() && self.mode != SslMode::NoVerify => Ok(Trust::File(path)),
            Some(path) if self.mode >= SslMode::VerifyCa || !self.revoked.is_empty() => {
                let advice = "name the file with sslrootcert, or use sslrootcert=system";
                Err(format!("the root certificate {} does not exist; {advice}", path.display()).into())
            }
            Some(_) => Ok(Trust::Anyone),
        }
    }

    /// The files that were named, or else `root.crl` if it goes with a root file.
    fn revocation_lists(&self, trust: &Trust<'_>) -> Result<Vec<PathBuf>, Error> {
        let mut lists = Vec::new();
        for path in &self.revoked {
            let Ok(entries) = path.read_dir() else {
                lists.push(path.clone());
                continue;
            };
            // As `openssl rehash` names them.
            let is_list = |path: &PathBuf| path.extension().is_some_and(|it| it.to_string_lossy().starts_with('r'));
            let found: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(is_list).collect();
            if found.is_empty() {
                return Err(format!("{} holds no revocation list; run openssl rehash on it", path.display()).into());
            }
            lists.extend(found);
        }
        let is_usual = lists.is_empty() && matches!(trust, Trust::File(_)) && self.usual_revoked.exists();
        lists.extend(is_usual.then(|| self.usual_revoked.clone()));
        Ok(lists)
    }

    fn has_identity(&self) -> bool {
        self.cert_mode != CertMode::Disable && self.certificate.exists()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

/// Certificates, loaded when a server first agrees to TLS: that takes tens of milliseconds.
#[derive(Clone)]
pub(super) struct Tls(Arc<(TlsSettings, Loaded)>);

type Loaded = Mutex<Option<Arc<dyn Library>>>;

impl Tls {
    pub(super) fn new(settings: TlsSettings) -> Self {
        Self(Arc::new((settings, Mutex::new(None))))
    }

    pub(super) fn handshake_with(&self, host: &str) -> Handshake {
        Handshake { tls: self.clone(), host: host.to_owned(), began: Arc::default(), switches: Arc::default() }
    }

    /// Makes the next handshake read the files again, which may have been renewed.
    pub(super) fn forget(&self) {
        *self.0.1.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn loaded(&self) -> Result<Arc<dyn Library>, Error> {
        let (settings, cache) = &*self.0;
        let cached = cache.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let connector = cached.map_or_else(|| (settings.loader)(settings), Ok)?;
        *cache.lock().unwrap_or_else(PoisonError::into_inner) = Some(connector.clone());
        Ok(connector)
    }
}

#[derive(Clone)]
pub(super) struct Handshake {
    tls: Tls,
    host: String,
    began: Arc<AtomicBool>,
    /// Of the tap on the decrypted stream.
    pub(super) switches: Arc<Switches>,
}

impl Handshake {
    /// For another connection to the same server.
    pub(super) fn again(&self) -> Self {
        self.tls.handshake_with(&self.host)
    }

    /// Whether the server agreed to TLS.
    pub(super) fn began(&self) -> bool {
        self.began.load(Ordering::Relaxed)
    }
}

impl<S: Stream + 'static> TlsConnect<S> for Handshake {
    type Stream = Tap<Box<dyn Secured>>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Stream, Error>>;

    fn connect(self, stream: S) -> Self::Future {
        let Self { tls, host, began, switches } = self;
        began.store(true, Ordering::Relaxed);
        Box::pin(async move {
            let library = tokio::task::spawn_blocking(move || tls.loaded()).await??;
            Ok(Tap::new(library.connect(&host, Box::new(stream)).await?, switches))
        })
    }
}

impl TlsStream for Tap<Box<dyn Secured>> {
    fn channel_binding(&self) -> ChannelBinding {
        self.inner.channel_binding()
    }
}
