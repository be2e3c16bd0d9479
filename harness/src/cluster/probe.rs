//! Trying Services, webhooks, liveness probes and DNS from the nodes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::join_all;
use hickory_proto::op::{Message, Query};
use hickory_proto::rr::{Name, RecordType};
use unkind_core::health::probe::{Answer, Answers, HealthProbe, ProbeTarget};

use super::{Cluster, Node};

/// How many tries one node makes at once.
const AT_ONCE: usize = 32;
/// The API server's Service, under the cluster domain that kind gives every cluster.
const DNS_NAME: &str = "kubernetes.default.svc.cluster.local.";

impl Cluster {
    /// Whether cluster DNS works. A query that times out is sent once more.
    pub async fn probe_dns(&self) -> Answers {
        let objects = [self.store().of_kind("", "Service"), self.store().of_kind("discovery.k8s.io", "EndpointSlice")];
        let probes = Vec::from_iter(HealthProbe::of_dns(&objects.iter().flatten().collect()));
        match self.probe(&probes).await {
            answers if answers.get(HealthProbe::DNS) == Some(&Answer::TimedOut) => self.probe(&probes).await,
            answers => answers,
        }
    }

    /// Every probe gets an answer.
    pub async fn probe(&self, probes: &[HealthProbe]) -> Answers {
        let mut answers: Answers = probes.iter().map(|probe| (probe.key.clone(), Answer::Untried)).collect();
        let on_each_node = self.nodes.iter().map(|node| async move {
            let its_own: Vec<&HealthProbe> = probes.iter().filter(|probe| probe.node == node.name).collect();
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

async fn try_from(node: &Node, probes: &[&HealthProbe]) -> Answers {
    let arguments: Vec<String> = probes.iter().flat_map(|probe| arguments(probe)).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    // A node that is lost is noticed elsewhere.
    let printed = node.run(include_str!("scripts/probe.sh"), &arguments).await.unwrap_or_default();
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

fn arguments(probe: &HealthProbe) -> Vec<String> {
    let (kind, words): (_, Vec<String>) = match &probe.target {
        ProbeTarget::Tcp(address) => ("tcp", vec![address.ip().to_string(), address.port().to_string()]),
        ProbeTarget::Webhook { url, address, authority } => {
            let host = address.map(|ip| if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() });
            ("webhook", vec![url.clone(), host.unwrap_or_default(), authority.clone()])
        }
        ProbeTarget::Http { url, headers } => ("http", [std::slice::from_ref(url), headers].concat()),
        ProbeTarget::Exec { container, command } => {
            ("in_container", [std::slice::from_ref(container), command].concat())
        }
        ProbeTarget::Dns(server) => {
            ("dns", vec![server.to_string(), BASE64_STANDARD.encode(dns_query(server.is_ipv6()))])
        }
    };
    [vec![(words.len() + 2).to_string(), kind.into(), probe.seconds.to_string()], words].concat()
}

/// One recursive question for an A or AAAA record.
fn dns_query(is_ipv6: bool) -> Vec<u8> {
    let name = Name::from_ascii(DNS_NAME).expect("the name is valid");
    let mut message = Message::new();
    message.set_id(1).set_recursion_desired(true);
    message.add_query(Query::query(name, if is_ipv6 { RecordType::AAAA } else { RecordType::A }));
    message.to_vec().expect("one question fits in a message")
}
