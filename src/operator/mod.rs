//! The operator.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: Option<String>) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}
