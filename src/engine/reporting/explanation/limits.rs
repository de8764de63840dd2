//! Waits for a limit of a queue or a user.

use super::subject::{Explainer, Subject};
use crate::api::{Amounts, WaitReason, Waiting};
use crate::engine::apps::{AppEntry, describe_slots};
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
        let requests = match wait.reason {
            PendingReason::ContainerMax => &self.scheduler.pod(wait.pod).shape.requests,
            _ => &subject.requests,
        };
        let never =
            wait.reason != PendingReason::AmShare && !limit.allows(requests, &Resources::default());
        let [needs, holds, allows] = self.where_passed(requests, &held, &limit, never);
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
        Some(Waiting {
            queue: Some(path.into()),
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
                        "maxResources",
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
                    "maxUserShare",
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
                    "maxAMShare",
                    figures.am_limit?,
                    figures.masters,
                    holder,
                )
            }
            _ => return None,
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
        let remedy =
            format!("another application ending, more nodes, or a maxAMShare above that on {leaf}");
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
        let (path, field) = match quota {
            Quota::Maximum(queue) => (self.catalog.path_of(queue, subject.leaf), "maxResources"),
            Quota::AmLimit => (subject.leaf, "maxAMShare"),
            Quota::UserShare => (subject.leaf, "maxUserShare"),
        };
        let AppEntry {
            namespace, name, ..
        } = self.apps.with_id(holder)?;
        let message = format!(
            "what is left under {field} of {path} is reserved for a larger request of {namespace}/{name}"
        );
        let remedy = format!("that request starting, or a higher {field} on {path}");
        Some(Waiting {
            queue: Some(path.into()),
            ..Waiting::new(WaitReason::RoomReserved, message).with_remedy(remedy)
        })
    }
}
