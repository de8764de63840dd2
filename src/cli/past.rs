//! The deleted applications in a list.

use std::sync::Arc;

use super::output::remark;
use crate::archive::Search;
use crate::client::{Cluster, Scope};
use crate::view::{App, Filter};

#[derive(clap::Args)]
pub struct Past {
    /// With --list and --app-states: how many deleted applications to add from the history, newest first
    #[arg(long, default_value_t = 1000, value_name = "COUNT")]
    deleted: usize,
}

impl Past {
    /// False if the history did not answer.
    pub async fn add_to(
        &self,
        apps: &mut Vec<Arc<App>>,
        cluster: &Cluster,
        scope: &Scope,
        filter: &Filter,
    ) -> bool {
        let search = Search {
            filter: filter.clone(),
            ..Search::default()
        };
        let limit = self.deleted;
        let merged = cluster.add_past_apps(apps, scope, &search, limit).await;
        if let Some(failure) = &merged.failure {
            remark(&format!("Deleted applications are left out: {failure}"));
        } else if merged.is_cut {
            remark(&format!(
                "Of the deleted applications, only the newest {limit} are listed; --deleted changes that."
            ));
        }
        merged.failure.is_none()
    }
}
