//! Replacing the secrets in a text.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::Regex;

use super::forms::{self, Escape, Unescaped};
use super::place::SecretPlace;
use super::urls::{self, MASKED};

/// A long form is looked for by this much of its start, which keeps the automaton small and finds one cut short.
const ANCHOR: usize = 64;
/// kubectl's error quotes a patch, which quotes the last applied configuration, which quotes the value.
const MOST_ESCAPED: usize = 3;
/// Gzip in base64, once as Helm stores it and twice as the Secret holds it.
const HELM_RELEASE: [&str; 2] = ["H4sIA", "SDRzSU"];

/// A private key, whole or cut short; the same in base64; a JSON web token; Helm's record of a release.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/=\\ \r\n]*)",
        r"LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFU|FQyBQUklWQVRF|QUklWQVRFIEtF)[A-Za-z0-9+/=]*",
        r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
        &format!("(?:{})[A-Za-z0-9+/=]{{40,}}", HELM_RELEASE.join("|")),
    ];
    Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the pattern is valid")
});

pub(super) fn is_helm_release(value: &[u8]) -> bool {
    value.starts_with(HELM_RELEASE[0].as_bytes())
}

/// The secrets as they were known at one moment. Cheap to clone.
#[derive(Clone, Default)]
pub struct Mask {
    known: Option<Arc<KnownSecrets>>,
    names: Arc<HashSet<String>>,
}

pub(super) struct KnownSecrets {
    anchors: AhoCorasick,
    forms: Vec<SecretForm>,
}

/// One way in which a secret may be printed.
#[derive(Clone)]
pub(super) struct SecretForm {
    pub text: Arc<str>,
    pub number: usize,
    pub place: SecretPlace,
}

/// Where a secret stands in a text, and its number if it has one.
type SecretSpan = (Range<usize>, Option<usize>);

impl KnownSecrets {
    pub(super) fn new(forms: Vec<SecretForm>) -> Self {
        let anchors = forms.iter().map(|form| &form.text.as_bytes()[..form.text.len().min(ANCHOR)]);
        let anchors = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(anchors);
        Self { anchors: anchors.expect("they are far fewer than its limit"), forms }
    }

    fn find(&self, text: &[u8], escaped: usize) -> Vec<SecretSpan> {
        let mut spans: Vec<SecretSpan> = Vec::new();
        // How far each form has been followed. One that repeats itself would be followed again from each byte.
        let mut reached = HashMap::new();
        for found in self.anchors.find_overlapping_iter(text) {
            let SecretForm { text: form, number, place } = &self.forms[found.pattern()];
            let end = reached.entry(found.pattern()).or_insert(0);
            if found.end() > *end {
                *end = found.start() + form.bytes().zip(&text[found.start()..]).take_while(|(a, b)| a == *b).count();
                let span = found.start()..*end;
                spans.extend(place.admits(text, &span).then_some((span, Some(*number))));
            }
        }
        let escapes: [(u8, Escape); 2] = [(b'%', forms::percent), (b'\\', forms::backslash)];
        for (opener, escape) in escapes.into_iter().filter(|_| escaped < MOST_ESCAPED) {
            if let Some(plain) = Unescaped::new(text, opener, escape) {
                let original = |span: Range<usize>| plain.original_offset(span.start)..plain.original_offset(span.end);
                let inner = self.find(&plain.bytes, escaped + 1);
                spans.extend(inner.into_iter().map(|(span, number)| (original(span), number)));
            }
        }
        spans
    }
}

impl Mask {
    pub(super) fn new(known: Arc<KnownSecrets>, names: Arc<HashSet<String>>) -> Self {
        Self { known: Some(known).filter(|known| !known.forms.is_empty()), names }
    }

    pub fn text(&self, text: &str) -> String {
        let mut spans = self.known.as_ref().map(|known| known.find(text.as_bytes(), 0)).unwrap_or_default();
        spans.retain(|(span, _)| {
            !self.is_in_a_name(text.as_bytes(), span) || SecretPlace::AsCredential.admits(text.as_bytes(), span)
        });
        spans.extend(urls::spans(text).into_iter().map(|span| (span, None)));
        spans.extend(CREDENTIAL.find_iter(text.as_bytes()).map(|found| (found.range(), None)));
        spans.sort_by_key(|(span, number)| (span.start, Reverse(span.end), number.unwrap_or(usize::MAX)));
        let (mut masked, mut done) = (String::new(), 0);
        for (span, number) in spans {
            let start = text.floor_char_boundary(span.start);
            if start >= done {
                masked += &text[done..start];
                masked += &number.map_or(MASKED.into(), |number| format!("[masked:{number}]"));
            }
            done = done.max(text.ceil_char_boundary(span.end));
        }
        masked + &text[done..]
    }

    /// For a text that is a secret and nothing else, even one that is a common word.
    pub(super) fn placeholder_of(&self, text: &str) -> Option<String> {
        let known = self.known.as_ref().filter(|_| text.len() <= ANCHOR)?;
        let whole = known.anchors.find_overlapping_iter(text).find(|found| found.len() == text.len())?;
        Some(format!("[masked:{}]", known.forms[whole.pattern()].number))
    }

    /// Names are shown anyway, so masking `postgres` in `postgres-0` would hide nothing and give the secret away.
    fn is_in_a_name(&self, text: &[u8], span: &Range<usize>) -> bool {
        const LONGEST_NAME: usize = 253;
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'-';
        let before = text[..span.start].iter().rev().take(LONGEST_NAME).take_while(in_name).count();
        let after = text.iter().skip(span.end).take(LONGEST_NAME).take_while(in_name).count();
        let word = text.get(span.start - before..span.end + after).filter(|word| word.len() <= LONGEST_NAME);
        word.and_then(|word| str::from_utf8(word).ok()).is_some_and(|word| self.names.contains(word))
    }
}
