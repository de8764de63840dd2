//! The command line: parses it, and hands each command to the module that runs it.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{agent, api, cli, escape, gateway, history, import, launcher, operator, simulate, web};

/// The name under which kubectl finds kyarn as a plugin.
const PLUGIN: &str = "kubectl-kyarn";

/// YARN's queues for Kubernetes
#[derive(Parser)]
#[command(name = "kyarn", version)]
pub struct Kyarn {
    /// The kubeconfig context to use
    #[arg(long, global = true, help_heading = "Cluster")]
    context: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Cluster(Box<cli::Command>),
    /// Serve the web pages and YARN's REST API
    Serve(web::Args),
    /// Turn YARN's scheduler files into Queues and a SchedulerPolicy
    Import(import::Args),
    /// Run manifests through the scheduler on a virtual clock, with no cluster
    Simulate(simulate::Args),
    /// Schedule the cluster of the current kubeconfig, or the one that this pod runs in
    Operator(operator::Args),
    /// Run one YARN container, as the first process of a pod that the gateway made
    #[command(hide = true)]
    Launch(launcher::Args),
    /// Take work from Hadoop's and Spark's YARN clients, as a ResourceManager does
    Gateway(Box<gateway::Args>),
    /// Serve the shuffle and the logs of the gateway's containers on one node, and clean up after them
    Agent(agent::Args),
    /// Keep applications, their pods, logs and usage after Kubernetes has forgotten them
    History(history::Args),
    /// Print the custom resource definitions
    Crds,
    /// Print the completion script for a shell
    Completion {
        /// The shell
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let mut root = Kyarn::command();
    if std::env::args_os()
        .next()
        .is_some_and(|program| Path::new(&program).ends_with(PLUGIN))
    {
        root = root.bin_name("kubectl kyarn");
    }
    let args = cli::with_long_flags(&root, std::env::args_os());
    let kyarn =
        Kyarn::from_arg_matches(&root.get_matches_from(args)).unwrap_or_else(|error| error.exit());
    match kyarn.run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kyarn: {}", escape::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

impl Kyarn {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Cluster(command) => return cli::run(*command, self.context),
            Command::Serve(args) => web::run(args, self.context)?,
            Command::Import(args) => import::run(args)?,
            Command::Simulate(args) => simulate::run(args, self.context)?,
            Command::Operator(args) => operator::run(args, self.context)?,
            Command::Launch(args) => return launcher::run(args),
            Command::Gateway(args) => gateway::run(*args, self.context)?,
            Command::Agent(args) => agent::run(args, self.context)?,
            Command::History(args) => history::run(args, self.context)?,
            Command::Crds => io::stdout().write_all(api::schema::crds_yaml()?.as_bytes())?,
            Command::Completion { shell } => {
                // Generating straight to standard output would panic on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Kyarn::command(), "kyarn", &mut script);
                io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// `kyarn … | head` is not a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_are_consistent() {
        Kyarn::command().debug_assert();
    }
}
