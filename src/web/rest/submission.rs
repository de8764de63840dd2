//! Reads a submission in YARN's JSON or XML. As there, a number or a truth may be quoted, and a list of one need be no list.

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use serde_with::{DisplayFromStr, OneOrMany, serde_as};

use super::forms::read_body;
use crate::hadoop::Credentials;
use crate::hadoop::messages::*;
use crate::yarn;

type Quotable = Option<DisplayFromStr>;

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Submission {
    application_id: String,
    application_name: Option<String>,
    application_type: Option<String>,
    application_tags: Tags,
    queue: Option<String>,
    #[serde_as(as = "Quotable")]
    priority: Option<i32>,
    am_container_spec: Option<Launch>,
    #[serde_as(as = "Quotable")]
    #[serde(rename = "unmanaged-AM")]
    unmanaged: Option<bool>,
    #[serde_as(as = "Quotable")]
    max_app_attempts: Option<i32>,
    #[serde_as(as = "Quotable")]
    attempt_failures_validity_interval: Option<i64>,
    #[serde_as(as = "Quotable")]
    keep_containers_across_application_attempts: Option<bool>,
    resource: Size,
    app_node_label_expression: Option<String>,
    am_container_node_label_expression: Option<String>,
    reservation_id: Option<String>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tags {
    #[serde_as(as = "OneOrMany<_>")]
    tag: Vec<String>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Size {
    #[serde_as(as = "Quotable")]
    memory: Option<i64>,
    #[serde_as(as = "Quotable")]
    v_cores: Option<i32>,
    resource_informations: Others,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Others {
    #[serde_as(as = "OneOrMany<_>")]
    resource_information: Vec<Other>,
}

#[serde_as]
#[derive(Deserialize)]
struct Other {
    name: String,
    #[serde_as(as = "DisplayFromStr")]
    value: i64,
    units: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Launch {
    local_resources: Map<File>,
    environment: Map<String>,
    commands: Commands,
    service_data: Map<String>,
    credentials: Secrets,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default)]
struct Commands {
    #[serde_as(as = "OneOrMany<_>")]
    command: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Secrets {
    tokens: Map<String>,
    secrets: Map<String>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(bound = "T: Deserialize<'de> + Default", deny_unknown_fields)]
struct Map<T> {
    #[serde_as(as = "OneOrMany<_>")]
    #[serde(default = "Vec::new")]
    entry: Vec<Entry<T>>,
}

#[derive(Deserialize)]
struct Entry<T> {
    key: String,
    /// An empty element of XML reads as absent.
    #[serde(default)]
    value: T,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    resource: String,
    r#type: String,
    visibility: String,
    #[serde_as(as = "Quotable")]
    timestamp: Option<i64>,
    pattern: Option<String>,
}

impl<T> Map<T> {
    fn read<U, C: FromIterator<U>>(
        self,
        place: &str,
        read: impl Fn(String, T) -> Result<U>,
    ) -> Result<C> {
        let each = |Entry { key, value }| {
            let place = format!("am-container-spec.{place}, at {key:?}");
            read(key, value).context(place)
        };
        self.entry.into_iter().map(each).collect()
    }
}

/// YARN reads a null as absent, and every other plain value as text.
fn as_text(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let present = fields.into_iter().filter(|(_, it)| !it.is_null());
            present.map(|(key, it)| (key, as_text(it))).collect()
        }
        Value::Array(items) => items.into_iter().map(as_text).collect(),
        Value::Number(_) | Value::Bool(_) => value.to_string().into(),
        other => other,
    }
}

pub fn read(body: &[u8]) -> Result<(yarn::ApplicationId, ApplicationSubmissionContext)> {
    let wrong = "the body is not a submission in JSON or XML";
    let value = as_text(read_body(body).context(wrong)?);
    let given: Submission = serde_path_to_error::deserialize(value).context(wrong)?;
    let has_command =
        (given.am_container_spec.as_ref()).is_some_and(|it| !it.commands.command.is_empty());
    ensure!(
        given.unmanaged == Some(true) || has_command && given.resource.memory.is_some(),
        "a submission needs am-container-spec.commands.command and resource.memory"
    );
    let id = yarn::ApplicationId::parse(&given.application_id);
    let id =
        id.context("application-id must be an id from POST /ws/v1/cluster/apps/new-application")?;
    ensure!(
        given.reservation_id.unwrap_or_default().is_empty(),
        "kyarn does not support YARN's reservations"
    );
    let others = given.resource.resource_informations.resource_information;
    let others = others.into_iter().map(|it| ResourceInformation {
        key: it.name,
        value: Some(it.value),
        units: it.units,
        r#type: None,
    });
    let master = ResourceRequest {
        capability: Some(Resource {
            memory: given.resource.memory,
            virtual_cores: given.resource.v_cores,
            resource_value_map: others.collect(),
        }),
        node_label_expression: given.am_container_node_label_expression,
        ..ResourceRequest::default()
    };
    let context = ApplicationSubmissionContext {
        application_id: Some(id.into()),
        application_name: given.application_name,
        application_type: given.application_type,
        application_tags: given.application_tags.tag,
        queue: given.queue,
        priority: given.priority.map(|it| Priority { priority: Some(it) }),
        am_container_spec: given.am_container_spec.map(launch).transpose()?,
        unmanaged_am: given.unmanaged,
        max_app_attempts: given.max_app_attempts,
        attempt_failures_validity_interval: given.attempt_failures_validity_interval,
        keep_containers_across_application_attempts: given
            .keep_containers_across_application_attempts,
        node_label_expression: given.app_node_label_expression,
        am_container_resource_request: vec![master],
        ..ApplicationSubmissionContext::default()
    };
    Ok((id, context))
}

fn launch(given: Launch) -> Result<ContainerLaunchContext> {
    let Secrets { tokens, secrets } = given.credentials;
    let credentials = Credentials {
        tokens: tokens.read("credentials.tokens", |alias, text| {
            Ok((alias, text.parse()?))
        })?,
        secrets: secrets.read("credentials.secrets", |alias, text| {
            Ok((alias, bytes(&text)?))
        })?,
    };
    Ok(ContainerLaunchContext {
        local_resources: given.local_resources.read("local-resources", |key, file| {
            let (key, value) = (Some(key), Some(resource(file)?));
            Ok(StringLocalResourceMap { key, value })
        })?,
        environment: given.environment.read("environment", |key, value| {
            let (key, value) = (Some(key), Some(value));
            Ok(StringStringMap { key, value })
        })?,
        service_data: given.service_data.read("service-data", |key, text| {
            let (key, value) = (Some(key), Some(bytes(&text)?));
            Ok(StringBytesMap { key, value })
        })?,
        tokens: Some(credentials.to_bytes()),
        command: given.commands.command,
        application_acls: Vec::new(),
    })
}

/// YARN takes either alphabet, with or without padding.
fn bytes(text: &str) -> Result<Vec<u8>> {
    let text = text
        .trim_end_matches('=')
        .replace('-', "+")
        .replace('_', "/");
    BASE64_STANDARD_NO_PAD
        .decode(text)
        .ok()
        .context("it is not base64")
}

fn resource(file: File) -> Result<LocalResource> {
    let kind = match file.r#type.as_str() {
        "FILE" => LocalResourceType::File,
        "ARCHIVE" => LocalResourceType::Archive,
        "PATTERN" => LocalResourceType::Pattern,
        other => anyhow::bail!("its type is {other:?}, not FILE, ARCHIVE or PATTERN"),
    };
    let visibility = match file.visibility.as_str() {
        "PUBLIC" => LocalResourceVisibility::Public,
        "PRIVATE" => LocalResourceVisibility::Private,
        "APPLICATION" => LocalResourceVisibility::Application,
        other => anyhow::bail!("its visibility is {other:?}, not PUBLIC, PRIVATE or APPLICATION"),
    };
    let url = url::Url::parse(&file.resource)
        .context("its resource is not a URL such as hdfs:///tmp/app.jar")?;
    let authority = url.authority().rsplit_once('@');
    Ok(LocalResource {
        resource: Some(Url {
            scheme: Some(url.scheme().into()),
            user_info: authority.map(|(user, _)| user.into()),
            host: url.host_str().map(Into::into),
            port: url.port().map(Into::into),
            file: Some(percent_decode_str(url.path()).decode_utf8()?.into()),
        }),
        timestamp: Some(file.timestamp.context("it has no timestamp")?),
        r#type: Some(kind.into()),
        visibility: Some(visibility.into()),
        pattern: file.pattern,
        size: None,
    })
}
