//! One attempt, from getting a clean cluster to storing its evidence.

use std::path::PathBuf;
use std::rc::Rc;

use unkind_core::attempt::{self, Conclusion};
use unkind_core::bisect::NextAttempt;
use unkind_core::end_state::{EndState, EndStateTask};
use unkind_core::evidence::{Evidence, Mask};
use unkind_core::explore::ClusterFacts;
use unkind_core::journal::{AttemptSpec, Defect, Entry, Journal, Observation, Part};
use unkind_core::results::{AttemptResult, Leg, Results, Verdict};
use unkind_core::seed;
use unkind_core::suite::{BASELINE, FaultKind, Scenario, Suite, slug};

use super::driver::Driver;
use super::facts;
use super::job::Job;
use super::recorder::secrets_of;
use super::session::Shared;
use crate::faults::Faults;
use crate::report::{self, Event};

/// An attempt that a schedule asks for.
pub struct Order {
    pub suite: Rc<Suite>,
    pub scenario: Scenario,
    pub number: u32,
    /// What the progress calls its scenario, how many attempts that has, and whether this is the first of them.
    pub title: String,
    pub of: u32,
    pub is_first: bool,
    pub recovery: bool,
    pub fail_early: bool,
    /// Nothing may run beside it, but for what only watches.
    pub alone: bool,
    /// Once it has installed, it puts no more load on the machine than an idle cluster does.
    pub only_watches: bool,
    /// With no fault: wait for the software to settle, so that attempts under faults can be held to how far it got.
    pub records_end_state: bool,
    /// The suite whose end state it must reach under its faults: its own, unless a search derived it from another.
    pub compared_with: Rc<Suite>,
    /// We wrote its steps, so they do the same in every scenario.
    pub ignores_scenario: bool,
    pub wants_facts: bool,
    /// Where its evidence goes, if not under `--out` itself.
    pub out: Option<PathBuf>,
}

impl Order {
    pub fn new(suite: Rc<Suite>, scenario: Scenario, number: u32) -> Self {
        Self {
            title: scenario.name.clone(),
            alone: scenario.needs_the_machine(),
            only_watches: false,
            records_end_state: scenario.name == BASELINE
                && suite.scenarios.iter().any(|other| !other.faults.is_empty()),
            compared_with: suite.clone(),
            suite,
            scenario,
            number,
            of: 1,
            is_first: true,
            recovery: false,
            fail_early: false,
            ignores_scenario: false,
            wants_facts: false,
            out: None,
        }
    }
}

impl From<&NextAttempt> for Order {
    fn from(next: &NextAttempt) -> Self {
        Self {
            title: next.title(),
            recovery: next.recovery,
            fail_early: next.fail_early,
            alone: next.alone,
            ..Self::new(next.suite.clone().into(), next.scenario.clone(), next.number)
        }
    }
}

/// An attempt as it may be shown.
pub struct Attempt {
    pub result: AttemptResult,
    pub evidence: Evidence,
    pub facts: ClusterFacts,
    /// No step ran, and another attempt would end the same way.
    pub hopeless: bool,
}

/// An attempt that is over, with its secrets still in it.
pub struct Ended {
    pub conclusion: Conclusion,
    pub journal: Journal,
    pub mask: Mask,
    pub facts: ClusterFacts,
    pub hopeless: bool,
    /// The nodes' architecture and Kubernetes version.
    pub platform: Option<(String, String)>,
    /// What the user should know that the journal does not tell.
    pub notes: Vec<String>,
}

/// Why an attempt could not begin.
enum NotReady {
    Cluster(anyhow::Error),
    /// The one thing that was observed.
    Images(Box<Observation>),
    Setup(Box<(Journal, Conclusion, Mask)>),
}

impl From<anyhow::Error> for NotReady {
    fn from(error: anyhow::Error) -> Self {
        Self::Cluster(error)
    }
}

impl Job {
    /// Runs the order's steps one time.
    pub(super) async fn once(&mut self, shared: &Shared, order: &Order, end_state: EndStateTask) -> Ended {
        let Order { suite, scenario, number, .. } = order;
        let spec = AttemptSpec::new(suite, &scenario.faults, order.recovery);
        let spec = AttemptSpec { fail_early: order.fail_early, end_state, ..spec };
        let asked_at = shared.clock.now();
        let ready = self.make_ready(shared, suite, scenario, *number).await;
        let began_at = shared.clock.now();
        shared.pace.lock().began(began_at, began_at - asked_at);
        let hopeless = ready.is_err();
        let unbegun = |saw, spec| {
            let journal = Journal { entries: vec![Entry { at: 0.0, saw }], ..Journal::new(spec) };
            let conclusion = attempt::replay(&journal).expect("that observation ends an attempt");
            (journal, conclusion, secrets_of(suite).mask())
        };
        let (journal, conclusion, mask) = match ready {
            Ok(()) => self.drive(shared, spec, order).await,
            Err(NotReady::Cluster(error)) => {
                let defects = vec![Defect::new(Part::Node, format!("{error:#}"))];
                unbegun(Observation::MachineChecked { defects, node_logs: self.owner.node_logs().await }, spec)
            }
            Err(NotReady::Images(saw)) => unbegun(*saw, spec),
            Err(NotReady::Setup(failed)) => *failed,
        };
        shared.pace.lock().ended(shared.clock.now() - began_at);
        if let Some(why) = &conclusion.cluster_unfit {
            self.owner.mark_unfit(why);
        }
        self.owner.mask = mask.clone();
        let cluster = self.owner.running().ok().map(|running| running.cluster.clone());
        let facts = match cluster.as_ref().filter(|_| order.wants_facts) {
            Some(cluster) => facts::gather(cluster, &conclusion, !scenario.faults.is_empty()).await,
            None => ClusterFacts::default(),
        };
        let platform = cluster.and_then(|cluster| cluster.platform());
        Ended { conclusion, journal, mask, facts, hopeless, platform, notes: Vec::new() }
    }

