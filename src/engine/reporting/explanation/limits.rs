//! Waits for a limit of a queue or a user.

use super::subject::{Explainer, Subject};
use crate::api::{Amounts, WaitReason, Waiting};
use crate::engine::apps::{AppEntry, describe_slots};
use crate::engine::reporting::fields::LimitFields;
use crate::scheduler::{AppId, Limit, PendingReason, Quota, Resources};

/// A limit on resources that some pods would pass.
struct Reached<'a> {
    reason: WaitReason,
    path: &'a str,
    field: &'static str,
    limit: Limit,
    held: Resources,
    /// Who holds `held`, with a verb: "root.a holds".
    holder: String,
}

impl Explainer<'_> {
    pub(super) fn explain_slot(&self, entry: &AppEntry, reason: PendingReason) -> Option<Waiting> {
        let leaf = entry.queue()?;
        let (queue, waiting) = match reason {
            PendingReason::Paused(id) => {
                let path = self.catalog.path_of(id, leaf);
                let waiting = Waiting::new(
                    WaitReason::QueuePaused,
                    format!("the queue {path} is Paused, and starts nothing"),
                );
                (
                    Some(path),
                    waiting.with_remedy(format!("set the state of {path} to Running")),
                )
            }
            PendingReason::RunningApps(id) => {
                let path = self.catalog.path_of(id, leaf);
                let remedy = format!(
                    "one of those applications ending, or a higher maxRunningApps on {path}"
                );
                (
                    Some(path),
                    Waiting::new(
                        WaitReason::MaxRunningApps,
                        describe_slots(id, path, self.scheduler).to_string(),
                    )
                    .with_remedy(remedy),
                )
            }
            PendingReason::UserRunningApps { running, limit } => {
                let user = self.scheduler.app(entry.id()?).user.clone()?;
                let message =
                    format!("the user {user} runs {running} of at most {limit} applications");
                let remedy = "one of those applications ending, or a higher limit in the SchedulerPolicy's userLimits";
                (
                    None,
                    Waiting::new(WaitReason::UserMaxRunningApps, message).with_remedy(remedy),
                )
            }
            _ => return None,
        };
        Some(Waiting {
            queue: queue.map(String::from),
            ..waiting
        })
    }

    pub(super) fn explain_limit(&self, subject: &Subject<'_>) -> Option<Waiting> {
        let Subject { wait, name, .. } = subject;
        match wait.reason {
            PendingReason::QuotaReserved(holder, quota) => {
                return self.explain_quota_reservation(subject, holder, quota);
            }
            PendingReason::HeldBack(other) => return self.explain_holding_back(other),
            PendingReason::AmClusterShare(resource) => {
                return Some(self.explain_crowding(subject, resource));
            }
            PendingReason::SharedClaim(quota) => return Some(self.explain_sharing(subject, quota)),
            PendingReason::NoAccess => return Some(self.explain_no_access(subject)),
            PendingReason::UserShare if self.scheduler.terms().policy().is_capacity() => {
                return self.explain_user_limit(subject);
            }
            _ => {}
        }
        let Reached {
            reason,
            path,
            field,
            limit,
            held,
            holder,
        } = self.reached(subject)?;
        let requests = &subject.requests;
        let never =
            reason != WaitReason::AMShareExceeded && !limit.allows(requests, &Resources::default());
        let [needs, holds, allows] = self.where_passed(requests, &held, &limit, never);
        let needs = subject.size(&needs);
        let waiting = if never {
            let message =
                format!("{name} needs {needs}, but {field} of {path} allows only {allows}");
            Waiting::new(WaitReason::TooLargeForQueue, message)
                .with_remedy(format!("a smaller request, or a higher {field} on {path}"))
        } else {
            let message = format!("{holder} {holds} of at most {allows}; {name} needs {needs}");
            Waiting::new(reason, message).with_remedy(format!(
                "some of that being released, or a higher {field} on {path}"
            ))
        };
        let (used, limit) = (
            self.scheduler.terms().amounts(held.iter()),
            self.scheduler.terms().amounts(limit.iter()),
        );
        let user = self.scheduler.app(subject.app).user.as_deref();
        let user = user.filter(|_| matches!(wait.reason, PendingReason::UserAmShare));
        Some(Waiting {
            queue: Some(path.into()),
            user: user.map(String::from),
            used: (!never).then_some(used),
            limit: Some(limit),
            ..waiting
        })
    }

    fn reached<'a>(&'a self, subject: &Subject<'a>) -> Option<Reached<'a>> {
        let &Subject {
            app, leaf, wait, ..
        } = subject;
        let (spec, partition) = (
            self.scheduler.app(app),
            self.scheduler.pod(wait.pod).shape.partition,
        );
        let fields = LimitFields::of(self.scheduler);
        let reached = |reason, field, limit, held, holder| Reached {
            reason,
            path: leaf,
            field,
            limit,
            held,
            holder,
        };
        Some(match wait.reason {
            PendingReason::ContainerMax => {
                let (limit, held) = (
                    self.scheduler.queue(spec.queue).max_container.clone(),
                    Resources::default(),
                );
                reached(
                    WaitReason::TooLargeForQueue,
                    "maxContainerAllocation",
                    limit,
                    held,
                    String::new(),
                )
            }
            PendingReason::QueueMax(id) => {
                let (path, figures) = (
                    self.catalog.path_of(id, leaf),
                    self.scheduler.figures(id, partition),
                );
                let (limit, held, holder) =
                    (figures.max, figures.committed, format!("{path} holds"));
                Reached {
                    path,
                    ..reached(
                        WaitReason::QueueMaxExceeded,
                        fields.maximum,
                        limit,
                        held,
                        holder,
                    )
                }
            }
            PendingReason::UserShare => {
                let (limit, held) = self.scheduler.user_share(app, partition)?;
                let holder = format!("in {leaf} the user {} holds", spec.user.as_ref()?);
                reached(
                    WaitReason::UserShareExceeded,
                    fields.user,
                    limit,
                    held,
                    holder,
                )
            }
            PendingReason::AmShare => {
                let (figures, holder) = (
                    self.scheduler.figures(spec.queue, partition),
                    format!("masters in {leaf} hold"),
                );
                reached(
                    WaitReason::AMShareExceeded,
                    fields.masters,
                    figures.am_limit?,
                    figures.masters,
                    holder,
                )
            }
            PendingReason::UserAmShare => {
                let (limit, held) = self.scheduler.user_am_share(app, partition)?;
                let holder = format!(
                    "in {leaf} the masters of the user {} hold",
                    spec.user.as_ref()?
                );
                let field = "maxAMResourceFraction or userLimit.factor";
                reached(WaitReason::AMShareExceeded, field, limit, held, holder)
            }
            _ => return None,
        })
    }

    fn explain_sharing(&self, subject: &Subject<'_>, quota: Quota) -> Waiting {
        let (reason, path, others) = match quota {
            Quota::Maximum(id) => {
                let path = self.catalog.path_of(id, subject.leaf);
                (
                    WaitReason::QueueMaxExceeded,
                    path,
                    format!("pods outside {path}"),
                )
            }
            _ => (
                WaitReason::UserShareExceeded,
                subject.leaf,
                "pods of another user or queue".into(),
            ),
        };
        let message = format!(
            "{} would share a claim with {others}, and could come to hold its devices past the limit that {path} sets",
            subject.name
        );
        Waiting {
            queue: Some(path.into()),
            ..Waiting::new(reason, message).with_remedy("those pods ending, or a claim of its own")
        }
    }

    fn explain_no_access(&self, subject: &Subject<'_>) -> Waiting {
        let Subject { leaf, name, .. } = subject;
        let partition = self.scheduler.pod(subject.wait.pod).shape.partition;
        let partition = self.scheduler.terms().partition_name(partition);
        let message =
            format!("{name} asks for the partition {partition}, to which {leaf} has no access");
        let remedy =
            format!("another queue, or {partition} among the accessiblePartitions of {leaf}");
        Waiting {
            queue: Some((*leaf).into()),
            ..Waiting::new(WaitReason::PartitionNotAccessible, message).with_remedy(remedy)
        }
    }

    /// Under the Capacity model a user's last pod may pass the limit, which also falls as other users come.
    fn explain_user_limit(&self, subject: &Subject<'_>) -> Option<Waiting> {
        let Subject {
            app,
            leaf,
            name,
            requests,
            ..
        } = subject;
        let partition = self.scheduler.pod(subject.wait.pod).shape.partition;
        let (limit, held) = self.scheduler.user_share(*app, partition)?;
        let user = self.scheduler.app(*app).user.as_ref()?;
        let terms = self.scheduler.terms();
        let (used, limit) = (terms.amounts(held.iter()), terms.amounts(limit.iter()));
        let could_take = |held| {
            self.scheduler
                .user_could_take(*app, partition, requests, held)
        };
        let masters = self
            .scheduler
            .user_am_share(*app, partition)
            .map(|(_, held)| held);
        let nothing = Resources::default();
        let (reason, message, remedy) = if !could_take(&nothing) {
            (
                WaitReason::TooLargeForQueue,
                format!(
                    "{name} needs {}, but in {leaf} the user {user} is served only up to {limit} before the last of them",
                    subject.size(&subject.requested)
                ),
                "a smaller request, or a higher userLimit.factor",
            )
        } else if masters.is_some_and(|masters| {
            !self
                .scheduler
                .user_could_take(*app, partition, requests, &masters)
        }) {
            (
                WaitReason::UserShareExceeded,
                format!(
                    "in {leaf} the user {user} is served up to {limit}, and beside their masters that leaves no room for {name} ({})",
                    subject.size(&subject.requested)
                ),
                "smaller or fewer masters, or a higher userLimit.factor",
            )
        } else if could_take(&held) {
            (
                WaitReason::UserShareExceeded,
                format!(
                    "in {leaf} the user {user} holds {used}, and is served up to {limit} while other users wait"
                ),
                "the other users getting their part, or a higher userLimit.minimumPercent",
            )
        } else {
            (
                WaitReason::UserShareExceeded,
                format!(
                    "in {leaf} the user {user} holds {used}, and is served up to {limit}; {name} needs {}",
                    subject.size(&subject.requested)
                ),
                "some of that being released, or a higher userLimit.factor",
            )
        };
        Some(Waiting {
            queue: Some((*leaf).into()),
            user: Some(user.to_string()),
            used: (reason != WaitReason::TooLargeForQueue).then_some(used),
            limit: Some(limit),
            ..Waiting::new(reason, message).with_remedy(format!("{remedy} on {leaf}"))
        })
    }

    /// The request, the holding and the limit, in just the resources where the limit would be passed.
    fn where_passed(
        &self,
        requests: &Resources,
        held: &Resources,
        limit: &Limit,
        alone: bool,
    ) -> [Amounts; 3] {
        let passes = |(resource, amount): &(usize, i128)| {
            *amount > limit.room(*resource, if alone { 0 } else { held.get(*resource) })
        };
        let mut passed: Vec<_> = requests
            .shared()
            .filter(passes)
            .map(|(resource, _)| resource)
            .collect();
        if passed.is_empty() {
            // Room that is promised to others makes up the difference.
            passed.extend(
                limit
                    .iter()
                    .map(|(resource, _)| resource)
                    .filter(|resource| requests.get(*resource) > 0),
            );
        }
        let pick = |amount: &dyn Fn(usize) -> i128| {
            self.scheduler
                .terms()
                .amounts(passed.iter().map(|resource| (*resource, amount(*resource))))
        };
        [
            pick(&|r| requests.get(r)),
            pick(&|r| held.get(r)),
            pick(&|r| limit.room(r, 0)),
        ]
    }

    fn explain_holding_back(&self, other: AppId) -> Option<Waiting> {
        let AppEntry {
            namespace, name, ..
        } = self.apps.with_id(other)?;
        let message = format!(
            "its master was preempted to end a deadlock with {namespace}/{name}, which goes first"
        );
        Some(
            Waiting::new(WaitReason::HeldBackAfterDeadlock, message)
                .with_remedy("that application's workers starting"),
        )
    }

    fn explain_crowding(&self, subject: &Subject<'_>, resource: usize) -> Waiting {
        let (leaf, resource) = (subject.leaf, self.scheduler.terms().resource_name(resource));
        let fraction = self
            .scheduler
            .queue(self.scheduler.app(subject.app).queue)
            .max_am_share;
        let percent = (fraction.unwrap_or_default().max(0.5) * 100.0).round();
        let message = format!(
            "with its own, masters would hold more than {percent}% of the {resource} on the nodes that it can use"
        );
        let field = LimitFields::of(self.scheduler).masters;
        let remedy =
            format!("another application ending, more nodes, or a {field} above that on {leaf}");
        Waiting {
            queue: Some(leaf.into()),
            ..Waiting::new(WaitReason::AMShareExceeded, message).with_remedy(remedy)
        }
    }

    fn explain_quota_reservation(
        &self,
        subject: &Subject<'_>,
        holder: AppId,
        quota: Quota,
    ) -> Option<Waiting> {
        let fields = LimitFields::of(self.scheduler);
        let (path, field) = match quota {
            Quota::Maximum(queue) => (self.catalog.path_of(queue, subject.leaf), fields.maximum),
            Quota::AmLimit => (subject.leaf, fields.masters),
            Quota::UserShare => (subject.leaf, fields.user),
        };
        let AppEntry {
            namespace, name, ..
        } = self.apps.with_id(holder)?;
        let message = format!(
            "what is left under {field} of {path} is reserved for a larger request of {namespace}/{name}"
        );
        let remedy = format!(
            "that request starting, the reservation expiring, or a higher {field} on {path}"
        );
        Some(Waiting {
            queue: Some(path.into()),
            ..Waiting::new(WaitReason::RoomReserved, message).with_remedy(remedy)
        })
    }
}
