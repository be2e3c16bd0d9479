//! One item of `faults`.

use std::num::NonZeroU16;

use super::field::{Field, Table};
use super::steps::Steps;
use crate::suite::problem::{hint, quoted};
use crate::suite::{
    BusyApiServer, BusyMode, Clients, Fault, FaultKind, HeldPort, Pattern, Protocol, SlowImagePull, SlowLoadBalancer,
    SlowNode, Step, amount,
};

/// What a fault can name.
pub struct Targets<'a> {
    pub steps: &'a Steps,
    /// `None` when the kind config is at fault.
    pub nodes: Option<&'a [String]>,
}

type ReadKind = fn(Table<'_>, &Targets<'_>) -> Option<FaultKind>;

/// Each `type`, with its own keys and their reader.
const TYPES: [(&str, &[&str], ReadKind); 6] = [
    ("slow-load-balancer", &["delay", "services"], slow_load_balancer),
    (
        "busy-api-server",
        &["mode", "status", "latency", "rate", "clients", "workloads", "verbs", "resources"],
        busy_api_server,
    ),
    ("held-port", &["port", "protocol", "nodes"], held_port),
    ("same-node", &[], |_, _| Some(FaultKind::SameNode)),
    ("slow-image-pull", &["delay", "bandwidth", "rate_limited", "images"], slow_image_pull),
    ("slow-node", &["cpus", "nodes"], slow_node),
];
const SHARED_KEYS: &[&str] = &["type", "during", "for"];
const VERBS: &[&str] = &["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

pub fn read(item: Field<'_>, targets: &Targets<'_>) -> Option<Fault> {
    let table = item.mapping()?;
    let during = table.list("during", |field| step_name(field, targets.steps));
    let lasts = table.read("for", Field::nonzero_span);
    let typed = table.require("type", "slow-load-balancer").and_then(|field| field.word(&TYPES.map(|row| row.0)));
    let Some((name, keys, read_kind)) = TYPES.iter().find(|row| Some(row.0) == typed) else {
        let mut any_type = [SHARED_KEYS, &TYPES.map(|row| row.1).concat()].concat();
        any_type.sort_unstable();
        any_type.dedup();
        table.allow("a fault", &any_type);
        return None;
    };
    table.allow(name, &[SHARED_KEYS, keys].concat());
    Some(Fault { kind: read_kind(table, targets)?, during, lasts })
}

fn step_name(field: Field<'_>, steps: &Steps) -> Option<String> {
    let name = field.name()?;
    let named = |step: &Step| step.name == name;
    let all = || steps.main.iter().chain(&steps.teardown);
    match all().find(|step| named(step)) {
        Some(step) if step.precondition => {
            field.refuse(format_args!("{} is a precondition, which is never faulted", quoted(&name)))
        }
        Some(_) => Some(name),
        None if steps.setup.iter().any(named) => {
            field.refuse(format_args!("{} is part of setup, which is never faulted", quoted(&name)))
        }
        // The lack of steps has been reported.
        None if steps.main.is_empty() => None,
        None => {
            let open = all().filter(|step| !step.precondition && !step.name.is_empty());
            let known: Vec<_> = open.map(|step| step.name.as_str()).collect();
            field.refuse(format_args!("no step is named {}; {}", quoted(&name), hint(&name, &known)))
        }
    }
}

/// Globs over the names of Kubernetes objects and resources, which are in lower case.
fn patterns(table: Table<'_>, key: &str) -> Vec<Pattern> {
    table.list(key, |item| item.pattern(str::to_lowercase))
}

fn slow_load_balancer(table: Table<'_>, _: &Targets<'_>) -> Option<FaultKind> {
    let services = patterns(table, "services");
    let field = table.require("delay", "30s")?;
    let delay = if field.text()?.trim().eq_ignore_ascii_case("never") { None } else { Some(field.span()?) };
    Some(FaultKind::SlowLoadBalancer(SlowLoadBalancer { delay, services }))
}

fn busy_api_server(table: Table<'_>, _: &Targets<'_>) -> Option<FaultKind> {
    let clients = match table.read("clients", |field| field.word(&["all", "steps", "pods"])) {
        Some("steps") => Clients::Steps,
        Some("pods") => Clients::Pods,
        _ => Clients::All,
    };
    Some(FaultKind::BusyApiServer(BusyApiServer {
        rate: table.read("rate", |field| field.parse(amount::parse_rate)).unwrap_or(1.0),
        clients,
        workloads: patterns(table, "workloads"),
        verbs: table.list("verbs", |item| item.word(VERBS).map(str::to_owned)),
        resources: patterns(table, "resources"),
        mode: busy_mode(table)?,
    }))
}

fn busy_mode(table: Table<'_>) -> Option<BusyMode> {
    let mode = match table.get("mode") {
        Some(field) => field.word(&["error", "throttle", "slow", "reset"])?,
        None => "error",
    };
    for (key, owner) in [("status", "error"), ("latency", "slow")] {
        if let Some(field) = table.get(key).filter(|_| mode != owner) {
            field.flag(format_args!("has no effect in mode {mode}; write `mode: {owner}`, or remove it"));
        }
    }
    Some(match mode {
        "throttle" => BusyMode::Throttle,
        "slow" => BusyMode::Slow { latency: table.require("latency", "2s")?.span()? },
        "reset" => BusyMode::Reset,
        _ => BusyMode::Error { status: table.read("status", status).unwrap_or(500) },
    })
}

fn status(field: Field<'_>) -> Option<u16> {
    match field.whole(100..=599)? {
        status @ (500 | 503 | 504) => Some(status as u16),
        429 => field.refuse("for 429, write `mode: throttle` instead"),
        _ => field.refuse("must be 500, 503 or 504"),
    }
}

fn held_port(table: Table<'_>, targets: &Targets<'_>) -> Option<FaultKind> {
    let port = table.require("port", "9104").and_then(|field| NonZeroU16::new(field.whole(1..=65535)? as u16));
    let udp = table.read("protocol", |field| field.word(&["tcp", "udp"])) == Some("udp");
    let all = targets.nodes?;
    let nodes = table.get("nodes").map_or_else(|| all.to_vec(), |field| nodes(field, all));
    Some(FaultKind::HeldPort(HeldPort {
        port: port?,
        protocol: if udp { Protocol::Udp } else { Protocol::Tcp },
        nodes,
    }))
}

fn slow_image_pull(table: Table<'_>, _: &Targets<'_>) -> Option<FaultKind> {
    let limited = table.get("rate_limited").map(Field::boolean);
    let may_be_limited = limited.map_or(table.attempts("rate_limited"), |limited| limited != Some(false));
    if !(table.attempts("delay") || table.attempts("bandwidth") || may_be_limited) {
        table.whole.flag("this slow-image-pull does nothing; add delay, bandwidth or `rate_limited: true`");
    }
    Some(FaultKind::SlowImagePull(SlowImagePull {
        delay: table.read("delay", Field::span),
        bandwidth: table.read("bandwidth", |field| field.parse(amount::parse_bandwidth)),
        rate_limited: limited.flatten().unwrap_or(false),
        images: table.list("images", |item| item.pattern(str::to_owned)),
    }))
}

fn slow_node(table: Table<'_>, targets: &Targets<'_>) -> Option<FaultKind> {
    let cpus = table.require("cpus", "0.25").and_then(|field| field.parse(amount::parse_cpus));
    let all = targets.nodes?;
    // Slowing the control plane slows the API server as well, so it is spared where there are workers.
    let workers: Vec<_> = all.iter().filter(|node| node.starts_with("worker")).cloned().collect();
    let nodes = match table.get("nodes") {
        Some(field) => nodes(field, all),
        None if workers.is_empty() => all.to_vec(),
        None => workers,
    };
    Some(FaultKind::SlowNode(SlowNode { cpus: cpus?, nodes }))
}

fn nodes(field: Field<'_>, all: &[String]) -> Vec<String> {
    if field.is_empty_list() {
        field.flag("the list is empty; name a node, or leave the key out");
    }
    let mut patterns = Vec::new();
    for item in field.items() {
        let Some(pattern) = item.pattern(|text| match text.to_lowercase().as_str() {
            "all" => "*".to_owned(),
            "workers" => "worker*".to_owned(),
            name => name.to_owned(),
        }) else {
            continue;
        };
        if !all.iter().any(|node| pattern.matches(node)) {
            let typed = quoted(item.text().unwrap_or_default());
            item.flag(format_args!("{typed} matches no node; the kind config has {}", all.join(", ")));
        }
        patterns.push(pattern);
    }
    all.iter().filter(|node| patterns.iter().any(|pattern| pattern.matches(node))).cloned().collect()
}
