//! Who asks, and what Kubernetes lets them read. No right is remembered, so one that is taken away is gone at once.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::PostParams;

use super::callers::Callers;
use super::reach::Reach;
use crate::api::creation_time;
use crate::archive::{Caller, Namespaces};
use crate::client::{Cause, Cluster, Failure, Result};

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
    pub callers: Arc<Callers>,
}

/// A refusal of the history's own call is not the caller's fault.
fn own(failure: Failure) -> Failure {
    Failure::new(
        Cause::Unreachable,
        format!("its own call failed: {failure}"),
    )
}

impl Access {
    /// Fails unless the holder of the secret has the right in all that is asked for.
    pub async fn check(&self, secret: &[u8], right: Right, asked: Namespaces) -> Result<Reach> {
        let unknown = || Failure::new(Cause::Unauthenticated, "it has not been told who asks");
        let caller = &self.callers.holder_of(secret).await.ok_or_else(unknown)?;
        let refusal = |place: &str| {
            let [verb, _, resource, part] = right.terms();
            let what = [resource, part].join("/");
            let (user, what) = (&caller.user, what.trim_end_matches('/'));
            Failure::new(
                Cause::Forbidden,
                format!("{user} may not {verb} {what} {place}"),
            )
        };
        let names = match (asked, self.allows(caller, right, None).await?) {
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
            if !self.allows(caller, right, Some(name.clone())).await? {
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

    async fn allows(
        &self,
        caller: &Caller,
        right: Right,
        namespace: Option<String>,
    ) -> Result<bool> {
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
                user: Some(caller.user.clone()),
                groups: Some(caller.groups.clone()),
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
}
