//! Takes DNS away for 10 s, if a pod or its configuration names a Service.

use serde_json::Value;

use crate::evidence::Object;
use crate::explore::probe::{PAUSE, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{DnsOutage, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "dns-outage", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let containers = survey.pods().flat_map(Object::containers);
    let of_pods = containers.flat_map(|container| [&container["env"], &container["args"], &container["command"]]);
    let of_maps = survey.touched("", "ConfigMap").map(|seen| &seen.object["data"]);
    let settings: String = of_pods.chain(of_maps).map(Value::to_string).collect();
    let may_look_up = survey.touched("", "Service").any(|seen| settings.contains(seen.object.name()));
    let probe = Probe::mild("dns-outage", "no DNS for 10s", survey, FaultKind::DnsOutage(DnsOutage::default()));
    Vec::from_iter(may_look_up.then(|| probe.lasting(PAUSE)))
}
