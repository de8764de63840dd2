//! Watches the command to its end, with the duties of a container's first process.

use std::pin::Pin;
use std::time::Duration;
use std::{fs, io, os::unix::process::CommandExt, process::Command};

use anyhow::{Context, Result};
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process_group, set_child_subreaper,
    test_kill_process_group, wait,
};
use tokio::signal::unix::{SignalKind, signal};

use super::ending::{Ending, has_oom_kills};
use super::logs::Logs;

const TURN: Duration = Duration::from_millis(100);
const MEMORY_COUNTERS: [&str; 2] = [
    "/sys/fs/cgroup/memory.events",
    "/sys/fs/cgroup/memory/memory.oom_control",
];

/// After `stop`, all the command's processes have until the kubelet's SIGKILL to end.
pub async fn supervise(
    mut command: Command,
    logs: &mut Logs,
    mut stop: Pin<&mut impl Future>,
) -> Result<Ending> {
    let mut child_ended = signal(SignalKind::child())?;
    set_child_subreaper(Some(getpid()))?;
    let leader = Pid::from_child(
        &command
            .process_group(0)
            .spawn()
            .context("cannot run /bin/bash")?,
    );
    let (mut code, mut stopping) = (None, false);
    let ending = loop {
        code = reap(leader).or(code);
        // The kernel may kill just one process, but YARN ends the whole container, and blames memory.
        if is_out_of_memory() {
            break Ending::OutOfMemory;
        }
        if logs.are_removed() {
            break Ending::FilesRemoved;
        }
        if let Some(code) = code
            && (!stopping || test_kill_process_group(leader).is_err())
        {
            break Ending::Exited(code);
        }
        let behind = logs.copy(&mut io::stdout(), &mut io::stderr());
        tokio::select! {
            _ = &mut stop, if !stopping => {
                stopping = true;
                kill_process_group(leader, Signal::TERM).ok();
            }
            _ = child_ended.recv() => {}
            () = tokio::time::sleep(if behind { Duration::ZERO } else { TURN }) => {}
        }
    };
    kill_process_group(leader, Signal::KILL).ok();
    // To a pod's first process, group 1 is every other one. None may live on beside the pod's next container.
    if getpid().is_init() {
        kill_process_group(Pid::INIT, Signal::KILL).ok();
    }
    Ok(ending)
}

/// Collects every process that has ended, orphans too, and gives the leader's exit code if it is one of them.
fn reap(leader: Pid) -> Option<u8> {
    let mut code = None;
    while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
        if pid == leader {
            code = status
                .exit_status()
                .or(status.terminating_signal().map(|signal| 128 + signal));
        }
    }
    code.map(|code| code as u8)
}

/// Only a container's first process can be sure that the cgroup that it sees is new, and its own.
pub fn is_out_of_memory() -> bool {
    getpid().is_init()
        && MEMORY_COUNTERS
            .iter()
            .any(|path| fs::read_to_string(path).is_ok_and(|text| has_oom_kills(&text)))
}
