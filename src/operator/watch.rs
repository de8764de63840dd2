//! Shows the engine every object of one kind, and then every change, in order.

use std::rc::Rc;
use std::time::Duration;

use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout};
use tracing::{debug, warn};

use super::api::{Call, Failure, version_number};
use super::decode::Stored;
use super::driver::Input;
use super::kinds;
use super::term::Term;
use crate::cluster::Kind;
use crate::paging::PageSize;
use crate::retry::back_off;

const PAGE: u32 = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How long after the end that it was asked for a watch may stay silent.
const SILENCE_GRACE: Duration = Duration::from_secs(2);
/// How often a kind that is not served is asked for, in case the cluster has been upgraded.
const UNSERVED_PAUSE: Duration = Duration::from_secs(60);
/// A list is a consistent read. If this many in a row are from the past, the store was restored from a backup.
const STALE_LISTS: u32 = 8;

#[derive(Debug, thiserror::Error)]
enum Break {
    #[error(transparent)]
    Failed(#[from] Failure),
    #[error("the reply is not what was asked for: {0}")]
    Garbled(#[from] serde_json::Error),
    #[error("the server no longer has the changes since the last one seen")]
    Expired,
    #[error("the list is older than what was already seen")]
    Stale,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    resource_version: String,
    #[serde(default)]
    r#continue: String,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

struct Watch {
    term: Rc<Term>,
    kind: Kind,
    /// The latest version that the engine may have been shown.
    version: String,
    /// Whether a watch from `version` would miss nothing.
    listed: bool,
    /// Whether the last list began after the lease was won, and so holds every write of earlier leaders.
    as_leader: bool,
    /// Tries in a row that got nowhere.
    setbacks: u32,
    stale_lists: u32,
}

pub async fn run(term: Rc<Term>, kind: Kind) -> &'static str {
    let tenure = term.tenure.clone();
    let mut watch = Watch {
        term,
        kind,
        version: String::new(),
        listed: false,
        as_leader: false,
        setbacks: 0,
        stale_lists: 0,
    };
    while watch.stale_lists < STALE_LISTS {
        let standing_by = !tenure.was_won();
        tokio::select! {
            () = watch.go_on() => {}
            () = tenure.won(), if standing_by => watch.listed = false,
        }
    }
    "the cluster has gone back to an earlier state"
}

/// A watch that is closed at once counts as a setback too, and a list makes up for none: either could repeat for ever.
fn pause_after(setbacks: u32) -> Duration {
    back_off(setbacks, FIRST_PAUSE, LONGEST_PAUSE)
}

impl Watch {
    async fn go_on(&mut self) {
        self.setbacks = self.setbacks.saturating_add(1);
        if let Err(cause) = self.list_and_follow().await {
            self.recover(cause).await;
        }
        sleep(pause_after(self.setbacks)).await;
    }

    async fn list_and_follow(&mut self) -> Result<(), Break> {
        if !self.listed || self.as_leader != self.term.tenure.was_won() {
            (self.listed, self.as_leader) = (false, self.term.tenure.was_won());
            self.listed = match self.list().await {
                Err(cause) if self.is_not_served(&cause) => false,
                result => result.map(|()| true)?,
            };
            self.stale_lists = 0;
            self.term
                .inputs
                .send(Input::Listed {
                    kind: self.kind,
                    as_leader: self.as_leader,
                })
                .await;
        }
        if !self.listed {
            self.setbacks = 0;
            sleep(UNSERVED_PAUSE).await;
            return Ok(());
        }
        let (start, before) = (Instant::now(), self.version.clone());
        let result = self.follow().await;
        if self.version != before || result.is_ok() && start.elapsed() >= LONGEST_PAUSE {
            self.setbacks = 0;
        }
        result
    }

    /// A kind that has once been listed is never taken for missing, since its objects may still be there.
    fn is_not_served(&self, cause: &Break) -> bool {
        kinds::is_optional(self.kind)
            && self.version.is_empty()
            && matches!(cause, Break::Failed(failure) if failure.code() == Some(404))
    }

    async fn recover(&mut self, cause: Break) {
        let kind = kinds::name(self.kind);
        if self.setbacks > 2 && self.setbacks.is_power_of_two() {
            warn!(kind, "cannot watch: {cause}");
        } else {
            debug!(kind, "a watch broke: {cause}");
        }
        match cause {
            Break::Failed(failure) => {
                self.listed &= failure.code() != Some(410);
                sleep(failure.retry_after().unwrap_or_default()).await;
            }
            Break::Garbled(_) | Break::Expired => self.listed = false,
            Break::Stale => self.stale_lists += 1,
        }
    }

    /// With no resourceVersion the server answers from its latest state, never from a cache that lags.
    async fn list(&mut self) -> Result<(), Break> {
        self.term.api.metrics.count_list(self.kind);
        self.term.known.of(self.kind).begin_list();
        let mut size = PageSize::new(PAGE);
        let mut next = Some(self.fetch("", &mut size).await?);
        while let Some(body) = next {
            let Page { metadata, items } = serde_json::from_slice(&body)?;
            if self.is_past(&metadata.resource_version) {
                return Err(Break::Stale);
            }
            self.version = metadata.resource_version;
            // The server encodes the next page while this one is decoded.
            let fetching = async {
                match metadata.r#continue.as_str() {
                    "" => Ok(None),
                    token => self.fetch(token, &mut size).await.map(Some),
                }
            };
            let showing = async {
                for item in items.unwrap_or_default() {
                    self.show(&Stored::read(self.kind, item.get().as_bytes())?)
                        .await;
                }
                Ok(())
            };
            (next, ()) = tokio::try_join!(fetching, showing)?;
        }
        if let Some(room) = self.term.inputs.reserve().await {
            room.send(Input::Forget(
                self.kind,
                self.term
                    .known
                    .of(self.kind)
                    .end_list(version_number(&self.version)),
            ));
        }
        Ok(())
    }

    async fn fetch(&self, token: &str, size: &mut PageSize) -> Result<Vec<u8>, Break> {
        loop {
            let collection = kinds::collection(self.kind, "");
            let path = format!("{collection}?limit={}&continue={token}", size.objects());
            let call = Call::get("list", path);
            let body = self.term.api.call_up_to(size.most_bytes(), &call).await?;
            if size.accept(body.len()) {
                return Ok(body);
            }
        }
    }

    /// The server is asked to end the watch soon, so that one which stays silent for longer is known to be dead.
    async fn follow(&mut self) -> Result<(), Break> {
        let urgent = matches!(self.kind, Kind::Pod | Kind::Application);
        let window = self.term.api.patience * if urgent { 1 } else { 3 };
        let path = format!(
            "{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
            kinds::collection(self.kind, ""),
            window.as_secs(),
            self.version
        );
        let mut body = self.term.api.open(&Call::get("watch", path)).await?;
        let silent = |_| Failure::NoReply("it fell silent".into());
        let mut unread = Vec::new();
        while let Some(frame) = timeout(window + SILENCE_GRACE, body.frame())
            .await
            .map_err(silent)?
        {
            let data = frame
                .map_err(Failure::no_reply)?
                .into_data()
                .unwrap_or_default();
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                unread.extend_from_slice(piece);
                if piece.ends_with(b"\n") {
                    self.apply(serde_json::from_slice(&unread)?).await?;
                    unread.clear();
                }
            }
        }
        Ok(())
    }

