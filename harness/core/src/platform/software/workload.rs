//! What one object runs or hands on, and where.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::handed::{self, Handed};
use super::hints::Hint;
use super::placement::{Placement, items};
use crate::evidence::{Object, ObjectRef};
use crate::platform::image::{Start, clean};

/// A pod's spec, or a part of another object that names images.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Workload {
    pub object: ObjectRef,
    /// Which of a custom resource's workloads it is.
    pub part: usize,
    pub placement: Placement,
    /// The main one first.
    pub containers: Vec<DeclaredContainer>,
    pub handed: Vec<Handed>,
    pub hints: Vec<Hint>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DeclaredContainer {
    pub name: String,
    pub image: String,
    pub start: Start,
}

impl Workload {
    /// The same in any version of it. A rendered object may lack the namespace that it has in a cluster.
    pub fn identity(&self) -> (&str, &str, usize) {
        (&self.object.kind, &self.object.name, self.part)
    }
}

/// The data of the ConfigMaps that come with an object, by name.
pub type ConfigMaps<'a> = BTreeMap<&'a str, &'a Value>;

/// `name` is what the workloads are reported as: for a pod, its owner.
pub fn of(object: &Object, name: &ObjectRef, config_maps: &ConfigMaps) -> Vec<Workload> {
    let mut reader = WorkloadReader { name, config_maps, workloads: Vec::new() };
    let whole = reader.begin(Placement::default());
    let is_custom = object.group().contains('.') && !object.group().ends_with(".k8s.io");
    if object.is("", "ConfigMap") {
        let data = object["data"].as_object().into_iter().flatten();
        reader.workloads[whole].handed = handed::among(data.map(|(key, text)| (key.clone(), text)).collect());
    } else if is_custom {
        reader.read("spec", &object["spec"], whole);
        reader.workloads[whole].hints.extend(Hint::of_bundle(object));
        // Its one rule may stand apart from its image, as in `spec.image` and `spec.pod.nodeSelector`.
        if let [whole, placed] = &mut reader.workloads[..]
            && placed.containers.is_empty()
        {
            whole.placement = placed.placement.clone();
        }
    } else if let Some(spec) = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"]
        .iter()
        .find_map(|place| object.pointer(place).filter(|spec| spec["containers"].is_array()))
    {
        reader.workloads[whole].placement = Placement::of(spec);
        reader.read_pod(spec, whole);
    }
    reader
        .workloads
        .retain(|found| !(found.containers.is_empty() && found.handed.is_empty() && found.hints.is_empty()));
    reader.workloads
}

struct WorkloadReader<'a> {
    name: &'a ObjectRef,
    config_maps: &'a ConfigMaps<'a>,
    workloads: Vec<Workload>,
}

impl WorkloadReader<'_> {
    fn begin(&mut self, placement: Placement) -> usize {
        let (object, part) = (self.name.clone(), self.workloads.len());
        let (containers, handed, hints) = (Vec::new(), Vec::new(), Vec::new());
        self.workloads.push(Workload { object, part, placement, containers, handed, hints });
        part
    }

    /// Reads a field of a custom resource. What it names belongs to the nearest pod or rule of placement around it.
    fn read(&mut self, key: &str, value: &Value, mut part: usize) {
        if !holds_workload(value) {
            return self.workloads[part].handed.extend(handed::within(key, value));
        }
        let Some(fields) = value.as_object() else {
            return items(value).for_each(|item| self.read(key, item, part));
        };
        let own = Placement::of(value);
        if is_pod(value) || !own.is_free() {
            part = self.begin(if own.is_free() { self.workloads[part].placement.clone() } else { own });
            self.read_pod(value, part);
        }
        let mut rest = Map::new();
        for (name, field) in fields {
            if holds_workload(field) {
                self.read(name, field, part);
            } else if !(is_pod(value) && ["containers", "initContainers", "volumes"].contains(&name.as_str())) {
                rest.insert(name.clone(), field.clone());
            }
        }
        self.workloads[part].handed.extend(handed::within(key, &rest.into()));
    }

    fn read_pod(&mut self, spec: &Value, part: usize) {
        let workload = &mut self.workloads[part];
        workload.hints.extend(Hint::of_volumes(spec));
        for container in items(&spec["containers"]).chain(items(&spec["initContainers"])) {
            let text = |field: &str| container[field].as_str().filter(|text| !text.is_empty()).map(String::from);
            let words = |field: &str| items(&container[field]).filter_map(Value::as_str).map(String::from).collect();
            let mounted = mounted_files(spec, container, self.config_maps);
            let first_line = |text: &str| Some(text.strip_prefix("#!")?.lines().next()?.to_owned());
            let path = items(&container["env"]).rfind(|variable| variable["name"] == "PATH");
            let start = Start {
                command: words("command"),
                args: words("args"),
                path: path.and_then(|variable| variable["value"].as_str()).map(String::from),
                working_dir: text("workingDir"),
                mounts: items(&container["volumeMounts"]).filter_map(mount_path).collect(),
                scripts: mounted.iter().filter_map(|(path, text)| Some((path.clone(), first_line(text)?))).collect(),
            };
            let command_line = [start.command.as_slice(), &start.args].concat().join(" ");
            let scripts = mounted.values().copied().chain([command_line.as_str()]);
            workload.hints.extend(scripts.filter_map(Hint::of_script));
            workload.handed.extend(handed::within("env", &container["env"]));
            workload.handed.extend(handed::in_command(&command_line));
            if let Some(image) = text("image") {
                workload.containers.push(DeclaredContainer { name: text("name").unwrap_or_default(), image, start });
            }
        }
    }
}

fn is_pod(value: &Value) -> bool {
    items(&value["containers"]).chain(items(&value["initContainers"])).any(|container| container["image"].is_string())
}

fn holds_workload(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_workload),
        Value::Object(fields) => {
            is_pod(value) || !Placement::of(value).is_free() || fields.values().any(holds_workload)
        }
        _ => false,
    }
}

fn mount_path(mount: &Value) -> Option<String> {
    mount["mountPath"].as_str().map(clean)
}

/// The texts that ConfigMaps put into a container, by path.
fn mounted_files<'a>(spec: &Value, container: &Value, config_maps: &ConfigMaps<'a>) -> BTreeMap<String, &'a str> {
    let mut files = BTreeMap::new();
    for mount in items(&container["volumeMounts"]) {
        let volume = items(&spec["volumes"]).find(|volume| volume["name"] == mount["name"]);
        let Some((source, folder)) = volume.map(|volume| &volume["configMap"]).zip(mount_path(mount)) else { continue };
        let data = source["name"].as_str().and_then(|name| config_maps.get(name)?.as_object());
        for (key, text) in data.into_iter().flatten().filter_map(|(key, text)| Some((key.as_str(), text.as_str()?))) {
            let name = match source["items"].as_array() {
                Some(chosen) => chosen.iter().find(|item| item["key"] == key).and_then(|item| item["path"].as_str()),
                None => Some(key),
            };
            match (name, mount["subPath"].as_str()) {
                (Some(name), None) => files.insert(format!("{folder}/{name}"), text),
                (Some(name), Some(only)) if name == only => files.insert(folder.clone(), text),
                _ => None,
            };
        }
    }
    files
}
