//! One attempt, from a clean cluster to its verdict and its evidence.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Result, anyhow};

use super::ground::NotReady;
use super::trial::{Stumble, Trial};
use super::{Event, Session, aftermath};
use crate::diagnose::{self, Class};
use crate::evidence::{self, Evidence, Failure, Mask, Moment};
use crate::faults::Faults;
use crate::results::{AttemptResult, Leg, Verdict};
use crate::suite::{Scenario, Suite, slug};

const CLUSTER_SETUP: &str = "cluster-setup";
const PRECONDITION: &str = "precondition";
const HARNESS: &str = "harness";
const NOT_HIT: &str = "fault-not-hit";

/// How much of the timeline, and of a failed step's output, goes into the results.
const MOMENTS: usize = 120;
const OUTPUT_LINES: usize = 40;
const OUTPUT_BYTES: usize = 8 << 10;

pub struct Attempt {
    pub result: AttemptResult,
    pub evidence: Evidence,
    /// No step ran, and another attempt would end the same way.
    pub hopeless: bool,
}

/// The ground gave way, or the harness failed: the class of the error, and what happened.
type Mishap = (&'static str, anyhow::Error);

impl Session {
    /// Never fails: what goes wrong is in the verdict.
    pub async fn attempt(&mut self, suite: &Suite, scenario: &Scenario, number: u32) -> Attempt {
        self.report.on(Event::AttemptStarted { number });
        let ready = self.ground.make_ready(suite, scenario, number).await;
        self.learn_leg();
        let folder = format!("{}/{}/{}/{number}", self.results.label(), slug(&suite.name), slug(&scenario.name));
        // Evidence from an earlier run into the same folder would be taken for this one's.
        let _ = std::fs::remove_dir_all(self.options.out.join(&folder));
        let mut attempt = match ready {
            Ok(()) => self.try_steps(suite, scenario, number, &folder).await,
            Err(not_ready) => self.not_begun(not_ready, &folder).await,
        };
        attempt.result.number = number;
        self.report.on(Event::AttemptFinished(&attempt.result));
        attempt
    }

    /// The first cluster names the leg.
    fn learn_leg(&mut self) {
        let platform = self.ground.clusters.live().and_then(|live| live.cluster.platform());
        if let Some((arch, version)) = platform.filter(|_| !self.leg_known) {
            (self.results.leg, self.leg_known) = (Leg::new(&arch, Some(&version), self.options.leg.as_deref()), true);
        }
    }

    async fn not_begun(&mut self, why: NotReady, folder: &str) -> Attempt {
        let mut attempt = match why {
            NotReady::Cluster(error) => self.mishap((CLUSTER_SETUP, error), Evidence::default(), &[], folder).await,
            NotReady::Images(error) => {
                let result = AttemptResult::with(Verdict::Error, HARNESS, format!("{error:#}"));
                Attempt { result, evidence: Evidence::default(), hopeless: true }
            }
            NotReady::Setup(evidence) => self.failure(*evidence, &[], folder).into_error(CLUSTER_SETUP, "setup"),
            NotReady::Mismatch(failure) => {
                let evidence = Evidence { version: evidence::VERSION, failure: Some(failure), ..Evidence::default() };
                self.failure(evidence, &[], folder)
            }
        };
        attempt.hopeless = true;
        attempt
    }

    async fn try_steps(&mut self, suite: &Suite, scenario: &Scenario, number: u32, folder: &str) -> Attempt {
        let (report, mark) = (self.report.clone(), self.ground.claim.record().id.clone());
        let live = self.ground.clusters.live().expect("the ground was made ready");
        live.used = true;
        let (cluster, shell) = (live.cluster.clone(), live.shell(suite, &scenario.name, number, &mark));
        let mut trial = Trial::begin(cluster.clone(), suite, &*report, &shell, false);
        let seed = BuildHasherDefault::<DefaultHasher>::default().hash_one((
            self.results.seed,
            &suite.name,
            &scenario.name,
            number,
        ));
        // Kept in the session, so that they can still be lifted when this future is dropped by a signal.
        let faults = self.faults.insert(Faults::new(cluster.clone(), &scenario.faults, trial.clock, seed));

        let supply = &self.ground.supply;
        let registry_lost = || (HARNESS, anyhow!("the image registry's container stopped answering"));
        let outcome = tokio::select! {
            outcome = run(&mut trial, suite, faults) => outcome.map_err(|error| (HARNESS, error)),
            lost = cluster.lost() => Err((CLUSTER_SETUP, anyhow!(lost))),
            () = supply.lost() => Err(registry_lost()),
        };
        let lifted = faults.lift_all().await.map_err(|error| (HARNESS, error));
        let mut outcome = outcome.and_then(|outcome| lifted.map(|()| outcome));
        if matches!(outcome, Ok((Some(_), _)) | Err((HARNESS, _))) {
            // A failure counts against the software, or the harness, only if what they stood on was sound.
            if let Err(error) = cluster.check_ground().await {
                outcome = Err((CLUSTER_SETUP, error));
            } else if !supply.is_alive().await {
                outcome = Err(registry_lost());
            }
        }
        let faults = self.faults.take().expect("they were put there above");
        let moments = [&trial.moments[..], &faults.moments].concat();

        let mut attempt = match outcome {
            Err(mishap) => self.mishap(mishap, trial.evidence(None, Vec::new()).await, &moments, folder).await,
            Ok((None, evidence)) => survived(evidence, &faults),
            Ok((Some(stumble), evidence)) if stumble.step.precondition => {
                self.failure(evidence, &moments, folder).into_error(PRECONDITION, "the precondition")
            }
            Ok((Some(stumble), evidence)) => {
                let mut attempt = self.failure(evidence, &moments, folder);
                let result = &mut attempt.result;
                if let Some(diagnosis) =
                    result.diagnosis.as_ref().filter(|_| self.options.recovery && result.verdict == Verdict::Failed)
                {
                    let recovered = tokio::select! {
                        recovered = trial.recover(&stumble, diagnosis, !faults.is_empty()) => recovered,
                        lost = cluster.lost() => Err(anyhow!(lost)),
                        () = self.ground.supply.lost() => Err(registry_lost().1),
                    };
                    match recovered {
                        Ok((recovery, detail)) => {
                            (result.recovery, result.recovery_detail) = (Some(recovery), Some(detail))
                        }
                        Err(error) => result.notes.push(format!("recovery could not be judged: {error:#}")),
                    }
                }
                attempt
            }
        };
        let result = &mut attempt.result;
        result.faults = faults.results();
        result.notes.append(&mut trial.notes);
        result
            .notes
            .extend(faults.notes(&attempt.evidence).into_iter().chain(aftermath::restarts(&attempt.evidence.objects)));

        let created = trial.recorder.objects().into_iter().filter(|seen| seen.created_at.is_some());
        let mut ours = created.filter(|seen| cluster.scope.is_under_test(&seen.object));
        if let Some(live) = self.ground.clusters.live().filter(|live| live.spoiled.is_none()) {
            live.spoiled = ours.find_map(|seen| aftermath::reach_into_node(&seen.object));
        }
        attempt
    }

    /// Diagnoses a failure and writes its evidence folder.
    fn failure(&self, evidence: Evidence, moments: &[Moment], folder: &str) -> Attempt {
        let (diagnosis, timeline) = (diagnose::diagnose(&evidence), evidence::timeline(&evidence, moments));
        let verdict = if diagnosis.class == Class::ClusterSetup { Verdict::Error } else { Verdict::Failed };
        let mut result = AttemptResult::with(verdict, diagnosis.class.into(), diagnosis.summary.clone());
        result.message.take_if(|_| verdict == Verdict::Failed);
        match evidence::folder::write(&self.options.out.join(folder), &evidence, &timeline, &diagnosis) {
            Ok(()) => result.evidence = Some(folder.into()),
            Err(error) => result.notes.push(format!("the evidence could not be stored: {error:#}")),
        }
        let step = evidence.steps.last();
        result.output = match &evidence.failure {
            Some(Failure::Step) => step.map(|step| tail(&step.output)),
            Some(Failure::Unhealthy { output, .. }) => output.as_deref().map(tail),
            _ => None,
        };
        (result.step, result.seconds) = (step.map(|step| step.name.clone()), evidence.ended_at);
        (result.diagnosis, result.timeline) = (Some(diagnosis), evidence::excerpt(&timeline, MOMENTS));
        Attempt { result, evidence, hopeless: false }
    }

    async fn mishap(
        &mut self,
        (class, error): Mishap,
        evidence: Evidence,
        moments: &[Moment],
        folder: &str,
    ) -> Attempt {
        let message = format!("{error:#}");
        let mut evidence = self.ground.clusters.wreck(evidence, message.clone()).await;
        Mask::default().evidence(&mut evidence);
        let mut attempt = self.failure(evidence, moments, folder);
        if class == HARNESS {
            let result = &mut attempt.result;
            (result.class, result.message, result.diagnosis) = (Some(class.into()), Some(message), None);
        }
        attempt
    }
}

/// The steps, then the teardown; and the evidence as it stands at the end, or at the first failure.
async fn run<'a>(
    trial: &mut Trial<'a>,
    suite: &'a Suite,
    faults: &mut Faults,
) -> Result<(Option<Stumble<'a>>, Evidence)> {
    let mut stumble = trial.run(&suite.steps, faults).await?;
    if stumble.is_none() {
        stumble = trial.run(&suite.teardown, faults).await?;
    }
    let (failure, problems) = stumble.as_ref().map(|it| (it.failure.clone(), it.problems.clone())).unzip();
    let evidence = trial.evidence(failure, problems.unwrap_or_default()).await;
    if stumble.is_none() && !suite.teardown.is_empty() {
        trial.notes.push(aftermath::leftovers(&evidence.objects));
    }
    Ok((stumble, evidence))
}

