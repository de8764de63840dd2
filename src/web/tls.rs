//! HTTPS, with a certificate that may be renewed while the server runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum_server::tls_rustls::RustlsConfig;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;

const REREAD_INTERVAL: Duration = Duration::from_secs(5);

pub struct Tls {
    files: [PathBuf; 2],
    config: RustlsConfig,
}

impl Tls {
    pub fn load(certificate: PathBuf, key: PathBuf) -> Result<Tls> {
        let files = [certificate, key];
        let config = RustlsConfig::from_config(read(&files)?);
        Ok(Tls { files, config })
    }

    pub async fn serve(self, listener: TcpListener, router: Router) -> Result<()> {
        let server = axum_server::from_tcp_rustls(listener.into_std()?, self.config.clone())?;
        tokio::select! {
            // The gate goes by the Host header, which HTTP/2 has not.
            result = server.http1_only().serve(router.into_make_service()) => Ok(result?),
            () = self.follow_renewals() => Ok(()),
        }
    }

    /// While the files are unusable, as between the writing of one and of the other, the last good pair stays.
    async fn follow_renewals(&self) {
        let contents = || self.files.each_ref().map(|file| std::fs::read(file).ok());
        let mut seen = [None, None];
        loop {
            let now = contents();
            if now != seen {
                match read(&self.files) {
                    Ok(config) => self.config.reload_from_config(config),
                    Err(why) => eprintln!("Keeping the earlier certificate: {why:#}"),
                }
                seen = now;
            }
            tokio::time::sleep(REREAD_INTERVAL).await;
        }
    }
}

fn read([certificate, key]: &[PathBuf; 2]) -> Result<Arc<ServerConfig>> {
    let (certificate_name, key_name) = (certificate.display(), key.display());
    let chain =
        CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain = chain.with_context(|| format!("cannot read the certificate {certificate_name}"))?;
    ensure!(
        !chain.is_empty(),
        "{certificate_name} holds no certificate in PEM"
    );
    let key = PrivateKeyDer::from_pem_file(key).with_context(|| {
        format!("cannot read an unencrypted private key in PEM from {key_name}")
    })?;
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, and is the only provider in the build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| {
            format!("cannot use the key {key_name} with the certificate {certificate_name}")
        })?;
    Ok(config.into())
}
