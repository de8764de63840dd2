//! `kyarn submit`.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use k8s_openapi::api::authentication::v1::UserInfo;
use k8s_openapi::api::core::v1::{
    Container, EnvVar, PodSpec, PodTemplateSpec, ResourceRequirements,
};
use k8s_openapi::apimachinery::pkg::api::resource;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::connection::{Connection, Place};
use super::explain;
use super::logs::Reader;
use super::output::{self, Format, Output};
use crate::api::{
    Application, ApplicationSpec, CPU, FinalStatus, MEMORY, Master, Quantity, Span, State,
    WorkerGroup,
};
use crate::view::App;

const FIRST_ANSWER: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
#[command(
    after_help = "For a master with workers, or several groups of workers, write an Application and apply it."
)]
pub struct Args {
    /// The queue to run in [default: the namespace's kyarn.io/queue, or else by the placement rules]
    #[arg(short, long)]
    queue: Option<String>,
    /// The container image
    #[arg(long)]
    image: String,
    /// Run the command as this many tasks, each with its number in KYARN_INDEX [default: once, as a master]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    workers: Option<u32>,
    /// How many of the tasks run at once [default: all]
    #[arg(long, value_name = "N", requires = "workers")]
    parallelism: Option<u32>,
    /// How many of the tasks must start together
    #[arg(long, value_name = "N", requires = "workers")]
    min_available: Option<u32>,
    /// How often each task may be retried [default: 3]
    #[arg(long, value_name = "N", requires = "workers")]
    max_retries: Option<u32>,
    /// How often the master may fail [default: 2]
    #[arg(long, value_name = "N", conflicts_with = "workers")]
    max_attempts: Option<u32>,
    /// The application's name [default: after the image]
    #[arg(long)]
    name: Option<String>,
    /// The CPU that each pod requests
    #[arg(long, default_value = "1")]
    cpu: Quantity,
    /// The memory that each pod requests, and may use
    #[arg(long, default_value = "1Gi")]
    memory: Quantity,
    /// Another resource for each pod, such as nvidia.com/gpu=1
    #[arg(long, value_name = "NAME=AMOUNT", value_parser = pair::<Quantity>)]
    resource: Vec<(String, Quantity)>,
    /// An environment variable
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = pair::<String>)]
    env: Vec<(String, String)>,
    /// The pods' service account
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// Higher goes first [default: 0]
    #[arg(long, allow_negative_numbers = true)]
    priority: Option<i32>,
    /// Kill it this long after its submission
    #[arg(long, value_name = "DURATION")]
    lifetime: Option<Span>,
    /// Delete its record and pods this long after it ends [default: never]
    #[arg(long, value_name = "DURATION")]
    ttl_after_finished: Option<Span>,
    /// Show its progress and logs until it ends, and exit with 1 unless it succeeds
    #[arg(short, long)]
    wait: bool,
    /// Print the Application instead of submitting it
    #[arg(long, conflicts_with = "wait")]
    dry_run: bool,
    /// The command and its arguments [default: the image's own]
    #[arg(last = true)]
    command: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

