//! Which queue a new application goes to, and whether that queue takes it.

use super::catalog::{Catalog, Origin};
use crate::api::{Acl, DEFAULT_QUEUE, PlacementRule, QueueChoice, QueueState, ROOT, RuleName};
use crate::api::{PathError, check_path, full_path, limits, parent_path};

pub struct Submission<'a> {
    pub queue: Option<&'a str>,
    pub user: Option<&'a str>,
    pub groups: &'a [String],
    pub namespace: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The queue may yet be declared.
    NotFound(String),
    Final(String),
}

impl From<PathError> for Refusal {
    fn from(error: PathError) -> Refusal {
        Refusal::Final(error.to_string())
    }
}

impl Refusal {
    pub fn into_message(self) -> String {
        match self {
            Refusal::NotFound(message) | Refusal::Final(message) => message,
        }
    }
}

impl Submission<'_> {
    fn is_in(&self, acl: &Acl) -> bool {
        acl.includes(self.user, self.groups, self.namespace)
    }
}

/// The path of the queue, and the name of the rule that chose it.
pub fn place(
    catalog: &Catalog,
    rules: &[PlacementRule],
    submission: &Submission<'_>,
) -> Result<(String, String), Refusal> {
    if rules.is_empty() {
        let rule = if submission.queue.is_some() {
            "specified"
        } else {
            "default"
        };
        let path = named_path(submission)?;
        if !exists(catalog, &path) {
            return Err(not_found(&path));
        }
        return check_queue(catalog, &path, submission).map(|()| (path, rule.into()));
    }
    let applicable = rules.iter().enumerate().filter(|(_, rule)| {
        rule.matching
            .as_ref()
            .is_none_or(|acl| submission.is_in(acl))
    });
    for (position, rule) in applicable {
        if rule.choice.name == RuleName::Reject {
            let asked = submission
                .queue
                .map(|queue| format!(" (it names {})", full_path(queue)))
                .unwrap_or_default();
            return Err(Refusal::Final(format!(
                "placementRules[{position}] of the SchedulerPolicy rejects it: no earlier rule gave it a queue{asked}"
            )));
        }
        if let Some(path) = apply(catalog, rule, submission)? {
            check_queue(catalog, &path, submission)?;
            return Ok((path, rule.choice.name.to_string()));
        }
    }
    // In YARN all work has a user, so its rules may end with one that goes by the user. Here that can yield nothing.
    let lacks_user =
        submission.user.is_none() && rules.iter().any(|rule| rule.choice.name == RuleName::User);
    if lacks_user && submission.queue.is_none_or(|queue| queue == "default") {
        return check_queue(catalog, DEFAULT_QUEUE, submission)
            .map(|()| (DEFAULT_QUEUE.into(), "default".into()));
    }
    let unmet = submission
        .queue
        .map(full_path)
        .filter(|path| !exists(catalog, path));
    Err(unmet.map_or(
        Refusal::Final("no placement rule of the SchedulerPolicy gives it a queue".into()),
        |path| not_found(&path),
    ))
}

fn named_path(submission: &Submission<'_>) -> Result<String, Refusal> {
    let path = submission.queue.map_or(DEFAULT_QUEUE.into(), full_path);
    check_path(&path)?;
    Ok(path)
}

/// The queue that a move asks for. It may be one that was made on demand, but a move makes none.
pub fn move_target(catalog: &Catalog, submission: &Submission<'_>) -> Result<String, Refusal> {
    let path = named_path(submission)?;
    if !exists(catalog, &path) && catalog.get(&path).is_none() {
        return Err(not_found(&path));
    }
    check_queue(catalog, &path, submission).map(|()| path)
}

fn not_found(path: &str) -> Refusal {
    Refusal::NotFound(format!(
        "the queue {path} does not exist; kubectl get yqueue lists those that do"
    ))
}

/// As in YARN, a queue that a rule has made does not count: where work goes must not depend on who else is running.
fn exists(catalog: &Catalog, path: &str) -> bool {
    path == DEFAULT_QUEUE || catalog.is_declared(path)
}

