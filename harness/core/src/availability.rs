//! Which ports the downtime probe tries, and from its answers to each Service's availability.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use crate::evidence::index::text;
use crate::evidence::{Object, ObjectRef};
use crate::health::service::{is_metrics_port, port_number, selects};
use crate::journal::{Availability, Period};

/// The seconds from one round of probes to the next.
const ROUND: f64 = 0.05;
/// A port answered before the step if this many probes in a row did.
const IN_A_ROW: usize = 5;
/// The rounds after which a port that has not is taken not to answer.
const FIRST_ROUNDS: usize = 40;
/// kube-proxy may follow a change to a Service this many rounds sooner than the probe does.
const TO_FOLLOW: u64 = 4;
const UNFIT_FOR_A_PATH: &AsciiSet = &CONTROLS.add(b' ');

/// Where one probe goes.
#[derive(Debug, Clone, PartialEq)]
pub struct DowntimeTarget {
    pub address: String,
    pub port: u64,
    /// For a GET. Empty for a bare connection.
    pub path: String,
}

struct ServedPort {
    /// The Service and its port, before the step.
    service: Object,
    spec: Value,
    /// Indices into the targets, oldest first. While kube-proxy catches up with a change, either may be the one that works.
    targets: Vec<usize>,
    /// By round: whether any of its targets answered.
    answers: BTreeMap<u64, bool>,
    /// By target: the first round in which it was probed.
    first_rounds: BTreeMap<usize, u64>,
}

pub struct Measurement {
    ports: Vec<ServedPort>,
    /// Each with the index of its port.
    targets: Vec<(DowntimeTarget, usize)>,
    /// Those that the probe has been given.
    told: BTreeSet<usize>,
    rounds: Vec<u64>,
    /// The harness's time at round 0, from the report that was least delayed.
    origin: f64,
    /// The last round before the step.
    begun: Option<u64>,
}

impl Measurement {
    /// It takes each TCP port of each Service that has a cluster address, less the cluster's own.
    pub fn new(services: &[Object], pods: &[Object]) -> Self {
        let mut measurement = Self {
            ports: Default::default(),
            targets: Default::default(),
            told: Default::default(),
            rounds: Default::default(),
            origin: f64::INFINITY,
            begun: None,
        };
        let is_the_clusters = |service: &&Object| {
            matches!((service.namespace(), service.name()), ("default", "kubernetes") | ("kube-system", "kube-dns"))
        };
        for service in services.iter().filter(|service| !is_the_clusters(service)) {
            for port in tcp_ports(service) {
                let index = measurement.ports.len();
                measurement.ports.push(ServedPort::new(service, port));
                // The GET takes over once it is answered. A server may want headers that only the kubelet sends.
                measurement.aim(index, service, port, String::new());
                measurement.aim(index, service, port, probed_path(service, port, pods));
            }
        }
        measurement
    }

    fn aim(&mut self, index: usize, service: &Object, port: &Value, path: String) {
        let target = DowntimeTarget {
            address: service.text("/spec/clusterIP").into(),
            port: port["port"].as_u64().unwrap_or_default(),
            path,
        };
        if !self.ports[index].targets.iter().any(|known| self.targets[*known].0 == target) {
            self.ports[index].targets.push(self.targets.len());
            self.targets.push((target, index));
        }
    }

    /// Follows the Services as they are now. Gives the targets to add, and under `None` those to remove.
    pub fn retarget(&mut self, services: &[Object]) -> Vec<(usize, Option<DowntimeTarget>)> {
        for index in 0..self.ports.len() {
            let port = &self.ports[index];
            let Some((last, _)) = port.targets.last().map(|last| &self.targets[*last]) else { continue };
            // One that is gone, or has no address any more, is down for whoever used it.
            let is_it = |service: &&Object| service.reference() == port.service.reference() && has_address(service);
            let Some(service) = services.iter().find(is_it) else { continue };
            match successor(&port.spec, &port.service, service) {
                Some(now) => self.aim(index, service, now, last.path.clone()),
                // No client of the software misses it.
                None if is_metrics_port(&port.spec) => self.ports[index].targets.clear(),
                None => {}
            }
        }
        let wanted: BTreeSet<_> = self.ports.iter().flat_map(|port| port.targets.clone()).collect();
        let change = |id: &usize| (*id, wanted.contains(id).then(|| self.targets[*id].0.clone()));
        let changes = wanted.symmetric_difference(&self.told).map(change).collect();
        self.told = wanted;
        changes
    }

    pub fn round_began(&mut self, round: u64, heard_at: f64) {
        self.rounds.push(round);
        self.origin = self.origin.min(heard_at - round as f64 * ROUND);
    }

    pub fn probe_ended(&mut self, round: u64, target: usize, answered: bool) {
        let Some(port) = self.targets.get(target).map(|(_, port)| &mut self.ports[*port]) else { return };
        // Of a target that has been dropped, only an answer in a round that counts for it tells anything.
        if port.targets.contains(&target) {
            let first = port.first_rounds.entry(target).or_insert(round);
            *first = round.min(*first);
        } else if !answered || !port.first_rounds.contains_key(&target) {
            return;
        }
        *port.answers.entry(round).or_default() |= answered;
        if answered && port.targets.last() == Some(&target) {
            port.targets = vec![target];
        }
    }

