//! A container that runs with a value that has changed since. Variables and `subPath` mounts are read only once.

use serde_json::Value;

use super::index::{items, text};
use super::runs::{ContainerRun, RunningContainer};
use super::{Index, Warning};
use crate::class::Class;
use crate::evidence::Object;
use crate::references;

/// The field that names a ConfigMap or a Secret is one of these, followed by a suffix that depends on where it is.
const KINDS: [(&str, &str); 2] = [("ConfigMap", "configMap"), ("Secret", "secret")];

/// Something that a container reads at its start.
struct ConfigRead<'a> {
    kind: &'static str,
    name: &'a str,
    /// `None` for all keys.
    key: Option<&'a str>,
    /// The container that has it in `envFrom`, and its position there.
    as_variables: Option<(&'a Value, usize)>,
}

impl ConfigRead<'_> {
    /// Whether the container gets this key's variable from somewhere else: its own `env`, or a later `envFrom`.
    fn is_overridden(&self, key: &str, has_key: impl Fn(&str, &str, &str) -> bool) -> bool {
        let Some((container, position)) = self.as_variables else { return false };
        let sources = items(&container["envFrom"]);
        let variable = format!("{}{key}", text(&sources[position]["prefix"]));
        let sets_it =
            |own: &Value| own["name"] == *variable && !text(&own["value"]).contains(&format!("$({variable})"));
        let gives_it = |source: &Value| {
            let key = variable.strip_prefix(text(&source["prefix"]));
            let name = |field| text(&source[format!("{field}Ref")]["name"]);
            key.is_some_and(|key| KINDS.iter().any(|(kind, field)| has_key(kind, name(field), key)))
        };
        items(&container["env"]).iter().any(sets_it) || sources[position + 1..].iter().any(gives_it)
    }
}

/// With what an init container read, if that prepared a folder for it.
fn reads(container: RunningContainer<'_>) -> Vec<ConfigRead<'_>> {
    let (pod, own) = (container.pod, items(&container.spec["volumeMounts"]));
    let volume = |mount: &Value| pod.list("/spec/volumes").iter().find(|volume| volume["name"] == mount["name"]);
    let is_own = |mount: &Value| own.iter().any(|other| other["name"] == mount["name"]);
    let prepares = |init: &&Value| {
        let is_shared =
            |mount: &Value| is_own(mount) && volume(mount).is_some_and(|volume| volume.get("emptyDir").is_some());
        init["restartPolicy"] != "Always" && items(&init["volumeMounts"]).iter().any(is_shared)
    };
    let preparers = pod.list("/spec/initContainers").iter().filter(prepares);
    let mut reads = Vec::new();
    for (spec, is_init) in [(container.spec, false)].into_iter().chain(preparers.map(|init| (init, true))) {
        for (kind, field) in KINDS {
            for variable in items(&spec["env"]) {
                let from = &variable["valueFrom"][format!("{field}KeyRef")];
                reads.extend(from["name"].as_str().map(|name| ConfigRead {
                    kind,
                    name,
                    key: from["key"].as_str(),
                    as_variables: None,
                }));
            }
            for (position, from) in items(&spec["envFrom"]).iter().enumerate() {
                let read = |name| ConfigRead { kind, name, key: None, as_variables: Some((spec, position)) };
                reads.extend(from[format!("{field}Ref")]["name"].as_str().map(read));
            }
            for mount in items(&spec["volumeMounts"]) {
                let path = mount["subPath"].as_str();
                let volume = volume(mount).filter(|_| path.is_some() || (is_init && !is_own(mount)));
                let sources = volume
                    .into_iter()
                    .flat_map(|volume| std::iter::once(volume).chain(items(&volume["projected"]["sources"])));
                reads.extend(sources.filter_map(|source| mounted(kind, &source[field], path)));
            }
        }
    }
    reads
}

/// The kinds and names of what a pod's containers read only at their start.
pub fn read_once(pod: &Object) -> Vec<(&'static str, String)> {
    let containers =
        pod.list("/spec/containers").iter().map(|spec| RunningContainer { pod, spec, status: &Value::Null });
    containers.flat_map(reads).map(|read| (read.kind, read.name.into())).collect()
}

fn mounted<'a>(kind: &'static str, source: &'a Value, path: Option<&'a str>) -> Option<ConfigRead<'a>> {
    let name = source["name"].as_str().or(source["secretName"].as_str())?;
    let Some(path) = path else { return Some(ConfigRead { kind, name, key: None, as_variables: None }) };
    let key = match items(&source["items"]) {
        [] => path,
        chosen => text(&chosen.iter().find(|item| item["path"] == path)?["key"]),
    };
    Some(ConfigRead { kind, name, key: Some(key), as_variables: None })
}

/// The ConfigMaps and Secrets that it would read if it started now.
pub fn sources(container: RunningContainer, index: &Index) -> Vec<Object> {
    let found =
        reads(container).into_iter().filter_map(|read| index.find("", read.kind, container.pod.namespace(), read.name));
    found.cloned().collect()
}

/// `before` is the cluster before the attempt.
pub fn stale(container: RunningContainer, run: &ContainerRun, before: &Index, index: &Index) -> Option<Warning> {
    let then = run.config.clone().unwrap_or_else(|| sources(container, before));
    let had_key = |kind: &str, name: &str, key: &str| {
        then.iter().any(|source| source.kind() == kind && source.name() == name && references::has_key(source, key))
    };
    reads(container).into_iter().find_map(|read| {
        let ConfigRead { kind, name, key, .. } = read;
        let was = then.iter().find(|source| source.kind() == kind && source.name() == name)?;
        let is = index.find("", kind, container.pod.namespace(), name)?;
        let is_read = |changed: &&str| key.is_none_or(|key| key == *changed) && !read.is_overridden(changed, had_key);
        let changed = changed_keys(was, is).find(is_read)?;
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
        let keys =
            [was, is].into_iter().filter_map(move |object| object[field].as_object()).flat_map(|data| data.keys());
        keys.filter(move |key| was[field][key] != is[field][key]).map(String::as_str)
    })
}
