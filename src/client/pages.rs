//! Lists page by page, and decodes one object at a time, without its bulk.

use std::fmt::Debug;

use futures::AsyncReadExt;
use futures::io::copy_buf;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use kube::Resource;
use kube::api::{Api, ListParams};
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Cluster, Result};
use crate::cluster::Kind;
use crate::paging::PageSize;
use crate::trim::trimmed;
use crate::view::{StoredApp, StoredQueue};

const PAGE: u32 = 2000;

pub(super) trait Stored:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static
{
}
impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static> Stored
    for K
{
}

/// A kind that is listed whole.
pub(super) trait Listed: Stored {
    const KIND: Kind;

    fn decode(json: &RawValue) -> serde_json::Result<Self> {
        serde_json::from_str(&trimmed(Self::KIND, json.get().as_bytes())?)
    }
}

macro_rules! listed {
    ($($type:ty: $kind:ident),*) => { $(impl Listed for $type { const KIND: Kind = Kind::$kind; })* };
}

listed!(StoredApp: Application, StoredQueue: Queue, Node: Node, Pod: Pod);

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

fn listing<K: Stored>(api: &Api<K>) -> String {
    let place = api
        .namespace()
        .map(|namespace| format!(" in namespace {namespace}"));
    format!(
        "list {}{}",
        K::plural(&()),
        place.unwrap_or_else(|| " across the cluster".into())
    )
}

impl Cluster {
    /// Returns what `keep` makes of each object, and the version of the list.
    pub(super) async fn list_with<K: Listed, T>(
        &self,
        api: &Api<K>,
        mut params: ListParams,
        keep: impl Fn(K) -> T,
    ) -> Result<(Vec<T>, String)> {
        let (action, mut size, mut items) = (listing(api), PageSize::new(PAGE), Vec::new());
        let garbled = |error| self.failure(&action, &kube::Error::SerdeError(error));
        let mut body = Vec::new();
        loop {
            params.limit = Some(size.objects());
            let reading = self.read_page(api.resource_url(), &params, size.most_bytes(), &mut body);
            self.call(&action, reading).await?;
            if !size.accept(body.len()) {
                continue;
            }
            let page: Page = serde_json::from_slice(&body).map_err(garbled)?;
            for item in page.items.unwrap_or_default() {
                items.push(keep(K::decode(item).map_err(garbled)?));
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok((items, page.metadata.resource_version.unwrap_or_default()));
            }
        }
    }

    /// Stops reading once it has more than `most_bytes`.
    async fn read_page(
        &self,
        path: &str,
        params: &ListParams,
        most_bytes: usize,
        body: &mut Vec<u8>,
    ) -> kube::Result<()> {
        let request = Request::new(path)
            .list(params)
            .map_err(kube::Error::BuildRequest)?;
        let reply = self.client.request_stream(request).await?;
        let start = reply.take((most_bytes as u64).saturating_add(1));
        body.clear();
        copy_buf(start, body)
            .await
            .map_err(kube::Error::ReadEvents)?;
        Ok(())
    }
}
