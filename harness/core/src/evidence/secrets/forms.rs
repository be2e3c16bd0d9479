//! The ways in which a value is printed.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};

use super::place::{DISTINCT, SecretPlace};

/// A line of a longer value is masked by itself from this length, as output is often indented or prefixed.
const SHORTEST_LINE: usize = 24;

/// Percent-encoding and backslashes have too many dialects to list, so [`Unescaped`] undoes them in the text instead.
pub fn of(value: &[u8], place: SecretPlace) -> BTreeMap<String, SecretPlace> {
    // Inside a longer base64 text, as in basic authentication, a value may begin at any of three offsets.
    let inside = (0..3).map(|offset| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], value].concat());
        encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned()
    });
    let encoded = inside.filter(|part| part.len() >= DISTINCT).chain([BASE64_STANDARD.encode(value)]);
    let place_of = |encoded: &str| if encoded.len() >= DISTINCT { SecretPlace::Anywhere } else { SecretPlace::AsWord };
    let mut forms: BTreeMap<_, _> = encoded.map(|encoded| (encoded.clone(), place_of(&encoded))).collect();

    let text = String::from_utf8_lossy(value);
    let bare = text.trim();
    // As a query, a shell's trace and YAML spell it.
    let spellings = [bare.into(), bare.replace(' ', "+"), bare.replace('\'', r"'\''"), bare.replace('\'', "''")];
    let lines = text.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE).map(String::from);
    forms.extend(spellings.into_iter().chain(lines).filter(|form| !form.is_empty()).map(|form| (form, place)));
    forms
}

/// A text with one kind of escape undone.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// After each escape: the offset here, and the offset in the original.
    shifts: Vec<(usize, usize)>,
}

/// What an escape at the start of some text stands for, and its length.
pub type Escape = fn(&[u8]) -> Option<(Vec<u8>, usize)>;

impl Unescaped {
    /// `None` when the text has no such escape.
    pub fn new(text: &[u8], opener: u8, escape: Escape) -> Option<Self> {
        let (mut bytes, mut shifts, mut done) = (Vec::new(), Vec::new(), 0);
        for at in memchr::memchr_iter(opener, text) {
            if let Some((meant, length)) = escape(&text[at..]).filter(|_| at >= done) {
                bytes.extend_from_slice(&text[done..at]);
                bytes.extend(meant);
                done = at + length;
                shifts.push((bytes.len(), done));
            }
        }
        (!shifts.is_empty()).then(|| Self { bytes: [&bytes, &text[done..]].concat(), shifts })
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let before = self.shifts.partition_point(|(here, _)| *here <= offset);
        self.shifts[..before].last().map_or(offset, |(here, original)| original + offset - here)
    }
}

pub fn percent(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    Some((hex::decode(text.get(1..3)?).ok()?, 3))
}

/// As JSON and Go's `%q` write them. Go's JSON has `\u0026` for `&`.
pub fn backslash(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let meant = match text.get(1)? {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'u' => {
            let code = u32::from_str_radix(str::from_utf8(text.get(2..6)?).ok()?, 16).ok()?;
            return Some((char::from_u32(code)?.to_string().into(), 6));
        }
        other if other.is_ascii_punctuation() => *other,
        _ => return None,
    };
    Some((vec![meant], 2))
}
