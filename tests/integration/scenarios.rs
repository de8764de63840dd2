//! Scheduling, shown on the simulator. Every scenario is also held to the invariants of the property tests.

pub mod build;
pub mod gear;
pub mod run;

mod applications;
mod backfill_day;
mod capacity_admission;
mod capacity_headroom;
mod capacity_limits;
mod capacity_placement;
mod capacity_preemption;
mod claim_streams;
mod deadlocks;
mod devices;
mod explanations;
mod fairness;
mod field_cases;
mod gangs;
mod gpu_nodes;
mod headroom;
mod limits;
mod newer_fields;
mod nodes;
mod past_usage;
mod placement;
mod preemption;
mod preferences;
mod priority_class;
mod queue_creation;
mod queue_edits;
mod reservations;
mod slow_victims;
mod stalls;
mod tenants;
mod topology;
mod victims;
mod worked_cases;
