//! Each call by its name.

use prost::Message;
use tracing::info;

use super::caller::Caller;
use super::{applications, cluster, queues, steer, submit};
use crate::gateway::server::Server;
use crate::gateway::terms;
use crate::hadoop::Exception;
use crate::hadoop::messages::{
    FailApplicationAttemptRequest, GetApplicationReportRequest, SubmitApplicationRequest,
};
use crate::hadoop::rpc::{Call, Fault};

/// Submissions and changes are logged, with who asked and how it went.
pub async fn answer(server: &Server, caller: &Caller, call: &Call) -> Result<Vec<u8>, Fault> {
    let answer = by_name(server, caller, call).await;
    let (user, method) = (&caller.user, &call.method);
    match &answer {
        _ if method.starts_with("get") => {}
        Err(Fault::Exception(refusal)) => info!(?user, ?method, why = ?refusal.message, "refused"),
        Err(Fault::Close) => {}
        Ok(_) => info!(?user, ?method, application = subject(call), "done"),
    }
    answer
}

/// The id of the application that a submission or a change is for.
fn subject(call: &Call) -> Option<String> {
    let id = match call.method.as_str() {
        "submitApplication" => {
            (call
                .decode::<SubmitApplicationRequest>()
                .ok()?
                .application_submission_context)?
                .application_id
        }
        "failApplicationAttempt" => {
            (call
                .decode::<FailApplicationAttemptRequest>()
                .ok()?
                .application_attempt_id)?
                .application_id
        }
        // Every other change has it as its first field.
        _ => {
            call.decode::<GetApplicationReportRequest>()
                .ok()?
                .application_id
        }
    };
    Some(terms::id_text(id.as_ref()))
}

async fn by_name(server: &Server, caller: &Caller, call: &Call) -> Result<Vec<u8>, Fault> {
    macro_rules! reply {
        ($answer:path) => {
            $answer(server, caller, call.decode()?)
                .await?
                .encode_to_vec()
        };
    }
    let _turn = server.turns.take(&caller.user).await;
    let surroundings = || server.survey.latest();
    Ok(match call.method.as_str() {
        "getNewApplication" => submit::new_application(server, caller).encode_to_vec(),
        "submitApplication" => reply!(submit::submit),
        "forceKillApplication" => reply!(steer::kill),
        "failApplicationAttempt" => reply!(steer::fail_attempt),
        "moveApplicationAcrossQueues" => reply!(steer::move_to),
        "updateApplicationPriority" => reply!(steer::set_priority),
        "updateApplicationTimeouts" => reply!(steer::set_lifetime),
        "getApplicationReport" => reply!(applications::one),
        "getApplications" => {
            (applications::list(server, caller, call.decode()?).await).encode_to_vec()
        }
        "getApplicationAttemptReport" => reply!(applications::attempt),
        "getApplicationAttempts" => reply!(applications::attempts),
        "getContainerReport" => reply!(applications::container),
        "getContainers" => reply!(applications::containers),
        "getQueueInfo" => queues::info(server, caller, &call.decode()?).encode_to_vec(),
        "getQueueUserAcls" => queues::acls(&surroundings(), caller).encode_to_vec(),
        "getClusterNodes" => cluster::nodes(server, &call.decode()?)
            .await?
            .encode_to_vec(),
        "getClusterMetrics" => cluster::metrics(&surroundings()).encode_to_vec(),
        "getResourceTypeInfo" => cluster::resource_types(&surroundings()).encode_to_vec(),
        "getClusterNodeLabels" => cluster::labels(&surroundings()).encode_to_vec(),
        "getNodeToLabels" => cluster::labels_of_nodes(&surroundings()).encode_to_vec(),
        "getLabelsToNodes" => {
            cluster::nodes_of_labels(&surroundings(), &call.decode()?).encode_to_vec()
        }
        method => return Err(Exception::unsupported(&call.protocol, method).into()),
    })
}
