//! Holds back each load balancer for 200 s, as OpenStack did in a Juju incident. The other sizes are our choice. A
//! chart or manifests get it only if a pod calls the API, where it could look for the address.

use std::collections::BTreeSet;

use crate::chart::objects;
use crate::explore::probe::{Probe, ProbeKind, Size};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::key::Key;
use crate::results::Family;
use crate::suite::{FaultKind, SlowLoadBalancer};

pub const KIND: ProbeKind = ProbeKind {
    name: "slow-load-balancer",
    family: Family::Faults,
    file: file!(),
    plan,
    unneeded: Some("nothing waits for a load balancer from us"),
};

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let balancers = survey.touched("", "Service").filter(|seen| objects::is_load_balancer(&seen.object));
    // Each step that asks for one may have to wait for its own.
    let steps = balancers.map(|seen| survey.step_of(seen)).collect::<BTreeSet<_>>().len();
    let kind = FaultKind::SlowLoadBalancer(SlowLoadBalancer { delay: None, services: Vec::new() });
    let size = Size { key: Key::Delay, low: 0.0, high: 200.0, weight: steps as f64 };
    let probe =
        Probe { urgency: Urgency::Likely, ..Probe::late("slow-load-balancer", "load balancer", survey, kind, size) };
    // Helm and kubectl wait for as long as we let them, so only a pod that asks for the address can give up on it.
    let may_matter = target.software.is_none() || survey.api_clients().next().is_some();
    Vec::from_iter((steps > 0 && may_matter && target.suite.cluster.load_balancer).then_some(probe))
}
