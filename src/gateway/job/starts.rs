//! A container's command, on its way from the master to the launcher.

use std::cmp::Ordering;
use std::sync::Arc;

use super::container::Container;
use super::facts::{ContainerKey, Exit, JobPod};
use super::state::Job;
use crate::hadoop::messages::ContainerLaunchContext;
use crate::time::Time;

/// What a launcher is to do.
pub enum Order {
    Wait,
    RunMaster(u32),
    Run(ContainerKey, Arc<ContainerLaunchContext>),
}

impl Job {
    /// To be answered once it `has_started`.
    pub fn start(&mut self, key: ContainerKey, context: ContainerLaunchContext) {
        if let Some(container) = self.containers.current_mut(key)
            && container.exit().is_none()
            && !container.wanted().launched
        {
            container.context = Some(Arc::new(context));
        }
    }

    /// One that has ended counts too: its master hears of that with a heartbeat.
    pub fn has_started(&self, key: ContainerKey) -> bool {
        let container = self.containers.current(key);
        container.is_none_or(|it| it.exit().is_some() || it.wanted().launched && it.is_stored())
    }

    pub fn stop(&mut self, key: ContainerKey, status: i32, diagnostics: &str) {
        let container = self.containers.current_mut(key);
        if let Some(container) = container.filter(|it| it.wanted().granted_in.is_some()) {
            container.stop(status, diagnostics);
        }
    }

    pub fn is_container_stored(&self, key: ContainerKey) -> bool {
        let (pod, _) = self.containers.pod_of(key);
        self.containers.get(pod).is_none_or(Container::is_stored)
    }

    /// The pod of a container that was granted, and its end if it has ended.
    pub fn container(&self, key: ContainerKey) -> Option<(&JobPod, Option<&Exit>)> {
        static SUCCESS: Exit = Exit::SUCCESS;
        let (pod, turn) = self.containers.pod_of(key);
        let container = self.containers.get(pod)?;
        let exit = match turn.cmp(&container.wanted().turn) {
            Ordering::Less => Some(&SUCCESS),
            Ordering::Equal if container.wanted().granted_in.is_some() => container.exit(),
            _ => return None,
        };
        Some((container.pod.as_deref()?, exit))
    }

    /// The node of a master's or a container's pod, and the key of the latter. `None` until the watch shows it bound.
    pub fn locate(&self, uid: &str) -> Option<(String, Option<ContainerKey>)> {
        let of_containers = self.containers.all().filter_map(|it| it.pod.as_ref());
        let pod = (self.master.iter().chain(of_containers)).find(|pod| pod.uid == uid)?;
        let key = pod.container.as_ref().map(|it| (pod.attempt, it.0));
        Some((pod.node.clone()?, key))
    }

    pub fn launcher_called(&mut self, key: ContainerKey) {
        if let Some(container) = self.containers.get_mut(key) {
            container.is_ready = true;
        }
    }

    /// For the launcher of a container, or else of the master's pod with this UID.
    pub fn order(&self, key: Option<ContainerKey>, uid: &str) -> Order {
        let Some(attempt) = self.live_attempt() else {
            return Order::Wait;
        };
        let run = key.and_then(|key| {
            let container = self.containers.get(key)?;
            let context = container.context.clone()?;
            Some(Order::Run(container.wanted().key_in(key), context))
        });
        match (key, run) {
            (_, Some(run)) => run,
            (None, _) if self.master_of(attempt).is_some_and(|pod| pod.uid == uid) => {
                Order::RunMaster(attempt)
            }
            _ => Order::Wait,
        }
    }

    /// The launcher has its command, and runs it once that is stored. False if it must not.
    pub fn confirm(&mut self, key: ContainerKey, now: Time) -> bool {
        let container = self.containers.get_mut(key);
        let Some(container) = container.filter(|it| it.exit().is_none() && it.wanted().is_owed())
        else {
            return false;
        };
        (container.allocation.wanted.launched, container.context) = (true, None);
        if container.wanted().turn == 0 {
            container.first_run = Some(now);
        }
        true
    }
}
