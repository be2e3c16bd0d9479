//! The links from an object to what it depends on, and all that is found along them.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::attempt::FailedAttempt;
use super::candidate::Candidate;
use super::tracked::Tracked;
use crate::class::ShownBy;
use crate::diagnose::Class;
use crate::diagnose::summary::{predicate, subject};
use crate::evidence::{Caller, Object, ObjectRef};
use crate::facts::{LoggedError, Peer};
use crate::health::{self, Unhealthy};

/// An unhealthy object, with the candidates of all that it depends on.
pub struct Suspect<'a> {
    pub tracked: &'a Tracked<'a>,
    pub candidates: Vec<Candidate>,
}

/// Whether one line has both the object's name and its kind: a release often shares its objects' name.
pub fn names(text: &str, tracked: &Tracked) -> bool {
    let kind = tracked.name.kind.to_lowercase();
    let short = match kind.as_str() {
        "service" => "svc",
        "deployment" => "deploy/",
        "persistentvolumeclaim" => "pvc",
        other => other,
    };
    let has_kind = |line: String| line.contains(&kind) || line.contains(short);
    text.lines().any(|line| mentions(line, &tracked.name.name) && has_kind(line.to_lowercase()))
}

/// Whether `text` holds `name` as a whole name, and not as part of a longer one.
pub fn mentions(text: &str, name: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let whole =
        |(at, _): (usize, &str)| !text[..at].ends_with(in_name) && !text[at + name.len()..].starts_with(in_name);
    !name.is_empty() && text.match_indices(name).any(whole)
}

impl<'a> FailedAttempt<'a> {
    pub fn suspects(&'a self) -> Vec<Suspect<'a>> {
        let suspect = |tracked| {
            let links = self.lineage(tracked).count() - 1;
            Suspect { tracked, candidates: self.along_dependencies(vec![tracked], links) }
        };
        self.unhealthy().map(suspect).collect()
    }

    /// The candidates of `from` and of all that it depends on. `links` lie between `from` and what failed.
    pub fn along_dependencies<'s>(&'s self, from: Vec<&'s Tracked<'a>>, links: usize) -> Vec<Candidate> {
        let mut queue: VecDeque<(&Tracked, usize)> = from.into_iter().map(|tracked| (tracked, links)).collect();
        let (mut found, mut visited) = (Vec::new(), HashSet::new());
        while let Some((tracked, links)) = queue.pop_front() {
            if !visited.insert(tracked.object.uid()) {
                continue;
            }
            let mut next = self.depends_on(tracked);
            for candidate in self.candidates(tracked) {
                let backends = self.backends_named_in(&candidate.message, tracked.object.namespace());
                let is_their_doing = match candidate.class {
                    Class::ServiceUnreachable => true,
                    // A headless Service has no DNS record until one of its pods is ready.
                    Class::DnsFailure => self.names_headless(&candidate.message),
                    _ => false,
                };
                if backends.is_empty() || !is_their_doing {
                    found.push(Candidate { links, ..candidate.clone() });
                }
                next.extend(backends);
            }
            queue.extend(next.into_iter().map(|tracked| (tracked, links + 1)));
        }
        found
    }

    /// What a command printed, and what is wrong behind a webhook, a Service or an aggregated API that it names.
    pub fn reported(&self, error: &LoggedError, command: &str) -> Vec<Candidate> {
        let (class, entry) = (error.fact.class, error.fact.class.entry());
        let named = self.objects.iter().find(|tracked| tracked.observed.touched && names(&error.text, tracked));
        // Which request meets a busy API server is chance.
        let object = named.filter(|_| class != Class::ApiServerUnavailable).map(|tracked| tracked.name.clone());
        // The API server told the command itself that what it asked for is not there.
        let is_its_own = entry.shown_by == ShownBy::Callers
            || (class == Class::ConfigMissing && error.fact.peer == Some(Peer::ApiServer));
        let clause = if is_its_own {
            format!("{command} {}", predicate(error.fact))
        } else {
            let (first, rest) = subject(error.fact).split_at(1);
            format!("{command} reports that {}{rest} {}", first.to_lowercase(), predicate(error.fact))
        };
        let mut found = vec![Candidate::from_error(error, &clause, object)];
        if found[0].has_backends() && class != Class::DnsFailure {
            found.extend(self.along_dependencies(self.backends_named_in(&error.text, ""), 1));
        }
        found
    }

    /// Why something was never created or updated: a pod that should have done it cannot.
    pub fn idle_controllers(&self) -> Vec<Candidate> {
        let mut found = self.along_dependencies(self.controllers(None), 1);
        found.retain(|candidate| candidate.class.is_cause());
        found
    }

