//! Finding an install's weak points with no scenarios written.
//!
//! ```text
//! target ──▶ baseline ──▶ survey ──▶ probes ──▶ scheduler ──▶ packing ──▶ an attempt
//!                                                   ▲                         │
//!                              rows ◀── case ◀──────┴── blame, rating ◀───────┘
//! ```

mod at_base;
mod blame;
mod case;
mod exploration;
mod lots;
mod moved_port;
pub mod own_cluster;
mod packing;
mod planning;
mod platforms;
mod probe;
mod probes;
mod rating;
mod rows;
mod scheduler;
mod selection;
mod side_by_side;
mod survey;
mod target;
#[cfg(test)]
mod tests;

pub use exploration::{Asked, Exploration, Headway};
pub use moved_port::MOVED_PORT_CLASSES;
pub use planning::CheapResult;
pub use platforms::{PlatformCheck, PlatformRows};
pub use probe::ProbeKind;
pub use probes::KINDS;
pub use rating::fingerprint;
pub use selection::ProbeSelection;
pub use survey::{ClusterFacts, host_network_pods};
pub use target::{Nodes, PlannedStep, Risk, Target, Trial, ValueChange};