    async fn apply(&mut self, event: Event<'_>) -> Result<(), Break> {
        if event.r#type == "ERROR" {
            return Err(Break::Expired);
        }
        let stored = Stored::read(self.kind, event.object.get().as_bytes())?;
        if self.is_past(&stored.version) {
            return Ok(());
        }
        if event.r#type != "BOOKMARK" {
            self.show(&stored).await;
        }
        if event.r#type == "DELETED" {
            if let Some(handover) = &self.term.handover {
                handover.note(self.kind, &stored.json);
            }
            self.term
                .inputs
                .send(Input::Forget(self.kind, vec![stored.object.clone()]))
                .await;
            self.term.known.of(self.kind).remove(&stored.object);
        }
        self.term
            .known
            .of(self.kind)
            .advance(version_number(&stored.version));
        self.version = stored.version;
        Ok(())
    }

    fn is_past(&self, version: &str) -> bool {
        version_number(version) < version_number(&self.version)
    }

    async fn show(&self, stored: &Stored) {
        let Some(room) = self.term.inputs.reserve_for(stored.weight()).await else {
            return;
        };
        if !self
            .term
            .known
            .of(self.kind)
            .show(&stored.object, version_number(&stored.version))
        {
            return;
        }
        let Watch { kind, .. } = *self;
        room.send(stored.decode().map(Input::Observe).unwrap_or_else(|error| {
            let object = stored.object.clone();
            warn!(
                kind = kinds::name(kind),
                object.namespace, object.name, "cannot decode: {error}"
            );
            Input::Undecodable {
                kind,
                object,
                error,
            }
        }));
    }
}
