//! A fault as one line of YAML, to paste into a suite.

use std::fmt;

use super::{BusyApiServer, BusyMode, Clients, Fault, FaultKind, Protocol, amount};
use crate::span;

/// Any text as a YAML value on one line, quoted unless it is plainly a word.
pub fn yaml_text(text: &str) -> String {
    let word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !["null", "true", "false"].contains(&text.to_ascii_lowercase().as_str());
    if word {
        return text.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        c if c.is_control() || ['\u{feff}', '\u{fffe}', '\u{ffff}'].contains(&c) => format!("\\u{:04x}", c as u32),
        c => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn list(items: &[impl ToString]) -> Option<String> {
    let items: Vec<_> = items.iter().map(|item| yaml_text(&item.to_string())).collect();
    match items.as_slice() {
        [] => None,
        [one] => Some(one.clone()),
        several => Some(format!("[{}]", several.join(", "))),
    }
}

/// A key with no value is at its default, and is left out.
type Keys = Vec<(&'static str, Option<String>)>;

fn keys(kind: &FaultKind) -> Keys {
    match kind {
        FaultKind::SlowLoadBalancer(fault) => vec![
            ("delay", Some(fault.delay.map_or("never".to_owned(), span::exact))),
            ("services", list(&fault.services)),
        ],
        FaultKind::BusyApiServer(fault) => busy_keys(fault),
        FaultKind::HeldPort(fault) => vec![
            ("port", Some(fault.port.to_string())),
            ("protocol", (fault.protocol == Protocol::Udp).then(|| "udp".to_owned())),
            ("nodes", list(&fault.nodes)),
        ],
        FaultKind::SameNode => vec![],
        FaultKind::SlowImagePull(fault) => vec![
            ("delay", fault.delay.map(span::exact)),
            ("bandwidth", fault.bandwidth.map(amount::show_bandwidth)),
            ("rate_limited", fault.rate_limited.then(|| "true".to_owned())),
            ("images", list(&fault.images)),
        ],
        FaultKind::SlowNode(fault) => {
            vec![("cpus", Some(amount::show_cpus(fault.cpus))), ("nodes", list(&fault.nodes))]
        }
    }
}

fn busy_keys(fault: &BusyApiServer) -> Keys {
    let mode = |name: &str| ("mode", Some(name.to_owned()));
    let mut keys = match fault.mode {
        BusyMode::Error { status } => vec![("status", (status != 500).then(|| status.to_string()))],
        BusyMode::Throttle => vec![mode("throttle")],
        BusyMode::Slow { latency } => vec![mode("slow"), ("latency", Some(span::exact(latency)))],
        BusyMode::Reset => vec![mode("reset")],
    };
    let clients = match fault.clients {
        Clients::All => None,
        Clients::Steps => Some("steps"),
        Clients::Pods => Some("pods"),
    };
    keys.extend([
        ("rate", (fault.rate < 1.0).then(|| amount::show_rate(fault.rate))),
        ("clients", clients.map(str::to_owned)),
        ("workloads", list(&fault.workloads)),
        ("verbs", list(&fault.verbs)),
        ("resources", list(&fault.resources)),
    ]);
    keys
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{type: {}", self.kind.name())?;
        let when = [("during", list(&self.during)), ("for", self.lasts.map(span::exact))];
        for (key, value) in keys(&self.kind).into_iter().chain(when) {
            if let Some(value) = value {
                write!(f, ", {key}: {value}")?;
            }
        }
        f.write_str("}")
    }
}