/// `None` passes on to the next rule.
fn apply(
    catalog: &Catalog,
    rule: &PlacementRule,
    submission: &Submission<'_>,
) -> Result<Option<String>, Refusal> {
    let parent = match &rule.parent {
        Some(choice) => choose(catalog, choice, ROOT, submission)?,
        None => Some(ROOT.into()),
    };
    match parent.filter(|parent| catalog.get(parent).is_none_or(|queue| queue.is_parent)) {
        Some(parent) => choose(catalog, &rule.choice, &parent, submission),
        None => Ok(None),
    }
}

fn choose(
    catalog: &Catalog,
    choice: &QueueChoice,
    parent: &str,
    submission: &Submission<'_>,
) -> Result<Option<String>, Refusal> {
    let child = |name: &str| format!("{parent}.{}", name.trim().replace('.', "_dot_"));
    let reference = |name: &str| {
        if parent == ROOT || full_path(name) == name {
            full_path(name)
        } else {
            format!("{parent}.{name}")
        }
    };
    let path = match choice.name {
        RuleName::Specified => submission
            .queue
            .filter(|queue| *queue != "default")
            .map(reference),
        RuleName::User => submission.user.map(child),
        RuleName::PrimaryGroup => submission.groups.first().map(|group| child(group)),
        RuleName::SecondaryGroupExistingQueue => submission
            .groups
            .iter()
            .map(|group| child(group))
            .find(|path| exists(catalog, path)),
        RuleName::Namespace => Some(child(submission.namespace)),
        RuleName::Default => Some(reference(choice.queue.as_deref().unwrap_or("default"))),
        RuleName::Reject => None,
    };
    if let Some(path) = &path {
        check_path(path)?;
    }
    Ok(path.filter(|path| choice.create.unwrap_or(true) || exists(catalog, path)))
}

/// Whether the queue at `path`, which is made if it does not exist, takes the submission.
fn check_queue(catalog: &Catalog, path: &str, submission: &Submission<'_>) -> Result<(), Refusal> {
    let refuse = |message: String| Err(Refusal::Final(message));
    match catalog.lineage(path).next() {
        Some((found, queue)) if found == path && queue.is_parent => {
            return refuse(format!(
                "{path} is a parent queue, and applications run in leaves; name a queue below it"
            ));
        }
        Some((found, _)) if found == path => {}
        Some((found, queue)) if !queue.is_parent => {
            return refuse(format!(
                "{path} cannot be made, since {found} is a leaf; give that queue type: Parent"
            ));
        }
        _ if catalog.is_full() => {
            return refuse(format!(
                "{path} cannot be made: there may be at most {} queues",
                limits::QUEUES
            ));
        }
        _ => {}
    }
    let nearest_spec = catalog
        .lineage(path)
        .find(|(path, queue)| queue.origin != Origin::Made && parent_path(path).is_some());
    if let Some((deleted, _)) =
        nearest_spec.filter(|(_, queue)| matches!(queue.origin, Origin::Draining(_)))
    {
        return Err(Refusal::NotFound(format!(
            "the queue {deleted} has been deleted, and only lets its work finish"
        )));
    }
    let stopped = catalog
        .lineage(path)
        .filter(|(_, queue)| queue.settings.state == Some(QueueState::Stopped));
    if let Some((stopped, _)) = stopped.last() {
        return refuse(format!(
            "the queue {stopped} is Stopped, and takes no new applications"
        ));
    }
    check_acls(catalog, path, submission)
}

/// A match on the queue or any ancestor is enough. Root is open to all until it has a list of submitters.
fn check_acls(catalog: &Catalog, path: &str, submission: &Submission<'_>) -> Result<(), Refusal> {
    let allowed = catalog.lineage(path).any(|(path, queue)| {
        let acls = [
            &queue.settings.acl_submit_apps,
            &queue.settings.acl_administer_apps,
        ];
        (path == ROOT && acls[0].is_none())
            || acls.into_iter().flatten().any(|acl| submission.is_in(acl))
    });
    let who = submission.user.map_or("work with no user".into(), |user| {
        format!("the user {user}")
    });
    let namespace = submission.namespace;
    allowed.then_some(()).ok_or_else(|| {
        Refusal::Final(format!(
            "{who} in the namespace {namespace} may not submit to {path}; see aclSubmitApps there and above"
        ))
    })
}
