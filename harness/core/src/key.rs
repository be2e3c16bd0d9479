//! The keys of faults that a search can vary, and the units of their values.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::format::{amount, limits, spelling};
use crate::span;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Key {
    Delay,
    Latency,
    For,
    Rate,
    Bandwidth,
    Cpus,
    After,
    Times,
    #[serde(rename = "after_writes")]
    #[strum(serialize = "after_writes")]
    AfterWrites,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Seconds,
    Fraction,
    BytesPerSecond,
    Cpus,
    Count,
}

impl Key {
    pub fn unit(self) -> Unit {
        match self {
            Self::Delay | Self::Latency | Self::For | Self::After => Unit::Seconds,
            Self::Times | Self::AfterWrites => Unit::Count,
            Self::Rate => Unit::Fraction,
            Self::Bandwidth => Unit::BytesPerSecond,
            Self::Cpus => Unit::Cpus,
        }
    }
}

impl Unit {
    pub fn parse(self, text: &str) -> Result<f64, String> {
        let value = match self {
            Self::Seconds => {
                span::parse(text).map(|time| time.as_millis() as f64 / 1e3).map_err(|error| error.to_string())
            }
            Self::Fraction => amount::parse_rate(text).map_err(|error| error.to_string()),
            Self::BytesPerSecond => {
                amount::parse_bandwidth(text).map(|bytes| bytes as f64).map_err(|error| error.to_string())
            }
            Self::Count => spelling::whole(text, 0..=limits::REPEAT).map(f64::from),
            Self::Cpus => amount::parse_cpus(text).map_err(|error| error.to_string()),
        };
        value.map_err(|why| format!("{text:?}: {why}"))
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Seconds => span::exact(Duration::from_millis((value * 1e3).round() as u64)),
            Self::Fraction => amount::show_rate(value),
            Self::BytesPerSecond => amount::show_bandwidth(value as u64),
            Self::Count => value.round().to_string(),
            Self::Cpus => amount::show_cpus(value),
        }
    }

    pub fn less_is_harsher(self) -> bool {
        matches!(self, Self::BytesPerSecond | Self::Cpus)
    }

    /// The nearest value that a suite can spell.
    pub fn round(self, value: f64) -> f64 {
        let steps = match self {
            Self::Seconds => 1e3,
            Self::Fraction | Self::Cpus => 1e6,
            Self::BytesPerSecond | Self::Count => 1.0,
        };
        (value * steps).round() / steps
    }
}
