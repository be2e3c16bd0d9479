//! One key of one fault, as a quantity that can be varied.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use strum::VariantNames;

use unkind_core::span;
use unkind_core::suite::{Fault, amount, hint};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Key {
    Delay,
    Latency,
    For,
    Rate,
    Bandwidth,
    Cpus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Seconds,
    Fraction,
    BytesPerSecond,
    Cpus,
}

impl Key {
    pub fn unit(self) -> Unit {
        match self {
            Self::Delay | Self::Latency | Self::For => Unit::Seconds,
            Self::Rate => Unit::Fraction,
            Self::Bandwidth => Unit::BytesPerSecond,
            Self::Cpus => Unit::Cpus,
        }
    }

    /// The fault with this key at `value`, if it has the key.
    fn set(self, fault: &Fault, value: f64) -> Option<Fault> {
        fault.with(&self.to_string(), &self.unit().show(value))
    }
}

impl Unit {
    pub fn parse(self, text: &str) -> Result<f64> {
        let value = match self {
            Self::Seconds => span::parse(text).map(|time| time.as_millis() as f64 / 1e3).map_err(|it| anyhow!(it)),
            Self::Fraction => amount::parse_rate(text).map_err(|it| anyhow!(it)),
            Self::BytesPerSecond => amount::parse_bandwidth(text).map(|it| it as f64).map_err(|it| anyhow!(it)),
            Self::Cpus => amount::parse_cpus(text).map_err(|it| anyhow!(it)),
        };
        value.with_context(|| format!("{text:?}"))
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Seconds => span::exact(Duration::from_millis((value * 1e3).round() as u64)),
            Self::Fraction => amount::show_rate(value),
            Self::BytesPerSecond => amount::show_bandwidth(value as u64),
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
            Self::BytesPerSecond => 1.0,
        };
        (value * steps).round() / steps
    }
}

/// `[TYPE.]KEY=LOW..HIGH`
#[derive(Debug, Clone, PartialEq)]
pub struct Vary {
    r#type: Option<String>,
    pub key: Key,
    pub low: f64,
    pub high: f64,
}