    pub fn knows_what_answers(&self) -> bool {
        self.rounds.len() >= FIRST_ROUNDS
            || self.ports.iter().all(|port| port.is_answering() && port.targets.len() == 1)
    }

    /// The step starts. Ports that do not answer are left out from here on.
    pub fn begin(&mut self) {
        self.begun = self.rounds.last().copied();
        for port in &mut self.ports {
            port.targets.truncate(1);
            port.first_rounds.retain(|target, _| port.targets.contains(target));
            if !port.is_answering() {
                port.targets.clear();
                port.answers.clear();
            }
        }
    }

    pub fn finish(self) -> Vec<Availability> {
        let (Some(begun), Some(last)) = (self.begun, self.rounds.last()) else { return Vec::new() };
        let period = |first: u64, last: u64| {
            let at = |round: u64| ((self.origin + round as f64 * ROUND) * 1e3).round() / 1e3;
            Period { from: at(first), until: at(last + 1) }
        };
        let mut failed: BTreeMap<ObjectRef, BTreeSet<u64>> = BTreeMap::new();
        for port in self.ports.iter().filter(|port| port.answers.range(..=begun).any(|(_, answered)| *answered)) {
            let rounds = port.answers.range(begun + 1..).filter(|(_, answered)| !**answered).map(|(round, _)| round);
            failed
                .entry(port.service.reference())
                .or_default()
                .extend(rounds.filter(|round| !port.was_following(**round)));
        }
        let availability = |(service, rounds): (ObjectRef, BTreeSet<u64>)| {
            let rounds = Vec::from_iter(rounds);
            let failed = rounds.chunk_by(|a, b| a + 1 == *b).map(|run| period(run[0], run[run.len() - 1])).collect();
            Availability { service, probed: period(begun, *last), failed }
        };
        failed.into_iter().map(availability).collect()
    }
}

impl ServedPort {
    fn new(service: &Object, spec: &Value) -> Self {
        let (service, spec) = (service.clone(), spec.clone());
        Self { service, spec, targets: Vec::new(), answers: BTreeMap::new(), first_rounds: BTreeMap::new() }
    }

    /// Whether this round may have gone to an address or a port that the Service had just given up.
    fn was_following(&self, round: u64) -> bool {
        self.first_rounds.values().skip(1).any(|first| (first.saturating_sub(TO_FOLLOW)..*first).contains(&round))
    }

    fn is_answering(&self) -> bool {
        self.answers.values().rev().take(IN_A_ROW).filter(|answered| **answered).count() == IN_A_ROW
    }
}

fn has_address(service: &Object) -> bool {
    !matches!(service.text("/spec/clusterIP"), "" | "None")
}

fn tcp_ports(service: &Object) -> impl Iterator<Item = &Value> {
    service.list("/spec/ports").iter().filter(|port| has_address(service) && port["protocol"] == "TCP")
}

/// What a port of the Service as it `was` has become, if it was renamed or renumbered and not removed.
pub fn successor<'a>(port: &Value, was: &Object, is: &'a Object) -> Option<&'a Value> {
    let alike = || is.list("/spec/ports").iter().filter(|other| other["protocol"] == port["protocol"]);
    let is_new = |other: &&Value| !was.list("/spec/ports").iter().any(|old| old["port"] == other["port"]);
    let is_only = |other: &&Value| {
        [was, is].iter().all(|service| service.list("/spec/ports").len() == 1) && !is_metrics_port(other)
    };
    let by = |field: &str| alike().find(|other| other[field] == port[field]);
    let by_target = || alike().filter(is_new).find(|other| other["targetPort"] == port["targetPort"]);
    by("name").or_else(|| by("port")).or_else(by_target).or_else(|| alike().find(is_only))
}

