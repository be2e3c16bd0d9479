//! The links from an object to what it depends on, and all that is found along them.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::finding::Finding;
use super::scene::{Scene, Seen};
use crate::diagnose::Class;
use crate::evidence::{Caller, Object, ObjectRef};

/// Whether `text` holds `name` as a whole name, and not as part of a longer one.
pub fn mentions(text: &str, name: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let whole =
        |(at, _): (usize, &str)| !text[..at].ends_with(in_name) && !text[at + name.len()..].starts_with(in_name);
    !name.is_empty() && text.match_indices(name).any(whole)
}

impl<'a> Scene<'a> {
    /// The findings of `from` and of all that it depends on. `depth` is that of `from`.
    pub fn trail<'s>(&'s self, from: Vec<&'s Seen<'a>>, depth: usize) -> Vec<Finding> {
        let mut queue: VecDeque<(&Seen, usize)> = from.into_iter().map(|seen| (seen, depth)).collect();
        let (mut found, mut visited) = (Vec::new(), HashSet::new());
        while let Some((seen, depth)) = queue.pop_front() {
            if !visited.insert(seen.object.uid()) {
                continue;
            }
            let mut next = self.depends_on(seen);
            for finding in self.findings(seen) {
                let backends = self.backends_named_in(&finding.said, seen.object.namespace());
                // A headless Service has no DNS record until one of its pods is ready.
                if finding.class != Class::DnsFailure || backends.is_empty() || !self.names_headless(&finding.said) {
                    found.push(Finding { depth, ..finding.clone() });
                }
                next.extend(backends);
            }
            queue.extend(next.into_iter().map(|seen| (seen, depth + 1)));
        }
        found
    }

    fn depends_on<'s>(&'s self, seen: &'s Seen<'a>) -> Vec<&'s Seen<'a>> {
        let object = &seen.object;
        let named = |kind: &str, namespace: &str, name: &Value| {
            self.by_name(&ObjectRef { kind: kind.into(), namespace: namespace.into(), name: name.as_str()?.into() })
        };
        // A Job that runs out of restarts or of time deletes its pods.
        let failed_job = object.is("batch", "Job") && seen.problem.as_ref().is_some_and(|p| p.starts_with("failed"));
        let counts = |child: &&Seen| {
            self.is_troubled(child) || child.object.is("apps", "ReplicaSet") || (failed_job && child.problem.is_some())
        };
        let mut next: Vec<&Seen> = self.children(seen).into_iter().filter(counts).collect();
        let claims = object.list("/spec/volumes").iter().map(|volume| &volume["persistentVolumeClaim"]["claimName"]);
        let claims = claims.filter_map(|name| named("PersistentVolumeClaim", object.namespace(), name));
        next.extend(claims.filter(|claim| self.is_troubled(claim)));
        if object.kind() == "APIService" {
            let service = named("Service", object.text("/spec/service/namespace"), &object["spec"]["service"]["name"]);
            next.extend(service.into_iter().flat_map(|service| self.backends(&service.object)));
        }
        if seen.is_custom() && next.is_empty() {
            next.extend(self.controllers(Some(object.group())));
        }
        // The scheduler blames a taint when it is the node that is not ready.
        let scheduler_says = object.condition("PodScheduled").and_then(|condition| condition["message"].as_str());
        if scheduler_says.is_some_and(|message| message.contains("taint")) {
            next.extend(self.objects.iter().filter(|node| node.object.is("", "Node") && node.problem.is_some()));
        }
        next
    }

    fn services(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|seen| seen.name.kind == "Service").map(|seen| &seen.object)
    }

    fn names_headless(&self, text: &str) -> bool {
        self.services().any(|service| service.text("/spec/clusterIP") == "None" && mentions(text, service.name()))
    }

    /// The troubled pods behind the Services that a message names, by DNS name or by address.
    pub fn backends_named_in(&self, text: &str, namespace: &str) -> Vec<&Seen<'a>> {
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
    fn backends(&self, service: &Object) -> Vec<&Seen<'a>> {
        let Some(selector) = service["spec"]["selector"].as_object() else { return Vec::new() };
        let selected = |seen: &&Seen| {
            let labels = &seen.object["metadata"]["labels"];
            seen.is_pod()
                && seen.name.namespace == service.namespace()
                && selector.iter().all(|(key, value)| labels[key] == *value)
        };
        let pods: Vec<&Seen> = self.objects.iter().filter(selected).collect();
        let served = pods.iter().any(|pod| !pod.gone && pod.problem.is_none() && pod.phase() == "Running");
        pods.into_iter().filter(|pod| !served && self.is_troubled(pod)).collect()
    }

    /// The pods that should have acted on an API group: those that asked for it or were granted it by name.
    /// Failing those, every pod of this attempt that called the API server.
    pub fn controllers(&self, group: Option<&str>) -> Vec<&Seen<'a>> {
        let pods = || self.objects.iter().filter(|seen| seen.is_pod() && !seen.gone && seen.phase() != "Succeeded");
        let client = |pod: &Seen| self.client(&Caller::Pod(pod.name.clone()));
        let handles = |pod: &&Seen| {
            let Some(group) = group else { return false };
            let asked =
                client(pod).is_some_and(|client| client.recent.iter().any(|request| mentions(&request.path, group)));
            asked || self.grants(&pod.object, group)
        };
        let known: Vec<&Seen> = pods().filter(handles).collect();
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
        let of_rbac = || self.objects.iter().filter(|seen| seen.name.kind.contains("Role")).map(|seen| &seen.object);
        let names_group =
            |rule: &Value| rule["apiGroups"].as_array().is_some_and(|groups| groups.iter().any(|g| g == group));
        of_rbac().filter(|binding| binding.list("/subjects").iter().any(is_pod)).any(|binding| {
            of_rbac()
                .any(|role| role.name() == binding.text("/roleRef/name") && role.list("/rules").iter().any(names_group))
        })
    }
}
