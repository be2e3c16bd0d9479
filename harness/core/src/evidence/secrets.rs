//! Keeping Secret data, tokens and keys out of everything that is stored or printed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use regex::Regex;
use serde_json::Value;

use super::{Evidence, Failure, Object};

pub const MASKED: &str = "[masked]";

/// A shorter value would mask ordinary words.
const SHORTEST: usize = 8;
/// A line of a longer value is masked by itself from this length, as output is often indented or prefixed.
const SHORTEST_LINE: usize = 24;

/// Credentials that show by their form: a private key, whole or cut short, the same in base64, and a JSON web token.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/=\\ \r\n]*)",
        r"LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFU|FQyBQUklWQVRF|QUklWQVRFIEtF)[A-Za-z0-9+/=]*",
        r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// The values of the Secrets seen so far, in each form that they may be printed in.
#[derive(Default)]
pub struct Secrets {
    forms: BTreeSet<String>,
    mask: Option<Mask>,
}

#[derive(Clone, Default)]
pub struct Mask(Option<AhoCorasick>);

impl Secrets {
    /// Takes note of the object's values, if it is a Secret.
    pub fn learn(&mut self, object: &Object) {
        let data = object["data"].as_object().filter(|_| object.is("", "Secret"));
        let values = data.into_iter().flatten().filter_map(|(_, value)| BASE64_STANDARD.decode(value.as_str()?).ok());
        for value in values.filter(|value| value.len() >= SHORTEST) {
            // Helm's record of a release is large, and is only ever printed as the Secret holds it.
            let whole = [BASE64_STANDARD.encode(&value)];
            let others = if object["type"] == "helm.sh/release.v1" { Vec::new() } else { forms(&value) };
            for form in whole.into_iter().chain(others).filter(|form| form.len() >= SHORTEST) {
                if self.forms.insert(form) {
                    self.mask = None;
                }
            }
        }
    }

    pub fn mask(&mut self) -> Mask {
        let build = || {
            let mut builder = AhoCorasick::builder();
            Mask(Some(builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&self.forms).expect("within limits")))
        };
        self.mask.get_or_insert_with(build).clone()
    }
}

fn forms(value: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(value);
    let quoted = Value::from(text.trim()).to_string();
    let mut forms = vec![text.trim().to_owned(), quoted[1..quoted.len() - 1].to_owned()];
    if text.trim().len() < SHORTEST {
        forms.push(text.to_string());
    }
    forms.extend(text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE).map(String::from));
    // Inside a longer base64 text, as in basic authentication, a value may begin at any of three offsets.
    forms.extend((0..3).map(|offset| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], value].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
    }));
    forms
}

