//! One attempt, from a clean cluster to its verdict.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Result, anyhow};

use super::ground::NotReady;
use super::outcome::{Attempt, Folder};
use super::supply::Supply;
use super::trial::{Stumble, Trial};
use super::{Event, Session, aftermath};
use crate::cluster::Cluster;
use crate::faults::Faults;
use unkind_core::evidence::{self, Evidence, Mask, Moment};
use unkind_core::results::{AttemptResult, Leg, ResultClass, Verdict};
use unkind_core::suite::{Scenario, Suite, slug};

/// What ended an attempt before the software could be judged.
enum Mishap {
    Cluster(anyhow::Error),
    Harness(anyhow::Error),
}

/// The step that failed, if one did, and the evidence as it stood then or at the end.
type Ending<'a> = (Option<Stumble<'a>>, Evidence);

impl Session {
    /// Never fails: what goes wrong is in the verdict.
    pub async fn attempt(&mut self, suite: &Suite, scenario: &Scenario, number: u32) -> Attempt {
        self.report.on(Event::AttemptStarted { number });
        let ready = self.ground.make_ready(suite, scenario, number).await;
        self.learn_leg();
        let name = format!("{}/{}/{}/{number}", self.results.label(), slug(&suite.name), slug(&scenario.name));
        let folder = Folder { path: self.options.out.join(&name), name };
        // Evidence from an earlier run into the same folder would be taken for this one's.
        let _ = std::fs::remove_dir_all(&folder.path);
        let mut attempt = match ready {
            Ok(()) => self.try_steps(suite, scenario, number, &folder).await,
            Err(why) => Attempt { hopeless: true, ..self.not_begun(why, &folder).await },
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

    async fn not_begun(&mut self, why: NotReady, folder: &Folder) -> Attempt {
        match why {
            NotReady::Cluster(error) => self.mishap(Mishap::Cluster(error), Evidence::default(), &[], folder).await,
            NotReady::Images(error) => Attempt::unobserved(&error),
            NotReady::Setup(evidence) => Attempt::failed(*evidence, &[], folder)
                .into_error(unkind_core::class::Class::ClusterSetup.into(), "setup"),
            NotReady::Mismatch(failure) => {
                let evidence = Evidence { version: evidence::VERSION, failure: Some(failure), ..Evidence::default() };
                Attempt::failed(evidence, &[], folder)
            }
        }
    }

    async fn try_steps(&mut self, suite: &Suite, scenario: &Scenario, number: u32, folder: &Folder) -> Attempt {
        let (report, mark) = (self.report.clone(), self.mark().to_owned());
        let live = self.ground.clusters.live().expect("the ground was made ready");
        live.used = true;
        let shell = live.shell(suite, &scenario.name, number, &mark);
        let mut trial = Trial::begin(live.cluster.clone(), suite, &*report, &shell, false);

        let this_attempt = (self.results.seed, &suite.name, &scenario.name, number);
        let seed = BuildHasherDefault::<DefaultHasher>::default().hash_one(this_attempt);
        // Kept in the session, so that they can still be lifted when this future is dropped by a signal.
        let faults = self.faults.insert(Faults::new(trial.cluster.clone(), &scenario.faults, trial.clock, seed));
        let ending = under_faults(&mut trial, faults, &self.ground.supply).await;
        let faults = self.faults.take().expect("they were put there above");

        let mut attempt = self.conclude(ending, &trial, &faults, folder).await;
        let Attempt { result, evidence, .. } = &mut attempt;
        result.faults = faults.results();
        result.notes.append(&mut trial.notes);
        result.notes.extend(faults.notes(evidence).into_iter().chain(aftermath::restarts(&evidence.objects)));
        self.spoil_if_a_node_was_reached(&trial);
        attempt
    }

    async fn conclude(
        &mut self,
        ending: Result<Ending<'_>, Mishap>,
        trial: &Trial<'_>,
        faults: &Faults,
        folder: &Folder,
    ) -> Attempt {
        let moments = [&trial.moments[..], &faults.moments].concat();
        match ending {
            Err(mishap) => self.mishap(mishap, trial.evidence(None, Vec::new()).await, &moments, folder).await,
            Ok((None, evidence)) => {
                let misses = faults.misses(&evidence);
                Attempt::survived(evidence, &misses)
            }
            Ok((Some(stumble), evidence)) if stumble.step.precondition => {
                Attempt::failed(evidence, &moments, folder).into_error(ResultClass::Precondition, "the precondition")
            }
            Ok((Some(stumble), evidence)) => {
                let mut attempt = Attempt::failed(evidence, &moments, folder);
                if self.options.recovery && attempt.result.verdict == Verdict::Failed {
                    self.try_recovery(trial, &stumble, !faults.is_empty(), &mut attempt.result).await;
                }
                attempt
            }
        }
    }

    async fn try_recovery(&self, trial: &Trial<'_>, stumble: &Stumble<'_>, faulted: bool, result: &mut AttemptResult) {
        let Some(diagnosis) = &result.diagnosis else { return };
        match on_ground(&trial.cluster, &self.ground.supply, trial.recover(stumble, diagnosis, faulted)).await {
            Ok((recovery, detail, retry_class)) => {
                (result.recovery, result.recovery_detail, result.retry_class) =
                    (Some(recovery), Some(detail), retry_class)
            }
            Err(mishap) => result.notes.push(format!("recovery could not be judged: {}", mishap.message())),
        }
    }

    async fn mishap(&mut self, mishap: Mishap, evidence: Evidence, moments: &[Moment], folder: &Folder) -> Attempt {
        let mut evidence = self.ground.clusters.wreck(evidence, mishap.message()).await;
        Mask::default().evidence(&mut evidence);
        let attempt = Attempt::failed(evidence, moments, folder);
        match mishap {
            Mishap::Cluster(_) => attempt,
            Mishap::Harness(_) => attempt.blaming_the_harness(mishap.message()),
        }
    }

    fn spoil_if_a_node_was_reached(&mut self, trial: &Trial<'_>) {
        let created = trial.recorder.objects().into_iter().filter(|seen| seen.created_at.is_some());
        let mut ours = created.filter(|seen| trial.cluster.scope.is_under_test(&seen.object));
        if let Some(live) = self.ground.clusters.live().filter(|live| live.spoiled.is_none()) {
            live.spoiled = ours.find_map(|seen| aftermath::reach_into_node(&seen.object));
        }
    }
}

impl Mishap {
    fn registry_lost() -> Self {
        Self::Harness(anyhow!("the image registry's container stopped answering"))
    }

    fn message(&self) -> String {
        let (Self::Cluster(error) | Self::Harness(error)) = self;
        format!("{error:#}")
    }
}

/// Runs the steps, and leaves the faults lifted.
async fn under_faults<'a>(trial: &mut Trial<'a>, faults: &mut Faults, supply: &Supply) -> Result<Ending<'a>, Mishap> {
    let cluster = trial.cluster.clone();
    let ending = on_ground(&cluster, supply, steps_then_teardown(trial, faults)).await;
    let lifted = faults.lift_all().await.map_err(Mishap::Harness);
    let ending = ending.and_then(|ending| lifted.map(|()| ending));
    if matches!(ending, Ok((Some(_), _)) | Err(Mishap::Harness(_))) {
        // A failure counts against the software, or the harness, only if what they stood on was sound.
        cluster.check_ground().await.map_err(Mishap::Cluster)?;
        if !supply.is_alive().await {
            return Err(Mishap::registry_lost());
        }
    }
    ending
}

/// Does `work`, unless a node or the registry is lost first.
async fn on_ground<T>(cluster: &Cluster, supply: &Supply, work: impl Future<Output = Result<T>>) -> Result<T, Mishap> {
    tokio::select! {
        done = work => done.map_err(Mishap::Harness),
        lost = cluster.lost() => Err(Mishap::Cluster(anyhow!(lost))),
        () = supply.lost() => Err(Mishap::registry_lost()),
    }
}

async fn steps_then_teardown<'a>(trial: &mut Trial<'a>, faults: &mut Faults) -> Result<Ending<'a>> {
    let suite = trial.suite;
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
