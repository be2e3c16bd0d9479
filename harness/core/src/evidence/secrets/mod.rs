//! Keeping Secret data, tokens and keys out of everything that is stored or printed.

mod fields;
mod forms;
mod mask;
mod names;
mod parts;
mod place;
mod request;
#[cfg(test)]
mod tests;
mod urls;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::Object;
pub use mask::Mask;
use mask::{KnownSecrets, SecretForm};
pub use names::looks_secret;
use place::{SecretPlace, SecretSource};
use urls::url_passwords;
pub use urls::{spans as url_password_spans, without_url_passwords};

/// The secrets seen so far. Each has a number, by the order in which they came, and is shown as `[masked:7]`.
#[derive(Default)]
pub struct Secrets {
    /// The number of each, and the widest place in which it is masked.
    values: HashMap<Vec<u8>, (usize, SecretPlace)>,
    forms: Vec<SecretForm>,
    /// Built when first asked for, after each new secret.
    known: Option<Arc<KnownSecrets>>,
    names: Arc<HashSet<String>>,
}

impl Secrets {
    /// Takes note of a Secret's values, and of the names and the passwords of URLs in any object.
    pub fn learn(&mut self, object: &Object) {
        let containers = object.containers().filter_map(|container| container["name"].as_str());
        for name in [object.name()].into_iter().chain(containers).filter(|_| !object.is("", "Event")) {
            if !self.names.contains(name) {
                Arc::make_mut(&mut self.names).insert(name.into());
            }
        }
        // Helm's record of a release is large, and is known by its form.
        if object.is("", "Secret") && object["type"] != "helm.sh/release.v1" {
            for (key, encoded) in object["data"].as_object().into_iter().flatten() {
                if let Some(value) = encoded.as_str().and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()) {
                    self.learn_value(&value, SecretSource::of_secrets_key(key));
                }
            }
        } else if object.kind() != "CustomResourceDefinition" {
            [&object["spec"], &object["data"]].into_iter().for_each(|part| self.learn_urls_in(part));
        }
    }

    /// Takes note of the variables that are `listed` or whose names look secret, and of a password in any URL.
    pub fn learn_variables<'a>(&mut self, variables: impl IntoIterator<Item = (&'a str, &'a str)>, listed: &[String]) {
        for (name, value) in variables {
            if listed.iter().any(|listed| listed == name) {
                self.learn_value(value.as_bytes(), SecretSource::Listed);
            } else if looks_secret(name) {
                self.learn_value(value.as_bytes(), SecretSource::of_setting(name));
            } else {
                self.learn_urls(value);
            }
        }
    }

    /// Takes note of the values in a request to write a Secret, which the API server may refuse and so never show.
    pub fn learn_request(&mut self, body: &[u8]) {
        for (key, value) in request::data(body).iter().filter(|(_, value)| !mask::is_helm_release(value)) {
            self.learn_value(value, SecretSource::of_secrets_key(key));
        }
    }

    fn learn_urls_in(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn_urls(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_urls_in(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.learn_urls_in(field)),
            _ => {}
        }
    }

    fn learn_urls(&mut self, text: &str) {
        url_passwords(text).for_each(|password| self.add(password.as_bytes(), SecretSource::Url));
    }

    fn learn_value(&mut self, value: &[u8], source: SecretSource) {
        let is_new = !self.values.contains_key(value);
        self.add(value, source);
        if is_new {
            for (part, source) in parts::of(&String::from_utf8_lossy(value)) {
                self.add(part.as_bytes(), source);
            }
        }
    }

    fn add(&mut self, value: &[u8], source: SecretSource) {
        let Some(place) = SecretPlace::of(value, source) else { return };
        let number = match self.values.get(value) {
            Some((_, widest)) if *widest >= place => return,
            Some((number, _)) => *number,
            None => self.values.len() + 1,
        };
        self.values.insert(value.into(), (number, place));
        let forms = forms::of(value, place).into_iter();
        self.forms.extend(forms.map(|(text, place)| SecretForm { text: text.into(), number, place }));
        self.known = None;
    }

    pub fn mask(&mut self) -> Mask {
        let known = self.known.get_or_insert_with(|| Arc::new(KnownSecrets::new(self.forms.clone())));
        Mask::new(known.clone(), self.names.clone())
    }
}