/// A pass counts only if every fault was put to the test.
fn survived(evidence: Evidence, faults: &Faults) -> Attempt {
    let misses = faults.misses(&evidence);
    let mut result = AttemptResult::with(Verdict::Inconclusive, NOT_HIT, misses.join(". "));
    if misses.is_empty() {
        (result.verdict, result.class, result.message) = (Verdict::Passed, None, None);
    }
    result.seconds = evidence.ended_at;
    Attempt { result, evidence, hopeless: false }
}

impl Attempt {
    /// A failure that is not the fault of the change under test. `what` names the part that failed.
    fn into_error(mut self, class: &str, what: &str) -> Self {
        let result = &mut self.result;
        let (step, summary) =
            (result.step.as_deref().unwrap_or_default(), result.diagnosis.as_ref().map(|it| &*it.summary));
        result.message = Some(format!("{what} failed, in \"{step}\": {}", summary.unwrap_or_default()));
        (result.verdict, result.class) = (Verdict::Error, Some(class.into()));
        self
    }
}

impl AttemptResult {
    fn with(verdict: Verdict, class: &str, message: String) -> Self {
        Self {
            number: 0,
            verdict,
            class: Some(class.into()),
            step: None,
            seconds: 0.0,
            recovery: None,
            recovery_detail: None,
            faults: Vec::new(),
            message: Some(message),
            diagnosis: None,
            notes: Vec::new(),
            evidence: None,
            output: None,
            timeline: Vec::new(),
        }
    }
}

fn tail(output: &str) -> String {
    let output = &output[output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES))..];
    output[output.trim_end().rmatch_indices('\n').nth(OUTPUT_LINES - 1).map_or(0, |(end, _)| end + 1)..].into()
}
