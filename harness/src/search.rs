//! Making the attempts that `bisect` and `explore` ask for.

use futures::future::try_join_all;
use tokio::time::{Instant, timeout_at};

use crate::cluster::Cluster;
use crate::observe::Logs;
use crate::report::Event;
use crate::run::{Attempt, Session};
use unkind_core::evidence::Evidence;
use unkind_core::results::{Search, Verdict};
use unkind_core::search::{Bisection, ClusterFacts, Exploration, NextAttempt, host_network_pods};

/// Each listening socket: its protocol, its port, and the cgroups of its process, which name the container.
const SOCKETS: &str = r#"
ss --no-header --listening --numeric --tcp --udp --processes | while read -r protocol _ _ _ address _ users; do
  [[ $users =~ pid=([0-9]+) ]] || continue
  echo "$protocol ${address##*:} $(tr '\n' ' ' <"/proc/${BASH_REMATCH[1]}/cgroup" || true)"
done"#;

pub async fn bisect(session: &mut Session, mut bisection: Bisection) {
    session.results = bisection.result(&session.results).into_results();
    while let Some(next) = bisection.next_attempt() {
        bisection.record(&next, attempt(session, &next).await.result);
        publish(session, bisection.result(&session.results));
    }
    session.results.unfinished = false;
    session.results = bisection.result(&session.results).into_results();
}

pub async fn explore(session: &mut Session, mut exploration: Exploration) {
    let began = Instant::now();
    let deadline = began + exploration.budget;
    session.results = exploration.result(&session.results, began.elapsed()).into_results();
    while let Some(next) = exploration.next_attempt(began.elapsed()) {
        if timeout_at(deadline, probe(session, &mut exploration, &next, began)).await.is_err() {
            session.abandon();
            exploration.run_out();
            break;
        }
        publish(session, exploration.result(&session.results, began.elapsed()));
    }
    session.results.unfinished = false;
    session.results = exploration.result(&session.results, began.elapsed()).into_results();
}

fn publish(session: &mut Session, search: Search) {
    session.results = search.into_results();
    session.report.on(Event::AttemptRecorded(&session.results));
}

async fn attempt(session: &mut Session, next: &NextAttempt) -> Attempt {
    let title = next.title();
    session.report.on(Event::ScenarioStarted { suite: &next.suite.name, scenario: &title, attempts: 1 });
    session.options.recovery = next.recovery;
    let mut attempt = session.attempt(&next.suite, &next.scenario, next.number).await;
    attempt.result.setting = next.setting(&attempt.result);
    if !next.is_baseline() {
        session.report.on(Event::Notice(&format!("{title}: {}", attempt.result.effect_in_words())));
    }
    attempt
}

async fn probe(session: &mut Session, exploration: &mut Exploration, next: &NextAttempt, began: Instant) {
    let Attempt { result, evidence, .. } = attempt(session, next).await;
    let mut facts = ClusterFacts::default();
    if let Some(cluster) = session.cluster() {
        facts.on_cgroup_v1 = cluster.engine.info["CgroupVersion"] == "1";
        facts.failed_agent = cluster.api_proxy.failed_agent();
        let is_good_baseline = next.scenario.faults.is_empty() && result.verdict == Verdict::Passed;
        if is_good_baseline && let Err(error) = look_for_ports(&cluster, &evidence, &mut facts).await {
            exploration.notes.push(format!("ports were taken from the pods' settings and logs alone: {error:#}"));
        }
    }
    exploration.record(next, result, &evidence, &facts, began.elapsed());
}

/// Call it while the cluster is as the baseline left it.
async fn look_for_ports(cluster: &Cluster, evidence: &Evidence, facts: &mut ClusterFacts) -> anyhow::Result<()> {
    if host_network_pods(evidence).next().is_none() {
        return Ok(());
    }
    let mut logs = Logs::new(cluster.access.client.clone());
    host_network_pods(evidence).for_each(|pod| logs.fetch(pod, true));
    facts.logs = logs.collect().await.into_iter().map(|log| log.text + "\n").collect();
    facts.sockets = try_join_all(cluster.nodes.iter().map(|node| node.run(SOCKETS, &[]))).await?.join("\n");
    Ok(())
}
