//! Stands on loopback between one of kyarn's processes and the API server, and makes calls and watches go wrong.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures::{StreamExt, stream};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::broadcast;
use tokio::task::JoinHandle;

use crate::support::{ControlPlane, OPERATOR_NAMESPACE, User, block_on};

const EXPIRED: &str = concat!(
    r#"{"type":"ERROR","object":{"kind":"Status","reason":"Expired","code":410}}"#,
    "\n"
);

#[derive(Clone, Debug)]
pub struct Call {
    /// The verb and the resource, as in `create pods/binding` or `watch nodes`.
    pub name: String,
    pub path: String,
    pub body: Value,
    pub at: Instant,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// Answers in the server's place. A 429 asks for a second's wait.
    Status(u16),
    Answer(Value),
    Delay(Duration),
    /// The server acts at once, and its reply is late.
    DelayReply(Duration),
    /// The server gets it twice, and the reply is to the second.
    Repeat,
    LoseRequest,
    /// The server acts, and then the connection breaks.
    LoseReply,
    /// The server acts, and the reply says 500.
    FailAfter,
    HangBefore,
    HangAfter,
}

/// What becomes of the watches that are open.
#[derive(Clone, Copy, Debug)]
pub enum WatchFault {
    Close,
    /// The connection breaks within an event.
    Break,
    Silence,
    Expire,
    /// The last event comes again, and the watch ends.
    Repeat,
}

type Rule = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

struct Shared {
    account: User,
    rule: Mutex<Rule>,
    calls: Mutex<Vec<Call>>,
    hung: Mutex<Vec<Call>>,
    watches: broadcast::Sender<WatchFault>,
    disturbed: AtomicUsize,
}

pub struct Proxy {
    /// For one of the chart's service accounts.
    pub kubeconfig: PathBuf,
    shared: Arc<Shared>,
    server: JoinHandle<std::io::Result<()>>,
}

impl Proxy {
    pub fn start(plane: &ControlPlane) -> Proxy {
        Proxy::for_account(plane, "kyarn")
    }

