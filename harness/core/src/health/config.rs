//! A container that runs with a value that has changed since. Variables and `subPath` mounts are read only once.

use serde_json::Value;

use super::index::{items, text};
use super::runs::{Container, Run};
use super::{Index, Warning};
use crate::class::Class;
use crate::evidence::Object;

/// The field that names a ConfigMap or a Secret is one of these, followed by a suffix that depends on where it is.
const KINDS: [(&str, &str); 2] = [("ConfigMap", "configMap"), ("Secret", "secret")];

/// Something that a container reads at its start.
struct Read<'a> {
    kind: &'static str,
    name: &'a str,
    /// `None` for all keys.
    key: Option<&'a str>,
}

fn reads(container: Container<'_>) -> Vec<Read<'_>> {
    let mut reads = Vec::new();
    for (kind, field) in KINDS {
        for variable in items(&container.spec["env"]) {
            let from = &variable["valueFrom"][format!("{field}KeyRef")];
            reads.extend(from["name"].as_str().map(|name| Read { kind, name, key: from["key"].as_str() }));
        }
        for from in items(&container.spec["envFrom"]) {
            reads.extend(from[format!("{field}Ref")]["name"].as_str().map(|name| Read { kind, name, key: None }));
        }
        for mount in items(&container.spec["volumeMounts"]) {
            let Some(path) = mount["subPath"].as_str() else { continue };
            let volumes = container.pod.list("/spec/volumes").iter().filter(|volume| volume["name"] == mount["name"]);
            let sources =
                volumes.flat_map(|volume| std::iter::once(volume).chain(items(&volume["projected"]["sources"])));
            reads.extend(sources.filter_map(|source| mounted(kind, &source[field], path)));
        }
    }
    reads
}

fn mounted<'a>(kind: &'static str, source: &'a Value, path: &'a str) -> Option<Read<'a>> {
    let name = source["name"].as_str().or(source["secretName"].as_str())?;
    let key = match items(&source["items"]) {
        [] => path,
        chosen => text(&chosen.iter().find(|item| item["path"] == path)?["key"]),
    };
    Some(Read { kind, name, key: Some(key) })
}

/// The ConfigMaps and Secrets that it would read if it started now.
pub fn sources(container: Container, index: &Index) -> Vec<Object> {
    let found =
        reads(container).into_iter().filter_map(|read| index.find("", read.kind, container.pod.namespace(), read.name));
    found.cloned().collect()
}

/// `before` is the cluster before the attempt.
pub fn stale(container: Container, run: &Run, before: &Index, index: &Index) -> Option<Warning> {
    let then = run.config.clone().unwrap_or_else(|| sources(container, before));
    reads(container).into_iter().find_map(|Read { kind, name, key }| {
        let was = then.iter().find(|source| source.kind() == kind && source.name() == name)?;
        let is = index.find("", kind, container.pod.namespace(), name)?;
        let changed = changed_keys(was, is).find(|changed| key.is_none_or(|key| key == *changed))?;
        let message = format!(
            "still runs with the old {changed} of {}: container {} reads it only at its start",
            is.reference(),
            container.name()
        );
        Some(Warning { class: Class::StaleConfig, object: index.workload(container.pod).reference(), message })
    })
}

fn changed_keys<'a>(was: &'a Object, is: &'a Object) -> impl Iterator<Item = &'a str> {
    ["data", "binaryData"].into_iter().flat_map(move |field| {
        let keys = [was, is].into_iter().filter_map(move |it| it[field].as_object()).flat_map(|data| data.keys());
        keys.filter(move |key| was[field][key] != is[field][key]).map(String::as_str)
    })
}