    fn depends_on<'s>(&'s self, tracked: &'s Tracked<'a>) -> Vec<&'s Tracked<'a>> {
        let object = &tracked.object;
        let named = |kind: &str, namespace: &str, name: &Value| {
            self.by_name(&ObjectRef { kind: kind.into(), namespace: namespace.into(), name: name.as_str()?.into() })
        };
        // A Job that runs out of restarts or of time deletes its pods.
        let failed_job = object.is("batch", "Job") && matches!(health::judge(object), Some(Unhealthy::Ended { .. }));
        let counts = |child: &&Tracked| {
            self.is_troubled(child) || child.object.is("apps", "ReplicaSet") || (failed_job && child.problem.is_some())
        };
        let mut next: Vec<&Tracked> = self.children(tracked).into_iter().filter(counts).collect();
        let claims = object.list("/spec/volumes").iter().map(|volume| &volume["persistentVolumeClaim"]["claimName"]);
        let claims = claims.filter_map(|name| named("PersistentVolumeClaim", object.namespace(), name));
        next.extend(claims.filter(|claim| self.is_troubled(claim)));
        let of_webhooks = object.list("/webhooks").iter().map(|webhook| &webhook["clientConfig"]["service"]);
        let called = of_webhooks.chain((object.kind() == "APIService").then(|| &object["spec"]["service"]));
        let services = called.filter_map(|called| named("Service", called["namespace"].as_str()?, &called["name"]));
        let itself = Some(tracked).filter(|_| object.is("", "Service") && !tracked.established.is_empty());
        next.extend(services.chain(itself).flat_map(|service| self.backends(&service.object)));
        if tracked.is_custom() && next.is_empty() {
            next.extend(self.controllers(Some(object.group())));
        }
        // The scheduler blames a taint when it is the node that is not ready.
        if object.condition("PodScheduled").is_some_and(|condition| condition["status"] == "False") {
            next.extend(self.objects.iter().filter(|node| node.object.is("", "Node") && node.problem.is_some()));
        }
        next
    }

    fn services(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|tracked| tracked.name.kind == "Service").map(|tracked| &tracked.object)
    }

    fn names_headless(&self, text: &str) -> bool {
        self.services().any(|service| service.text("/spec/clusterIP") == "None" && mentions(text, service.name()))
    }

    /// The troubled pods behind the Services that a message names, by DNS name or by address.
    pub fn backends_named_in(&self, text: &str, namespace: &str) -> Vec<&Tracked<'a>> {
        let is_named = |service: &&Object| {
            let name = service.name();
            (service.namespace() == namespace && mentions(text, name))
                || mentions(text, &format!("{name}.{}", service.namespace()))
                || text.contains(&format!("service \"{name}\""))
                || (service.text("/spec/clusterIP") != "None" && mentions(text, service.text("/spec/clusterIP")))
        };
        if text.is_empty() {
            return Vec::new();
        }
        self.services().filter(is_named).flat_map(|service| self.backends(service)).collect()
    }

    /// None while any of the Service's pods is ready, since that one answers for it.
    fn backends(&self, service: &Object) -> Vec<&Tracked<'a>> {
        let Some(selector) = service["spec"]["selector"].as_object() else { return Vec::new() };
        let selected = |tracked: &&Tracked| {
            let labels = &tracked.object["metadata"]["labels"];
            tracked.is_pod()
                && tracked.name.namespace == service.namespace()
                && selector.iter().all(|(key, value)| labels[key] == *value)
        };
        let pods: Vec<&Tracked> = self.objects.iter().filter(selected).collect();
        let served = pods.iter().any(|pod| !pod.gone && pod.problem.is_none() && pod.phase() == "Running");
        pods.into_iter().filter(|pod| !served && self.is_troubled(pod)).collect()
    }

    /// The pods that should have acted on an API group: those that asked for it or were granted it by name.
    /// Failing those, every pod of this attempt that called the API server.
    pub fn controllers(&self, group: Option<&str>) -> Vec<&Tracked<'a>> {
        let pods = || {
            self.objects.iter().filter(|tracked| tracked.is_pod() && !tracked.gone && tracked.phase() != "Succeeded")
        };
        let client = |pod: &Tracked| self.client(&Caller::Pod(pod.name.clone()));
        let handles = |pod: &&Tracked| {
            let Some(group) = group else { return false };
            let asked =
                client(pod).is_some_and(|client| client.recent.iter().any(|request| mentions(&request.path, group)));
            asked || self.grants(&pod.object, group)
        };
        let known: Vec<&Tracked> = pods().filter(handles).collect();
        if known.is_empty() {
            pods().filter(|pod| pod.observed.touched && client(pod).is_some()).collect()
        } else {
            known
        }
    }

    fn grants(&self, pod: &Object, group: &str) -> bool {
        let is_pod = |subject: &Value| {
            subject["name"] == pod.text("/spec/serviceAccountName")
                && subject["namespace"].as_str().is_none_or(|namespace| namespace == pod.namespace())
        };
        let of_rbac =
            || self.objects.iter().filter(|tracked| tracked.name.kind.contains("Role")).map(|tracked| &tracked.object);
        let names_group =
            |rule: &Value| rule["apiGroups"].as_array().is_some_and(|groups| groups.iter().any(|g| g == group));
        of_rbac().filter(|binding| binding.list("/subjects").iter().any(is_pod)).any(|binding| {
            of_rbac()
                .any(|role| role.name() == binding.text("/roleRef/name") && role.list("/rules").iter().any(names_group))
        })
    }
}
