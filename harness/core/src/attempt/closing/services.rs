//! Whether the pods behind a Service accept connections, once a slow starter has had its time.

use serde_json::Value;

use super::{Look, TO_LISTEN, Try, View};
use crate::class::Class;
use crate::evidence::index::items;
use crate::evidence::{Object, Problem};
use crate::health::Warning;
use crate::health::probe::{Answer, HealthProbe};
use crate::health::runs::RunningContainer;
use crate::health::service::{self, Backend};

/// A server with no readiness probe gets this long from its start to open a port, before that port is warned of.
const SLOW_START: f64 = 30.0;

/// What became of the connections to one port of a Service.
pub(super) struct Tried<'a> {
    port: &'a Value,
    backends: usize,
    refusals: Vec<(Backend<'a>, &'a Try)>,
}

impl Tried<'_> {
    /// Silence is no refusal: a NetworkPolicy may let others in.
    pub fn leads_nowhere(&self) -> bool {
        self.refusals.len() == self.backends
    }

    pub fn is_refused(&self) -> bool {
        self.backends > 0 && self.leads_nowhere()
    }
}

impl<'a> View<'a> {
    /// It comes after the pods, whose liveness probes tell whether they are still starting.
    pub(super) fn service(&self, service: &'a Object, look: &mut Look) {
        let pods = service::pods(&self.objects.index, service);
        if !self.is_in_scope(service) || (!pods.is_empty() && !pods.iter().any(|pod| (self.counts)(pod))) {
            return;
        }
        self.assess(service, look);
        let ports: Vec<Tried> =
            service.list("/spec/ports").iter().map(|port| self.connect(service, port, look)).collect();
        let refusals = || ports.iter().flat_map(|port| &port.refusals);
        let Some(refusing) = ports.iter().find(|port| !port.refusals.is_empty()) else { return };

        let is_dead = ports.iter().all(Tried::leads_nowhere);
        let fails = is_dead && self.installed && !service::is_for_metrics(service);
        let is_early = refusals().any(|(backend, refusal)| self.is_coming_up(backend.pod, refusal, look));
        let may_be_slow = refusals().any(|(backend, _)| self.may_be_slow(backend));
        if is_early || (may_be_slow && !fails && (self.installed || is_dead)) {
            look.undecided = Some(format!("{} to accept a connection", service.reference()));
            return;
        }
        let (object, message) = (service.reference(), refusal(refusing));
        if fails {
            look.problems.push(Problem::of(object, message).classed(Class::ServiceUnreachable));
        } else {
            look.warnings.push(Warning { class: Class::ServiceUnreachable, object, message });
        }
    }

    /// Whether the steps changed it, or its pods.
    pub(super) fn is_in_scope(&self, service: &Object) -> bool {
        let pods = service::pods(&self.objects.index, service);
        self.objects.is_touched(service)
            || (service.namespace() != "kube-system" && pods.iter().any(|pod| self.objects.is_touched(pod)))
    }

    pub(super) fn connect(&self, service: &'a Object, port: &'a Value, look: &mut Look) -> Tried<'a> {
        let backends = service::backends(&self.objects.index, service, port);
        let is_refusal = |tried: &Try| tried.answer == Answer::Failed;
        let mut refusals = Vec::new();
        for backend in backends.iter().filter(|backend| (self.counts)(backend.pod)) {
            let probe = HealthProbe::of_backend(service, port, backend, backends.len());
            let last = probe.and_then(|probe| self.ask(probe, look, is_refusal));
            refusals.extend(last.filter(|last| is_refusal(last)).map(|last| (*backend, last)));
        }
        Tried { port, backends: backends.len(), refusals }
    }

    /// Whether it has only just been tried, or its liveness probe allows for a start that is not over.
    fn is_coming_up(&self, pod: &Object, refusal: &Try, look: &Look) -> bool {
        let liveness = RunningContainer::running_in(pod)
            .filter_map(|container| self.tries.0.get(&HealthProbe::of_liveness(container)?.key));
        let latest_news = liveness.map(|tried| tried.since).fold(refusal.since, f64::max);
        refusal.at < latest_news + TO_LISTEN || look.failing_liveness.iter().any(|uid| uid == pod.uid())
    }

    /// Whether it started lately, and was ready at once for want of a probe.
    fn may_be_slow(&self, backend: &Backend) -> bool {
        let declares = |container: &RunningContainer| {
            items(&container.spec["ports"]).iter().any(|port| port["containerPort"] == backend.address.port())
        };
        let mut servers: Vec<RunningContainer> = RunningContainer::running_in(backend.pod).collect();
        if servers.iter().any(declares) {
            servers.retain(declares);
        }
        let has_probe = |container: &RunningContainer| {
            ["readinessProbe", "startupProbe"].iter().any(|probe| container.spec[probe].is_object())
        };
        let is_young = |container: &RunningContainer| {
            self.objects.runs.of(*container).is_some_and(|run| self.now < run.began + SLOW_START)
        };
        self.now < self.deadline && !servers.iter().any(has_probe) && servers.iter().any(is_young)
    }
}

fn refusal(tried: &Tried) -> String {
    let (port, target) = (&tried.port["port"], tried.port["targetPort"].to_string().replace('"', ""));
    if tried.leads_nowhere() {
        return format!("refuses connections on port {port}: nothing listens on its targetPort {target}");
    }
    let (refusing, all, pod) = (tried.refusals.len(), tried.backends, tried.refusals[0].0.pod.name());
    format!(
        "refuses some connections on port {port}: nothing listens on its targetPort {target} in {refusing} of the \
         {all} pods that it selects, such as {pod}"
    )
}
