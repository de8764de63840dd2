//! A generated scenario, in parts that can be left out to cut it down.

use std::time::Duration;

use kyarn::api::Labels;
use kyarn::simulate::Simulation;
use serde_json::Value;

use crate::scenarios::build::Object;

#[derive(Clone)]
pub struct Case {
    pub restarts: Vec<Duration>,
    pub essential: Vec<Object>,
    /// Any of these can be left out whole, or cut to its first object.
    pub parts: Vec<Vec<Object>>,
}

impl Case {
    pub fn new(essential: Vec<Object>) -> Case {
        Case {
            restarts: Vec::new(),
            essential,
            parts: Vec::new(),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Value> {
        self.essential
            .iter()
            .chain(self.parts.iter().flatten())
            .map(|object| &object.json)
    }

    pub fn start(&self) -> Simulation {
        let mut simulation = Simulation::of_objects(self.objects().cloned()).unwrap();
        for at in &self.restarts {
            simulation.restart_at(*at);
        }
        simulation
    }

    /// The selectors of the disruption budgets.
    pub fn budgets(&self) -> Vec<Labels> {
        let budgets = self
            .objects()
            .filter(|object| object["kind"] == "PodDisruptionBudget");
        budgets
            .map(|it| {
                serde_json::from_value(it["spec"]["selector"]["matchLabels"].clone()).unwrap()
            })
            .collect()
    }

    pub fn smaller(&self) -> Vec<Case> {
        let without = |remove: &dyn Fn(&mut Case)| {
            let mut case = self.clone();
            remove(&mut case);
            case
        };
        let restarts =
            (0..self.restarts.len()).map(|index| without(&|case| _ = case.restarts.remove(index)));
        let parts = (0..self.parts.len())
            .rev()
            .map(|index| without(&|case| _ = case.parts.remove(index)));
        let edited = (0..self.parts.len()).filter(|index| self.parts[*index].len() > 1);
        restarts
            .chain(parts)
            .chain(edited.map(|index| without(&|case| case.parts[index].truncate(1))))
            .collect()
    }
}
