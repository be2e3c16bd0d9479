//! Holding an attempt under a fault to its baseline's end state, less what differs between healthy runs.

use unkind_core::attempt::{self, Conclusion};
use unkind_core::class::Class;
use unkind_core::end_state::{EndState, EndStateTask};
use unkind_core::results::Verdict;
use unkind_core::suite::Scenario;

use super::attempt::{Ended, Order};
use super::job::Job;
use super::session::Shared;
use crate::report::Event;

/// How often an attempt is made anew, after it was stopped for what turned out to be no difference.
const MOST_FALSE_ALARMS: usize = 3;

impl Job {
    /// Never fails: what goes wrong is in the verdict.
    #[tracing::instrument(skip_all, fields(suite = order.suite.name, scenario = order.title, order.number))]
    pub async fn attempt(&mut self, shared: &Shared, order: &Order) -> Ended {
        let Order { suite, scenario, number, .. } = order;
        if order.is_first || shared.jobs > 1 {
            self.report.on(Event::ScenarioStarted { suite: &suite.name, scenario: &order.title, attempts: order.of });
        }
        self.report.on(Event::AttemptStarted { number: *number });
        if !scenario.faults.is_empty() {
            return self.under_faults(shared, order).await;
        }
        let records = order.records_end_state && !shared.baselines.lock().has(suite);
        let ended = self.once(shared, order, if records { EndStateTask::Record } else { EndStateTask::Nothing }).await;
        if let Some(end_state) = ended.end_state() {
            shared.baselines.lock().record(suite, end_state);
        }
        ended
    }

    /// A difference counts once the same steps, under the scenario's name and with no fault, have not shown it.
    async fn under_faults(&mut self, shared: &Shared, order: &Order) -> Ended {
        let scenario = if order.ignores_scenario { "" } else { &order.scenario.name };
        let to_reach = || shared.baselines.lock().to_reach(&order.compared_with, scenario);
        let task = || to_reach().map_or(EndStateTask::Nothing, EndStateTask::Reach);
        for _ in 0..MOST_FALSE_ALARMS {
            let mut ended = self.once(shared, order, task()).await;
            let baseline = match &ended.journal.spec.end_state {
                EndStateTask::Reach(baseline) if has_diverged(&ended.conclusion) => baseline.clone(),
                _ => return ended,
            };
            // A search's pack of faults is split in any case, and each part is then compared again.
            let is_a_pack = order.ignores_scenario && order.scenario.faults.len() > 1;
            if is_a_pack && shared.baselines.lock().was_repeated(&order.compared_with, scenario) {
                return ended;
            }
            if shared.options.keep {
                ended.notes.push("the cluster was reset after this attempt, to run its steps with no fault".into());
            }
            let Some(healthy) = self.without_faults(shared, order, &baseline).await else {
                ended.notes.push(UNCONFIRMED.into());
                return ended;
            };
            shared.baselines.lock().narrow(&order.compared_with, scenario, &healthy);
            if to_reach() == Some(baseline) {
                return ended;
            }
            ended.journal.spec.end_state = task();
            if let Some(conclusion) = attempt::replay(&ended.journal).filter(has_diverged) {
                return Ended { conclusion, ..ended };
            }
            self.report.on(Event::Notice(&format!("{} differs so with no fault too; starting it over", order.title)));
        }
        // Each healthy run was unlike all before it, so there is nothing to hold this one to.
        self.once(shared, order, EndStateTask::Nothing).await
    }

    async fn without_faults(&mut self, shared: &Shared, order: &Order, baseline: &EndState) -> Option<EndState> {
        let notice = format!("{} ended unlike the baseline; running its steps with no fault, to compare", order.title);
        self.report.on(Event::Notice(&notice));
        let scenario = Scenario { faults: Vec::new(), ..order.scenario.clone() };
        let healthy = Order::new(order.suite.clone(), scenario, order.number);
        self.once(shared, &healthy, EndStateTask::Repeat(baseline.clone())).await.end_state()
    }
}

const UNCONFIRMED: &str = "the scenario's steps did not pass with no fault, so the baseline alone was compared";

fn has_diverged(conclusion: &Conclusion) -> bool {
    let mut problems = conclusion.evidence.problems.iter();
    conclusion.result.verdict == Verdict::Failed && problems.any(|problem| problem.class == Some(Class::StateDiverged))
}
