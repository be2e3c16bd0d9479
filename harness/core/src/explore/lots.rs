//! Which shard has a probe. The shards take the lots in turn, and each works them out for itself, so no lot depends on
//! a time. The faults that a baseline calls for may differ a little between machines, so their position does not count.
//!
//! Of two shards, the first has most faults and the cluster with workers, and the second has the chain of the life
//! cycle and the API calls. Each has every other value, ci file, sample, and life-cycle probe outside the chain.

use super::probe::{Packing, Probe};
use super::scheduler::LONG_WAIT;
use super::survey::Survey;
use super::target::Target;
use crate::chart::objects::needs_a_spare_node;
use crate::results::Family;

/// Of the probes that need a cluster with workers, where the baseline did not.
pub const LOT_OF_WORKERS: usize = 0;
const CHAIN: usize = 1;
const MILD_FAULTS: usize = 2;
const LONG_WATCH: usize = 3;
const LONG_FAULTS: usize = 4;

/// `kind` is the place of the probe's kind in the list, and `position` its own among the probes of that kind.
pub fn lot(probe: &Probe, family: Family, kind: usize, position: usize, target: &Target, survey: &Survey) -> usize {
    let delay = probe.delay(probe.bracket().map(|bracket| bracket.harsh));
    let is_long = delay >= LONG_WAIT && probe.size.is_none_or(|size| size.low == 0.0);
    let objects = probe.change.map_or(&[][..], |change| &target.changes[change].objects);
    let calls_for_workers =
        survey.roomy_nodes(target) != target.with_workers() && objects.iter().any(needs_a_spare_node);
    match (family, &probe.packing) {
        // The faults that follow from such a value need that cluster.
        (Family::Values, _) if calls_for_workers => LOT_OF_WORKERS,
        // An upgrade builds on the install with the same value or file, so one shard has both.
        (Family::Values, _) => probe.change.unwrap_or(position) + 1,
        (Family::CiFiles, _) => position,
        _ if probe.nodes != survey.trial.nodes => LOT_OF_WORKERS,
        (Family::Samples, _) => kind + position,
        (_, Packing::Chain) => CHAIN,
        // Apart from the link that it builds on, it would be blamed for a step that fails with no fault too.
        (Family::Faults, _) if !probe.after.is_empty() => {
            if survey.roomy_nodes(target) == survey.trial.nodes {
                CHAIN
            } else {
                LOT_OF_WORKERS
            }
        }
        (Family::LifeCycle, _) if is_long => LONG_WATCH,
        (Family::Faults, _) if is_long => LONG_FAULTS,
        (Family::Faults, Packing::Together { .. }) => MILD_FAULTS,
        (Family::LifeCycle, _) => kind + position,
        (Family::Faults, _) => 2 * kind,
        _ => 2 * kind + 1,
    }
}
