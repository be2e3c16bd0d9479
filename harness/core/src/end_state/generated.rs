//! Telling the words that a program makes up in each run from those that its author wrote.
//!
//! A word wrongly taken for generated only goes uncompared. One that is missed costs a second healthy run, which shows it.

use std::sync::LazyLock;

use regex::Regex;

/// A date, a time of day, an IP address, the start of a UUID, or a number as long as a timestamp or a node port.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d|\d+(\.\d+){3}|[0-9a-f]{8}-[0-9a-f]{4}-|\d{5}")
        .expect("it is valid")
});

/// Whether any part of the text is a time, an address or random.
pub fn is_in(text: &str) -> bool {
    STAMP.is_match(text) || words(text).any(is_random)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric())
}

fn is_random(word: &str) -> bool {
    let letters = word.as_bytes();
    let mixes_digits = letters.iter().any(u8::is_ascii_digit) && letters.iter().any(u8::is_ascii_alphabetic);
    // Kubernetes leaves the vowels out of what it generates, so that it spells no word.
    let lacks_vowels = !letters.iter().any(|letter| b"aeiouAEIOU".contains(letter));
    let changes_of_case =
        letters.windows(2).filter(|pair| pair[0].is_ascii_lowercase() != pair[1].is_ascii_lowercase());
    (word.len() >= 4 && mixes_digits)
        || (word.len() >= 5 && lacks_vowels)
        || (word.len() >= 8 && changes_of_case.count() * 3 >= word.len())
}

/// A name as it is, or up to its first generated part and then `*`.
pub fn fixed_start(name: &str) -> String {
    let mut start = String::new();
    for part in name.split_inclusive(['-', '.', ':']) {
        let rest = &name[start.len()..];
        if is_in(part) || STAMP.find(rest).is_some_and(|stamp| stamp.start() == 0) {
            return start + "*";
        }
        start += part;
    }
    start
}

/// The whole words with which both names start, and then `*`.
pub fn shared_start(one: &str, other: &str) -> Option<String> {
    let pairs = one.split_inclusive('-').zip(other.split_inclusive('-'));
    let start: String = pairs.take_while(|(own, others)| own == others).map(|(part, _)| part).collect();
    (!start.is_empty()).then(|| format!("{}*", start.trim_end_matches('*')))
}

/// Whether a name is, or starts as, what [`fixed_start`] gave.
pub fn fits(name: &str, pattern: &str) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}