/// The path of a plain HTTP probe on the port that this one leads to; empty if there is none.
fn probed_path(service: &Object, port: &Value, pods: &[Object]) -> String {
    let mut containers = pods.iter().filter(|pod| selects(service, pod)).flat_map(Object::containers);
    let path = containers.find_map(|container| {
        let number = |port: &Value| port_number(port, container);
        ["readinessProbe", "livenessProbe", "startupProbe"].iter().find_map(|probe| {
            let get = &container[probe]["httpGet"];
            let is_on_it = get["scheme"] == "HTTP" && number(&get["port"])? == number(&port["targetPort"])?;
            is_on_it.then(|| format!("/{}", text(&get["path"]).trim_start_matches('/')))
        })
    });
    utf8_percent_encode(&path.unwrap_or_default(), UNFIT_FOR_A_PATH).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn service(ports: Value) -> Object {
        let spec = json!({"clusterIP": "10.96.0.9", "selector": {"app": "a"}, "ports": ports});
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}, "spec": spec}).into()
    }

    fn port(name: &str, number: u16) -> Value {
        json!({"name": name, "port": number, "targetPort": name, "protocol": "TCP"})
    }

    fn rounds(measurement: &mut Measurement, rounds: impl IntoIterator<Item = u64>, answers: &[(usize, bool)]) {
        for round in rounds {
            measurement.round_began(round, round as f64 * ROUND);
            answers.iter().for_each(|(target, answered)| measurement.probe_ended(round, *target, *answered));
        }
    }

    #[test]
    fn only_probes_that_were_sent_to_a_port_that_answered_before_count() {
        let mut measurement = Measurement::new(&[service(json!([port("web", 80), port("dead", 81)]))], &[]);
        rounds(&mut measurement, 0..40, &[(0, true), (1, false)]);
        assert!(measurement.knows_what_answers());
        measurement.begin();
        rounds(&mut measurement, (40..50).chain(60..62), &[(0, false), (1, false)]);
        rounds(&mut measurement, 62..70, &[(0, true), (1, false)]);
        let outages = [Period { from: 2.0, until: 2.5 }, Period { from: 3.0, until: 3.1 }];
        assert_eq!(measurement.finish()[0].failed, outages);
    }

    #[test]
    fn a_renumbered_port_is_followed_and_the_old_one_serves_until_the_new_one_does() {
        let mut measurement = Measurement::new(&[service(json!([port("web", 80)]))], &[]);
        measurement.retarget(&[]);
        rounds(&mut measurement, 0..5, &[(0, true)]);
        measurement.begin();
        let renumbered = [service(json!([port("web", 8080)]))];
        assert_eq!(measurement.retarget(&renumbered)[0].1.as_ref().unwrap().port, 8080);
        rounds(&mut measurement, 5..8, &[(0, true), (1, false)]);
        rounds(&mut measurement, 8..10, &[(0, false), (1, true)]);
        assert_eq!(measurement.retarget(&renumbered), [(0, None)]);
        assert_eq!(measurement.finish()[0].failed, []);
    }

    #[test]
    fn the_moment_that_it_takes_to_follow_a_renumbered_port_is_no_downtime_but_a_dead_new_port_is() {
        for (new_answers, outages) in [(true, vec![]), (false, vec![Period { from: 0.6, until: 0.7 }])] {
            let mut measurement = Measurement::new(&[service(json!([port("web", 80)]))], &[]);
            rounds(&mut measurement, 0..10, &[(0, true)]);
            measurement.begin();
            rounds(&mut measurement, 10..12, &[(0, false)]);
            measurement.retarget(&[service(json!([port("web", 8080)]))]);
            rounds(&mut measurement, 12..14, &[(0, false), (1, new_answers)]);
            assert_eq!(measurement.finish()[0].failed, outages);
        }
    }

    #[test]
    fn a_port_gets_a_get_only_where_the_readiness_probe_is_plain_http_on_it() {
        let ports = json!([{"name": "web", "containerPort": 8000}, {"name": "db", "containerPort": 5432}]);
        let get = json!({"scheme": "HTTP", "port": 8000, "path": "/is ready"});
        let spec = json!({"containers": [{"ports": ports, "readinessProbe": {"httpGet": get}}]});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": "a"}}, "spec": spec});
        let mut measurement = Measurement::new(&[service(json!([port("web", 80), port("db", 5432)]))], &[pod.into()]);
        let paths: Vec<_> = measurement.retarget(&[]).into_iter().map(|(_, target)| target.unwrap().path).collect();
        assert_eq!(paths, ["", "/is%20ready", ""]);
    }

    #[test]
    fn a_get_is_kept_only_if_it_was_answered_before_the_step() {
        let probe = json!({"httpGet": {"scheme": "HTTP", "port": "web"}});
        let spec = json!({"containers": [{"ports": [{"name": "web", "containerPort": 80}], "livenessProbe": probe}]});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": "a"}}, "spec": spec});
        for (was_answered, outages) in [(true, 1), (false, 0)] {
            let mut measurement = Measurement::new(&[service(json!([port("web", 80)]))], &[pod.clone().into()]);
            rounds(&mut measurement, 0..40, &[(0, true), (1, was_answered)]);
            measurement.begin();
            rounds(&mut measurement, 40..50, &[(0, true), (1, false)]);
            assert_eq!(measurement.finish()[0].failed.len(), outages);
        }
    }

    #[test]
    fn a_port_that_is_removed_is_down_unless_it_was_for_metrics() {
        for (left, outages) in [(port("metrics", 9090), 1), (port("web", 80), 0)] {
            let mut measurement = Measurement::new(&[service(json!([port("web", 80), port("metrics", 9090)]))], &[]);
            rounds(&mut measurement, 0..5, &[(0, true), (1, true)]);
            measurement.begin();
            measurement.retarget(&[service(json!([left]))]);
            rounds(&mut measurement, 5..10, &[(0, left["name"] == "web"), (1, left["name"] == "metrics")]);
            assert_eq!(measurement.finish()[0].failed.len(), outages);
        }
    }
}
