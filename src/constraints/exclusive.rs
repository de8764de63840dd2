//! Things that two pods on one node cannot both have: host ports, and disks named in the pod itself.

use k8s_openapi::api::core::v1::{PodSpec, Volume};

use crate::index::pod::is_sidecar;
use crate::scheduler::FilterFailure;

#[derive(PartialEq, Eq, Hash)]
pub enum Exclusive {
    /// With no address, it is bound on all of them.
    Port {
        number: i32,
        protocol: String,
        address: Option<String>,
    },
    /// Any number of readers may share a disk.
    Disk { id: String, read_only: bool },
}

impl Exclusive {
    pub fn all_of(spec: &PodSpec) -> Vec<Exclusive> {
        let sidecars = spec
            .init_containers
            .iter()
            .flatten()
            .filter(|container| is_sidecar(container));
        let ports = sidecars
            .chain(&spec.containers)
            .flat_map(|container| container.ports.iter().flatten());
        let ports = ports.filter_map(|port| {
            let on_host_network = (spec.host_network == Some(true)).then_some(port.container_port);
            Some(Exclusive::Port {
                number: port
                    .host_port
                    .filter(|number| *number > 0)
                    .or(on_host_network)?,
                protocol: port.protocol.clone().unwrap_or_else(|| "TCP".into()),
                address: port
                    .host_ip
                    .clone()
                    .filter(|address| !matches!(address.as_str(), "" | "0.0.0.0")),
            })
        });
        ports
            .chain(spec.volumes.iter().flatten().flat_map(disks))
            .collect()
    }

    pub fn check_beside(&self, other: &Exclusive) -> Result<(), FilterFailure> {
        use Exclusive::{Disk, Port};
        match (self, other) {
            (
                Port {
                    number,
                    protocol,
                    address,
                },
                Port {
                    number: taken,
                    protocol: by,
                    address: on,
                },
            ) if (number, protocol) == (taken, by)
                && (address.is_none() || on.is_none() || address == on) =>
            {
                Err(FilterFailure("a host port that is in use"))
            }
            (
                Disk { id, read_only },
                Disk {
                    id: taken,
                    read_only: shared,
                },
            ) if id == taken && !(*read_only && *shared) => {
                Err(FilterFailure("a disk that another pod there has mounted"))
            }
            _ => Ok(()),
        }
    }
}

fn disks(volume: &Volume) -> Vec<Exclusive> {
    let disk = |id, read_only: Option<bool>| Exclusive::Disk {
        id,
        read_only: read_only == Some(true),
    };
    if let Some(gce) = &volume.gce_persistent_disk {
        vec![disk(format!("gce {}", gce.pd_name), gce.read_only)]
    } else if let Some(ebs) = &volume.aws_elastic_block_store {
        vec![disk(format!("ebs {}", ebs.volume_id), None)]
    } else if let Some(iscsi) = &volume.iscsi {
        vec![disk(format!("iscsi {}", iscsi.iqn), iscsi.read_only)]
    } else if let Some(rbd) = &volume.rbd {
        // One monitor in common shows that it is the same Ceph cluster.
        let pool = rbd.pool.as_deref().unwrap_or("rbd");
        rbd.monitors
            .iter()
            .map(|monitor| disk(format!("rbd {monitor} {pool} {}", rbd.image), rbd.read_only))
            .collect()
    } else {
        Vec::new()
    }
}
