//! Who asks, and what Kubernetes lets them read. Nothing is remembered, so a right that is taken away is gone at once.

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::Namespace;
use kube::api::{DeleteParams, ListParams, PostParams};
use kube::{Api, ResourceExt};

use super::reach::Reach;
use crate::api::{Login, LoginIdentifier, creation_time};
use crate::archive::{LOGIN_LIFETIME, Namespaces};
use crate::client::{Cause, Cluster, Failure, Result, now};

const MOST_NAMESPACES: usize = 1000;
const REVIEWS_AT_ONCE: usize = 8;

/// What it takes to read the same from the cluster.
#[derive(Clone, Copy)]
pub enum Right {
    Applications,
    Pods,
    Logs,
    Queues,
}

impl Right {
    /// Verb, group, resource and subresource.
    fn terms(self) -> [&'static str; 4] {
        match self {
            Right::Applications => ["list", "kyarn.io", "applications", ""],
            Right::Pods => ["list", "", "pods", ""],
            Right::Logs => ["get", "", "pods", "log"],
            Right::Queues => ["list", "kyarn.io", "queues", ""],
        }
    }
}

pub struct Access {
    pub cluster: Cluster,
    /// The one that holds callers' Logins.
    pub namespace: String,
}

/// A refusal of the history's own call is not the caller's fault.
fn own(failure: Failure) -> Failure {
    Failure::new(
        Cause::Unreachable,
        format!("its own call failed: {failure}"),
    )
}

impl Access {
    fn logins(&self) -> Api<Login> {
        Api::namespaced(self.cluster.client(), &self.namespace)
    }

    async fn login(&self, secret: &[u8]) -> Result<Login> {
        let (logins, name) = (self.logins(), LoginIdentifier::login_name(secret));
        let found = self.cluster.call("read a Login", logins.get_opt(&name));
        let holds = |login: &Login| {
            let expiry = (creation_time(&login.metadata) + LOGIN_LIFETIME.0).min(login.expiry());
            !secret.is_empty() && login.metadata.deletion_timestamp.is_none() && now() < expiry
        };
        let unknown = || Failure::new(Cause::Unauthenticated, "the request has no valid Login");
        found.await.map_err(own)?.filter(holds).ok_or_else(unknown)
    }

    /// Fails unless the holder of the secret has the right in all that is asked for.
    pub async fn check(&self, secret: &[u8], right: Right, asked: Namespaces) -> Result<Reach> {
        let login = &self.login(secret).await?;
        let refusal = |place: &str| {
            let [verb, _, resource, part] = right.terms();
            let what = [resource, part].join("/");
            let (user, what) = (&login.spec.user, what.trim_end_matches('/'));
            Failure::new(
                Cause::Forbidden,
                format!("{user} may not {verb} {what} {place}"),
            )
        };
        let names = match (asked, self.allows(login, right, None).await?) {
            (None, true) => return Ok(Reach::All),
            (None, false) => return Err(refusal("across the cluster")),
            (Some(names), _) if names.len() > MOST_NAMESPACES => {
                let message = format!("ask for at most {MOST_NAMESPACES} namespaces");
                return Err(Failure::new(Cause::Refused, message));
            }
            (Some(names), true) => {
                return Ok(Reach::Some(names.into_iter().map(|it| (it, 0)).collect()));
            }
            (Some(names), false) => names,
        };
        let (namespaces, refusal) = (&Api::<Namespace>::all(self.cluster.client()), &refusal);
        let review = |name: String| async move {
            let refused = || refusal(&format!("in namespace {name}"));
            if !self.allows(login, right, Some(name.clone())).await? {
                return Err(refused());
            }
            let found = self
                .cluster
                .call("read a namespace", namespaces.get_metadata_opt(&name));
            let found = found.await.map_err(own)?.ok_or_else(refused)?;
            Ok((name, creation_time(&found.metadata).0))
        };
        let reviews = stream::iter(names).map(review).buffered(REVIEWS_AT_ONCE);
        Ok(Reach::Some(reviews.try_collect().await?))
    }

    async fn allows(&self, login: &Login, right: Right, namespace: Option<String>) -> Result<bool> {
        let [verb, group, resource, subresource] = right.terms().map(|it| Some(it.into()));
        let attributes = ResourceAttributes {
            verb,
            group,
            resource,
            subresource,
            namespace,
            ..ResourceAttributes::default()
        };
        let review = SubjectAccessReview {
            spec: SubjectAccessReviewSpec {
                user: Some(login.spec.user.clone()),
                groups: Some(login.spec.groups.clone()),
                resource_attributes: Some(attributes),
                ..SubjectAccessReviewSpec::default()
            },
            ..SubjectAccessReview::default()
        };
        let (reviews, params) = (Api::all(self.cluster.client()), PostParams::default());
        let asking = (self.cluster).call("review rights", reviews.create(&params, &review));
        let status = asking.await.map_err(own)?.status;
        Ok(status.is_some_and(|status| status.allowed))
    }

    pub async fn delete_expired_logins(&self) -> Result<()> {
        let (logins, params) = (self.logins(), ListParams::default());
        let listed = self.cluster.call("list Logins", logins.list(&params));
        for login in listed.await? {
            if login.expiry() < now() {
                let (name, params) = (login.name_any(), DeleteParams::default());
                let deleting = self
                    .cluster
                    .call("delete a Login", logins.delete(&name, &params));
                match deleting.await {
                    Err(failure) if failure.cause != Cause::NotFound => return Err(failure),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
