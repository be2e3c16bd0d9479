//! Trying Services, webhooks, liveness probes and DNS from the nodes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::join_all;
use unkind_core::health::probe::{Answer, Answers, Probe, Target};

use super::{Cluster, Node};

/// How many tries one node makes at once.
const AT_ONCE: usize = 32;
/// The API server's Service, under the cluster domain that kind gives every cluster.
const DNS_NAME: [&str; 5] = ["kubernetes", "default", "svc", "cluster", "local"];

impl Cluster {
    /// Whether cluster DNS works. A query that times out is sent once more.
    pub async fn probe_dns(&self) -> Answers {
        let objects = [self.store().of_kind("", "Service"), self.store().of_kind("discovery.k8s.io", "EndpointSlice")];
        let probes = Vec::from_iter(Probe::of_dns(&objects.iter().flatten().collect()));
        match self.probe(&probes).await {
            answers if answers.get(Probe::DNS) == Some(&Answer::TimedOut) => self.probe(&probes).await,
            answers => answers,
        }
    }

    /// Every probe gets an answer.
    pub async fn probe(&self, probes: &[Probe]) -> Answers {
        let mut answers: Answers = probes.iter().map(|probe| (probe.key.clone(), Answer::Untried)).collect();
        let on_each_node = self.nodes.iter().map(|node| async move {
            let its_own: Vec<&Probe> = probes.iter().filter(|probe| probe.node == node.name).collect();
            let mut answers = Answers::new();
            for batch in its_own.chunks(AT_ONCE) {
                answers.extend(try_from(node, batch).await);
            }
            answers
        });
        answers.extend(join_all(on_each_node).await.into_iter().flatten());
        answers
    }
}

async fn try_from(node: &Node, probes: &[&Probe]) -> Answers {
    let arguments: Vec<String> = probes.iter().flat_map(|probe| arguments(probe)).collect();
    // Not on docker's command line, where a secret in a probe's header would be logged.
    let Ok(arguments) = shlex::try_join(arguments.iter().map(String::as_str)) else { return Answers::new() };
    let script = format!("set -- {arguments}\n{}", include_str!("scripts/probe.sh"));
    // A node that is lost is noticed elsewhere.
    let printed = node.run(&script, &[]).await.unwrap_or_default();
    let answer = |line: &str| {
        let (index, status) = line.split_once(' ')?;
        let answer = match status {
            "0" => Answer::Passed,
            "1" => Answer::Failed,
            "124" => Answer::TimedOut,
            other => other.parse().map_or(Answer::Untried, Answer::Uncallable),
        };
        Some((probes.get(index.parse::<usize>().ok()?)?.key.clone(), answer))
    };
    printed.lines().filter_map(answer).collect()
}

fn arguments(probe: &Probe) -> Vec<String> {
    let (kind, words): (_, Vec<String>) = match &probe.target {
        Target::Tcp(address) => ("tcp", vec![address.ip().to_string(), address.port().to_string()]),
        Target::Webhook { url, address, authority } => {
            let host = address.map(|ip| if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() });
            ("webhook", vec![url.clone(), host.unwrap_or_default(), authority.clone()])
        }
        Target::Http { url, headers } => ("http", [std::slice::from_ref(url), headers].concat()),
        Target::Exec { container, command } => ("in_container", [std::slice::from_ref(container), command].concat()),
        Target::Dns(server) => ("dns", vec![server.to_string(), BASE64_STANDARD.encode(dns_query(server.is_ipv6()))]),
    };
    [vec![(words.len() + 2).to_string(), kind.into(), probe.seconds.to_string()], words].concat()
}

/// One recursive question for an A or AAAA record (RFC 1035, 4.1).
fn dns_query(is_ipv6: bool) -> Vec<u8> {
    let mut query = vec![0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in DNS_NAME {
        query.push(label.len() as u8);
        query.extend(label.bytes());
    }
    query.extend([0, 0, if is_ipv6 { 28 } else { 1 }, 0, 1]);
    query
}
