//! Puts a Deployment's new pod on the node of its old one.

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::survey::host_network_pods;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::{Action, FaultKind, SameNode};

pub const KIND: ProbeKind = ProbeKind {
    name: "same-node",
    family: Family::Faults,
    file: file!(),
    plan,
    unneeded: Some("no old and new pod could be on different nodes"),
};

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let probe = Probe::faulted("same-node", "old and new pod on one node", survey, FaultKind::SameNode(SameNode {}));
    let probe = if target.software.is_some() {
        let has_deployment = survey.workloads().any(|workload| workload.kind() == "Deployment");
        let restart = PlannedStep::action("restart", Action::RestartWorkloads);
        has_deployment
            .then(|| Probe { nodes: survey.roomy_nodes(target), ..probe.during_added(restart).after("restart") })
    } else {
        let replacing: Vec<_> = survey.replacements().into_iter().filter_map(|pod| survey.step_of(pod)).collect();
        let open = survey.trial.steps.iter().filter(|planned| !planned.step.precondition);
        let steps: Vec<_> =
            open.map(|planned| planned.step.name.as_str()).filter(|name| replacing.contains(name)).collect();
        (!steps.is_empty()).then(|| probe.during(&steps))
    };
    let urgency = if host_network_pods(&survey.evidence).next().is_some() { Urgency::Likely } else { Urgency::Usual };
    let possible = probe.filter(|probe| target.workers(probe.nodes).len() >= 2);
    Vec::from_iter(possible.map(|probe| Probe { urgency, ..probe }))
}
