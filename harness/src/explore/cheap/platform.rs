//! Checks that each image would start, and each pod could be placed, on each platform. Nothing is installed.

use std::cell::RefCell;
use std::time::Duration;

use futures::StreamExt;
use unkind_core::chart::Setting;
use unkind_core::explore::{CheapResult, PlatformCheck, ProbeSelection, Target};
use unkind_core::platform::Targets;
use unkind_core::render::Variant;

use super::{CheapContext, CheapProbe, render};
use crate::images::Catalog;
use crate::platform::Inspector;

pub const PROBE: CheapProbe =
    CheapProbe { names: &["platform-ARCH"], feeds: &[], needs_api: false, run: |context| Box::pin(run(context)) };

/// For the images that only the attempts have shown, which come when the budget may be spent.
const AFTER_ATTEMPTS: Duration = Duration::from_secs(30);

pub struct Platforms {
    pub check: RefCell<PlatformCheck>,
    inspector: Inspector,
    selection: ProbeSelection,
}

impl Platforms {
    /// `None` if the selection leaves no platform to this shard.
    pub fn new(target: &Target, selection: &ProbeSelection, node_image: Option<&str>) -> Option<Self> {
        let mut targets = Targets::new(&target.suite.platforms);
        targets.platforms.retain(|platform| {
            let name = platform.check_name();
            let is_skipped = selection.skips.iter().any(|skip| skip.matches(&name));
            !is_skipped && (selection.admits(&[&name]) || selection.may_admit(&format!("{name}-FLAW")))
        });
        if targets.platforms.is_empty() || !selection.has_lot(0) {
            return None;
        }
        let mut check = PlatformCheck::new(targets, target.software.as_ref());
        check.add_nodes(&target.suite.cluster.config.document, node_image);
        Some(Self { check: check.into(), inspector: Inspector::new(), selection: selection.clone() })
    }

    async fn ask(&self, own: &Catalog) {
        let questions = self.check.borrow().open_questions();
        let mut answers = std::pin::pin!(self.inspector.answers(questions, own));
        while let Some((question, answer)) = answers.next().await {
            self.check.borrow_mut().record(question, answer);
        }
    }

    /// Looks at what the attempts have added, and at the `own` images that the nodes got in place of a registry's.
    pub async fn after_attempts(&self, own: &Catalog) {
        self.check.borrow_mut().forget(|question| !own.variants(&question.image).is_empty());
        tokio::time::timeout(AFTER_ATTEMPTS, self.ask(own)).await.ok();
    }

    pub fn result(&self, target: &Target) -> CheapResult {
        CheapResult { platforms: Some(self.check.borrow().rows(target, &self.selection)), ..CheapResult::default() }
    }
}

async fn run(context: &CheapContext) -> CheapResult {
    let (Some(platforms), Some(software)) = (&context.platforms, &context.target.software) else {
        return CheapResult::default();
    };
    platforms.check.borrow_mut().set_why_values_lack(Some("out of budget".into()));
    let none_of_its_own = Catalog::default();
    let ((), rendered) = tokio::join!(platforms.ask(&none_of_its_own), render::report(context));
    let mut variants: Vec<&Variant> = rendered.into_iter().flatten().flat_map(|report| &report.variants).collect();
    // Another namespace or release name brings the same images, and the first has no choice at all.
    variants.retain(|variant| {
        let choices = variant.case.choices();
        !choices.is_empty() && choices.iter().all(|choice| choice.path.surrounding().is_none())
    });
    variants.sort_by_key(|variant| (variant.is_guess, variant.case.choices().len()));
    for variant in variants {
        let (settings, objects) = (settings(&variant.flags), variant.changed_objects());
        let base = &software.current.release;
        platforms.check.borrow_mut().add_tried(base, settings, &variant.values, variant.is_guess, &objects);
        // The attempts share this thread.
        tokio::task::yield_now().await;
    }
    let failure = rendered.and_then(|rendered| rendered.as_ref().err());
    let failure = failure.map(|error| software.current.release.values.without_secrets(&format!("{error:#}")));
    platforms.check.borrow_mut().set_why_values_lack(failure);
    platforms.ask(&none_of_its_own).await;
    platforms.result(&context.target)
}

fn settings(flags: &[String]) -> Vec<Setting> {
    let setting = |[flag, assignment]: &[String; 2]| {
        let (key, text) = assignment.split_once('=')?;
        Some(Setting::new(flag.parse().ok()?, key, text))
    };
    flags.as_chunks().0.iter().filter_map(setting).collect()
}
