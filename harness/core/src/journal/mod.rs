//! All that was seen during one attempt, in order: `journal.json`. The verdict follows from it alone.
//!
//! Every time is in seconds since the attempt began.

mod availability;
mod mask;
mod recording;

use serde::{Deserialize, Serialize};

pub use availability::{Availability, Period};
pub use recording::Recording;

use crate::end_state::EndStateTask;
use crate::evidence::{
    ApiClient, ContainerLog, NodeLog, Object, ObjectRef, Permission, Problem, Pull, ResourceType, StepEnd,
};
use crate::facts::Readings;
use crate::health::probe::Answers;
use crate::suite::{Fault, HealthSpec, Step, Suite};

/// The version of `journal.json`. It adds to version 1, which reads as it is.
pub const VERSION: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub spec: AttemptSpec,
    pub entries: Vec<Entry>,
    /// See [`crate::evidence::Evidence::readings`].
    #[serde(default, skip_serializing_if = "Readings::is_empty")]
    pub readings: Readings,
}

/// What an attempt is asked to do.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AttemptSpec {
    /// The steps are those of `setup`, whose failure is an error.
    pub is_setup: bool,
    pub steps: Vec<Step>,
    pub teardown: Vec<Step>,
    pub healthy: HealthSpec,
    pub faults: Vec<Fault>,
    /// After a failure, find out whether the cluster recovers.
    pub recovery: bool,
    /// Stop once a step can no longer succeed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fail_early: bool,
    /// False when the pod network is left to `setup` or the steps.
    pub default_cni: bool,
    #[serde(default, skip_serializing_if = "EndStateTask::is_nothing")]
    pub end_state: EndStateTask,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Never before that of the entry before.
    pub at: f64,
    pub saw: Observation,
}

/// A `fault` is an index into [`AttemptSpec::faults`].
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observation {
    /// It comes before the first object of its type.
    Type(ResourceType),
    /// An object that was there before the attempt.
    Present(Object),
    /// All that was there has been listed, and the first step may start.
    Began,
    /// A new object, or a new version of one. It is `edited` unless `setup` left it so, its status aside.
    Changed {
        object: Object,
        edited: bool,
    },
    Deleted(Object),
    /// A pod under test wrote this object. After the first time, only changes are told, and about one a second at most.
    PodWrote {
        uid: String,
        created: bool,
    },
    /// The watches have caught up, but for the custom types that cannot be listed. It also comes after each script.
    Synced {
        unreadable: Vec<Problem>,
    },
    /// All that the step did to the cluster has been observed by now, so `ended_at` is a little earlier.
    StepEnded {
        started_at: f64,
        ended_at: f64,
        end: StepEnd,
        output: String,
    },
    /// In place of `StepEnded`, when a fault stopped the step. It is then run again.
    StepInterrupted {
        started_at: f64,
        ended_at: f64,
        end: StepEnd,
        output: String,
    },
    /// The same for `healthy.run`.
    HealthRunEnded {
        end: StepEnd,
        output: String,
    },
    /// What was tried from the nodes. Cluster DNS is also tried before [`Observation::Began`].
    Probed(Answers),
    /// RBAC refused a call from the cluster. One that repeats is told less and less often.
    Denied {
        workload: ObjectRef,
        caller: ObjectRef,
        permission: Permission,
    },
    /// The call that it last refused has now got through.
    Allowed {
        workload: ObjectRef,
        permission: Permission,
    },
    FaultArmed {
        fault: usize,
    },
    /// The first hit on a workload comes at once, and the others may come together, before the fault is lifted.
    FaultHit {
        fault: usize,
        workload: String,
        times: u64,
        /// How many seconds earlier the first of them was, for a fault that learns of its hits late.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        ago: Option<f64>,
    },
    /// Something kept the fault from its full effect. If it is `void`, it does not count as tested at all.
    FaultHindered {
        fault: usize,
        why: String,
        void: bool,
    },
    FaultLifted {
        fault: usize,
        error: Option<String>,
    },
    /// The downtime probe knows which Services answer, and goes on.
    Measuring,
    Measured(Vec<Availability>),
    NothingToActOn {
        why: String,
    },
    /// A drain gave up, as this budget allows no disruption even with all its pods ready.
    EvictionBlocked {
        pod: ObjectRef,
        budget: ObjectRef,
    },
    /// A pod that a drain evicted can run on no other node.
    Stranded {
        uid: String,
    },
    NodeRestarting {
        node: String,
    },
    /// What is not in the API's objects.
    Collected {
        logs: Vec<ContainerLog>,
        api_clients: Vec<ApiClient>,
        pulls: Vec<Pull>,
    },
    /// Something under the software gave way.
    Broke(Defect),
    /// What is wrong with the machine; the logs only if anything is.
    MachineChecked {
        defects: Vec<Defect>,
        node_logs: Vec<NodeLog>,
    },
    /// One of the suite's `images` cannot run on the nodes, so no step will.
    WrongArchitecture {
        image: String,
        message: String,
    },
    /// Nothing but the time.
    Tick,
}

/// Something wrong with what the software stands on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Defect {
    pub part: Part,
    pub message: String,
}

/// From the lowest up: a defect in one explains those in the later ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The engine, kind, a node's container or its disk, or the harness's load balancer.
    Node,
    /// Or containerd.
    Kubelet,
    ApiServer,
    Scheduler,
    ControllerManager,
    /// DNS, and what kind runs for the pod network and for Services.
    Network,
    /// The registry that holds the suite's `images`.
    Registry,
    Harness,
}

impl AttemptSpec {
    pub fn new(suite: &Suite, faults: &[Fault], recovery: bool) -> Self {
        Self {
            is_setup: false,
            steps: suite.steps.clone(),
            teardown: suite.teardown.clone(),
            healthy: suite.healthy.clone(),
            faults: faults.to_vec(),
            recovery,
            fail_early: false,
            default_cni: suite.cluster.config.default_cni,
            end_state: EndStateTask::Nothing,
        }
    }

    pub fn of_setup(suite: &Suite) -> Self {
        Self { is_setup: true, steps: suite.setup.clone(), teardown: Vec::new(), ..Self::new(suite, &[], false) }
    }

    /// Teardown's are counted on from the others.
    pub fn step(&self, index: usize) -> Option<&Step> {
        self.steps.iter().chain(&self.teardown).nth(index)
    }
}

impl Journal {
    pub fn new(spec: AttemptSpec) -> Self {
        Self { version: VERSION, spec, entries: Vec::new(), readings: Readings::default() }
    }
}

impl Defect {
    pub fn new(part: Part, message: impl Into<String>) -> Self {
        Self { part, message: message.into() }
    }
}
