//! The running counts always say what a fresh start says.

use std::rc::Rc;

use super::*;

#[derive(Clone, Default)]
struct Model {
    nodes: BTreeMap<u32, NodeTraits>,
    pods: BTreeMap<u32, (Pod, Option<NodeId>)>,
    team: &'static str,
}

impl Model {
    fn build(&self) -> Cluster {
        let mut cluster = Cluster {
            constraints: Constraints::default(),
            pods: 0,
        };
        cluster.label_namespace("b", self.team);
        for (id, node) in self.nodes.iter() {
            cluster.constraints.set_node(NodeId(*id), node);
        }
        for (id, (pod, node)) in &self.pods {
            cluster.constraints.set_pod(PodId(*id), pod);
            if let Some(node) = node {
                cluster.constraints.place(PodId(*id), *node);
            }
        }
        cluster
    }

    fn change(&mut self, cluster: &mut Cluster, shapes: &[Pod], random: &mut fastrand::Rng) {
        let (id, host, constraints) = (random.u32(..10), random.u32(..4), &mut cluster.constraints);
        match (random.u8(..10), self.pods.get_mut(&id)) {
            (0, _) => {
                self.nodes.remove(&host);
                constraints.remove_node(NodeId(host));
            }
            (1 | 2, _) => {
                self.nodes
                    .insert(host, node(host, ["x", "y", ""][random.usize(..3)]));
                constraints.set_node(NodeId(host), &self.nodes[&host]);
            }
            (3, _) => {
                self.team = ["red", "blue"][random.usize(..2)];
                cluster.label_namespace("b", self.team);
            }
            (4, Some(_)) => {
                self.pods.remove(&id);
                constraints.remove_pod(PodId(id));
            }
            (5..=7, Some((_, at))) => match at.take() {
                Some(node) => constraints.unplace(PodId(id), node),
                None => constraints.place(PodId(id), *at.insert(NodeId(host))),
            },
            _ => {
                let (pod, _) = self.pods.entry(id).or_default();
                *pod = shapes[random.usize(..shapes.len())].clone();
                constraints.set_pod(PodId(id), pod);
            }
        }
    }
}

fn shapes() -> Vec<Pod> {
    let red =
        "{topologyKey: host, labelSelector: {}, namespaceSelector: {matchLabels: {team: red}}}";
    let specs = [
        String::new(),
        spread("zone", ""),
        spread("host", "minDomains: 3"),
        required("podAffinity", WEB_BY_ZONE),
        required("podAffinity", red),
        required("podAntiAffinity", &format!("{WEB_BY_ZONE}, {red}")),
        "containers: [{name: c, ports: [{containerPort: 80, hostPort: 80}]}]".into(),
    ];
    let metadata = [
        "",
        WEB,
        WEB,
        "namespace: b",
        "labels: {app: web}, deletionTimestamp: '2026-01-01T00:00:00Z'",
    ];
    specs
        .iter()
        .flat_map(|spec| metadata.map(|metadata| pod(metadata, spec)))
        .collect()
}

#[test]
fn any_history_gives_the_answers_of_a_fresh_start_with_or_without_victims() {
    let shapes = shapes();
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut model = Model {
            team: "red",
            ..Model::default()
        };
        let mut cluster = model.build();
        for step in 0..150 {
            model.change(&mut cluster, &shapes, &mut random);
            let victims: Vec<_> = model
                .pods
                .iter()
                .filter(|(_, pod)| pod.1.is_some() && random.u8(..4) == 0)
                .map(|p| PodId(*p.0))
                .collect();
            let mut remaining = model.clone();
            remaining
                .pods
                .retain(|id, _| !victims.contains(&PodId(*id)));
            let fresh = remaining.build();
            let mut by_key = BTreeMap::from([(None, vec![0, 1, 2, 3])]);
            for pod in model
                .pods
                .iter()
                .filter(|(_, pod)| pod.1.is_none())
                .map(|(id, _)| PodId(*id))
            {
                let open = cluster.open_without(pod, &victims);
                assert_eq!(open, fresh.open(pod), "seed {seed}, step {step}");
                assert_eq!(
                    open,
                    *by_key
                        .entry(cluster.constraints.equivalence_key(pod))
                        .or_insert(open.clone())
                );
            }
        }
        for id in model.pods.keys() {
            cluster.constraints.remove_pod(PodId(*id));
        }
        let left = cluster.constraints;
        assert_eq!(
            (left.demands.len(), left.census.len(), left.occupants.len()),
            (0, 0, 0)
        );
    }
}

#[test]
fn plain_pods_are_small_and_share_their_labels() {
    let mut cluster = Cluster::new();
    let pods =
        [WEB, "", WEB].map(|metadata| cluster.add(metadata, "volumes: [{name: v, emptyDir: {}}]"));
    let [first, _, second] = pods.map(|pod| cluster.constraints.world.pod(pod).unwrap());
    assert!(Rc::ptr_eq(&first.identity, &second.identity) && first.demands.is_none());
    assert!(size_of::<Option<PodInfo>>() <= 32);
}
