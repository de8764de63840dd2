//! A small disk for the history: a tmpfs in a mount namespace of its own, which goes when the test does.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::faults::work::Killed;
use crate::support::ControlPlane;

const BYTES: u64 = 128 << 20;
const MARK: &str = "is-the-small-disk";

pub struct Disk {
    holder: Killed,
    /// As this process reaches it.
    pub folder: PathBuf,
}

impl Disk {
    pub fn mount(plane: &ControlPlane, at: &Path) -> Disk {
        fs::create_dir_all(at).unwrap();
        let script = format!(
            r#"mount -t tmpfs -o size={BYTES} none "$0" && touch "$0/{MARK}" && exec sleep inf"#
        );
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]);
        let holder = Killed::spawn(plane, command.arg(at));
        let folder = PathBuf::from(format!("/proc/{}/root{}", holder.pid(), at.display()));
        plane.eventually("a tmpfs is mounted, which needs user namespaces", || {
            folder.join(MARK).exists()
        });
        Disk { holder, folder }
    }

    /// The words before a command that is to see it.
    pub fn entrance(&self) -> Vec<String> {
        let target = format!("--target={}", self.holder.pid());
        [
            "nsenter",
            &target,
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        .map(String::from)
        .into()
    }

    /// Takes whatever room is left.
    pub fn fill(&self) {
        let mut options = File::options();
        let mut ballast = (options.create(true).append(true))
            .open(self.folder.join("ballast"))
            .unwrap();
        let outcome = io::copy(&mut io::Read::take(io::repeat(0), BYTES), &mut ballast);
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        fs::remove_file(self.folder.join("ballast")).unwrap();
    }
}
