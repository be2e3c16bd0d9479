//! Masking objects and evidence, so that they are judged and diagnosed as before.
//!
//! A secret has one placeholder, so a label still equals its selector. Only what is compared with Kubernetes' own
//! words, or read as a time, has to be kept as it is.

use serde_json::Value;

use super::mask::Mask;
use super::names::ends_in_secret;
use super::urls::MASKED;
use crate::evidence::{Evidence, Failure, Object};

/// Kept when they hold one word, such as `Pending` or `OOMKilled`.
const ENUMERATIONS: [&str; 8] =
    ["kind", "type", "status", "reason", "phase", "restartPolicy", "failurePolicy", "volumeBindingMode"];
const IDENTITIES: [&str; 5] = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace", "/metadata/uid"];

impl Mask {
    /// Leaves nothing in the evidence that may not be stored.
    pub fn evidence(&self, evidence: &mut Evidence) {
        let mut texts: Vec<&mut String> = Vec::new();
        match &mut evidence.failure {
            Some(Failure::Unhealthy { output: Some(text), .. } | Failure::Cluster { message: text }) => {
                texts.push(text)
            }
            Some(Failure::Step | Failure::Unmet | Failure::Hopeless) | None => {}
            Some(Failure::Unhealthy { .. } | Failure::Image { .. }) => {}
        }
        texts.extend(evidence.steps.iter_mut().flat_map(|step| [&mut step.command, &mut step.output]));
        texts.extend(evidence.problems.iter_mut().map(|problem| &mut problem.message));
        texts.extend(evidence.events.iter_mut().map(|event| &mut event.message));
        texts.extend(evidence.logs.iter_mut().map(|log| &mut log.text));
        texts.extend(evidence.node_logs.iter_mut().map(|log| &mut log.text));
        texts.extend(evidence.denials.iter_mut().map(|denial| &mut denial.permission.resource));
        texts.extend(evidence.api_clients.iter_mut().flat_map(|client| client.texts()));
        for seen in &mut evidence.objects {
            seen.object = self.object(&seen.object);
            for snapshot in &mut seen.history {
                self.value(&mut snapshot.status);
                texts.push(&mut snapshot.state);
            }
        }
        for text in texts {
            *text = self.text(text);
        }
    }

    /// The object as it may be stored.
    pub fn object(&self, object: &Object) -> Object {
        let mut value = Value::clone(object);
        if let Some(metadata) = value.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        if let Some(annotations) = value.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
            // A whole copy of the object, with a Secret's data too.
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            // Other deployment tools keep such a copy under names of their own.
            let is_copy = |text: &&mut Value| text.as_str().is_some_and(|text| text.starts_with('{'));
            let copies = annotations.values_mut().filter(is_copy).filter(|_| object.is("", "Secret"));
            copies.for_each(|text| *text = MASKED.into());
        }
        if let Some(data) = value.get_mut("data").and_then(Value::as_object_mut) {
            for text in data.values_mut() {
                match text.as_str() {
                    Some(plain) if !object.is("", "Secret") => *text = self.text(plain).into(),
                    Some(masked) if !masked.starts_with("[masked") => *text = MASKED.into(),
                    _ => {}
                }
            }
        }
        self.value(&mut value);
        for pointer in IDENTITIES {
            if let (Some(masked), Some(original)) = (value.pointer_mut(pointer), object.pointer(pointer)) {
                original.clone_into(masked);
            }
        }
        value.into()
    }

    /// Masks every string in a part of an object.
    pub fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) if !is_placeholder(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => {
                // As in a container's `env`.
                let variable = fields.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
                for (name, field) in fields.iter_mut().filter(|(name, field)| !is_kept(name, field)) {
                    let name = if name == "value" { &variable } else { name };
                    match field.as_str().and_then(|text| self.placeholder_of(text)) {
                        Some(placeholder) if ends_in_secret(name) => *field = placeholder.into(),
                        _ => self.value(field),
                    }
                }
            }
            _ => {}
        }
    }
}

fn is_placeholder(text: &str) -> bool {
    let inner = text.strip_prefix("[masked:").and_then(|rest| rest.strip_suffix(']'));
    inner.is_some_and(|inner| inner.chars().all(|letter| letter.is_ascii_alphanumeric()))
}

fn is_kept(name: &str, value: &Value) -> bool {
    let Some(text) = value.as_str() else { return false };
    if ENUMERATIONS.contains(&name) {
        text.starts_with(char::is_uppercase) && text.chars().all(|letter| letter.is_ascii_alphabetic())
    } else {
        ["Time", "Timestamp", "At"].iter().any(|end| name.ends_with(end)) && text.parse::<jiff::Timestamp>().is_ok()
    }
}
