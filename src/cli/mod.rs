//! The commands that look at and steer a cluster.

mod application;
mod arguments;
mod attempt;
mod connection;
mod explain;
mod like_yarn;
mod login;
mod logs;
mod node;
mod output;
mod past;
mod queue;
mod submit;
mod top;
mod usage;

use std::process::ExitCode;

pub use self::arguments::with_long_flags;
pub use self::usage::{check_period, moment};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a command in a queue
    Submit(submit::Args),
    /// Say why an application waits, or why it failed
    Explain(explain::Args),
    /// List, show, kill, move or change applications
    #[command(visible_alias = "app")]
    Application(application::Args),
    /// List or show an application's attempts
    #[command(name = "applicationattempt", visible_alias = "attempt")]
    Attempt(attempt::AttemptArgs),
    /// List or show an application's pods
    Container(attempt::ContainerArgs),
    /// Print an application's logs
    Logs(logs::Args),
    /// Show the queue tree, or one queue
    Queue(queue::Args),
    /// List or show the nodes that kyarn uses
    Node(node::Args),
    /// Watch the queues and the applications that run and wait
    Top(top::Args),
    /// Report resource-seconds by queue, user, namespace, application, day or month
    Usage(usage::Args),
    /// Write a Hadoop token file for the YARN gateway, in the name that Kubernetes knows you by
    Login(login::Args),
}

pub fn run(command: Command, context: Option<String>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        match command {
            Command::Submit(args) => return args.run(context).await,
            Command::Explain(args) => args.run(context).await?,
            Command::Application(args) => args.run(context).await?,
            Command::Attempt(args) => args.run(context).await?,
            Command::Container(args) => args.run(context).await?,
            Command::Logs(args) => args.run(context).await?,
            Command::Queue(args) => args.run(context).await?,
            Command::Node(args) => args.run(context).await?,
            Command::Top(args) => args.run(context).await?,
            Command::Login(args) => args.run(context).await?,
            Command::Usage(args) => args.run(context).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}