impl Mask {
    pub fn text(&self, text: &str) -> String {
        let known = self.0.iter().flat_map(|values| values.find_overlapping_iter(text)).map(|found| found.range());
        let mut spans: Vec<_> = known.chain(CREDENTIAL.find_iter(text).map(|found| found.range())).collect();
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut done) = (String::new(), 0);
        for span in spans {
            if span.start >= done {
                masked.extend([&text[done..span.start], MASKED]);
            }
            done = done.max(span.end);
        }
        masked + &text[done..]
    }

    /// Leaves nothing in the evidence that may not be stored.
    pub fn evidence(&self, evidence: &mut Evidence) {
        let mut texts: Vec<&mut String> = Vec::new();
        match &mut evidence.failure {
            Some(Failure::Unhealthy { output: Some(text), .. } | Failure::Cluster { message: text }) => {
                texts.push(text)
            }
            Some(Failure::Step | Failure::Unhealthy { .. } | Failure::Image { .. }) | None => {}
        }
        texts.extend(evidence.steps.iter_mut().flat_map(|step| [&mut step.command, &mut step.output]));
        texts.extend(evidence.problems.iter_mut().map(|problem| &mut problem.message));
        texts.extend(evidence.events.iter_mut().map(|event| &mut event.message));
        texts.extend(evidence.logs.iter_mut().map(|log| &mut log.text));
        texts.extend(evidence.node_logs.iter_mut().map(|log| &mut log.text));
        for request in evidence.api_clients.iter_mut().flat_map(|client| &mut client.recent) {
            texts.push(&mut request.path);
            texts.extend(request.refusal.as_mut().map(|refusal| &mut refusal.message));
        }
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

    fn object(&self, object: &Object) -> Object {
        let mut value = Value::clone(object);
        if let Some(metadata) = value["metadata"].as_object_mut() {
            metadata.remove("managedFields");
            if let Some(annotations) = metadata.get_mut("annotations").and_then(Value::as_object_mut) {
                // A whole copy of the object, with a Secret's data too.
                annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
            }
        }
        if object.is("", "Secret") {
            let data = value["data"].as_object_mut().into_iter().flat_map(|data| data.values_mut());
            data.for_each(|value| *value = MASKED.into());
            // Other deployment tools keep such a copy under names of their own.
            let annotations = value["metadata"]["annotations"].as_object_mut().into_iter().flatten();
            let copies = annotations.filter(|(_, text)| text.as_str().is_some_and(|text| text.starts_with('{')));
            copies.for_each(|(_, text)| *text = MASKED.into());
        }
        self.value(&mut value);
        // What identifies an object stays, or a user name kept in a Secret would unlink the object of that name.
        for pointer in ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"] {
            if let (Some(masked), Some(original)) = (value.pointer_mut(pointer), object.pointer(pointer)) {
                original.clone_into(masked);
            }
        }
        value.into()
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.len() >= SHORTEST => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.value(field)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secret(value: &str) -> Object {
        let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": format!("stringData: {value}")});
        let data = json!({"password": BASE64_STANDARD.encode(value)});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"annotations": copy}, "data": data}).into()
    }

    fn mask_of(values: &[&str]) -> Mask {
        let mut secrets = Secrets::default();
        values.iter().for_each(|value| secrets.learn(&secret(value)));
        secrets.mask()
    }

    #[test]
    fn a_value_is_masked_raw_escaped_and_in_base64_at_any_offset() {
        let mask = mask_of(&["tr0ub\"4dor&3\n"]);
        assert_eq!(mask.text("is tr0ub\"4dor&3."), "is [masked].");
        assert_eq!(mask.text(r#"{"p":"tr0ub\"4dor&3"}"#), r#"{"p":"[masked]"}"#);
        for user in ["", "a:", "ab:", "abc:"] {
            let masked = mask.text(&BASE64_STANDARD.encode(format!("{user}tr0ub\"4dor&3\n")));
            assert!(masked.contains(MASKED) && masked.len() <= MASKED.len() + 10, "{masked}");
        }
    }

    #[test]
    fn values_that_overlap_leave_no_part_of_either() {
        assert_eq!(mask_of(&["abcdefgh", "efghijkl"]).text("<abcdefghijkl>"), "<[masked]>");
    }

    #[test]
    fn a_short_value_is_left_in_text_but_never_stored_with_its_secret() {
        let mask = mask_of(&["admin"]);
        assert_eq!(mask.text("user admin"), "user admin");
        let stored = mask.object(&secret("admin"));
        assert_eq!(stored["data"], json!({"password": MASKED}));
        assert!(!stored.to_string().contains("admin"));
    }

    #[test]
    fn keys_and_tokens_are_masked_without_being_known() {
        let mask = Mask::default();
        assert_eq!(mask.text("Bearer eyJhbGciOiJSUzI1.eyJzdWIiOiJ4In0.c2ln end"), "Bearer [masked] end");
        for kind in ["RSA ", "EC ", ""] {
            let key = format!("-----BEGIN {kind}PRIVATE KEY-----\nMIIEow\n-----END {kind}PRIVATE KEY-----");
            assert_eq!(mask.text(&format!("a {key} b")), "a [masked] b");
            assert_eq!(mask.text(&format!("key: {}", BASE64_STANDARD.encode(&key))), "key: [masked]");
        }
    }
}