fn pair<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(String, T), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write a name, = and a value")?;
    Ok((
        name.into(),
        value.parse().map_err(|error: T::Err| error.to_string())?,
    ))
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<ExitCode> {
        let connection = self.place.connect(context).await?;
        let (cluster, format) = (&connection.cluster, self.output.format);
        let application = self.application(&connection.namespace, cluster.identity().await?);
        if self.dry_run {
            let format = if format == Format::Text {
                Format::Yaml
            } else {
                format
            };
            return format
                .show(&application, String::new)
                .map(|()| ExitCode::SUCCESS);
        }
        let app = cluster.submit(&application).await?;
        let app = if self.wait {
            self.follow(&connection, app).await?
        } else {
            admitted(&connection, app).await?
        };
        let has_failed =
            app.status.state.is_final() && app.status.final_status != FinalStatus::Succeeded;
        if has_failed {
            eprint!(
                "{}",
                explain::text(&explain::explain(&connection, &app, 0).await?)
            );
        }
        format.show(&app, || {
            if self.wait {
                String::new()
            } else {
                format!("{}\n", app.reference())
            }
        })?;
        Ok(if has_failed {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }

    /// With `-o`, standard output is for the application alone, so no log is shown.
    async fn follow(&self, connection: &Connection, app: App) -> Result<App> {
        output::remark(&format!(
            "Submitted {}. Ctrl-C leaves it running.",
            app.reference()
        ));
        let (mut shown, mut has_warned) = (String::new(), false);
        let report = |app: &App| {
            has_warned = has_warned || warn_of_queue(app);
            let line = progress(app);
            if line != shown {
                output::remark(&line);
                shown = line;
            }
        };
        let reader = Reader {
            cluster: &connection.cluster,
            tail: None,
            raw: false,
        };
        reader
            .follow(app, |_, _| self.output.format == Format::Text, report)
            .await
    }

    fn application(&self, namespace: &str, identity: UserInfo) -> Application {
        let groups = crate::login::primary_first(identity.groups.unwrap_or_default());
        let workers = self.workers.map(|count| WorkerGroup {
            name: "worker".into(),
            count: Some(count),
            parallelism: self.parallelism,
            min_available: self.min_available,
            max_retries: self.max_retries,
            topology: None,
            after: Vec::new(),
            template: self.template().into(),
        });
        let spec = ApplicationSpec {
            queue: self.queue.clone(),
            user: identity.username,
            groups,
            priority: self.priority,
            max_attempts: self.max_attempts,
            lifetime: self.lifetime,
            ttl_after_finished: self.ttl_after_finished,
            master: workers.is_none().then(|| Master {
                template: self.template().into(),
            }),
            workers: workers.into_iter().collect(),
            ..ApplicationSpec::default()
        };
        let metadata = ObjectMeta {
            namespace: Some(namespace.into()),
            name: self.name.clone(),
            generate_name: self.name.is_none().then(|| name_prefix(&self.image)),
            ..ObjectMeta::default()
        };
        Application {
            metadata,
            spec,
            status: None,
        }
    }

    fn template(&self) -> PodTemplateSpec {
        let named = self
            .resource
            .iter()
            .map(|(name, amount)| (name.as_str(), amount));
        let amounts = [(CPU, &self.cpu), (MEMORY, &self.memory)]
            .into_iter()
            .chain(named);
        let requests: BTreeMap<_, _> = amounts
            .map(|(name, it)| (name.to_owned(), resource::Quantity(it.to_string())))
            .collect();
        let limits = requests
            .clone()
            .into_iter()
            .filter(|(name, _)| name != CPU)
            .collect();
        let variable = |(name, value): &(String, String)| EnvVar {
            name: name.clone(),
            value: Some(literal(value)),
            value_from: None,
        };
        let container = Container {
            name: "main".into(),
            image: Some(self.image.clone()),
            command: (!self.command.is_empty())
                .then(|| self.command.iter().map(|word| literal(word)).collect()),
            env: (!self.env.is_empty()).then(|| self.env.iter().map(variable).collect()),
            resources: Some(ResourceRequirements {
                requests: Some(requests),
                limits: Some(limits),
                claims: None,
            }),
            ..Container::default()
        };
        let spec = PodSpec {
            containers: vec![container],
            service_account_name: self.service_account.clone(),
            ..PodSpec::default()
        };
        PodTemplateSpec {
            metadata: None,
            spec: Some(spec),
        }
    }
}

/// The kubelet expands `$(NAME)` and `$$` in commands and variables; the user's words must arrive as typed.
fn literal(text: &str) -> String {
    if text.contains("$(") || text.contains("$$") {
        text.replace('$', "$$")
    } else {
        text.into()
    }
}

/// `registry/team/word_count:1.2` gives `word-count-`.
fn name_prefix(image: &str) -> String {
    let base = image
        .split('@')
        .next()
        .and_then(|path| path.rsplit('/').next()?.split(':').next())
        .unwrap_or_default();
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    let stem: String = base.chars().map(plain).take(40).collect();
    format!(
        "{}-",
        Some(stem.trim_matches('-'))
            .filter(|stem| !stem.is_empty())
            .unwrap_or("app")
    )
}

/// Waits for the operator's first answer, so that a refusal or a misspelt queue is seen at once.
async fn admitted(connection: &Connection, app: App) -> Result<App> {
    let is_answered = |app: &App| app.status.state != State::New || app.status.waiting.is_some();
    let Ok(answered) = tokio::time::timeout(
        FIRST_ANSWER,
        connection.cluster.answer(app.clone(), is_answered),
    )
    .await
    else {
        output::remark("It is stored, but kyarn's operator has not answered yet.");
        return Ok(app);
    };
    let app = answered?;
    warn_of_queue(&app);
    if !app.status.state.is_final() {
        output::remark(&progress(&app));
    }
    Ok(app)
}

/// Says whether there was anything to warn of.
fn warn_of_queue(app: &App) -> bool {
    let missing = app.status.missing_queue();
    missing
        .inspect(|why| output::remark(&format!("Warning: {why}")))
        .is_some()
}

fn progress(app: &App) -> String {
    let status = &app.status;
    let mut line = format!(
        "{} is {}",
        status.application_id.as_ref().unwrap_or(&app.name),
        status.state
    );
    if let Some(queue) = &status.queue {
        line += &format!(" in {queue}");
    }
    if let Some(last) = status.attempts.last()
        && last.number > 1
    {
        line += &format!(", attempt {}", last.number);
    }
    for group in &status.workers {
        line += &format!(
            "; tasks: {} pending, {} running, {} succeeded",
            group.pending, group.running, group.succeeded
        );
        if group.failed > 0 {
            line += &format!(", {} failed", group.failed);
        }
    }
    if let Some(waiting) = &status.waiting {
        line += &format!("; waiting: {}", waiting.message);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_image_gives_a_valid_name() {
        let images = [
            "localhost:5000/team/Word_Count:1.2",
            "busybox@sha256:ab",
            "_",
            "",
        ];
        assert_eq!(
            images.map(name_prefix),
            ["word-count-", "busybox-", "app-", "app-"]
        );
    }

    #[test]
    fn only_what_the_kubelet_would_expand_is_escaped() {
        assert_eq!(
            ["echo $HOME", "kill $$", "$(date) $x"].map(literal),
            ["echo $HOME", "kill $$$$", "$$(date) $$x"]
        );
    }
}
