//! The launchers' protocol: each pod calls, and waits for the command that it is to run.

use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use prost::Message;

use super::job::Order;
use super::jobs::{Handle, change};
use super::pods::MASTER_CONTEXT;
use super::server::{Server, until, within};
use super::tokens::{AppKey, AttemptKey, Bearer};
use crate::client::now;
use crate::hadoop::messages::ContainerLaunchContext;
use crate::hadoop::rpc::{Call, Fault};
use crate::hadoop::{Credentials, Exception, Token};
use crate::launcher::protocol::{
    Agent, CONFIRM, Caller, Confirmed, FETCH, FINISH, Fetched, Finished, Launch,
};
use crate::view::{App, ids};

/// How long a call is held while there is nothing to run.
const HOLD: Duration = Duration::from_secs(20);

pub async fn answer(server: &Server, app: &AppKey, call: &Call) -> Result<Vec<u8>, Fault> {
    let job = server.jobs.job(app).ok_or_else(ended)?;
    let Caller { pod_uid, turn, .. } = call.decode()?;
    Ok(match call.method.as_str() {
        FETCH => {
            let launch = fetch(server, app, &job, &pod_uid).await?;
            Fetched { launch }.encode_to_vec()
        }
        CONFIRM => confirm(&job, &pod_uid).await?.encode_to_vec(),
        FINISH => {
            let stay = finish(server, &job, &pod_uid, turn).await?;
            Finished { stay }.encode_to_vec()
        }
        method => return Err(Exception::unsupported(&call.protocol, method).into()),
    })
}

fn ended() -> Exception {
    Exception::yarn("the container has ended before its start")
}

async fn fetch(
    server: &Server,
    key: &AppKey,
    job: &Handle,
    uid: &str,
) -> Result<Option<Launch>, Fault> {
    let called = Instant::now();
    within(HOLD, job, |job| job.locate(uid).is_some()).await;
    let Some((node, container)) = job.borrow().locate(uid) else {
        return Ok(None);
    };
    if let Some(container) = container {
        change(job, |job| job.launcher_called(container));
    }
    within(HOLD.saturating_sub(called.elapsed()), job, |job| {
        !matches!(job.order(container, uid), Order::Wait)
    })
    .await;
    let (order, app) = {
        let job = job.borrow();
        (
            job.order(container, uid),
            job.app().cloned().ok_or_else(ended)?,
        )
    };
    let ((attempt, number), context) = match order {
        Order::Wait => return Ok(None),
        Order::Run(container, context) => (container, ContainerLaunchContext::clone(&context)),
        Order::RunMaster(number) => {
            let app_key = key.clone();
            let bearer = Bearer::Master(AttemptKey {
                app: app_key,
                number,
            });
            let token = server.keys.signer.issue(&bearer, "");
            (
                (number, ids::MASTER_CONTAINER),
                master_context(server, &app, token).await?,
            )
        }
    };
    let node = server.survey.latest().node_id(&node);
    Ok(Some(Launch {
        container_id: ids::container_id(app.id(), attempt, number),
        application_id: app.id().into(),
        user: app.user().into(),
        node_host: node.host().into(),
        node_port: node.port(),
        is_master: container.is_none(),
        submit_time: app.start_time.0,
        context: Some(context),
        agent: server.args.agent_port.map(|port| Agent {
            port: port.into(),
            log_key: server.keys.signer.log_key(key.clone()),
        }),
    }))
}

async fn master_context(
    server: &Server,
    app: &App,
    token: Token,
) -> Result<ContainerLaunchContext, Fault> {
    let api = Api::<Secret>::namespaced(server.cluster.client(), &app.namespace);
    let action = format!("read the Secret {}", app.reference());
    let _turn = server.turns.take(&app.uid).await;
    let secret = server.cluster.call(&action, api.get(&app.name)).await?;
    let damaged = |why: String| Exception::yarn(format!("cannot {action}: {why}"));
    let bytes = secret
        .data
        .unwrap_or_default()
        .remove(MASTER_CONTEXT)
        .unwrap_or_default();
    let mut context =
        ContainerLaunchContext::decode(&*bytes.0).map_err(|it| damaged(it.to_string()))?;
    let mut credentials =
        Credentials::from_bytes(context.tokens()).map_err(|it| damaged(it.to_string()))?;
    credentials.add_token("", token);
    context.tokens = Some(credentials.to_bytes());
    Ok(context)
}

async fn confirm(job: &Handle, uid: &str) -> Result<Confirmed, Fault> {
    let (_, container) = job.borrow().locate(uid).ok_or_else(ended)?;
    if let Some(container) = container {
        if !change(job, |job| job.confirm(container, now())) {
            return Err(ended().into());
        }
        until(job, |job| job.is_container_stored(container)).await?;
    }
    Ok(Confirmed {})
}

async fn finish(server: &Server, job: &Handle, uid: &str, turn: u32) -> Result<bool, Fault> {
    let Some((_, Some(pod))) = job.borrow().locate(uid) else {
        return Ok(false);
    };
    let (surroundings, window) = (server.survey.latest(), server.args.pod_reuse.0);
    let stay = change(job, |job| {
        job.finish((pod, turn), &surroundings, window, now())
    });
    if stay {
        until(job, |job| job.is_container_stored(pod)).await?;
    }
    Ok(stay)
}
