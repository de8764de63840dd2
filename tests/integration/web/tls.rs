//! `serve` with a certificate.

use std::path::Path;
use std::process::Command;

use super::harness::Server;
use crate::cli::stage::{FROZEN, NIGHTLY};
use crate::support::run;

/// Writes `NAME.crt` and `NAME.key`.
fn issue(folder: &Path, name: &str) {
    let words = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -addext subjectAltName=IP:127.0.0.1 -out {name}.crt -keyout {name}.key"
    );
    run(Command::new("openssl")
        .current_dir(folder)
        .args(words.split(' ')))
    .ok();
}

#[test]
fn it_speaks_https_and_takes_up_a_renewed_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    issue(folder.path(), "old");
    issue(folder.path(), "new");
    for (certificate, key, why) in [
        ("old.crt", "new.key", "cannot use the key"),
        ("old.key", "old.key", "holds no certificate"),
        ("old.crt", "none", "cannot read an unencrypted private key"),
    ] {
        let flags = [
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--tls-cert",
            &path(certificate),
            "--tls-key",
            &path(key),
        ];
        FROZEN.plane.kyarn(&flags).refused(why);
    }
    let server = Server::start(
        &FROZEN.plane,
        &[
            "--tls-cert",
            &path("old.crt"),
            "--tls-key",
            &path("old.key"),
        ],
    );
    let site = format!("https://{}", server.address);
    let get = |trusted: &str| {
        let url = format!("{site}/ws/v1/cluster/apps/{NIGHTLY}");
        run(Command::new("curl").args([
            "--silent",
            "--fail",
            "--noproxy",
            "*",
            "--cacert",
            &path(trusted),
            &url,
        ]))
    };
    assert!(
        get("old.crt")
            .ok()
            .contains(&format!("{site}/cluster/app/{NIGHTLY}"))
    );
    assert!(!get("new.crt").succeeded());
    for kind in ["crt", "key"] {
        std::fs::copy(path(&format!("new.{kind}")), path(&format!("old.{kind}"))).unwrap();
    }
    FROZEN
        .plane
        .eventually("the new certificate is served", || {
            get("new.crt").succeeded()
        });
}
