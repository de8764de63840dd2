//! Each queue's properties, other than those for node labels.

use std::collections::BTreeMap;
use std::time::Duration;

use super::shares::{self, Share, ratio};
use super::tree::{Creation, DeclaredQueue};
use super::vector::{self, Part, part};
use crate::api::{Amounts, Bounds, MEMORY, QueueSettings, QueueState, SchedulingPolicy, Span};
use crate::import::model::{Declared, Model};
use crate::import::notes::{Error, Kind, Notes};
use crate::import::properties::{CAPACITY_PREFIX, Properties};
use crate::import::site::take_largest_container;
use crate::import::values::{FOREVER, Setting, amount, tidy};

const DEFAULT_AM_PERCENT: f64 = 0.1;

struct Reader<'a> {
    properties: &'a mut Properties,
    notes: &'a mut Notes,
    shares: BTreeMap<String, Share>,
    parent_policy: SchedulingPolicy,
    user_limit_factor: Option<Setting>,
    user_limit_percent: Option<Setting>,
    queues: &'a mut BTreeMap<String, Declared>,
}

/// What a queue has from those above it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    protected: bool,
    has_max_lifetime: bool,
    has_default_lifetime: bool,
}

pub fn read(
    root: &DeclaredQueue,
    model: &mut Model,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<(), Error> {
    let shares = shares::read(root, "", properties, notes)?;
    let mut global = |name: &str| properties.take(&format!("{CAPACITY_PREFIX}{name}"));
    let defaults = &mut model.policy.queue_defaults;
    defaults.scheduling_policy = Some(SchedulingPolicy::Fifo);
    defaults.max_am_share = Some(
        global("maximum-am-resource-percent")
            .map_or(Ok(DEFAULT_AM_PERCENT), |share| share.fraction())?,
    );
    defaults.max_running_apps = global("max-parallel-apps")
        .map(|limit| limit.count(notes))
        .transpose()?;
    let per_leaf = pending_limit(global("global-queue-max-application"), notes)?;
    let in_all = pending_limit(global("maximum-applications"), notes)?;
    global("legacy-queue-mode.enabled"); // It only says which capacities may be mixed.
    let mut reader = Reader {
        parent_policy: parent_policy(global("resource-calculator"), notes),
        user_limit_factor: global("user-limit-factor"),
        user_limit_percent: global("minimum-user-limit-percent"),
        shares,
        properties,
        notes,
        queues: &mut model.queues,
    };
    reader.read(root, Inherited::default())?;
    for queue in model.queues.values_mut().filter(|queue| !queue.is_parent) {
        queue.settings.max_pending_apps = queue.settings.max_pending_apps.or(per_leaf);
    }
    model.root().max_pending_apps = in_all;
    Ok(())
}

fn parent_policy(calculator: Option<Setting>, notes: &mut Notes) -> SchedulingPolicy {
    let Some(calculator) = calculator else {
        return SchedulingPolicy::Fair;
    };
    let class = calculator.value().to_lowercase();
    if class.ends_with("defaultresourcecalculator") {
        return SchedulingPolicy::Fair;
    }
    if !class.ends_with("dominantresourcecalculator") {
        calculator.note(
            Kind::Approximated,
            "kyarn cannot run a Java class; drf is written",
            notes,
        );
    }
    SchedulingPolicy::Drf
}

fn pending_limit(setting: Option<Setting>, notes: &mut Notes) -> Result<Option<u32>, Error> {
    match setting {
        Some(setting) if setting.integer()? >= 0 => {
            setting.note(
                Kind::Approximated,
                "maxPendingApps counts waiting applications, not running ones",
                notes,
            );
            setting.count(notes).map(Some)
        }
        _ => Ok(None),
    }
}

impl Reader<'_> {
    fn take(&mut self, node: &DeclaredQueue, property: &str) -> Option<Setting> {
        self.properties.take(&node.key(property))
    }

    /// Returns whether the queue and all below it are safe from preemption. In YARN a child can undo its parent's
    /// protection, so only such a queue can have it in kyarn.
    fn read(&mut self, node: &DeclaredQueue, mut inherited: Inherited) -> Result<bool, Error> {
        let mut settings = self.limits(node)?;
        if let Some(share) = self.shares.remove(&node.path) {
            let fields = share.to_fields();
            (settings.weight, settings.min_resources) = (fields.weight, fields.min_resources);
            settings.max_resources = fields.max_resources;
            settings.max_child_resources = self.child_maximum(node, &share)?;
            if !node.is_parent() {
                self.read_leaf(node, &share, &mut settings)?;
            }
        }
        if node.is_parent() {
            settings.scheduling_policy = Some(self.parent_policy);
            self.note_parent_ordering(node);
        }
        settings.max_lifetime = self.lifetime(node, "maximum", &mut inherited.has_max_lifetime)?;
        settings.default_lifetime =
            self.lifetime(node, "default", &mut inherited.has_default_lifetime)?;
        let own = self
            .properties
            .take_switch(&node.key("disable_preemption"), self.notes);
        inherited.protected = own.unwrap_or(inherited.protected);
        let mut protected = inherited.protected;
        for child in &node.children {
            protected &= self.read(child, inherited)?;
        }
        settings.allow_preemption_from = protected.then_some(false);
        let queue = Declared {
            place: node.place.clone(),
            is_parent: node.is_parent(),
            settings,
        };
        self.queues.insert(node.path.clone(), queue);
        Ok(protected)
    }

    fn limits(&mut self, node: &DeclaredQueue) -> Result<QueueSettings, Error> {
        let mut acl = |name| {
            self.properties
                .take_verbatim(&node.key(name))
                .map(|acl| acl.acl(self.notes))
        };
        Ok(QueueSettings {
            acl_submit_apps: acl("acl_submit_applications"),
            acl_administer_apps: acl("acl_administer_queue"),
            state: self
                .take(node, "state")
                .map(|setting| state(&setting))
                .transpose()?
                .flatten(),
            max_running_apps: self
                .take(node, "max-parallel-apps")
                .map(|limit| limit.count(self.notes))
                .transpose()?,
            max_container_allocation: self.largest_container(node)?,
            ..QueueSettings::default()
        })
    }

    fn largest_container(&mut self, node: &DeclaredQueue) -> Result<Option<Amounts>, Error> {
        let mut largest = take_largest_container(&node.key(""), self.properties)?;
        if let Some(setting) = self.take(node, "maximum-allocation") {
            for (resource, part) in vector::by_name(setting.value(), &setting, self.notes)? {
                let Part::Absolute(units) = part else {
                    return Err(setting.bad("amounts: memory-mb=8192,vcores=4"));
                };
                largest.0.insert(resource.clone(), amount(&resource, units));
            }
        }
        Ok(Some(largest).filter(|largest| !largest.is_empty()))
    }

    /// Below 0 it is inherited; 0 lifts the limit.
    fn lifetime(
        &mut self,
        node: &DeclaredQueue,
        which: &str,
        is_limited: &mut bool,
    ) -> Result<Option<Span>, Error> {
        let Some(setting) = self.take(node, &format!("{which}-application-lifetime")) else {
            return Ok(None);
        };
        match setting.integer()? {
            ..0 => Ok(None),
            0 => Ok(std::mem::take(is_limited).then_some(FOREVER)),
            _ => {
                *is_limited = true;
                setting.time(Duration::from_secs(1)).map(Some)
            }
        }
    }

    fn child_maximum(
        &mut self,
        node: &DeclaredQueue,
        share: &Share,
    ) -> Result<Option<Bounds>, Error> {
        let templates: &[_] = match node.creates {
            Some(Creation::Legacy) => &["leaf-queue-template"],
            Some(Creation::Flexible) => &[
                "auto-queue-creation-v2.leaf-template",
                "auto-queue-creation-v2.template",
            ],
            None => &[],
        };
        let setting = templates
            .iter()
            .find_map(|template| self.take(node, &format!("{template}.maximum-capacity")));
        let ceiling = setting
            .map(|setting| shares::ceiling(&setting, &share.ceiling, self.notes))
            .transpose()?;
        Ok(ceiling.and_then(|ceiling| shares::maximum(&ceiling)))
    }

    fn note_parent_ordering(&mut self, node: &DeclaredQueue) {
        let Some(setting) = self.take(node, "ordering-policy") else {
            return;
        };
        match setting.value().to_lowercase().as_str() {
            "utilization" => {}
            "priority-utilization" => {
                setting.note(Kind::Approximated, "queues have no priority", self.notes)
            }
            _ => setting.note(
                Kind::Ignored,
                "it has no effect on a parent, and today's Hadoop refuses it",
                self.notes,
            ),
        }
    }

    fn read_leaf(
        &mut self,
        node: &DeclaredQueue,
        share: &Share,
        settings: &mut QueueSettings,
    ) -> Result<(), Error> {
        settings.max_am_share = self
            .take(node, "maximum-am-resource-percent")
            .map(|am| am.fraction())
            .transpose()?;
        settings.max_pending_apps =
            pending_limit(self.take(node, "maximum-applications"), self.notes)?;
        settings.max_user_share = self.user_share(node, share)?;
        let mut policy = self
            .take(node, "ordering-policy")
            .map_or(SchedulingPolicy::Fifo, |s| ordering(&s, self.notes));
        if let Some(setting) = self
            .take(node, "minimum-user-limit-percent")
            .or(self.user_limit_percent.clone())
            && setting.number()? < 100.0
        {
            setting.note(
                Kind::Approximated,
                "the queue is fair: applications share it equally, not users",
                self.notes,
            );
            policy = SchedulingPolicy::Fair;
        }
        settings.scheduling_policy = Some(policy);
        let by_size = self.properties.take_switch(
            &node.key("ordering-policy.fair.enable-size-based-weight"),
            self.notes,
        );
        settings.size_based_weight = by_size.filter(|on| *on);
        Ok(())
    }

    /// YARN's limit is a multiple of the guarantee, and kyarn's a fraction of the maximum.
    fn user_share(&mut self, node: &DeclaredQueue, share: &Share) -> Result<Option<f64>, Error> {
        let setting = self
            .take(node, "user-limit-factor")
            .or(self.user_limit_factor.clone());
        let factor = setting.as_ref().map_or(Ok(1.0), Setting::number)?;
        let ceiling = part(&share.ceiling, MEMORY);
        if factor < 0.0 || matches!(ceiling, Some(Part::Percent(0.0) | Part::Absolute(0.0))) {
            return Ok(None);
        }
        let guaranteed = part(&share.guarantee, MEMORY)
            .zip(ceiling)
            .and_then(|(least, most)| ratio(least, most));
        let fraction = guaranteed
            .map(|guaranteed| tidy(guaranteed * factor))
            .filter(|fraction| *fraction > 0.0);
        if fraction.is_none() {
            let message = format!(
                "user-limit-factor {factor} of {}: the guarantee is no fixed part of the maximum, so users have no \
                 limit; set maxUserShare",
                node.path
            );
            self.notes.add(
                Kind::Unsupported,
                setting
                    .as_ref()
                    .map_or(&node.place, |setting| &setting.place),
                message,
            );
        }
        Ok(fraction.filter(|fraction| *fraction < 1.0))
    }
}

fn state(setting: &Setting) -> Result<Option<QueueState>, Error> {
    match setting.value().to_lowercase().as_str() {
        "running" => Ok(None),
        "stopped" | "draining" => Ok(Some(QueueState::Stopped)),
        _ => Err(setting.bad("RUNNING or STOPPED")),
    }
}

fn ordering(setting: &Setting, notes: &mut Notes) -> SchedulingPolicy {
    match setting.value().to_lowercase().as_str() {
        "fair" => SchedulingPolicy::Fair,
        "fifo" => SchedulingPolicy::Fifo,
        _ => {
            setting.note(
                Kind::Approximated,
                "kyarn has no such ordering; fifo is written",
                notes,
            );
            SchedulingPolicy::Fifo
        }
    }
}
