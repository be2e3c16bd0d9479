//! Whether `--jobs auto` gains by another cluster.

use crate::suite::Suite;

/// No new cluster is ready sooner, however quickly a kept one was.
const QUICKEST_CLUSTER: f64 = 20.0;
/// A new cluster is waited for, slows the others while it starts, and has to be removed.
const COST_IN_STARTS: f64 = 1.5;
/// With no core to itself it takes longer to start, and gains only while the others wait.
const CROWDED_COST_IN_STARTS: f64 = 2.5;
/// Few steps that install or change something take less.
const QUICKEST_STEP: f64 = 1.0;
/// Linux counts inotify instances by user, so all nodes and the engine share root's.
const INOTIFY_OF_THE_MACHINE: u64 = 32;
const INOTIFY_OF_A_CLUSTER: u64 = 48;
const INOTIFY_OF_A_WORKER: u64 = 24;
/// Linux's own, which stands in until a node has read the real one.
const USUAL_INOTIFY_LIMIT: u64 = 128;

/// How long things have taken in this run, in seconds.
#[derive(Default)]
pub struct Pace {
    cores: usize,
    has_nodes: bool,
    slowest_start: f64,
    first_attempt_at: Option<f64>,
    attempts: u32,
    seconds_in_attempts: f64,
    /// `fs.inotify.max_user_instances`, as a node sees it. Nodes past it do not start.
    pub inotify_limit: Option<u64>,
}

/// The attempts that have not started.
#[derive(Clone, Copy, Default)]
pub struct WorkLeft {
    pub attempts: usize,
    /// What one job would need for them at least, where their faults and steps say so.
    pub seconds: f64,
}

/// What an attempt should take at least, before any has been timed.
pub fn least_seconds(suite: &Suite) -> f64 {
    let health_checks = suite.steps.iter().filter(|step| step.healthy).count();
    suite.steps.len() as f64 * QUICKEST_STEP + health_checks as f64 * suite.healthy.stable_for.as_secs_f64()
}

impl Pace {
    pub fn new(cores: usize) -> Self {
        Self { cores, ..Self::default() }
    }

    /// kind has made a cluster. From now until its first attempt, that cluster mostly waits.
    pub fn nodes_are_made(&mut self) {
        self.has_nodes = true;
    }

    /// An attempt begins, having waited so long for its cluster.
    pub fn began(&mut self, now: f64, waited: f64) {
        self.has_nodes = true;
        self.slowest_start = self.slowest_start.max(waited);
        self.first_attempt_at.get_or_insert(now);
    }

    pub fn ended(&mut self, seconds: f64) {
        self.attempts += 1;
        self.seconds_in_attempts += seconds;
    }

    /// So many `clusters` are there or on their way.
    pub fn wants_another_cluster(&self, now: f64, suite: &Suite, left: WorkLeft, clusters: usize) -> bool {
        let each = match self.attempts {
            0 => self.first_attempt_at.map_or(0.0, |first_at| now - first_at),
            attempts => self.seconds_in_attempts / f64::from(attempts),
        };
        let time_left = left.seconds.max(each * left.attempts as f64) / clusters as f64;
        let workers =
            suite.cluster.config.document["nodes"].as_array().map_or(0, |nodes| nodes.len().saturating_sub(1));
        let inotify_each = INOTIFY_OF_A_CLUSTER + INOTIFY_OF_A_WORKER * workers as u64;
        let inotify = INOTIFY_OF_THE_MACHINE + inotify_each * (clusters as u64 + 1);
        let cost_in_starts = if clusters < self.cores { COST_IN_STARTS } else { CROWDED_COST_IN_STARTS };
        // One that started beside the first would put off the first result by more than it gains.
        self.has_nodes
            && time_left > cost_in_starts * self.slowest_start.max(QUICKEST_CLUSTER)
            && inotify <= self.inotify_limit.unwrap_or(USUAL_INOTIFY_LIMIT)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn suite(nodes: usize) -> Suite {
        let text = "{version: 1, name: s, steps: [{name: i, run: x}]}";
        let mut suite = crate::suite::parse(text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0);
        suite.cluster.config.document["nodes"] = json!(vec![json!({}); nodes]);
        suite
    }

    fn attempts(attempts: usize) -> WorkLeft {
        WorkLeft { attempts, seconds: 0.0 }
    }

    fn after_a_start_of(seconds: f64) -> Pace {
        let mut pace = Pace { inotify_limit: Some(1024), ..Pace::new(2) };
        pace.began(seconds, seconds);
        pace
    }

    #[test]
    fn a_few_short_installs_stay_on_one_cluster() {
        let mut pace = after_a_start_of(25.0);
        assert!(!pace.wants_another_cluster(33.0, &suite(1), attempts(3), 1));
        pace.ended(9.0);
        assert!(!pace.wants_another_cluster(35.0, &suite(1), attempts(2), 1));
    }

    #[test]
    fn long_waits_get_more_clusters_before_the_first_is_over() {
        let pace = after_a_start_of(25.0);
        let wanted = |now, clusters| pace.wants_another_cluster(now, &suite(1), attempts(8), clusters);
        assert_eq!([wanted(26.0, 1), wanted(31.0, 1), wanted(35.0, 2), wanted(45.0, 2)], [false, true, false, true]);
    }

    #[test]
    fn work_that_is_known_to_be_long_gets_a_second_cluster_as_soon_as_the_first_has_its_nodes() {
        let wanted = |pace: &Pace, seconds, clusters| {
            pace.wants_another_cluster(14.0, &suite(1), WorkLeft { attempts: 9, seconds }, clusters)
        };
        let mut pace = Pace::new(2);
        assert!(!wanted(&pace, 300.0, 1));
        pace.nodes_are_made();
        assert_eq!([wanted(&pace, 300.0, 1), wanted(&pace, 0.0, 1), wanted(&pace, 300.0, 2)], [true, false, false]);
    }

    #[test]
    fn the_default_limit_of_inotify_carries_two_small_clusters_or_one_with_workers() {
        let pace = Pace { inotify_limit: Some(128), ..after_a_start_of(25.0) };
        let wanted = |nodes, clusters| pace.wants_another_cluster(500.0, &suite(nodes), attempts(100), clusters);
        assert_eq!([wanted(1, 1), wanted(1, 2), wanted(3, 1)], [true, false, false]);
    }
}
