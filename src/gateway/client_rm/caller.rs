//! Who calls, and what they may see and change. The gateway's own rights are far wider, so these are the only bounds.

use std::sync::Arc;

use crate::api::{self, Acl, QueueSettings};
use crate::gateway::server::Server;
use crate::gateway::surroundings::Surroundings;
use crate::hadoop::Exception;
use crate::view::App;

pub struct Caller {
    pub user: String,
    pub groups: Vec<String>,
    /// Where their work runs.
    pub namespace: String,
    /// The name of their Login.
    pub login: Option<String>,
    /// The id of the application in whose container they run, if their token is its own.
    pub within: Option<String>,
}

impl Caller {
    /// To an application's own token there is only that application, and those that it has submitted.
    pub fn knows_of(&self, app: &App) -> bool {
        let submitter = app.yarn.as_ref().and_then(|it| it.submitted_by.as_ref());
        (self.within.as_ref()).is_none_or(|own| own == app.id() || submitter == Some(own))
    }

    pub fn find(&self, server: &Server, id: &str) -> Result<Arc<App>, Exception> {
        let unknown =
            || format!("Application with id '{id}' doesn't exist in the gateway's namespaces.");
        let app = server.jobs.app_with_id(id).filter(|app| self.knows_of(app));
        app.ok_or_else(|| Exception::application_not_found(unknown()))
    }

    /// As on YARN, anybody may list an application. This is for its diagnostics, addresses, attempts and containers.
    pub fn may_view(&self, app: &App) -> bool {
        app.namespace == self.namespace
    }

    pub fn viewable(&self, app: Arc<App>) -> Result<Arc<App>, Exception> {
        match self.may_view(&app) {
            true => Ok(app),
            false => Err(self.refusal("VIEW_APP", app.id())),
        }
    }

    /// Its user may change it. So may its queue's administrators, unless it came through Kubernetes, whose rules hold.
    pub fn changeable(&self, server: &Server, id: &str) -> Result<Arc<App>, Exception> {
        let app = self.find(server, id)?;
        let is_administrator = || {
            let queue = app.status.queue.as_deref().filter(|_| app.yarn.is_some());
            queue.is_some_and(|queue| self.administers(queue, &server.survey.latest()))
        };
        let may =
            self.may_view(&app) && (app.user.as_ref() == Some(&self.user) || is_administrator());
        may.then_some(app)
            .ok_or_else(|| self.refusal("MODIFY_APP", id))
    }

    fn refusal(&self, operation: &str, id: &str) -> Exception {
        let Caller {
            user, namespace, ..
        } = self;
        Exception::yarn(format!(
            "User {user}, in the namespace {namespace}, cannot perform operation {operation} on {id}"
        ))
    }

    pub fn administers(&self, queue: &str, surroundings: &Surroundings) -> bool {
        self.is_listed(queue, surroundings, |it| it.acl_administer_apps)
    }

    pub fn may_submit(&self, queue: &str, surroundings: &Surroundings) -> bool {
        surroundings.settings(api::ROOT).acl_submit_apps.is_none()
            || self.is_listed(queue, surroundings, |it| it.acl_submit_apps)
            || self.administers(queue, surroundings)
    }

    /// On the queue or on any ancestor.
    fn is_listed(
        &self,
        queue: &str,
        surroundings: &Surroundings,
        acl: fn(QueueSettings) -> Option<Acl>,
    ) -> bool {
        let mut acls = api::lineage(queue).filter_map(|path| acl(surroundings.settings(path)));
        acls.any(|acl| acl.includes(Some(&self.user), &self.groups, &self.namespace))
    }
}
