//! The history's flags.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::api::{MEMORY, Quantity, Span};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the SQLite database, the logs, and the logs that are being read. It is made if need be
    #[arg(long, value_name = "DIR")]
    pub(super) data: PathBuf,
    /// The address and port. It answers only callers whom Kubernetes vouches for, which kyarn's commands see to by themselves
    #[arg(long, default_value = "127.0.0.1:8188", value_name = "ADDRESS")]
    pub(super) listen: SocketAddr,
    /// A PostgreSQL database to use instead of SQLite, as postgres://USER:PASSWORD@HOST/NAME
    #[arg(
        long,
        value_name = "URL",
        env = "KYARN_HISTORY_DATABASE",
        hide_env_values = true
    )]
    pub(super) database: Option<String>,
    /// Where logs are kept: a folder, or s3://, gs:// or az://BUCKET/PREFIX [default: logs, in --data]
    #[arg(long, value_name = "PLACE")]
    pub(super) logs: Option<String>,
    /// How long an application or a pod is kept after its deletion
    #[arg(long, default_value = "400d", value_name = "DURATION")]
    pub(super) keep_records: Span,
    /// How long a log is kept
    #[arg(long, default_value = "30d", value_name = "DURATION")]
    pub(super) keep_logs: Span,
    /// How much of the end of each container's log is kept, up to 256Mi
    #[arg(long, default_value = "10Mi", value_name = "QUANTITY", value_parser = log_size)]
    pub(super) log_size: u64,
    /// How much all logs may take, compressed. Beyond it, the namespace with the most loses its oldest
    #[arg(long, default_value = "10Gi", value_name = "QUANTITY", value_parser = bytes)]
    pub(super) all_logs_size: i64,
    /// How many containers' logs are read from their start, in case their pods vanish with no warning
    #[arg(long, default_value_t = 200, value_name = "COUNT")]
    pub(super) follow: u16,
    /// The namespace of its Lease and ConfigMaps [default: that of the context, or of this pod]
    #[arg(short, long, help_heading = "Cluster")]
    pub(super) namespace: Option<String>,
    /// The kubeconfig to use [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub(super) kubeconfig: Option<PathBuf>,
}

/// A size without its unit would cost every log.
fn bytes(text: &str) -> anyhow::Result<i64> {
    let size = text.parse::<Quantity>()?.amount(MEMORY);
    anyhow::ensure!(size >= 1 << 10, "it is less than 1Ki; write it like 10Mi");
    Ok(size.try_into().unwrap_or(i64::MAX))
}

fn log_size(text: &str) -> anyhow::Result<u64> {
    let size = bytes(text)?;
    anyhow::ensure!(size <= 256 << 20, "it is more than 256Mi");
    Ok(size.unsigned_abs())
}
