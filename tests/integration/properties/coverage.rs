//! Counts the situations in which a check had something to judge, so that a generator cannot stop reaching them unseen.

use std::collections::BTreeMap;

use kyarn::api::WaitReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Situation {
    OwnPodSpared,
    ForeignPodSpared,
    ProtectedPodSpared,
    YoungPodSpared,
    VictimPastMinRuntime,
    VictimWithMinimum,
    MasterWithWorkers,
    WholeGang,
    SeveralVictims,
    Timeout,
    MinShare,
    FairShareWithinLeaf,
    FairShareFromLeaf,
    FairShareFromSubtree,
    Capacity,
    QueuePriority,
    UserLimit,
    Priority,
    Borrowed,
    AboveMax,
    ExcessWithoutVictims,
    DueWithoutVictims,
    GangDueWithoutVictims,
    Wait(WaitReason),
    WorkCannotStart,
    WorkCannotFinish,
    BarePodsFinish,
    WorkOutlivesNode,
    DeadlockBroken,
    VictimWithDevices,
    ClaimAwaitsUndoing,
    EvictionForDomain,
    WaitForDomain,
    WaitForPastUsage,
    WaitWithoutPreempting,
}

#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<Situation, u64>);

impl Coverage {
    pub fn note(&mut self, situation: Situation) {
        *self.0.entry(situation).or_default() += 1;
    }

    pub fn note_if(&mut self, holds: bool, situation: Situation) {
        if holds {
            self.note(situation);
        }
    }

    /// Counts each situation of one scenario once.
    pub fn add_scenario(&mut self, scenario: Coverage) {
        for situation in scenario.0.into_keys() {
            self.note(situation);
        }
    }

    pub fn has(&self, situation: Situation) -> bool {
        self.0.contains_key(&situation)
    }
}
