//! The generated scenarios again, with topologies, GPUs, past usage and PriorityClasses mixed in.

use std::hash::BuildHasher;

use kube::ResourceExt;
use kyarn::api::{QueueModel, full_path};
use kyarn::simulate::{EventType, Simulation};
use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

use super::case::Case;
use super::coverage::{Coverage, Situation};
use super::dice::Dice;
use super::generate::Work;
use super::invariants::{Invariants, require};
use super::liveness::Liveness;
use super::referee::Referee;
use super::seeds::{self, Property};
use super::{MODELS, Network, Safety, Scenarios, ending, faults};
use crate::scenarios::build::*;

const KINDS: [Scenarios; 3] = [
    Scenarios::General(Work::Finite),
    Scenarios::General(Work::Endless),
    Scenarios::Contests,
];

/// Has `edit` change each object, with dice that roll alike for all versions of it.
fn edit_all(mut case: Case, seed: u64, edit: impl Fn(&str, &str, &mut Value, &mut Dice)) -> Case {
    let objects = case.essential.iter_mut();
    for object in objects.chain(case.parts.iter_mut().flatten()) {
        let text = |it: &Value| it.as_str().unwrap().to_owned();
        let (kind, name) = (
            text(&object.json["kind"]),
            text(&object.json["metadata"]["name"]),
        );
        let mut dice = Dice::with_seed(FxBuildHasher.hash_one((seed, &kind, &name)));
        edit(&kind, &name, &mut object.json, &mut dice);
    }
    case
}

fn groups(application: &mut Value) -> impl Iterator<Item = &mut Value> {
    let workers = application.pointer_mut("/spec/workers");
    workers.and_then(Value::as_array_mut).into_iter().flatten()
}

/// `n0` and `g0` are in one rack and have GPUs, so what could finish on those alone still can.
fn with_domains(case: Case, seed: u64) -> Case {
    let topology = |dice: &mut Dice| {
        fields(dice.pick(&[
            "required: rack",
            "required: rack",
            "required: block",
            "preferred: [rack, block]",
            "required: block, preferred: [rack]",
        ]))
    };
    edit_all(case, seed, |kind, name, json, dice| match kind {
        "Node" => {
            let is_safe = name.ends_with('0');
            let rack = if is_safe { 0 } else { dice.u32(..5) };
            if rack < 4 {
                json["metadata"]["labels"]["rack"] = format!("r{rack}").into();
                json["metadata"]["labels"]["block"] = format!("b{}", rack / 2).into();
            }
            if is_safe || !dice.one_in(3) {
                json["status"]["allocatable"]["nvidia.com/gpu"] = 8.into();
            }
        }
        "Application" => {
            if dice.one_in(3) {
                json["spec"]["topology"] = topology(dice);
            }
            for group in groups(json) {
                if dice.bool() {
                    group["topology"] = topology(dice);
                }
                if dice.one_in(3) {
                    let limits =
                        &mut group["template"]["spec"]["containers"][0]["resources"]["limits"];
                    limits["nvidia.com/gpu"] = "1".into();
                }
            }
        }
        _ => {}
    })
}

/// Applications whose names end in 1 never preempt.
fn with_withheld_claims(mut case: Case, seed: u64) -> Case {
    case.essential.insert(
        0,
        priority_class("polite", "value: 1, preemptionPolicy: Never"),
    );
    edit_all(case, seed, |kind, name, json, dice| match kind {
        "Queue" if name == "root" || dice.bool() => {
            json["spec"]["usageHalfLife"] = dice.pick(&["20s", "1m", "5m"]).into();
        }
        "SchedulerPolicy" => json["spec"]["usePriorityClass"] = true.into(),
        "Application" if name.ends_with('1') => {
            let polite =
                |role: &mut Value| role["template"]["spec"]["priorityClassName"] = "polite".into();
            groups(json).for_each(polite);
            json.pointer_mut("/spec/master").map(polite);
        }
        _ => {}
    })
}

/// With domains, the referee's books would need to know racks and GPUs, so only the invariants judge.
struct Mixed {
    base: Safety,
    has_domains: bool,
}

impl Property for Mixed {
    fn name(&self) -> String {
        let mix = if self.has_domains { "Domains" } else { "Past" };
        format!("{}-{mix}", self.base.name())
    }

    fn generate(&self, seed: u64) -> Case {
        let case = self.base.generate(seed);
        match self.has_domains {
            true if seed.is_multiple_of(2) => with_domains(case, seed),
            true => with_domains(with_withheld_claims(case, seed), seed),
            false => with_withheld_claims(case, seed),
        }
    }

    fn run(
        &self,
        seed: u64,
        case: &Case,
        simulation: &mut Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        let lagging = self.base.1 == Network::Faulty;
        if lagging {
            simulation.set_faults(faults(seed));
        }
        let mut invariants = Invariants::with_budgets(lagging, case.budgets());
        let mut referee = Referee::of_evictions_alone(case.budgets());
        let how_it_ended = simulation.run_watched(Some(ending::LONG_ENOUGH), |simulation| {
            let judged = match self.has_domains {
                true => Ok(()),
                false => referee.check(simulation, coverage),
            };
            let checked = judged.and_then(|()| invariants.check(simulation));
            if let Err(fault) = checked.and_then(|()| check_claimants(simulation, coverage)) {
                seeds::abort(fault);
            }
        });
        let work = match self.base.0 {
            Scenarios::General(work) => work,
            Scenarios::Contests | Scenarios::Gaps => Work::Endless,
        };
        ending::check(case, work, simulation, how_it_ended)
    }
}

