//! The gateway's flags, and the settings that its clients need.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::api::{Quantity, Span};

#[derive(clap::Args)]
pub struct Args {
    /// The address and port for clients, masters and launchers
    #[arg(long, default_value = "0.0.0.0:8032", value_name = "ADDRESS")]
    pub(super) listen: SocketAddr,
    /// The host and port at which pods and clients reach that [default: the value of --listen]
    #[arg(long, value_name = "HOST:PORT")]
    advertise: Option<String>,
    /// How clients say who they are
    #[arg(long, value_enum, default_value = "token")]
    pub(super) auth: Auth,
    /// The namespaces in which it runs work. Under simple authentication the first is the default
    #[arg(
        short,
        long,
        value_delimiter = ',',
        required_unless_present = "print_site"
    )]
    pub(super) namespace: Vec<String>,
    /// Under simple authentication, where a user's work runs
    #[arg(long, value_name = "USER=NAMESPACE", value_parser = pair)]
    pub(super) user_namespace: Vec<(String, String)>,
    /// Under simple authentication, a user's groups, the primary one first
    #[arg(long, value_name = "USER=GROUP,...", value_parser = pair)]
    pub(super) user_groups: Vec<(String, String)>,
    /// The image of every container, with Java, Hadoop, bash and kyarn
    #[arg(long, required_unless_present_any = ["print_site", "pod_template"])]
    pub(super) image: Option<String>,
    /// A pod template in YAML for every container. Its first container runs the launcher
    #[arg(long, value_name = "FILE")]
    pub(super) pod_template: Option<PathBuf>,
    /// A container's memory is rounded up to a multiple of this, as by yarn.scheduler.minimum-allocation-mb
    #[arg(long, default_value = "1Gi", value_name = "QUANTITY")]
    pub(super) min_memory: Quantity,
    /// How long a master may stay silent, or a container unstarted
    #[arg(long, default_value = "10m", value_name = "DURATION")]
    pub(super) expiry: Span,
    /// How long an application and its pods' logs stay after its end
    #[arg(long, default_value = "24h", value_name = "DURATION")]
    pub(super) keep_finished: Span,
    /// The address and port for masters' calls to NodeManagers, which takes only their tokens
    #[arg(long, default_value = "0.0.0.0:8041", value_name = "ADDRESS")]
    pub(super) node_manager_listen: SocketAddr,
    /// The port of every node that leads there, as a NodePort Service does
    #[arg(long, default_value = "30841", value_name = "PORT")]
    pub(super) node_port: u16,
    /// What masters call a node by. They must be able to reach it so
    #[arg(long, value_enum, default_value = "InternalIP")]
    pub(super) node_address: NodeAddress,
    /// The port of `kyarn agent` on every node. Without agents there is no shuffle, no cache and no `yarn logs`
    #[arg(long, value_name = "PORT")]
    pub(super) agent_port: Option<u16>,
    /// With agents, for how long after its first container a pod may take others of its application. 0s turns that off
    #[arg(long, default_value = "2m", value_name = "DURATION")]
    pub(super) pod_reuse: Span,
    /// Take applications whose master is a process of the client's. Such a master counts against no limit
    #[arg(long)]
    pub(super) unmanaged_masters: bool,
    /// The Secret, in its own namespace, in which it keeps its signing key
    #[arg(long, default_value = "kyarn-gateway", value_name = "NAME")]
    pub(super) state_secret: String,
    /// The address of `kyarn serve`, for tracking URLs
    #[arg(long, value_name = "URL")]
    pub(super) web_url: Option<String>,
    /// A name that resolves to the addresses that `kyarn serve` calls masters from, and its port
    #[arg(long, value_name = "HOST:PORT")]
    pub(super) web_proxy: Option<String>,
    /// Print the yarn-site.xml that clients need, and exit
    #[arg(long)]
    pub(super) print_site: bool,
    /// The kubeconfig to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub(super) kubeconfig: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Auth {
    /// With a token file from `kyarn login`
    Token,
    /// By any name that they like, or with a token file
    Simple,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum NodeAddress {
    #[default]
    #[value(name = "InternalIP")]
    InternalIp,
    /// The Node's name
    #[value(name = "Hostname")]
    Hostname,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (user, value) = text.split_once('=').ok_or("it has no =")?;
    Ok((user.into(), value.into()))
}

impl Args {
    pub(super) fn check(&self) -> Result<()> {
        if self.advertise.is_none() && self.listen.ip().is_unspecified() {
            bail!(
                "pods cannot call {}: give --advertise the host and port at which they reach the gateway",
                self.listen
            );
        }
        let mut mapped = self.user_namespace.iter();
        if let Some((user, namespace)) = mapped.find(|(_, it)| !self.namespace.contains(it)) {
            bail!("--user-namespace {user}={namespace}: add that namespace to --namespace");
        }
        Ok(())
    }

    pub(super) fn address(&self) -> String {
        (self.advertise.clone()).unwrap_or_else(|| self.listen.to_string())
    }

    pub(super) fn site(&self) -> String {
        let address = maud::html! { (self.address()) }.into_string();
        let property = |name| {
            format!(
                "  <property>\n    <name>yarn.resourcemanager.{name}</name>\n    <value>{address}</value>\n  </property>\n"
            )
        };
        let properties = ["address", "scheduler.address"].map(property).concat();
        format!("<?xml version=\"1.0\"?>\n<configuration>\n{properties}</configuration>\n")
    }
}
