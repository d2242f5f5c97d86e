//! Checks a server's certificate for rustls, as libpq would.
//!
//! webpki checks chains. By itself it turns down three things that PostgreSQL's manual makes: a self-signed server
//! certificate, one of version 1, and a host that is named only in the common name.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
    TrustAnchor, UnixTime,
};
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use webpki::{CertRevocationList, EndEntityCert, ExpirationPolicy, OwnedCertRevocationList, RevocationOptionsBuilder};
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::BasicConstraints;
use x509_cert::{Certificate, Version};

use super::with_rustls::Certificates;

#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` to accept any certificate.
    roots: Option<Certificates>,
    anchors: Vec<TrustAnchor<'static>>,
    revoked: Vec<CertRevocationList<'static>>,
    checks_host: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub(super) fn new(
        roots: Option<Certificates>,
        revoked: Vec<CertificateRevocationListDer<'static>>,
        checks_host: bool,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Result<Self, String> {
        let anchor = |root| Some(webpki::anchor_from_trusted_cert(root).ok()?.to_owned());
        let anchors = roots.iter().flatten().filter_map(anchor).collect();
        let revoked = revoked.iter().map(|list| OwnedCertRevocationList::from_der(list).map(CertRevocationList::from));
        let revoked =
            revoked.collect::<Result<_, _>>().map_err(|error| format!("a revocation list is unusable: {error}"))?;
        Ok(Self { roots, anchors, revoked, checks_host, algorithms })
    }

    fn check_chain(
        &self,
        own: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), webpki::Error> {
        let lists: Vec<_> = self.revoked.iter().collect();
        let revocation = RevocationOptionsBuilder::new(&lists).ok();
        let revocation = revocation.map(|options| options.with_expiration_policy(ExpirationPolicy::Enforce).build());
        let (own, usage) = (EndEntityCert::try_from(own)?, webpki::KeyUsage::server_auth());
        own.verify_for_usage(self.algorithms.all, &self.anchors, issuers, now, usage, revocation, None).map(drop)
    }

    /// A certificate of version 1 has no extensions to check. Its issuer must itself be in the root file.
    fn is_issued_by(&self, own: &Certificate, root: &Certificate, now: UnixTime) -> Option<()> {
        let issuer = &root.tbs_certificate;
        let constraints = issuer.get::<BasicConstraints>().ok()?;
        let may_issue = constraints.map_or(issuer.version == Version::V1, |(_, constraints)| constraints.ca);
        let is_unconstrained = !has_extension(root, rfc5280::ID_CE_NAME_CONSTRAINTS);
        (issuer.subject == own.tbs_certificate.issuer && may_issue && is_unconstrained && is_current(root, now))
            .then_some(())?;
        let (signed, key) = (own.tbs_certificate.to_der().ok()?, public_key(root).ok()?);
        is_signed(self.algorithms.all, &key, &signed, own.signature.as_bytes()?).then_some(())
    }

    fn is_revoked(&self, own: &Certificate) -> bool {
        let serial = own.tbs_certificate.serial_number.as_bytes();
        let issuer = own.tbs_certificate.issuer.to_der().unwrap_or_default();
        // webpki gives a name without its outer tag and length.
        let mut lists = self.revoked.iter().filter(|list| issuer.ends_with(list.issuer()));
        lists.any(|list| !matches!(list.find_serial(serial), Ok(None)))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let failed = |why: &dyn std::fmt::Display| Error::General(format!("certificate verify failed: {why}"));
        let own = parse(der)?;
        let is_root = roots.iter().any(|root| root == der);
        if is_root || own.tbs_certificate.version == Version::V1 {
            let mut parsed = roots.iter().filter_map(|root| parse(root).ok());
            if !is_root && !parsed.any(|root| self.is_issued_by(&own, &root, now).is_some()) {
                return Err(failed(&"its issuer is not in the root file"));
            } else if !is_current(&own, now) {
                return Err(failed(&"it has expired, or is not valid yet"));
            } else if self.is_revoked(&own) {
                return Err(failed(&"it is revoked"));
            }
        } else {
            self.check_chain(der, issuers, now).map_err(|error| match error {
                webpki::Error::CertRevoked => failed(&"it is revoked"),
                error => failed(&error),
            })?;
        }
        if self.checks_host && !is_for_host(der, &own, host) {
            return Err(failed(&"hostname mismatch"));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let key = public_key(&parse(der)?)?;
        let is_valid = scheme.is_some_and(|(_, algorithms)| is_signed(algorithms, &key, message, signed.signature()));
        is_valid.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature_with_raw_key(message, &public_key(&parse(der)?)?, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn parse(der: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding.into())
}

fn public_key(certificate: &Certificate) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    let key = certificate.tbs_certificate.subject_public_key_info.to_der();
    Ok(key.map_err(|_| CertificateError::BadEncoding)?.into())
}

fn is_signed(
    algorithms: &[&dyn SignatureVerificationAlgorithm],
    key: &SubjectPublicKeyInfoDer<'_>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    webpki::RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
        algorithms.iter().any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
    })
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = certificate.tbs_certificate.validity;
    let [from, until] = [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
    (from..=until).contains(&now.as_secs())
}

fn has_extension(certificate: &Certificate, id: x509_cert::der::oid::ObjectIdentifier) -> bool {
    certificate.tbs_certificate.extensions.iter().flatten().any(|extension| extension.extn_id == id)
}

/// The common name counts only where there are no alternative names. `*` stands for one label.
fn is_for_host(der: &CertificateDer<'_>, own: &Certificate, host: &ServerName<'_>) -> bool {
    if has_extension(own, rfc5280::ID_CE_SUBJECT_ALT_NAME) {
        return EndEntityCert::try_from(der).and_then(|own| own.verify_is_valid_for_subject_name(host)).is_ok();
    }
    let host = host.to_str();
    let wildcard = host.split_once('.').filter(|_| host.parse::<std::net::IpAddr>().is_err());
    let wildcard = wildcard.map(|(_, domain)| format!("*.{domain}"));
    let mut parts = own.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    parts.find(|part| part.oid == rfc4519::CN).is_some_and(|name| {
        [Some(&*host), wildcard.as_deref()]
            .iter()
            .flatten()
            .any(|it| name.value.value().eq_ignore_ascii_case(it.as_bytes()))
    })
}
