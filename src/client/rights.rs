//! Who the user is, and what they may see.

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::authentication::v1::{SelfSubjectReview, UserInfo};
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use k8s_openapi::api::core::v1::{Namespace, Node, Pod};
use kube::ResourceExt;
use kube::api::{ListParams, PostParams};

use super::pages::Stored;
use super::{Cluster, Result, Scope, permitted};
use crate::api::{Application, Queue};

const NAMESPACES_TRIED: u32 = 1000;
const REVIEWS_AT_ONCE: usize = 8;

/// What the user may list.
#[derive(Clone, Debug, PartialEq)]
pub struct Rights {
    pub applications: Scope,
    pub queues: bool,
    pub nodes: bool,
    pub all_pods: bool,
}

impl Cluster {
    pub async fn identity(&self) -> Result<UserInfo> {
        let api = self.everywhere::<SelfSubjectReview>();
        let review = self
            .call(
                "ask who you are",
                api.create(&PostParams::default(), &SelfSubjectReview::default()),
            )
            .await?;
        Ok(review
            .status
            .and_then(|status| status.user_info)
            .unwrap_or_default())
    }

    /// Kubernetes cannot be asked where a user has rights, so each of `candidates` is tried if need be.
    pub async fn rights(
        &self,
        candidates: impl Future<Output = Result<Vec<String>>>,
    ) -> Result<Rights> {
        let (everywhere, queues, nodes, all_pods) = tokio::try_join!(
            self.may_list::<Application>(None),
            self.may_list::<Queue>(None),
            self.may_list::<Node>(None),
            self.may_list::<Pod>(None),
        )?;
        let applications = if everywhere {
            Scope::All
        } else {
            self.scope_among(candidates.await?).await?
        };
        Ok(Rights {
            applications,
            queues,
            nodes,
            all_pods,
        })
    }

    /// All namespaces if the user may list applications there, and else `namespace`.
    pub async fn widest_scope(&self, namespace: &str) -> Result<Scope> {
        Ok(if self.may_list::<Application>(None).await? {
            Scope::All
        } else {
            Scope::one(namespace)
        })
    }

    /// Every namespace in which the user may list applications, as far as that can be found out, and else `namespace`.
    pub async fn readable_scope(&self, namespace: &str) -> Result<Scope> {
        if self.may_list::<Application>(None).await? {
            return Ok(Scope::All);
        }
        let mut candidates = self.namespaces().await?;
        candidates.push(namespace.into());
        Ok(match self.scope_among(candidates).await? {
            Scope::Namespaces(names) if names.is_empty() => Scope::one(namespace),
            found => found,
        })
    }

    async fn scope_among(&self, mut candidates: Vec<String>) -> Result<Scope> {
        candidates.sort();
        candidates.dedup();
        let review = |name: String| async {
            Ok(self
                .may_list::<Application>(Some(name.clone()))
                .await?
                .then_some(name))
        };
        let allowed: Vec<_> = stream::iter(candidates)
            .map(review)
            .buffered(REVIEWS_AT_ONCE)
            .try_collect()
            .await?;
        Ok(Scope::Namespaces(allowed.into_iter().flatten().collect()))
    }

    /// Empty for a user who may not list them.
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        let (api, params) = (
            self.everywhere::<Namespace>(),
            ListParams::default().limit(NAMESPACES_TRIED),
        );
        let list = permitted(self.call("list namespaces", api.list(&params)).await)?;
        Ok(list
            .into_iter()
            .flatten()
            .map(|namespace| namespace.name_any())
            .collect())
    }

    async fn may_list<K: Stored>(&self, namespace: Option<String>) -> Result<bool> {
        let attributes = ResourceAttributes {
            verb: Some("list".into()),
            group: Some(K::group(&()).into()),
            resource: Some(K::plural(&()).into()),
            namespace,
            ..ResourceAttributes::default()
        };
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            non_resource_attributes: None,
        };
        let (api, review) = (
            self.everywhere(),
            SelfSubjectAccessReview {
                spec,
                ..SelfSubjectAccessReview::default()
            },
        );
        let review = self
            .call(
                "ask for your rights",
                api.create(&PostParams::default(), &review),
            )
            .await?;
        Ok(review.status.is_some_and(|status| status.allowed))
    }
}
