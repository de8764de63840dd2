//! The first process of each of the gateway's pods: what a NodeManager does for a container.
//!
//! It fetches the launch context (`calls`), lays out the files (`container`), runs the command (`process`) and ends as
//! the command did, unless the gateway has another container for the pod. `paths`, `resources`, `script` and `ending` decide; the rest act.

mod archive;
mod args;
mod cache;
mod calls;
mod container;
mod ending;
pub mod file_system;
mod localize;
mod logs;
mod paths;
mod process;
pub mod protocol;
mod resources;
mod script;
mod site;
pub mod volume;

use std::fs::{self, File};
use std::io::{self, Write};
use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Context, Result};
use futures::future::{FusedFuture, FutureExt};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

use crate::escape::printable;
use crate::hadoop::Token;
use crate::hadoop::rpc::raise_the_limit_on_files;
use crate::signal::stop_signal;
pub use args::Args;
use calls::Gateway;
use ending::{Ending, TAIL};
use logs::Logs;
use paths::Folders;
use protocol::Caller;

/// Not a flag, since anybody can read a process's arguments.
const TOKEN_VARIABLE: &str = "KYARN_LAUNCH_TOKEN";

pub fn run(args: Args) -> Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(launch(&args));
    // A download may still be under way.
    runtime.shutdown_background();
    let (code, message) = result.unwrap_or_else(|error| {
        let message = printable(&format!("Container could not be launched: {error:#}"));
        eprintln!("kyarn: {message}");
        (1, Some(message))
    });
    if let Some(message) = message
        && let Ok(mut log) = File::options().write(true).open(&args.termination_log)
    {
        log.write_all(message.as_bytes()).ok();
    }
    Ok(ExitCode::from(code))
}

/// The exit code, and the termination message of a failure.
async fn launch(args: &Args) -> Result<(u8, Option<String>)> {
    let mut stop = pin!(stop_signal()?.fuse());
    let not_started = |ending: Ending| Ok((ending.code(), ending.message(&[])));
    let (mut gateway, _mounts) = settle_in(args)?;
    loop {
        let prepared = tokio::select! {
            prepared = prepare(args.clone(), &mut gateway) => match prepared {
                Err(_) if process::is_out_of_memory() => return not_started(Ending::OutOfMemory),
                prepared => prepared?,
            },
            () = &mut stop => return not_started(Ending::StoppedBeforeStart),
        };
        let folders = prepared.folders;
        let mut logs = Logs::new(folders.logs.clone());
        let ending = process::supervise(prepared.command, &mut logs, stop.as_mut()).await?;
        // On the node's disk, it would otherwise stay until the application ends.
        fs::remove_dir_all(&folders.work).ok();
        logs.finish(&mut io::stdout(), &mut io::stderr());
        let may_stay = prepared.may_stay && ending == Ending::Exited(0) && !stop.is_terminated();
        if !(may_stay && gateway.finish().await) {
            return Ok((ending.code(), ending.message(&logs.error_tails(TAIL))));
        }
        eprintln!(
            "kyarn: {} has succeeded, and this pod stays for another",
            folders.container
        );
        for folder in [folders.user, folders.downloads, folders.conf, folders.site] {
            fs::remove_dir_all(folder).ok();
        }
    }
}

/// The files are its holds on the folders that the node's agent tends.
fn settle_in(args: &Args) -> Result<(Gateway, Vec<File>)> {
    // The command runs as the same user, and could otherwise read the token from this process.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let token = std::env::var(TOKEN_VARIABLE)
        .ok()
        .and_then(|text| text.parse::<Token>().ok());
    let token = token.with_context(|| format!("{TOKEN_VARIABLE} holds no token"))?;
    raise_the_limit_on_files();
    let mut held = Vec::new();
    for mount in [volume::APP_MOUNT, volume::CACHE_MOUNT].map(|it| args.root.join(it)) {
        let holding = fs::create_dir_all(&mount).and_then(|()| cache::hold(&mount));
        held.extend(holding.with_context(|| format!("cannot use {}", mount.display()))?);
    }
    let caller = Caller {
        pod: args.pod.clone(),
        pod_uid: args.pod_uid.clone(),
        turn: 0,
    };
    Ok((Gateway::new(args.gateway.clone(), token, caller), held))
}

struct Prepared {
    command: std::process::Command,
    folders: Folders,
    /// Only an agent keeps the logs of a pod's containers apart.
    may_stay: bool,
    _resources: Vec<File>,
}

async fn prepare(args: Args, gateway: &mut Gateway) -> Result<Prepared> {
    let launch = gateway.launch().await?;
    let folders = Folders::new(&args.root, &launch.container_id);
    tokio::task::spawn_blocking(move || {
        let (command, _resources) = container::prepare(&args, &launch, &folders)?;
        Ok(Prepared {
            command,
            folders,
            may_stay: launch.agent.is_some() && !launch.is_master,
            _resources,
        })
    })
    .await?
}
