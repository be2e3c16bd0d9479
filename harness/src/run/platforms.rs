//! A suite's `platforms`: what its attempts brought onto the nodes, checked once they are over.

use std::time::Instant;

use super::Session;
use crate::images::Catalog;
use crate::platform::Inspector;
use crate::report::Event;
use unkind_core::plan::rerun;
use unkind_core::platform::{PlatformSoftware, Targets};
use unkind_core::results::{AttemptResult, ScenarioResult};
use unkind_core::suite::Suite;

impl Session {
    /// The suite's `images` as the nodes got them. If they could not be had, its attempts have said so.
    pub async fn own_images(&self, suite: &Suite) -> Catalog {
        let shared = &self.shared;
        shared.images.publish(&shared.engine, self.mark(), &suite.images).await.unwrap_or_default()
    }

    /// Adds a scenario for each platform, after the suite's others.
    pub(super) async fn check_platforms(&mut self, suite: &Suite, mut software: PlatformSoftware) {
        let (began, targets) = (Instant::now(), Targets::new(&suite.platforms));
        let options = self.shared.options.clone();
        software.add_nodes(&suite.cluster.config.document, options.node_image.as_deref());
        let checked = Inspector::new().check(&software, &targets, &self.own_images(suite).await).await;
        let attempts: Vec<_> = checked.platforms.iter().map(|platform| platform.attempt(&checked.images)).collect();
        let seconds = began.elapsed().as_secs_f64() / attempts.len() as f64;
        let (report, results) = (&self.shared.report, &mut self.results);
        for (platform, attempt) in targets.platforms.iter().zip(attempts) {
            let attempt = AttemptResult { seconds, number: options.shard.map_or(1, |shard| shard.index), ..attempt };
            let baseline = rerun(suite, &suite.scenarios[0], options.seed, 1, options.node_image.as_deref());
            let mut scenario = ScenarioResult {
                file: suite.file.to_string_lossy().into_owned(),
                line: suite.scenarios[0].line,
                rerun: format!("{baseline} --platform {platform}"),
                attempts: vec![attempt],
                ..ScenarioResult::new(&suite.name, &platform.check_name())
            };
            scenario.settle(true);
            report.on(Event::ScenarioStarted { suite: &suite.name, scenario: &scenario.name, attempts: 0 });
            let last = results.scenarios.iter().rposition(|other| other.suite == suite.name);
            let place = last.map_or(results.scenarios.len(), |last| last + 1);
            results.scenarios.insert(place, scenario);
            report.on(Event::ScenarioFinished { scenario: &results.scenarios[place], results });
        }
    }
}
