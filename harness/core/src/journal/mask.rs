//! A journal as it may be stored.

use super::{Journal, Observation};
use crate::evidence::Mask;

impl Journal {
    pub fn masked(&self, mask: &Mask) -> Self {
        let mut journal = self.clone();
        let spec = &mut journal.spec;
        let steps = spec.steps.iter_mut().chain(&mut spec.teardown);
        let scripts = steps.flat_map(|step| [&mut step.run].into_iter().chain(&mut step.retry));
        let mut texts: Vec<&mut String> = scripts.chain(&mut spec.healthy.run).collect();
        texts.extend(spec.end_state.texts());
        for entry in &mut journal.entries {
            match &mut entry.saw {
                Observation::Present(object) | Observation::Changed { object, .. } | Observation::Deleted(object) => {
                    *object = mask.object(object);
                }
                Observation::StepEnded { output, .. }
                | Observation::StepInterrupted { output, .. }
                | Observation::HealthRunEnded { output, .. } => texts.push(output),
                Observation::Denied { permission, .. } | Observation::Allowed { permission, .. } => {
                    texts.push(&mut permission.resource);
                }
                Observation::FaultHindered { why, .. } => texts.push(why),
                Observation::FaultLifted { error, .. } => texts.extend(error),
                Observation::Collected { logs, api_clients, pulls: _ } => {
                    texts.extend(logs.iter_mut().map(|log| &mut log.text));
                    texts.extend(api_clients.iter_mut().flat_map(|client| client.texts()));
                }
                Observation::Synced { unreadable } => {
                    texts.extend(unreadable.iter_mut().map(|problem| &mut problem.message))
                }
                Observation::Broke(defect) => texts.push(&mut defect.message),
                Observation::MachineChecked { defects, node_logs } => {
                    texts.extend(defects.iter_mut().map(|defect| &mut defect.message));
                    texts.extend(node_logs.iter_mut().map(|log| &mut log.text));
                }
                Observation::Type(_)
                | Observation::Began
                | Observation::PodWrote { .. }
                | Observation::Measuring
                | Observation::Measured(_)
                | Observation::NothingToActOn { .. }
                | Observation::EvictionBlocked { .. }
                | Observation::Stranded { .. }
                | Observation::NodeRestarting { .. }
                | Observation::Probed(_)
                | Observation::FaultArmed { .. }
                | Observation::FaultHit { .. }
                | Observation::WrongArchitecture { .. }
                | Observation::Tick => {}
            }
        }
        for text in texts {
            *text = mask.text(text);
        }
        journal
    }
}