/// No room is held for a pod that never preempts.
fn check_claimants(simulation: &Simulation, coverage: &mut Coverage) -> Result<(), String> {
    let store = simulation.store();
    let claims = store
        .pods()
        .filter_map(|pod| kyarn::api::Notice::of(pod)?.held_for);
    for claim in claims {
        let Some(pod) = store.pods().find(|pod| pod.name_any() == claim.pod) else {
            continue;
        };
        let policy = pod.spec.as_ref().unwrap().preemption_policy.as_deref();
        require!(
            policy != Some("Never"),
            "preemptionPolicy is obeyed: not by {}",
            claim.pod
        );
        let topology = pod.annotations().get("kyarn.io/topology");
        coverage.note_if(topology.is_some(), Situation::EvictionForDomain);
    }
    for waiting in store
        .applications()
        .filter_map(|it| it.status.as_ref()?.waiting.as_ref())
    {
        let outlook = waiting.preemption.as_deref().unwrap_or_default();
        coverage.note_if(
            outlook.contains("preemptionPolicy"),
            Situation::WaitWithoutPreempting,
        );
        coverage.note_if(
            waiting.message.contains("usageHalfLife"),
            Situation::WaitForPastUsage,
        );
        coverage.note_if(
            waiting.message.contains("its other pods are"),
            Situation::WaitForDomain,
        );
    }
    Ok(())
}

struct MixedLiveness(Liveness);

impl Property for MixedLiveness {
    fn name(&self) -> String {
        format!("{}-Domains", self.0.name())
    }

    fn generate(&self, seed: u64) -> Case {
        with_domains(self.0.generate(seed), seed)
    }

    fn run(
        &self,
        seed: u64,
        case: &Case,
        simulation: &mut Simulation,
        coverage: &mut Coverage,
    ) -> Result<(), String> {
        self.0.run(seed, case, simulation, coverage)
    }
}

/// To raise every priority in one leaf by the same amount changes nothing.
struct PriorityStaysInItsQueue(Safety);

impl Property for PriorityStaysInItsQueue {
    fn name(&self) -> String {
        format!("{}-Priority", self.0.name())
    }

    fn generate(&self, seed: u64) -> Case {
        self.0.generate(seed)
    }

    fn run(
        &self,
        seed: u64,
        case: &Case,
        simulation: &mut Simulation,
        _: &mut Coverage,
    ) -> Result<(), String> {
        let leaf_of = |json: &Value| {
            let queue = json["spec"]["queue"].as_str();
            queue
                .or(json["metadata"]["labels"]["kyarn.io/queue"].as_str())
                .map(full_path)
        };
        let leaf = case.objects().find_map(leaf_of);
        let raised = edit_all(case.clone(), seed, |kind, _, json, _| match kind {
            _ if leaf.is_none() || leaf_of(json) != leaf => {}
            "Application" => {
                json["spec"]["priority"] =
                    json!(json["spec"]["priority"].as_i64().unwrap_or(0) + 1000)
            }
            _ => json["metadata"]["labels"]["kyarn.io/priority"] = "1000".into(),
        });
        let story = |simulation: &mut Simulation| {
            simulation.run_until(ending::LONG_ENOUGH);
            let events = simulation.events().iter();
            let decided =
                events.filter(|it| [EventType::Started, EventType::Preempted].contains(&it.type_));
            Vec::from_iter(decided.map(|it| (it.at, it.type_, it.pod.clone(), it.node.clone())))
        };
        require!(
            story(simulation) == story(&mut raised.start()),
            "priority stays in its queue: not that of {leaf:?}"
        );
        Ok(())
    }
}

fn check_mixed(model: QueueModel, has_domains: bool, seeds: u64, in_contests: &[Situation]) {
    for kind in KINDS {
        let is_contest = matches!(kind, Scenarios::Contests);
        let base = Safety(kind, Network::Perfect, model);
        let (seeds, situations) = if is_contest {
            (4 * seeds, in_contests)
        } else {
            (seeds, &[][..])
        };
        seeds::check(&Mixed { base, has_domains }, seeds, situations);
    }
}

fn check_domains(seeds: u64) {
    for model in MODELS {
        check_mixed(
            model,
            true,
            seeds,
            &[Situation::EvictionForDomain, Situation::WaitForDomain],
        );
        let base = Safety(KINDS[0], Network::Faulty, model);
        seeds::check(
            &Mixed {
                base,
                has_domains: true,
            },
            seeds.div_ceil(2),
            &[],
        );
        seeds::check(&MixedLiveness(Liveness(model)), 3 * seeds, &[]);
    }
}

fn check_withheld_claims(seeds: u64) {
    for model in MODELS {
        check_mixed(
            model,
            false,
            seeds,
            &[
                Situation::WaitForPastUsage,
                Situation::WaitWithoutPreempting,
            ],
        );
    }
}

fn check_priority(seeds: u64) {
    for model in MODELS {
        let contests = Safety(Scenarios::Contests, Network::Perfect, model);
        seeds::check(&PriorityStaysInItsQueue(contests), seeds, &[]);
    }
}

#[test]
fn topologies_hold_and_work_still_finishes() {
    check_domains(5);
}

#[test]
fn past_usage_and_preemption_policies_only_withhold_claims() {
    check_withheld_claims(3);
}

#[test]
fn priority_never_reaches_across_queues() {
    check_priority(20);
}

#[test]
#[ignore = "43,000 seeds; see make test-long"]
fn long_run_of_gpu_clusters() {
    check_domains(1000);
    check_withheld_claims(1000);
    check_priority(6000);
}
