//! The commands that look at and steer a cluster.

use std::ffi::OsString;
use std::process::ExitCode;

/// Flags that every command takes.
#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig context to use
    #[arg(long, global = true)]
    pub context: Option<String>,
}

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command, _connection: Connection, _root: clap::Command) -> anyhow::Result<ExitCode> {
    match command {}
}

/// Rewrites YARN's single-dash spellings as long flags.
pub fn with_long_flags(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    args.collect()
}

/// Makes control characters visible, so that users' text cannot drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
