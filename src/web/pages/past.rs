//! The deleted applications in the list. Only as many are read as its pages so far can show.

use std::sync::Arc;

use maud::{Markup, html};

use super::parts::PAGE_SIZE;
use crate::api::State;
use crate::archive::{Choices, Search};
use crate::client::Merged;
use crate::view::App;
use crate::web::session::Session;

const PAGES_AHEAD: usize = 3;
const MOST_PAGES: usize = 100;

pub struct Past {
    merged: Merged,
    /// The states that the history was asked for.
    states: Option<Vec<State>>,
    has_history: bool,
    pub choices: Choices,
}

pub async fn extend(
    session: &Session,
    apps: &mut Vec<Arc<App>>,
    search: &Search,
    page: Option<usize>,
) -> Past {
    let pages = page.unwrap_or(1).saturating_add(PAGES_AHEAD);
    let (cluster, scope) = (&session.cluster, &session.rights.applications);
    let limit = pages.min(MOST_PAGES) * PAGE_SIZE;
    let (merged, choices) = tokio::join!(
        cluster.add_past_apps(apps, scope, search, limit),
        cluster.past_choices(scope)
    );
    Past {
        merged,
        states: search.filter.states.clone(),
        has_history: !matches!(choices, Ok(None)),
        choices: choices.ok().flatten().unwrap_or_default(),
    }
}

impl Past {
    /// The count of all, and of each state, given the cluster's own. One that may be too low ends in `+`.
    pub fn counts<const N: usize>(
        &self,
        states: [State; N],
        live: [usize; N],
    ) -> (String, Vec<String>) {
        let each = states.into_iter().zip(live).map(|(state, live)| {
            let added = self.merged.added.iter().flatten();
            let was_asked = self.states.as_ref().is_none_or(|it| it.contains(&state));
            let is_whole = was_asked && !self.merged.is_cut && self.merged.failure.is_none();
            (
                live + added.filter(|app| app.status.state == state).count(),
                self.has_history && state.is_final() && !is_whole,
            )
        });
        let each: Vec<_> = each.collect();
        let text = |(count, is_low)| format!("{count}{}", if is_low { "+" } else { "" });
        let all = (each.iter()).fold((0, false), |sum, it| (sum.0 + it.0, sum.1 || it.1));
        (text(all), each.into_iter().map(text).collect())
    }

    pub fn note(&self) -> Markup {
        html! {
            @if let Some(failure) = &self.merged.failure {
                p.note { "Deleted applications are left out: " (failure.message) }
            } @else if self.merged.is_cut {
                p.quiet { "The history has more. Turn the pages, up to " (MOST_PAGES) ", or narrow the search." }
            }
        }
    }
}
