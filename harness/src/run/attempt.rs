//! One attempt, from getting a clean cluster to storing its evidence.

use unkind_core::attempt::{self, Conclusion};
use unkind_core::evidence::{Evidence, Mask};
use unkind_core::journal::{AttemptSpec, Defect, Entry, Journal, Observation, Part};
use unkind_core::results::{AttemptResult, Leg, Verdict};
use unkind_core::seed;
use unkind_core::suite::{FaultKind, Scenario, Suite, slug};

use super::Session;
use super::driver::Driver;
use super::recorder::secrets_of;
use crate::faults::Faults;
use crate::report::{self, Event};

pub struct Attempt {
    pub result: AttemptResult,
    pub evidence: Evidence,
    /// No step ran, and another attempt would end the same way.
    pub hopeless: bool,
}

/// Why an attempt could not begin.
enum NotReady {
    Cluster(anyhow::Error),
    /// The one thing that was observed.
    Images(Observation),
    Setup(Box<(Journal, Mask)>),
}

impl From<anyhow::Error> for NotReady {
    fn from(error: anyhow::Error) -> Self {
        Self::Cluster(error)
    }
}

impl Session {
    /// Never fails: what goes wrong is in the verdict.
    #[tracing::instrument(skip_all, fields(suite = suite.name, scenario = scenario.name, number))]
    pub async fn attempt(&mut self, suite: &Suite, scenario: &Scenario, number: u32) -> Attempt {
        self.report.on(Event::AttemptStarted { number });
        let spec = AttemptSpec::new(suite, &scenario.faults, self.options.recovery);
        let ready = self.make_ready(suite, scenario, number).await;
        self.learn_leg();
        let hopeless = ready.is_err();
        let unbegun = |saw, spec| {
            (Journal { entries: vec![Entry { at: 0.0, saw }], ..Journal::new(spec) }, secrets_of(suite).mask())
        };
        let (journal, mask) = match ready {
            Ok(()) => self.drive(spec, suite, scenario, number).await,
            Err(NotReady::Cluster(error)) => {
                let defects = vec![Defect::new(Part::Node, format!("{error:#}"))];
                unbegun(Observation::MachineChecked { defects, node_logs: self.owner.node_logs().await }, spec)
            }
            Err(NotReady::Images(saw)) => unbegun(saw, spec),
            Err(NotReady::Setup(failed)) => *failed,
        };
        let folder = format!("{}/{}/{}/{number}", self.results.label(), slug(&suite.name), slug(&scenario.name));
        let Conclusion { mut result, evidence, .. } = self.conclude(&journal, &mask, folder);
        result.number = number;
        self.report.on(Event::AttemptFinished(&result));
        Attempt { result, evidence, hopeless }
    }

    /// Makes the cluster as `setup` left it, with the suite's images on offer.
    async fn make_ready(&mut self, suite: &Suite, scenario: &Scenario, number: u32) -> Result<(), NotReady> {
        let unpublished = |error: anyhow::Error| {
            let defects = vec![Defect::new(Part::Registry, format!("{error:#}"))];
            NotReady::Images(Observation::MachineChecked { defects, node_logs: Vec::new() })
        };
        let (catalog, ()) = tokio::try_join!(
            async {
                self.images.publish(&self.engine, &self.claim.record().id, &suite.images).await.map_err(unpublished)
            },
            async { Ok(self.owner.obtain(suite).await?) },
        )?;
        let must_pull = scenario.faults.iter().any(|fault| matches!(fault.kind, FaultKind::SlowImagePull(_)));
        if let Err(why) = self.owner.running()?.clear_images(&catalog, must_pull).await {
            self.owner.discard(Some(&format!("{why:#}"))).await;
            self.owner.obtain(suite).await?;
        }
        let running = self.owner.running()?;
        if let Some(mismatch) = running.cluster.platform().and_then(|(arch, _)| catalog.mismatch(&arch)) {
            let (image, message) = (mismatch.image, mismatch.message);
            return Err(NotReady::Images(Observation::WrongArchitecture { image, message }));
        }
        if running.is_new() {
            running.begin_setup(suite, &catalog).await?;
            let shell = running.shell(suite, &scenario.name, number, &self.claim.record().id);
            if !suite.setup.is_empty() {
                let driver =
                    Driver { cluster: &running.cluster, images: &self.images, shell: &shell, report: &*self.report };
                let (journal, mask) =
                    driver.run(AttemptSpec::of_setup(suite), &mut Faults::default(), secrets_of(suite)).await;
                let result = conclusion_of(&journal).result;
                if result.verdict != Verdict::Passed {
                    return Err(NotReady::Setup((journal, mask).into()));
                }
                result.notes.iter().for_each(|note| self.report.on(Event::Notice(&mask.text(note))));
            }
            self.owner.finish_setup(suite, &catalog, shell).await?;
        }
        Ok(self.owner.running()?.arrange(&catalog).await?)
    }

    /// The first cluster names the leg.
    fn learn_leg(&mut self) {
        let platform = self.cluster().and_then(|cluster| cluster.platform());
        if let Some((arch, version)) = platform.filter(|_| self.results.leg.minor().is_none()) {
            self.results.leg = Leg::new(&arch, Some(&version), self.options.leg.as_deref());
        }
    }

    async fn drive(&mut self, spec: AttemptSpec, suite: &Suite, scenario: &Scenario, number: u32) -> (Journal, Mask) {
        let running = self.owner.running().expect("it was made ready");
        running.mark_used();
        let shell = running.shell(suite, &scenario.name, number, &self.claim.record().id);
        self.faults = Faults::new(seed::derive(self.results.seed, &[&suite.name, &scenario.name, &number.to_string()]));
        let driver = Driver { cluster: &running.cluster, images: &self.images, shell: &shell, report: &*self.report };
        let ended = driver.run(spec, &mut self.faults, secrets_of(suite)).await;
        self.faults = Faults::default();
        ended
    }

    /// Gives the conclusion as it may be shown, and stores the evidence in `folder`, under `--out`.
    fn conclude(&mut self, journal: &Journal, mask: &Mask, folder: String) -> Conclusion {
        let decided = conclusion_of(journal);
        if let Some(why) = &decided.cluster_unfit {
            self.owner.mark_unfit(why);
        }
        self.owner.mask = mask.clone();
        let mut journal = journal.masked(mask);
        journal.readings = unkind_core::diagnose::readings_before_masking(&decided.evidence, mask);
        let mut shown = attempt::as_shown(decided, &journal, mask);
        let path = self.options.out.join(&folder);
        // Evidence from an earlier run into the same folder would be taken for this one's.
        let _ = std::fs::remove_dir_all(&path);
        if shown.evidence.failure.is_some() || self.options.all_evidence {
            match report::evidence::write(&path, &shown, &attempt::trimmed(journal)) {
                Ok(()) => shown.result.evidence = Some(folder),
                Err(error) => shown.result.notes.push(format!("the evidence could not be stored: {error:#}")),
            }
        }
        shown
    }
}

fn conclusion_of(journal: &Journal) -> Conclusion {
    attempt::replay(journal).expect("the journal reaches the attempt's end")
}