    pub fn for_account(plane: &ControlPlane, name: &str) -> Proxy {
        let shared = Arc::new(Shared {
            account: plane.service_account(OPERATOR_NAMESPACE, name),
            rule: Mutex::new(Box::new(|_| None)),
            calls: Mutex::default(),
            hung: Mutex::default(),
            watches: broadcast::Sender::new(16),
            disturbed: AtomicUsize::new(0),
        });
        let (address, server) = block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap();
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            let routes = axum::Router::new()
                .fallback(handle)
                .with_state(shared.clone());
            (
                address,
                tokio::spawn(axum::serve(listener, routes).into_future()),
            )
        });
        let config = json!({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "kyarn", "namespace": OPERATOR_NAMESPACE}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{address}")}}],
            "users": [{"name": "kyarn", "user": {"token": shared.account.token}}],
        });
        let kubeconfig = plane.new_file("proxy-", ".kubeconfig");
        std::fs::write(&kubeconfig, config.to_string()).unwrap();
        Proxy {
            kubeconfig,
            shared,
            server,
        }
    }

    /// Replaces the rule that is asked about each call.
    pub fn inject(&self, rule: impl FnMut(&Call) -> Option<Fault> + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    pub fn inject_into(&self, name: &'static str, fault: Fault) {
        self.inject(move |call| (call.name == name).then(|| fault.clone()));
    }

    pub fn heal(&self) {
        self.inject(|_| None);
    }

    pub fn disturb_watches(&self, fault: WatchFault) {
        self.shared.watches.send(fault).ok();
    }

    /// How many open watches have met a fault so far.
    pub fn disturbed_watches(&self) -> usize {
        self.shared.disturbed.load(Ordering::Relaxed)
    }

    /// The calls that have arrived and match, whatever became of them.
    pub fn calls(&self, matches: impl Fn(&Call) -> bool) -> Vec<Call> {
        self.shared
            .calls
            .lock()
            .unwrap()
            .iter()
            .filter(|call| matches(call))
            .cloned()
            .collect()
    }

    pub fn count(&self, name: &str) -> usize {
        self.calls(|call| call.name == name).len()
    }

    /// The calls that have been left hanging since this was last asked.
    pub fn take_hung(&self) -> Vec<Call> {
        std::mem::take(&mut self.shared.hung.lock().unwrap())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Call {
    fn new(head: &http::request::Parts, body: &[u8]) -> Call {
        let path = head.uri.path();
        let mut parts: Vec<_> = path
            .split('/')
            .skip(if path.starts_with("/apis/") { 4 } else { 3 })
            .collect();
        if parts.len() > 2 && parts[0] == "namespaces" {
            parts.drain(..2);
        }
        let verb = match head.method {
            Method::GET
                if head
                    .uri
                    .query()
                    .is_some_and(|query| query.contains("watch=true")) =>
            {
                "watch"
            }
            Method::GET if parts.len() == 1 => "list",
            Method::GET => "get",
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            _ => "delete",
        };
        let name = format!(
            "{verb} {}",
            parts.into_iter().step_by(2).collect::<Vec<_>>().join("/")
        );
        Call {
            name,
            path: path.into(),
            body: serde_json::from_slice(body).unwrap_or_default(),
            at: Instant::now(),
        }
    }

    /// Other than to the lease.
    pub fn is_write(&self) -> bool {
        !self.name.ends_with("leases")
            && !["get", "list", "watch"]
                .iter()
                .any(|verb| self.name.starts_with(verb))
    }
}

async fn handle(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let token = head
        .headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    if token != shared.account.token.as_deref() {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let Ok(body) = axum::body::to_bytes(body, usize::MAX).await else {
        return broken();
    };
    let call = Call::new(&head, &body);
    shared.calls.lock().unwrap().push(call.clone());
    let watch_faults = call
        .name
        .starts_with("watch")
        .then(|| shared.watches.subscribe());
    let fault = (shared.rule.lock().unwrap())(&call);
    match &fault {
        Some(Fault::Status(code)) => return refusal(*code),
        Some(Fault::Answer(answer)) => return answer.to_string().into_response(),
        Some(Fault::LoseRequest) => return broken(),
        Some(Fault::HangBefore) => return shared.hang(call).await,
        Some(Fault::Delay(time)) => tokio::time::sleep(*time).await,
        _ => {}
    }
    if matches!(fault, Some(Fault::Repeat)) {
        shared.forward(&head, &body).await;
    }
    let Some(response) = shared.forward(&head, &body).await else {
        return broken();
    };
    if let Some(Fault::DelayReply(time)) = fault {
        tokio::time::sleep(time).await;
    }
    match (fault, watch_faults) {
        (Some(Fault::LoseReply), _) => broken(),
        (Some(Fault::FailAfter), _) => refusal(500),
        (Some(Fault::HangAfter), _) => shared.hang(call).await,
        (_, Some(faults)) if response.status().is_success() => {
            response.map(|events| disturbed(events, faults, shared))
        }
        _ => response.map(Body::new),
    }
}

impl Shared {
    async fn forward(
        &self,
        head: &http::request::Parts,
        body: &Bytes,
    ) -> Option<http::Response<kube::client::Body>> {
        let mut request = (http::Request::builder().method(&head.method)).uri(&head.uri);
        for name in [ACCEPT, CONTENT_TYPE] {
            if let Some(value) = head.headers.get(&name) {
                request = request.header(name, value);
            }
        }
        let request = request.body(body.clone().into()).unwrap();
        self.account.client().send(request).await.ok()
    }

    async fn hang(&self, call: Call) -> Response {
        self.hung.lock().unwrap().push(call);
        std::future::pending().await
    }
}

fn refusal(code: u16) -> Response {
    let status =
        json!({"kind": "Status", "status": "Failure", "code": code, "message": "injected"})
            .to_string();
    let retry_after = (code == 429).then_some([(RETRY_AFTER, "1")]);
    (StatusCode::from_u16(code).unwrap(), retry_after, status).into_response()
}

fn reset() -> std::io::Result<Bytes> {
    Err(std::io::ErrorKind::ConnectionReset.into())
}

/// An error in the body makes the server drop the connection.
fn broken() -> Response {
    (
        StatusCode::BAD_GATEWAY,
        Body::from_stream(stream::iter([reset()])),
    )
        .into_response()
}

fn disturbed(
    events: kube::client::Body,
    mut faults: broadcast::Receiver<WatchFault>,
    shared: Arc<Shared>,
) -> Body {
    let (passed, mut fault) = tokio::sync::oneshot::channel();
    let until_fault = async move {
        passed
            .send(faults.recv().await.unwrap_or(WatchFault::Close))
            .ok()
    };
    let last_line = Arc::new(Mutex::new(Vec::new()));
    let seen = last_line.clone();
    let before = events
        .into_data_stream()
        .map(|data| data.or_else(|_| reset()))
        .inspect(move |data| {
            keep_last_line(
                &mut seen.lock().unwrap(),
                data.as_deref().unwrap_or_default(),
            )
        })
        .take_until(until_fault);
    let after = stream::once(async move {
        let (fault, last) = (fault.try_recv(), last_line.lock().unwrap().clone());
        if matches!(fault, Ok(WatchFault::Repeat)) && !last.ends_with(b"\n") {
            return stream::empty().boxed();
        }
        (shared.disturbed).fetch_add(fault.is_ok().into(), Ordering::Relaxed);
        match fault {
            Ok(WatchFault::Repeat) => stream::iter([Ok(last.into())]).boxed(),
            Err(_) | Ok(WatchFault::Close) => stream::empty().boxed(),
            Ok(WatchFault::Break) => stream::iter([Ok(r#"{"type":"ADD"#.into()), reset()]).boxed(),
            Ok(WatchFault::Silence) => stream::pending().boxed(),
            Ok(WatchFault::Expire) => stream::iter([Ok(EXPIRED.into())]).boxed(),
        }
    });
    Body::from_stream(before.chain(after.flatten()))
}

fn keep_last_line(line: &mut Vec<u8>, data: &[u8]) {
    line.extend_from_slice(data);
    let earlier = &line[..line.len().saturating_sub(1)];
    if let Some(end) = earlier.iter().rposition(|byte| *byte == b'\n') {
        line.drain(..=end);
    }
}
