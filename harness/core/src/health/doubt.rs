//! What may be wrong with a custom resource, by the signs that the operators of several projects share.
//!
//! The more plainly a status says that all is well, the fewer of its details count against it.

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde_json::Value;

use super::Unhealthy::{self, Failing, Progressing};
use super::condition::{READY, StatusCondition, explanation, parts};
use super::wording::{ConditionTone, tone};
use crate::evidence::Object;

/// The last word of a field that sums up a status.
const STATES: [&str; 4] = ["phase", "state", "status", "health"];

/// How plainly a status says that all is well.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Assurance {
    None,
    /// Some condition that should be True is.
    InPart,
    /// A field such as `phase` tells of success.
    ByState,
    /// `Ready` or `Available` is True.
    Ready,
}

pub fn gravest(object: &Object) -> Option<Unhealthy> {
    let status = &object["status"];
    let assurance = assurance(status);
    let conditions = if assurance < Assurance::ByState {
        StatusCondition::at_any_depth(status)
    } else {
        StatusCondition::all(status)
    };
    // One of an earlier generation was left behind when its controller moved on.
    let newest = conditions.iter().filter_map(|condition| condition.generation()).max();
    let current =
        conditions.into_iter().filter(|condition| condition.generation().is_none_or(|own| Some(own) == newest));
    let mut doubts: Vec<Unhealthy> = current.filter_map(|condition| of_condition(condition, assurance)).collect();
    if assurance < Assurance::Ready {
        doubts.extend(of_states(status, ConditionTone::Failure).map(Failing));
    }
    if assurance < Assurance::ByState {
        doubts.extend(of_states(status, ConditionTone::Unfinished).or_else(|| short_of_ready(object)).map(Progressing));
    }
    if assurance == Assurance::None {
        let in_parts = parts(status).into_iter().find_map(|part| of_states(part, ConditionTone::Failure));
        doubts.extend(error(status).or(in_parts).map(Failing));
    }
    if is_held(status) {
        doubts.retain(|doubt| !matches!(doubt, Progressing(_)));
    }
    // Of equals, the first.
    doubts.into_iter().min_by_key(|doubt| matches!(doubt, Progressing(_)))
}

fn assurance(status: &Value) -> Assurance {
    let holding: Vec<&str> = holding(status).collect();
    if holding.iter().any(|name| READY.contains(name)) {
        Assurance::Ready
    } else if of_states(status, ConditionTone::Success).is_some() {
        Assurance::ByState
    } else if holding.iter().any(|name| tone(name) == ConditionTone::Success) {
        Assurance::InPart
    } else {
        Assurance::None
    }
}

/// The names of the conditions that are True.
fn holding(status: &Value) -> impl Iterator<Item = &str> {
    StatusCondition::all(status).into_iter().filter(|condition| condition.is_true()).map(StatusCondition::name)
}

/// Whether it says that it is paused or stopped.
fn is_held(status: &Value) -> bool {
    holding(status).any(|name| tone(name) == ConditionTone::Resting)
        || of_states(status, ConditionTone::Resting).is_some()
}

fn of_condition(condition: StatusCondition, assurance: Assurance) -> Option<Unhealthy> {
    let (name, reason) = (tone(condition.name()), tone(condition.reason()));
    if reason == ConditionTone::Resting || condition.text("severity") == "Info" {
        return None;
    }
    let failing = || Some(Failing(format!("has {condition}")));
    match (name, condition.is_true()) {
        (ConditionTone::Failure, true) => failing(),
        (ConditionTone::Failure | ConditionTone::Resting, _) | (_, true) => None,
        _ if reason == ConditionTone::Failure => failing(),
        (ConditionTone::Success, _) if assurance < Assurance::ByState => Some(short_of(condition)),
        // Most conditions should be True, whatever they are called.
        (ConditionTone::Neutral, _)
            if assurance == Assurance::None && condition.is_false() && reason != ConditionTone::Success =>
        {
            Some(short_of(condition))
        }
        _ => None,
    }
}

/// A condition that should be True and is not.
pub fn short_of(condition: StatusCondition) -> Unhealthy {
    let words = format!("has {condition}");
    let under_way =
        matches!(tone(condition.reason()), ConditionTone::Unfinished) && !condition.reason().starts_with("Not");
    if condition.is_false() && !under_way { Failing(words) } else { Progressing(words) }
}

fn fields(status: &Value) -> impl Iterator<Item = (&String, &Value)> {
    status.as_object().into_iter().flatten()
}

/// The first of `phase`, `currentState` and the like whose value has that tone.
fn of_states(status: &Value, wanted: ConditionTone) -> Option<String> {
    let is_state = |name: &str| STATES.iter().any(|state| name.to_lowercase().ends_with(state));
    fields(status).filter(|(name, _)| is_state(name)).find_map(|(name, value)| {
        value.as_str().filter(|value| tone(value) == wanted).map(|value| field(status, name, value))
    })
}

pub fn field(status: &Value, name: &str, value: &str) -> String {
    match explanation(status).as_str() {
        "" => format!("has the {name} {value}"),
        why => format!("has the {name} {value} ({why})"),
    }
}

/// A field for errors that holds one, or a message that tells of one.
fn error(status: &Value) -> Option<String> {
    let is_for_errors =
        |name: &str| name.to_snake_case().split('_').any(|word| ["error", "errors", "failure"].contains(&word));
    let held = fields(status).filter(|(name, _)| is_for_errors(name)).find_map(|(_, value)| {
        let first = value.get(0).unwrap_or(value);
        first.as_str().or(first["message"].as_str()).filter(|text| !text.is_empty()).map(String::from)
    });
    let told = || Some(explanation(status)).filter(|words| tone(words) == ConditionTone::Failure);
    held.or_else(told).map(|error| format!("reports an error: {error}"))
}

/// `ready: false`, or `readyReplicas` below `replicas`, and the like.
fn short_of_ready(object: &Object) -> Option<String> {
    let status = &object["status"];
    fields(status).find_map(|(name, value)| {
        let counted = name.strip_prefix("ready").or(name.strip_prefix("available"))?;
        if *value == false {
            return Some(field(status, name, "false"));
        }
        let whole = counted.to_lower_camel_case();
        let wanted = [&object["spec"][&whole], &status[&whole], &status[format!("expected{counted}")]];
        let (has, wanted) = (value.as_i64()?, wanted.into_iter().find_map(Value::as_i64)?);
        (has < wanted).then(|| format!("has {name} {has} of {wanted}"))
    })
}
