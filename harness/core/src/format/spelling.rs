//! How each kind of value is written: for `#[serde(with = "...")]` on a field of that value, or on an `Option` of it.

use std::ops::RangeInclusive;
use std::time::Duration;

use strum::VariantArray;

use super::{amount, hint, limits, quoted};
use crate::span;

macro_rules! spellings {
    ($($(#[$doc:meta])* $name:ident($value:ty): $read:expr, $write:expr, $schema:tt;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl $name {
            pub fn serialize<T, S>(value: &T, serializer: S) -> Result<S::Ok, S::Error>
            where
                T: Clone + Into<Option<$value>>,
                S: serde::Serializer,
            {
                let write: fn($value) -> String = $write;
                serde::Serialize::serialize(&value.clone().into().map(write), serializer)
            }

            pub fn deserialize<'de, T, D>(deserializer: D) -> Result<T, D::Error>
            where
                T: From<$value> + Default,
                D: serde::Deserializer<'de>,
            {
                let read: fn(&str) -> Result<$value, _> = $read;
                let text: Option<String> = serde::Deserialize::deserialize(deserializer)?;
                text.map_or(Ok(T::default()), |text| read(&text).map(T::from).map_err(serde::de::Error::custom))
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    )*};
}

const SPAN: &str = r"^ *(0|([0-9]*\.?[0-9]+ *[hHmMsS][a-zA-Z]* *)+)$";

spellings! {
    Name(String): name, |name| name, {"type": "string"};
    Command(String): command, |command| command, {"type": "string"};
    Span(Duration): span::parse, span::exact, {"anyOf": [{"type": "string", "pattern": SPAN}, {"const": 0}]};
    /// Longer than 0s.
    Limit(Duration): limit, span::exact, {"type": "string", "pattern": SPAN, "examples": ["30s", "1m30s", "5m"]};
    /// `None` is `never`.
    SpanOrNever(Option<Duration>): span_or_never, |span| span.map_or("never".into(), span::exact),
        {"anyOf": [{"type": "string", "pattern": SPAN}, {"const": 0}, {"const": "never"}]};
    Rate(f64): amount::parse_rate, amount::show_rate, {"type": "string"};
    Cpus(f64): amount::parse_cpus, amount::show_cpus, {"type": "string"};
    Bandwidth(u64): amount::parse_bandwidth, amount::show_bandwidth, {"type": "string"};
    Count(u32): |text| whole(text, 1..=limits::REPEAT), |count| count.to_string(),
        {"type": "integer", "minimum": 1, "maximum": (limits::REPEAT)};
    Restarts(u32): |text| whole(text, 0..=limits::RESTARTS), |count| count.to_string(),
        {"type": "integer", "minimum": 0, "maximum": (limits::RESTARTS)};
    Class(crate::class::Class): class, |class| class.to_string(), {"enum": (crate::class::Class::VARIANTS)};
}

/// Defines an enum of fixed words. The first is the default.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident: $first:ident $($word:ident)*) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "lowercase")]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { #[default] $first, $($word),* }
    };
}
pub(crate) use words;

/// For `skip_serializing_if`, so that a printed fault leaves out its defaults.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub fn name(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("must not be empty".to_owned()),
        name if name.contains(char::is_control) => Err("must be one line, with no control characters".to_owned()),
        name if name.chars().count() > limits::NAME_CHARS => {
            Err(format!("longer than the limit of {} characters", limits::NAME_CHARS))
        }
        name => Ok(name.to_owned()),
    }
}

fn command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the command is empty") } else { Ok(text.to_owned()) }
}

fn limit(text: &str) -> Result<Duration, String> {
    let span = span::parse(text).map_err(|error| error.to_string())?;
    if span.is_zero() { Err("must be longer than 0s".to_owned()) } else { Ok(span) }
}

fn span_or_never(text: &str) -> Result<Option<Duration>, span::SpanError> {
    if text.trim().eq_ignore_ascii_case("never") { Ok(None) } else { span::parse(text).map(Some) }
}

pub fn whole(text: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    let text = text.trim();
    let number = text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("{} is not a whole number from {} to {}", quoted(text), range.start(), range.end()))
}

/// One of a fixed set of words, in any letter case.
pub(super) fn word<'a>(text: &str, words: &[&'a str]) -> Result<&'a str, String> {
    let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(text.trim()));
    word.ok_or_else(|| format!("unknown value {}; {}", quoted(text), hint(text, words)))
}

/// Not by the class's own `Deserialize`, which takes any name from a later release.
fn class(text: &str) -> Result<crate::class::Class, String> {
    let names: Vec<&str> = crate::class::Class::VARIANTS.iter().map(Into::into).collect();
    word(text, &names)?.parse().map_err(|error: strum::ParseError| error.to_string())
}
