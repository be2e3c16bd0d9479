//! What an object's status does not keep about a container's present run: when it began, and what it read then.

use std::collections::HashMap;

use serde_json::Value;

use super::index::text;
use super::{Index, config};
use crate::evidence::Object;

/// By the pod's uid and the container's name.
#[derive(Default)]
pub struct Runs(HashMap<(String, String), ContainerRun>);

#[derive(Default)]
pub struct ContainerRun {
    restarts: u64,
    /// When it was first seen running.
    pub began: f64,
    /// How many seconds the run before it lasted, if that one crashed during the attempt.
    pub crashed_after: Option<f64>,
    /// Its `state.terminated`, once that has been seen.
    end: Option<Value>,
    /// The ConfigMaps and Secrets that it reads once, as they were then. `None` for a run older than the attempt.
    pub config: Option<Vec<Object>>,
    /// When the kubelet reported that its liveness probe had failed.
    pub probe_failures: Vec<f64>,
}

/// A container that is running.
#[derive(Clone, Copy)]
pub struct RunningContainer<'a> {
    pub pod: &'a Object,
    pub spec: &'a Value,
    pub status: &'a Value,
}

impl<'a> RunningContainer<'a> {
    pub fn running_in(pod: &'a Object) -> impl Iterator<Item = Self> {
        pod.container_statuses().filter(|status| status["state"]["running"].is_object()).filter_map(move |status| {
            Some(Self { pod, status, spec: pod.containers().find(|spec| spec["name"] == status["name"])? })
        })
    }

    pub fn name(self) -> &'a str {
        text(&self.spec["name"])
    }

    pub fn restarts(self) -> u64 {
        self.status["restartCount"].as_u64().unwrap_or_default()
    }

    /// How many seconds its last run lasted, unless that ended with its node. `seen` is how it was seen to end: the
    /// kubelet forgets `lastState` once the dead container has been collected.
    fn lived(self, seen: Option<&Value>) -> Option<f64> {
        let time = |value: &Value| text(value).parse::<jiff::Timestamp>().ok().map(|time| time.as_second() as f64);
        let Some(last) = self.status["lastState"].get("terminated").or(seen) else {
            let longest =
                time(&self.status["state"]["running"]["startedAt"])? - time(&self.pod["status"]["startTime"])?;
            return (self.restarts() > 0).then_some(longest);
        };
        // One that never started is dated 1970.
        let counts = last["reason"] != "Unknown" && last["reason"] != "StartError";
        counts.then_some(time(&last["finishedAt"])? - time(&last["startedAt"])?)
    }

    fn key(self) -> (String, String) {
        (self.pod.uid().into(), self.name().into())
    }
}

impl Runs {
    pub fn add_present(&mut self, pod: &Object) {
        for container in RunningContainer::running_in(pod) {
            self.0.insert(container.key(), ContainerRun { restarts: container.restarts(), ..ContainerRun::default() });
        }
    }

    /// Takes in a version of a pod, or of an Event.
    pub fn see(&mut self, at: f64, object: &Object, index: &Index) {
        if let Some(run) = about(object, "Unhealthy", "Liveness probe").and_then(|key| self.0.get_mut(&key)) {
            run.probe_failures.push(at);
        }
        for status in object.container_statuses().filter(|status| status["state"]["terminated"].is_object()) {
            let run = self.0.entry((object.uid().into(), text(&status["name"]).into()));
            run.and_modify(|run| run.end = Some(status["state"]["terminated"].clone()));
        }
        for container in RunningContainer::running_in(object).filter(|_| object.is("", "Pod")) {
            let last = self.0.get(&container.key());
            if last.is_none_or(|last| last.restarts != container.restarts()) {
                let run = ContainerRun {
                    restarts: container.restarts(),
                    began: at,
                    crashed_after: container.lived(last.and_then(|last| last.end.as_ref())),
                    config: Some(config::sources(container, index)),
                    ..ContainerRun::default()
                };
                self.0.insert(container.key(), run);
            }
        }
    }

    pub fn of(&self, container: RunningContainer) -> Option<&ContainerRun> {
        self.0.get(&container.key())
    }
}

/// The pod's uid and the container's name, if this is the kubelet's Event of that reason and with those words.
pub fn about(event: &Object, reason: &str, words: &str) -> Option<(String, String)> {
    if !event.is("", "Event") || event["reason"] != reason || !event.text("/message").contains(words) {
        return None;
    }
    let (_, container) = event.text("/involvedObject/fieldPath").strip_suffix('}')?.split_once('{')?;
    Some((event.text("/involvedObject/uid").into(), container.into()))
}
