//! The command line: parses it, and hands each command to the module that runs it.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{api, cli, import, operator, simulate, web};

/// YARN's queues for Kubernetes
#[derive(Parser)]
#[command(name = "kyarn", version)]
pub struct Kyarn {
    #[command(flatten)]
    connection: cli::Connection,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Schedule the cluster of the current kubeconfig, or the one that this pod runs in
    Operator(operator::Args),
    /// Print the custom resource definitions
    Crds,
    /// Turn YARN's scheduler files into Queues and a SchedulerPolicy
    Import(import::Args),
    /// Run manifests through the scheduler on a virtual clock, with no cluster
    Simulate(simulate::Args),
    /// Serve the web pages and YARN's REST API
    Serve(web::Args),
    #[command(flatten)]
    Cluster(cli::Command),
}

pub fn main() -> ExitCode {
    let matches = Kyarn::command().get_matches_from(cli::with_long_flags(std::env::args_os()));
    let kyarn = Kyarn::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match kyarn.run() {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kyarn: {}", cli::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

impl Kyarn {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Operator(args) => operator::run(args, self.connection.context)?,
            Command::Crds => io::stdout().write_all(api::schema::crds_yaml()?.as_bytes())?,
            Command::Import(args) => import::run(args)?,
            Command::Simulate(args) => simulate::run(args)?,
            Command::Serve(args) => web::run(args, self.connection.context)?,
            Command::Cluster(command) => return cli::run(command, self.connection, Self::command()),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// `kyarn … | head` is not a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
