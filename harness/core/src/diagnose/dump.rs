//! The diagnosis of objects as `kubectl get -o yaml` or `-o json` prints them.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use super::advice::advice;
use super::fingerprint::fingerprint;
use super::summary::sentence;
use super::{Class, Diagnosis};
use crate::evidence::{Object, ObjectRef, Secrets};
use crate::facts::{self, LoggedError, Support, TextSource};
use crate::health::{self, HealthFinding, Index, Unhealthy};

#[derive(Serialize)]
pub struct DumpDiagnosis {
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// What would fail an attempt, and then what would warn.
    pub unhealthy: Vec<UnhealthyObject>,
}

#[derive(Serialize)]
pub struct UnhealthyObject {
    pub object: ObjectRef,
    pub state: DumpState,
    /// Reads on from the object's name.
    pub message: String,
    pub class: Class,
    /// Otherwise it would only warn.
    pub fails: bool,
    #[serde(skip)]
    advice: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DumpState {
    Failed,
    Progressing,
}

/// Whether a text that starts so is worth parsing.
pub fn may_be_dump(start: &str) -> bool {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\x{feff}?(- |  )?apiVersion:|\A\x{feff}?\s*[\[{](?s:.*)"apiVersion""#).expect("it is valid")
    });
    FIELD.is_match(start)
}

/// The objects in YAML or JSON: one, a list, or several documents. The error says why the text is something else.
pub fn read_dump(text: &str) -> Result<Vec<Object>, String> {
    let text = text.trim_start_matches('\u{feff}');
    let json: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: 10_000_000, max_events: 40_000_000, max_documents: 100_000 },
    };
    let documents = json.or_else(|_| serde_saphyr::from_multiple_with_options(text, options));
    let mut objects = Vec::new();
    for document in documents.map_err(|error| error.to_string())? {
        open(document, &mut objects)?;
    }
    Ok(objects)
}

fn open(mut document: Value, objects: &mut Vec<Object>) -> Result<(), String> {
    let kind = document["kind"].as_str().unwrap_or_default().to_owned();
    match &mut document {
        Value::Null => {}
        Value::Array(items) => items.drain(..).try_for_each(|item| open(item, objects))?,
        list if kind.ends_with("List") && list["items"].is_array() => {
            let version = list["apiVersion"].clone();
            // The API server's own lists, as `kubectl get --raw` prints them, name the kind only once.
            let items = list["items"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
            for item in items {
                item.entry("kind").or_insert_with(|| kind.trim_end_matches("List").into());
                item.entry("apiVersion").or_insert_with(|| version.clone());
            }
            open(list["items"].take(), objects)?;
        }
        object if kind.is_empty() || !object["apiVersion"].is_string() || object["auditID"].is_string() => {
            return Err("part of it is not a Kubernetes object".into());
        }
        _ => objects.push(document.into()),
    }
    Ok(())
}

pub fn diagnose_dump(dumped: &[Object]) -> DumpDiagnosis {
    let objects: Index = dumped.iter().collect();
    let kinds: HashSet<_> = dumped.iter().map(|object| (object.kind(), object.namespace())).collect();
    let has_endpoints = kinds.iter().any(|(kind, _)| *kind == "EndpointSlice");
    let mut secrets = Secrets::default();
    dumped.iter().for_each(|object| secrets.learn(object));
    let mask = secrets.mask();

    let mut unhealthy = Vec::new();
    for object in dumped {
        let stuck = (object.terminating() && !object.is("", "Pod")).then(|| health::still_terminating(object));
        let Some(finding) = stuck.or_else(|| health::assess(&objects, object)) else { continue };
        // That a dump leaves something out does not show that it is missing.
        let is_shown = match finding.class {
            Some(Class::ServiceUnreachable) => kinds.contains(&("Pod", object.namespace())),
            Some(Class::WebhookUnavailable) => has_endpoints,
            _ => true,
        };
        if is_shown {
            let listed = list(object, &finding);
            unhealthy.push(UnhealthyObject {
                message: mask.text(&listed.message),
                advice: mask.text(&listed.advice),
                ..listed
            });
        }
    }
    unhealthy.sort_by_key(|object| {
        (!object.fails, !object.class.is_cause(), object.class == Class::RolloutStalled, object.state)
    });
    DumpDiagnosis { diagnosis: of_first(unhealthy.first(), dumped.len()), unhealthy }
}

fn list(object: &Object, finding: &HealthFinding) -> UnhealthyObject {
    let message = finding.unhealthy.to_string();
    let (state, otherwise) = match finding.unhealthy {
        Unhealthy::Ended { .. } => (DumpState::Failed, Class::FailedPodsLeft),
        Unhealthy::Failing(_) => (DumpState::Failed, Class::RolloutStalled),
        Unhealthy::Progressing(_) => (DumpState::Progressing, Class::RolloutStalled),
    };
    let error = error_in(object, &message);
    let of_kind = match (object.group(), object.kind()) {
        ("", "Service") => Some(Class::LoadBalancerPending),
        ("", "PersistentVolumeClaim") => Some(Class::VolumeUnavailable),
        _ => None,
    };
    let class = finding.class.or(of_kind).or(error.as_ref().map(|error| error.fact.class)).unwrap_or(otherwise);
    let error = error.filter(|error| error.fact.class == class);
    let advice = error.map_or(class.entry().advice.into(), |error| advice(error.fact, &error.text));
    UnhealthyObject { object: object.reference(), state, message, class, fails: finding.fails, advice }
}

/// What the words of its status name.
fn error_in(object: &Object, message: &str) -> Option<LoggedError> {
    let details = object.container_statuses().filter(|status| status["ready"] != true).flat_map(|status| {
        [&status["state"]["waiting"]["message"], &status["lastState"]["terminated"]["reason"]].map(Value::as_str)
    });
    let said: Vec<&str> = std::iter::once(message).chain(details.flatten()).collect();
    facts::read(TextSource::Status { reason: "" }, &said.join(": ")).deciding
}

fn of_first(first: Option<&UnhealthyObject>, count: usize) -> Diagnosis {
    let class = first.map_or(Class::Unknown, |first| first.class);
    let message = first.map_or("", |first| &first.message);
    let (summary, advice) = match first {
        Some(first) => (sentence(&format!("{} {message}", first.object), ""), first.advice.clone()),
        None if count == 1 => ("The object shows nothing wrong.".into(), String::new()),
        None => (format!("None of the {count} objects shows anything wrong."), String::new()),
    };
    Diagnosis {
        advice,
        object: first.map(|first| first.object.clone()),
        fingerprint: fingerprint(class, message, &[]),
        ..Diagnosis::new(class, Support::Stated, summary)
    }
}