impl FromStr for Vary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "write KEY=LOW..HIGH, as in delay=0s..5m";
        let (name, range) = text.split_once('=').ok_or(form)?;
        let (low, high) = range.split_once("..").ok_or(form)?;
        let (r#type, key) = name.trim().rsplit_once('.').map_or((None, name.trim()), |(of, key)| (Some(of), key));
        let key: Key = key.parse().map_err(|_| format!("{key:?} cannot be varied; {}", hint(key, Key::VARIANTS)))?;
        let read = |text| key.unit().parse(text).map_err(|error| format!("{error:#}"));
        let (one, other) = (read(low)?, read(high)?);
        if one == other {
            return Err("LOW and HIGH are the same, so there is nothing to search".into());
        }
        Ok(Self { r#type: r#type.map(str::to_lowercase), key, low: one.min(other), high: one.max(other) })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    /// Which of the scenario's faults.
    pub fault: usize,
    pub key: Key,
}

impl Axis {
    /// The one fault that `vary` can mean.
    pub fn find(vary: &Vary, faults: &[Fault]) -> Result<Self> {
        let key = vary.key;
        ensure!(!faults.is_empty(), "the scenario has no fault to vary: name another");
        let of_type = |fault: &Fault| vary.r#type.as_ref().is_none_or(|name| name == fault.kind.name());
        let fits = |(_, fault): &(usize, &Fault)| of_type(fault) && key.set(fault, vary.high).is_some();
        let listed = || faults.iter().map(Fault::to_string).collect::<Vec<_>>().join(", ");
        match faults.iter().enumerate().filter(fits).collect::<Vec<_>>()[..] {
            [(fault, _)] => Ok(Self { fault, key }),
            [] => {
                let (r#type, mode) = (vary.r#type.as_deref().unwrap_or("fault"), ", which needs `mode: slow`");
                let needs = if key == Key::Latency { mode } else { "" };
                bail!("the scenario has no {type} with the key {key}{needs}; it has {}", listed())
            }
            [(_, first), (_, second), ..] if first.kind.name() != second.kind.name() => {
                bail!("several faults have the key {key}: say which, as in {}.{key}", first.kind.name())
            }
            _ => bail!("several faults of one type have the key {key}: give the one to vary a scenario of its own"),
        }
    }

    /// Whether at this value there is no fault at all, and so nothing that could hit.
    pub fn is_off(&self, value: f64) -> bool {
        value == 0.0 && matches!(self.key, Key::Rate | Key::For)
    }

    pub fn faults_at(&self, faults: &[Fault], value: f64) -> Vec<Fault> {
        let mut faults = faults.to_vec();
        match self.key.set(&faults[self.fault], value).filter(|_| !self.is_off(value)) {
            Some(varied) => faults[self.fault] = varied,
            None => drop(faults.remove(self.fault)),
        }
        faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn varied(faults: &str, vary: &str, value: f64) -> Result<String> {
        let text = format!(
            "{{version: 1, name: s, steps: [{{name: i, run: x}}], scenarios: [{{name: s, faults: {faults}}}]}}"
        );
        let suites = unkind_core::suite::parse(&text, "s.yaml".as_ref(), &Default::default())?;
        let faults = &suites[0].scenarios[1].faults;
        let axis = Axis::find(&vary.parse().map_err(anyhow::Error::msg)?, faults)?;
        Ok(axis.faults_at(faults, value).iter().map(Fault::to_string).collect())
    }

    #[test]
    fn each_key_reaches_its_fault() {
        for (faults, vary, value, expected) in [
            ("{type: slow-load-balancer, delay: never}", "delay=0s..5m", 9.5, "delay: 9.5s"),
            ("{type: slow-image-pull, delay: 1s}", "bandwidth=1kB/s..1MB/s", 2e4, "delay: 1s, bandwidth: 20kB/s"),
            ("{type: busy-api-server, mode: slow, latency: 1s}", "latency=0..9s", 3.0, "latency: 3s"),
            ("{type: busy-api-server}", "rate=0..100%", 0.25, "rate: 0.25"),
            ("{type: held-port, port: 80}", "for=1s..1m", 2.0, "for: 2s"),
            ("{type: slow-node, cpus: 1}", "cpus=2..0.1", 0.5, "cpus: 0.5"),
        ] {
            let shown = varied(&format!("[{faults}]"), vary, value).unwrap();
            assert!(shown.contains(expected), "{shown}");
        }
    }

    #[test]
    fn a_key_that_two_faults_have_needs_its_type() {
        let faults = "[{type: slow-load-balancer, delay: 1s}, {type: slow-image-pull, delay: 2s}]";
        assert!(varied(faults, "delay=0s..9s", 5.0).unwrap_err().to_string().contains("slow-load-balancer.delay"));
        assert_eq!(
            varied(faults, "slow-image-pull.delay=0s..9s", 5.0).unwrap(),
            "{type: slow-load-balancer, delay: 1s}{type: slow-image-pull, delay: 5s}"
        );
    }

    #[test]
    fn a_rate_of_zero_is_no_fault() {
        assert_eq!(varied("[{type: busy-api-server}]", "rate=0..1", 0.0).unwrap(), "");
    }

    #[test]
    fn a_bad_range_is_refused_with_its_cause() {
        for (vary, cause) in [
            ("delay", "KEY=LOW..HIGH"),
            ("dealy=0s..1s", "delay"),
            ("delay=0..30", "has no unit"),
            ("delay=1m..60s", "the same"),
            ("latency=0s..1s", "mode: slow"),
        ] {
            let error = varied("[{type: busy-api-server}]", vary, 1.0).unwrap_err().to_string();
            assert!(error.contains(cause), "{vary}: {error}");
        }
    }
}
