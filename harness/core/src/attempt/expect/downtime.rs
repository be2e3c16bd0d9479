//! `max_downtime`: for how long each Service failed its probes.

use std::time::Duration;

use serde_json::Value;

use super::Expectations;
use crate::attempt::Known;
use crate::attempt::check::is_ignored;
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Moment, MomentSource, Object, Observed, Problem};
use crate::health::service::selects;
use crate::journal::{Availability, Period};
use crate::results::Downtime;
use crate::{availability, span};

/// A watch reports a change up to this many seconds after a node has acted on it.
const LAG: f64 = 1.0;
/// kube-proxy sends traffic to a pod within this many seconds of its being ready.
const ROUTED: f64 = 3.0;

pub fn over_limit(step: &str, limit: f64, before: &Expectations, known: &mut Known) -> Vec<Problem> {
    let exact = |seconds| span::exact(Duration::from_secs_f64(seconds));
    let (mut problems, measured_before) = (Vec::new(), known.downtime.len());
    for Availability { service: name, probed, failed } in before.availability.clone() {
        let Some(service) = before.objects.iter().find(|object| object.reference() == name) else { continue };
        let pods: Vec<_> = known.objects.all().filter(|pod| selects(service, &pod.object)).collect();
        if is_ignored(known.spec, service, &known.objects) || !is_under_test(service, &pods, &known.objects) {
            continue;
        }
        let excused = pods.iter().filter(|pod| before.stranded.iter().any(|uid| uid == pod.object.uid()));
        let excused = excused.filter_map(|pod| absence(pod, &pods));
        let outages = excused
            .fold(failed, |outages, excused| outages.iter().flat_map(|outage| outage.without(&excused)).collect());
        // Rounded, since each is a sum of twentieths.
        let seconds = (outages.iter().map(Period::seconds).sum::<f64>() * 1e3).round().abs() / 1e3;

        let moment =
            |period: &Period, text| Moment::new(period.from, MomentSource::Service, &name, text).until(period.until);
        known.moments.push(moment(&probed, "probed"));
        known.moments.extend(outages.iter().map(|outage| moment(outage, "did not answer").bad_if(true)));
        known.downtime.push(Downtime { step: step.into(), service: name.path(), seconds, limit });
        if let Some(longest) =
            outages.iter().max_by(|a, b| a.seconds().total_cmp(&b.seconds())).filter(|_| seconds > limit)
        {
            let (down, allowed, meanwhile) = (exact(seconds), exact(limit), meanwhile(&pods, longest, before));
            let why = dropped_ports(service, &known.objects) + &meanwhile;
            let message = format!("was down for {down} during \"{step}\", and max_downtime is {allowed}{why}");
            problems.push(Problem::of(name, message).classed(Class::Downtime));
        }
    }
    if known.downtime.len() == measured_before {
        known.untested.push(format!("max_downtime was not tested: no Service under test answered before \"{step}\""));
    }
    problems
}

/// What `setup` installed counts once the steps change it, or its pods.
fn is_under_test(service: &Object, pods: &[&Observed], objects: &Objects) -> bool {
    objects.is_touched(service) || pods.iter().any(|pod| objects.is_under_test(&pod.object))
}

/// The ports that the step took away from a Service that is still there.
fn dropped_ports(was: &Object, objects: &Objects) -> String {
    let Some(is) = objects.index.by_uid(was.uid()) else { return String::new() };
    let dropped = was.list("/spec/ports").iter().filter(|port| availability::successor(port, was, is).is_none());
    dropped.map(|port| format!("; it no longer has the port {}", port["port"])).collect()
}

/// From the eviction of a pod that could run on no other node until its successor was ready and had its traffic.
fn absence(evicted: &Observed, pods: &[&Observed]) -> Option<Period> {
    let from = evicted.terminating_since()?;
    let successors = pods
        .iter()
        .filter(|pod| pod.object.owner_uid() == evicted.object.owner_uid() && pod.created_at >= Some(from - LAG));
    let is_ready = |status: &Value| {
        status["conditions"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    };
    let ready = successors.filter_map(|pod| pod.history.iter().find(|snapshot| is_ready(&snapshot.status)));
    Some(Period { from: from - LAG, until: ready.map(|snapshot| snapshot.at).reduce(f64::max)? + ROUTED })
}

/// What the Service's pods were doing in this outage, and what each lacks that would have helped.
fn meanwhile(pods: &[&Observed], outage: &Period, before: &Expectations) -> String {
    let lacks = |pod: &Observed, pointer| {
        !pod.object.list("/spec/containers").iter().any(|container| container.pointer(pointer).is_some())
    };
    let then = |at: &f64| (before.at..outage.until + LAG).contains(at);
    let latest = |when: &dyn Fn(&Observed) -> Option<f64>| {
        let timed = pods.iter().filter_map(|pod| Some((when(pod).filter(then)?, *pod)));
        timed.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pod)| pod)
    };
    let tell = |pod: &Observed, doing, pointer, cure| {
        let lacking = if lacks(pod, pointer) { format!(", with no {cure}") } else { String::new() };
        format!("{} was {doing}{lacking}", pod.object.reference())
    };
    let stopping =
        latest(&Observed::terminating_since).map(|pod| tell(pod, "stopping", "/lifecycle/preStop", "preStop hook"));
    let starting = latest(&|pod| pod.created_at).map(|pod| tell(pod, "starting", "/readinessProbe", "readiness probe"));
    stopping.into_iter().chain(starting).map(|doing| format!("; {doing}")).collect()
}
