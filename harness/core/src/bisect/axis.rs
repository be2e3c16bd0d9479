//! One key of one fault, as a quantity that can be varied.

use std::str::FromStr;

use strum::VariantNames;

use crate::key::Key;
use crate::suite::{Fault, hint};

impl Key {
    /// The fault with this key at `value`, if it has the key.
    fn set(self, fault: &Fault, value: f64) -> Option<Fault> {
        fault.with(&self.to_string(), &self.unit().show(value))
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
        let (one, other) = (key.unit().parse(low)?, key.unit().parse(high)?);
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
    pub fn find(vary: &Vary, faults: &[Fault]) -> Result<Self, String> {
        let key = vary.key;
        if faults.is_empty() {
            return Err("the scenario has no fault to vary: name another".into());
        }
        let of_type = |fault: &Fault| vary.r#type.as_ref().is_none_or(|name| name == fault.kind.name());
        // That key would turn any other `kill-pod` into another fault.
        let is_meant =
            |fault: &Fault| key != Key::AfterWrites || fault.kind.name() != "kill-pod" || fault.kills_after_writes();
        let fits =
            |(_, fault): &(usize, &Fault)| of_type(fault) && is_meant(fault) && key.set(fault, vary.high).is_some();
        let listed = || faults.iter().map(Fault::to_string).collect::<Vec<_>>().join(", ");
        match faults.iter().enumerate().filter(fits).collect::<Vec<_>>()[..] {
            [(fault, _)] => Ok(Self { fault, key }),
            [] => {
                let (r#type, mode) =
                    (vary.r#type.as_deref().unwrap_or("fault"), ", which needs `mode: slow` or `stale`");
                let needs = if key == Key::Latency { mode } else { "" };
                Err(format!("the scenario has no {type} with the key {key}{needs}; it has {}", listed()))
            }
            [(_, first), (_, second), ..] if first.kind.name() != second.kind.name() => {
                Err(format!("several faults have the key {key}: say which, as in {}.{key}", first.kind.name()))
            }
            _ => Err(format!(
                "several faults of one type have the key {key}: give the one to vary a scenario of its own"
            )),
        }
    }

    /// Whether at this value there is no fault at all, and so nothing that could hit.
    pub fn is_off(&self, value: f64) -> bool {
        value == 0.0 && matches!(self.key, Key::Rate | Key::For | Key::Times | Key::AfterWrites)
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

    fn varied(faults: &str, vary: &str, value: f64) -> Result<String, String> {
        let text = format!(
            "{{version: 1, name: s, steps: [{{name: i, run: x}}], scenarios: [{{name: s, faults: {faults}}}]}}"
        );
        let suites = crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap();
        let faults = &suites[0].scenarios[1].faults;
        let axis = Axis::find(&vary.parse()?, faults)?;
        Ok(axis.faults_at(faults, value).iter().map(Fault::to_string).collect())
    }

    #[test]
    fn each_key_reaches_its_fault() {
        for (faults, vary, value, expected) in [
            ("{type: slow-load-balancer, delay: never}", "delay=0s..5m", 9.5, "delay: 9.5s"),
            ("{type: slow-image-pull, delay: 1s}", "bandwidth=1kB/s..1MB/s", 2e4, "delay: 1s, bandwidth: 20kB/s"),
            ("{type: busy-api-server, mode: slow, latency: 1s}", "latency=0..9s", 3.0, "latency: 3s"),
            ("{type: busy-api-server}", "rate=0..100%", 0.25, "rate: 0.25"),
            ("{type: kill-pod}", "times=0..9", 3.0, "times: 3"),
            ("{type: kill-pod}", "after=0..9s", 0.5, "after: 0.5s"),
            ("{type: interrupt-step}", "after_writes=1..40", 12.0, "after_writes: 12"),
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
        assert!(varied(faults, "delay=0s..9s", 5.0).unwrap_err().contains("slow-load-balancer.delay"));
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
            let error = varied("[{type: busy-api-server}]", vary, 1.0).unwrap_err();
            assert!(error.contains(cause), "{vary}: {error}");
        }
    }
}
