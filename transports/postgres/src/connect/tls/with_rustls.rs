//! TLS by rustls, where the system has no OpenSSL.

use std::path::Path;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::verifier::Verifier;
use super::{Error, Library, Secured, SslMode, Stream, TlsSettings, Trust, read};

pub(in crate::connect) fn load(settings: &TlsSettings) -> Result<Arc<dyn Library>, Error> {
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and needs no tool but a C compiler")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let trust = settings.trust()?;
    let roots = match trust {
        Trust::Anyone => None,
        Trust::System => Some(rustls_native_certs::load_native_certs().certs),
        Trust::File(path) => Some(all_in(path, "certificate")?),
    };
    let mut revoked = Vec::new();
    for list in settings.revocation_lists(&trust)? {
        revoked.extend(all_in(&list, "revocation list")?);
    }
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier::new(roots, revoked, settings.mode == SslMode::VerifyFull, algorithms)?;
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&TLS13, &TLS12][..if settings.only_newest { 1 } else { 2 }])?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = if settings.has_identity() {
        let key = private_key(read(&settings.key)?).and_then(|key| Ok(provider.key_provider.load_private_key(key)?));
        let key = key.map_err(|error| format!("cannot use the client key {}: {error}", settings.key.display()))?;
        // Built by hand, as rustls would turn down a certificate of version 1.
        let identity = CertifiedKey::new(all_in(&settings.certificate, "certificate")?, key);
        builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
    } else {
        builder.with_no_client_auth()
    };
    (config.enable_sni, config.alpn_protocols) = (settings.sni, vec![b"postgresql".to_vec()]);
    // A resumed session would skip the check of the certificate.
    config.resumption = rustls::client::Resumption::disabled();
    Ok(Arc::new(MakeRustlsConnect::new(config)))
}

fn all_in<T: PemObject>(path: &Path, kind: &str) -> Result<Vec<T>, Error> {
    let found = T::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>().ok().filter(|found| !found.is_empty());
    Ok(found.ok_or_else(|| format!("{} holds no PEM {kind}", path.display()))?)
}

fn private_key(bytes: Vec<u8>) -> Result<PrivateKeyDer<'static>, Error> {
    let advice = "sslpassword is not supported on this system; convert it with `openssl pkcs8 -topk8 -nocrypt`";
    PrivateKeyDer::from_pem_slice(&bytes).or_else(|_| PrivateKeyDer::try_from(bytes)).map_err(|_| advice.into())
}

pub(super) type Certificates = Vec<CertificateDer<'static>>;

impl Library for MakeRustlsConnect {
    fn connect<'a>(&'a self, host: &'a str, stream: Box<dyn Stream>) -> BoxFuture<'a, Result<Box<dyn Secured>, Error>> {
        Box::pin(async move {
            let connector = MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut self.clone(), host)?;
            Ok(Box::new(connector.connect(stream).await?) as _)
        })
    }
}
