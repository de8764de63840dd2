//! Leader election on a Lease, by compare-and-swap. It trusts the rate of each replica's clock, never its time.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::bail;
use http::Method;
use http_body_util::BodyExt;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Resource;
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{info, warn};

use super::api::{Api, Call, Failure};
use super::tenure::Tenure;

const RETRY_AFTER: Duration = Duration::from_millis(300);

// Parts of the lease's duration.
const RENEW_AFTER: f64 = 0.2;
const CALL_LIMIT: f64 = 0.3;
/// The rest is left for writes that are already on their way.
const WRITE_WITHIN: f64 = 0.7;

pub struct Elector {
    api: Api,
    collection: String,
    name: String,
    identity: String,
    /// The lease as this replica last wrote it, which saves a read before each renewal.
    written: Option<Lease>,
    rival: Option<Rival>,
    has_stood: bool,
}

/// Another replica's claim, which runs out a lease's duration after it was last seen to change.
struct Rival {
    version: String,
    duration: Duration,
    expires: Instant,
}

enum Standing {
    Leading,
    Waiting,
    Deposed,
}

impl Elector {
    pub fn new(api: Api, namespace: &str, name: &str) -> Elector {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "kyarn".into());
        let identity = format!(
            "{host}_{:016x}",
            RandomState::new().hash_one(std::process::id())
        );
        let collection = Lease::url_path(&(), Some(namespace));
        Elector {
            api,
            collection,
            name: name.into(),
            identity,
            written: None,
            rival: None,
            has_stood: false,
        }
    }

    /// Tries once before a term's first lists, so that a replica with no rival need not make them twice.
    pub async fn stand(&mut self) -> anyhow::Result<Tenure> {
        let (tenure, first) = (
            Tenure::default(),
            !std::mem::replace(&mut self.has_stood, true),
        );
        if let Err(
            failure @ Failure::Answered {
                code: 403 | 404 | 422,
                ..
            },
        ) = self.try_to_lead(&tenure).await
            && first
        {
            bail!(
                "cannot use the lease (see --lease-namespace and --no-leader-election): {failure}"
            );
        }
        Ok(tenure)
    }

    /// Wins the lease and keeps it. Returns once it has been out of this replica's hands.
    pub async fn campaign(&mut self, tenure: &Tenure) {
        let mut warned = false;
        loop {
            match self.try_to_lead(tenure).await {
                Ok(Standing::Deposed) => return,
                Ok(Standing::Waiting) => self.await_change().await,
                Ok(Standing::Leading) => {
                    if std::mem::take(&mut warned) {
                        info!("renewed the lease; writing again");
                    }
                    sleep(self.part(RENEW_AFTER)).await;
                }
                Err(failure) => {
                    if !tenure.may_write()
                        && failure.code() != Some(409)
                        && !std::mem::replace(&mut warned, true)
                    {
                        warn!("writing nothing, for want of the lease: {failure}");
                    }
                    let asked = failure.retry_after().unwrap_or_default();
                    sleep(asked.min(self.part(RENEW_AFTER)).max(RETRY_AFTER)).await;
                }
            }
        }
    }

    pub async fn release(self) {
        // A renewal that was abandoned on its way can land between the read and the write.
        for _ in 0..2 {
            let Ok(Some(mut lease)) = self.read().await else {
                continue;
            };
            if holder(&lease) != Some(&self.identity) {
                return;
            }
            lease.spec.get_or_insert_default().holder_identity = None;
            if self.write(&lease).await.is_ok() {
                return info!("released the lease");
            }
        }
    }

    async fn try_to_lead(&mut self, tenure: &Tenure) -> Result<Standing, Failure> {
        let found = match self.written.take() {
            Some(lease) => Some(lease),
            None => self.read().await?,
        };
        let mine = found.as_ref().and_then(holder) == Some(&self.identity);
        self.note_rival(found.as_ref(), mine);
        if tenure.was_won() && !mine {
            return Ok(Standing::Deposed);
        }
        if self
            .rival
            .as_ref()
            .is_some_and(|rival| Instant::now() < rival.expires)
        {
            return Ok(Standing::Waiting);
        }
        let sent = Instant::now();
        self.written = Some(
            self.write(&self.claim(found.unwrap_or_default(), mine))
                .await?,
        );
        if !tenure.was_won() {
            info!(identity = self.identity, "won the lease");
        }
        tenure.extend(sent + self.part(WRITE_WITHIN));
        Ok(Standing::Leading)
    }

    fn note_rival(&mut self, found: Option<&Lease>, mine: bool) {
        let (version, duration) = match (found, &self.rival) {
            (Some(lease), _) if mine || holder(lease).is_none() => return self.rival = None,
            (Some(lease), _) => {
                let seconds = lease
                    .spec
                    .as_ref()
                    .and_then(|spec| u64::try_from(spec.lease_duration_seconds?).ok());
                let version = lease.metadata.resource_version.clone().unwrap_or_default();
                (
                    version,
                    seconds.map_or(self.api.patience, Duration::from_secs),
                )
            }
            // The holder of a deleted lease goes on writing until it finds out.
            (None, Some(rival)) => (String::new(), rival.duration),
            (None, None) => return,
        };
        if self.rival.is_none() {
            info!(leader = found.and_then(holder), "standing by");
        }
        if self
            .rival
            .as_ref()
            .is_none_or(|rival| rival.version != version)
        {
            self.rival = Some(Rival {
                version,
                duration,
                expires: Instant::now() + duration,
            });
        }
    }

    fn claim(&self, mut lease: Lease, mine: bool) -> Lease {
        let now = Some(MicroTime(jiff::Timestamp::now()));
        let before = lease.spec.take().unwrap_or_default();
        lease.metadata.name = Some(self.name.clone());
        lease.spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: self.api.patience.as_secs().try_into().ok(),
            acquire_time: if mine {
                before.acquire_time
            } else {
                now.clone()
            },
            renew_time: now,
            lease_transitions: Some(
                before
                    .lease_transitions
                    .map_or(0, |count| count.saturating_add((!mine).into())),
            ),
            ..LeaseSpec::default()
        });
        lease
    }

    /// Returns when the rival's claim has changed or run out, or may have.
    async fn await_change(&self) {
        let Some(Rival {
            version, expires, ..
        }) = &self.rival
        else {
            return;
        };
        let query = format!(
            "watch=true&fieldSelector=metadata.name%3D{}&resourceVersion={version}",
            self.name
        );
        let change = async {
            let mut body = self
                .api
                .open(&Call::get("lease", format!("{}?{query}", self.collection)))
                .await
                .ok()?;
            let data = body.frame().await?.ok()?.into_data().ok()?;
            data.starts_with(br#"{"type":"MODIFIED""#).then_some(())
        };
        if timeout_at(*expires, change).await == Ok(None) {
            sleep(RETRY_AFTER).await;
        }
    }

    async fn read(&self) -> Result<Option<Lease>, Failure> {
        match self.call(Call::get("lease", self.path())).await {
            Err(Failure::Answered { code: 404, .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    async fn write(&self, lease: &Lease) -> Result<Lease, Failure> {
        let exists = lease.metadata.resource_version.is_some();
        let (method, path) = if exists {
            (Method::PUT, self.path())
        } else {
            (Method::POST, self.collection.clone())
        };
        self.call(Call::with_body("lease", method, path, lease))
            .await
    }

    async fn call(&self, call: Call) -> Result<Lease, Failure> {
        serde_json::from_slice(&self.api.call_within(self.part(CALL_LIMIT), &call).await?)
            .map_err(Failure::no_reply)
    }

    fn path(&self) -> String {
        format!("{}/{}", self.collection, self.name)
    }

    fn part(&self, fraction: f64) -> Duration {
        self.api.patience.mul_f64(fraction)
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease
        .spec
        .as_ref()?
        .holder_identity
        .as_deref()
        .filter(|holder| !holder.is_empty())
}
