//! The custom resource definitions.

pub fn crds_yaml() -> anyhow::Result<String> {
    anyhow::bail!("this command is not built yet")
}
