//! An operator behind a proxy of its own.

use super::proxy::{Call, Proxy};
use crate::support::{ControlPlane, Operator};

/// Short enough to wait out, and long enough to keep on a loaded machine.
pub const LEASE: &str = "--lease-duration=4s";
pub const ALONE: &[&str] = &[LEASE, "--no-leader-election"];
pub const ELECTED: &[&str] = &[LEASE];

pub struct Replica {
    pub operator: Operator,
    pub proxy: Proxy,
    flags: &'static [&'static str],
}

impl Replica {
    pub fn start(plane: &ControlPlane, flags: &'static [&'static str]) -> Replica {
        let mut replica = Replica::behind(Proxy::start(plane), plane, flags);
        replica.operator.wait_until_ready();
        replica
    }

    /// Does not wait until it is ready.
    pub fn behind(proxy: Proxy, plane: &ControlPlane, flags: &'static [&'static str]) -> Replica {
        Replica {
            operator: plane.spawn_operator(&proxy.kubeconfig, flags),
            proxy,
            flags,
        }
    }

    pub fn kill(&mut self, plane: &ControlPlane) {
        self.operator.signal("KILL");
        plane.eventually("the operator is gone", || self.operator.exited().is_some());
    }

    pub fn revive(&mut self, plane: &ControlPlane) {
        self.operator = plane.spawn_operator(&self.proxy.kubeconfig, self.flags);
    }

    pub fn leads(&self) -> bool {
        self.metric("kyarn_leader") == Some(1.0)
    }

    /// The sum of the series that begin with `prefix`, if there are any.
    pub fn metric(&self, prefix: &str) -> Option<f64> {
        let (_, page) = self.operator.get("/metrics")?;
        let values = page
            .lines()
            .filter(|line| line.starts_with(prefix))
            .filter_map(|line| line.rsplit(' ').next());
        values
            .map(|value| value.parse::<f64>().unwrap())
            .reduce(|sum, value| sum + value)
    }

    pub fn writes(&self) -> Vec<Call> {
        self.proxy.calls(Call::is_write)
    }
}
