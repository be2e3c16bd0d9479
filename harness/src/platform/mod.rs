//! Asks the registries what `unkind_core::platform` needs to know. It needs neither Docker nor a cluster.

mod entry;
mod listings;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use futures::{Stream, StreamExt};
use oci_spec::distribution::Reference;

use self::entry::{EntryReader, Offer};
use self::listings::Listings;
use crate::claim;
use crate::images::{Catalog, Client};
use unkind_core::image;
use unkind_core::platform::image::{Launch, Reached, Start, no_entry};
use unkind_core::platform::{
    DefectKind, ImageDefect, Judgement, Platform, PlatformSoftware, PlatformsReport, Question, Targets,
};

const AT_ONCE: usize = 6;

/// It fetches no document twice, so one serves a whole run.
pub struct Inspector {
    client: Client,
    listings: Listings,
}

impl Inspector {
    /// With the user's cache.
    #[expect(clippy::new_without_default, reason = "it reads the environment")]
    pub fn new() -> Self {
        // With no home, a path under which nothing can be stored.
        Self::with_cache(&claim::user_folder("XDG_CACHE_HOME", ".cache").unwrap_or("/dev/null".into()))
    }

    pub fn with_cache(folder: &Path) -> Self {
        Self { client: Client::new(folder.into()), listings: Listings::new(folder.join("listings")) }
    }

    /// `own` are a suite's `images`, which the nodes get in place of a registry's.
    pub async fn check(&self, software: &PlatformSoftware, targets: &Targets, own: &Catalog) -> PlatformsReport {
        let answers = self.answers(software.questions(&targets.platforms), own).collect().await;
        PlatformsReport::new(software, targets, &answers)
    }

    /// Each as it comes, so that those so far outlast a deadline.
    pub fn answers(&self, questions: BTreeSet<Question>, own: &Catalog) -> impl Stream<Item = (Question, Judgement)> {
        let answered = move |question: Question| async move {
            let answer = self.answer(&question, own).await;
            (question, answer)
        };
        futures::stream::iter(questions).map(answered).buffer_unordered(AT_ONCE)
    }

    pub async fn answer(&self, question: &Question, own: &Catalog) -> Judgement {
        let Question { image, platform, start } = question;
        let copies = own.variants(image);
        let claiming = copies.iter().filter(|copy| copy.config.claims(platform));
        let copy = claiming.min_by_key(|copy| platform.preference(&copy.config.platform));
        if let Some((copy, start)) = copy.zip(start.as_ref()) {
            return match copy.launch(start, platform) {
                Ok(launch) => Judgement::Judged(copy.judge(&launch, Reached::ByTag, platform)),
                Err(_) => Judgement::Unchecked("a layer of the suite's copy cannot be read".into()),
            };
        }
        self.ask_registry(question).await.unwrap_or_else(|error| match copies.first() {
            Some(copy) => {
                Judgement::Unchecked(format!("the suite's copy is for {}, and {error:#}", copy.config.platform))
            }
            None => Judgement::Unchecked(format!("{error:#}")),
        })
    }

    async fn ask_registry(&self, Question { image, platform, start }: &Question) -> Result<Judgement> {
        let name = image::parse(image).ok().context("that is not the name of an image")?;
        let mut entry = match EntryReader::open(&self.client, &self.listings, &name, platform).await? {
            Offer::Entry(entry) => entry,
            Offer::Only(others) => return Ok(Judgement::Judged(vec![no_entry(platform, &others)])),
            Offer::NoImage => return Ok(Judgement::NotAnImage),
        };
        let is_foreign = entry.reached != Reached::ByIndex && !entry.variant.config.claims(platform);
        let launch = match start {
            // A label is seldom wrong, so it is not worth a large download to doubt one.
            Some(start) if is_foreign => entry.launch_if_cheap(start).await.unwrap_or(Launch::Unknown),
            Some(start) => entry.launch(start).await?,
            None => Launch::Unknown,
        };
        if let (Launch::Lacks(program), Some(start)) = (&launch, start)
            && let Some(gap) = self.lacking(&name, program, start, platform, &entry.others).await?
        {
            return Ok(Judgement::Judged(vec![gap]));
        }
        if start.is_some() && platform.is_linux() && !is_foreign && !matches!(launch, Launch::Fails(_)) {
            entry.list_small_layers().await?;
        }
        Ok(Judgement::Judged(entry.variant.judge(&launch, entry.reached, platform)))
    }

    /// The gap of an entry that lacks a program which the image's first other entry has.
    async fn lacking(
        &self,
        name: &Reference,
        program: &str,
        start: &Start,
        platform: &Platform,
        others: &[Platform],
    ) -> Result<Option<ImageDefect>> {
        let others = others.iter().filter(|other| other.is_linux() && platform.preference(other).is_none());
        let Some(other) = others.min_by_key(|other| other.arch == "386") else { return Ok(None) };
        let Offer::Entry(mut entry) = EntryReader::open(&self.client, &self.listings, name, other).await? else {
            return Ok(None);
        };
        let has_it = matches!(entry.launch(start).await?, Launch::Loads(_));
        Ok(has_it.then(|| DefectKind::NoProgram.because(format!("has {program} for {other}, but not for {platform}"))))
    }
}