    /// Makes the cluster as `setup` left it, with the suite's images on offer.
    async fn make_ready(
        &mut self,
        shared: &Shared,
        suite: &Suite,
        scenario: &Scenario,
        number: u32,
    ) -> Result<(), NotReady> {
        let mark = &shared.claim.record().id;
        let unpublished = |error: anyhow::Error| {
            let defects = vec![Defect::new(Part::Registry, format!("{error:#}"))];
            NotReady::Images(Observation::MachineChecked { defects, node_logs: Vec::new() }.into())
        };
        let (catalog, ()) = tokio::try_join!(
            async { shared.images.publish(&shared.engine, mark, &suite.images).await.map_err(unpublished) },
            async { Ok(self.owner.obtain(suite).await?) },
        )?;
        let must_pull = scenario.faults.iter().any(|fault| matches!(fault.kind, FaultKind::SlowImagePull(_)));
        if let Err(why) = self.owner.running()?.clear_images(&catalog, must_pull).await {
            self.owner.discard(Some(&format!("{why:#}"))).await;
            self.owner.obtain(suite).await?;
        }
        let running = self.owner.running()?;
        shared.offer_api(&running.cluster);
        if let Some(mismatch) = running.cluster.platform().and_then(|(arch, _)| catalog.mismatch(&arch)) {
            let (image, message) = (mismatch.image, mismatch.message);
            return Err(NotReady::Images(Observation::WrongArchitecture { image, message }.into()));
        }
        if running.is_new() {
            running.begin_setup(suite, &catalog).await?;
            let shell = running.shell(suite, &scenario.name, number, mark);
            if !suite.setup.is_empty() {
                let driver =
                    Driver { cluster: &running.cluster, images: &shared.images, shell: &shell, report: &*self.report };
                let (journal, conclusion, mask) =
                    driver.run(AttemptSpec::of_setup(suite), &mut Faults::default(), secrets_of(suite)).await;
                if conclusion.result.verdict != Verdict::Passed {
                    return Err(NotReady::Setup((journal, conclusion, mask).into()));
                }
                conclusion.result.notes.iter().for_each(|note| self.report.on(Event::Notice(&mask.text(note))));
            }
            self.owner.finish_setup(suite, &catalog, shell).await?;
        }
        Ok(self.owner.running()?.arrange(&catalog).await?)
    }

    async fn drive(&mut self, shared: &Shared, spec: AttemptSpec, order: &Order) -> (Journal, Conclusion, Mask) {
        let (suite, scenario, number) = (&order.suite, &order.scenario.name, order.number);
        let running = self.owner.running().expect("it was made ready");
        running.mark_used();
        let shell = running.shell(suite, scenario, number, &shared.claim.record().id);
        self.faults = Faults::new(seed::derive(shared.options.seed, &[&suite.name, scenario, &number.to_string()]));
        let driver = Driver { cluster: &running.cluster, images: &shared.images, shell: &shell, report: &*self.report };
        let ended = driver.run(spec, &mut self.faults, secrets_of(suite)).await;
        self.faults = Faults::default();
        ended
    }
}

impl Ended {
    /// How far the software got, if that was recorded and the attempt passed.
    pub fn end_state(&self) -> Option<EndState> {
        let end_state = self.conclusion.end_state.clone().filter(|_| self.conclusion.result.verdict == Verdict::Passed);
        end_state.map(|end_state| end_state.without_secrets(&self.mask))
    }

    /// Masks it, and stores its evidence under `--out`. The first cluster names the leg.
    pub fn stored(
        self,
        Shared { options, report, .. }: &Shared,
        order: &Order,
        crowding: Option<f64>,
        run: &mut Results,
    ) -> Attempt {
        let Self { conclusion, journal, mask, facts, hopeless, platform, notes } = self;
        if let Some((arch, version)) = platform.filter(|_| run.leg.minor().is_none()) {
            run.leg = Leg::new(&arch, Some(&version), options.leg.as_deref());
        }
        let mut journal = journal.masked(&mask);
        journal.readings = unkind_core::diagnose::readings_before_masking(&conclusion.evidence, &mask);
        let mut shown = attempt::as_shown(conclusion, &journal, &mask);
        shown.result.notes.extend(notes);
        if crowding.is_some() && matches!(shown.result.verdict, Verdict::Failed | Verdict::Error) {
            shown.result.notes.push("the machine was busy, with other attempts beside this one".into());
        }
        let (suite, scenario) = (slug(&order.suite.name), slug(&order.scenario.name));
        let folder = format!("{}/{suite}/{scenario}/{}", run.label(), order.number);
        let out = order.out.as_ref().unwrap_or(&options.out);
        let (path, room) = (out.join(&folder), report::earlier::set_aside(out, run));
        if let Ok(Some(earlier)) = &room {
            report.on(Event::Notice(&format!("the earlier run is now in {}", earlier.display())));
        }
        if shown.evidence.failure.is_some() || options.all_evidence {
            match room.and_then(|_| report::evidence::write(&path, &shown, &attempt::trimmed(journal))) {
                Ok(()) => shown.result.evidence = Some(folder),
                Err(error) => shown.result.notes.push(format!("the evidence could not be stored: {error:#}")),
            }
        }
        let result = AttemptResult { number: order.number, ..shown.result };
        Attempt { result, evidence: shown.evidence, facts: ClusterFacts { crowding, ..facts }, hopeless }
    }
}
