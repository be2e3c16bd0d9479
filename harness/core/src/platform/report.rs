//! From the registries' answers to what counts on each platform.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::software::{ImageUse, Role};
use super::{DefectKind, ImageDefect, Platform, PlatformSoftware, Question};
use crate::evidence::ObjectRef;
use crate::image;

#[derive(Debug, Clone, PartialEq)]
pub enum Judgement {
    /// With nothing, if it is sound.
    Judged(Vec<ImageDefect>),
    /// A chart, a signature or data.
    NotAnImage,
    /// With the reason.
    Unchecked(String),
}

pub type Judgements = HashMap<Question, Judgement>;

/// The platforms to look at.
#[derive(Debug, Clone, PartialEq)]
pub struct Targets {
    pub platforms: Vec<Platform>,
    /// The user named them, so each gap counts, and so does an image that cannot be checked.
    pub are_promised: bool,
}

impl Targets {
    /// With none promised, amd64 and arm64.
    pub fn new(promised: &[Platform]) -> Self {
        let mut platforms = match promised {
            [] => vec![Platform::linux("amd64"), Platform::linux("arm64")],
            _ => promised.to_vec(),
        };
        platforms.sort();
        platforms.dedup();
        Self { platforms, are_promised: !promised.is_empty() }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlatformsReport {
    pub platforms: Vec<PlatformReport>,
    pub images: Vec<ImageRow>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlatformReport {
    pub platform: Platform,
    pub is_promised: bool,
    /// How many images were judged.
    pub judged: usize,
    /// The gaps first.
    pub flaws: Vec<PlatformFlaw>,
    pub unchecked: Vec<Unchecked>,
    /// Nobody promised the platform, and this sentence says why the main workload is not for it. There are no flaws.
    pub not_meant: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlatformFlaw {
    /// `platform-arm64-redis`
    pub name: String,
    pub kind: DefectKind,
    /// A gap on a platform that the software is meant for. All else is minor.
    pub counts: bool,
    /// One sentence, with the image, the object and the values.
    pub summary: String,
    pub fix: String,
    pub object: Option<ObjectRef>,
    /// What [`PlatformSoftware::add`] gave for the values that bring it in.
    pub values: usize,
    /// The same in any run, and for any tag of the image.
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Unchecked {
    /// `platform-arm64-redis`
    pub name: String,
    /// One sentence, with the image and the reason.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImageRow {
    pub image: String,
    pub platforms: BTreeMap<String, PlatformSupport>,
}

/// Of several for one image, the last here is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PlatformSupport {
    /// No pod of it can land there.
    NotPlaced,
    Yes,
    Risk,
    NotTried,
    No,
}

/// `example.test/app:1: linux/amd64 yes, linux/arm64 no`
impl fmt::Display for ImageRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells: Vec<_> = self.platforms.iter().map(|(platform, support)| format!("{platform} {support}")).collect();
        write!(f, "{}: {}", shortened(&self.image), cells.join(", "))
    }
}

impl PlatformsReport {
    pub fn new(software: &PlatformSoftware, targets: &Targets, answers: &Judgements) -> Self {
        let mut written: BTreeMap<String, &str> = software.container_images().collect();
        let mut support: HashMap<(String, &Platform), PlatformSupport> = HashMap::new();
        let mut platforms = Vec::new();
        for platform in &targets.platforms {
            let answered = software.uses(platform).into_iter().filter_map(|used| with_answer(used, answers));
            let answered: Vec<_> = answered.collect();
            for (used, answer) in &answered {
                written.entry(used.question.image.clone()).or_insert(used.image);
                let known = support.entry((used.question.image.clone(), platform)).or_insert(PlatformSupport::Yes);
                *known = PlatformSupport::of(answer).max(*known);
            }
            platforms.push(PlatformReport::new(software, platform, targets.are_promised, &answered));
        }
        let row = |(full, name): (String, &str)| {
            let cell = |platform| support.get(&(full.clone(), platform)).copied().unwrap_or(PlatformSupport::NotPlaced);
            let cells = targets.platforms.iter().map(|platform| (platform.to_string(), cell(platform)));
            ImageRow { image: name.into(), platforms: cells.collect() }
        };
        Self { platforms, images: written.into_iter().map(row).collect() }
    }
}

type Answered<'a> = (ImageUse<'a>, Result<&'a [ImageDefect], &'a str>);

/// `None` if the name turns out to be no image, and need not be one.
fn with_answer<'a>(used: ImageUse<'a>, answers: &'a Judgements) -> Option<Answered<'a>> {
    let answer = match answers.get(&used.question) {
        Some(Judgement::Judged(defects)) => Ok(defects.as_slice()),
        _ if used.is_guess => return None,
        Some(Judgement::NotAnImage) if matches!(used.role, Role::Handed { .. }) => return None,
        Some(Judgement::NotAnImage) => Err("what its registry holds under that name is no image"),
        Some(Judgement::Unchecked(why)) => Err(why.as_str()),
        None => Err("its registry did not answer in time"),
    };
    Some((used, answer))
}

impl PlatformSupport {
    fn of(answer: &Result<&[ImageDefect], &str>) -> Self {
        match answer {
            Err(_) => Self::NotTried,
            Ok([]) => Self::Yes,
            Ok(defects) if defects.iter().any(|defect| defect.kind.is_gap()) => Self::No,
            Ok(_) => Self::Risk,
        }
    }
}

impl PlatformReport {
    fn new(software: &PlatformSoftware, platform: &Platform, is_promised: bool, answered: &[Answered]) -> Self {
        let judged: HashSet<_> =
            answered.iter().filter(|(_, answer)| answer.is_ok()).map(|(used, _)| &used.question.image).collect();
        let mut report = Self {
            platform: platform.clone(),
            is_promised,
            judged: judged.len(),
            flaws: Vec::new(),
            unchecked: Vec::new(),
            not_meant: None,
        };
        let main = answered.iter().find(|(used, _)| matches!(used.role, Role::Container { is_main: true, .. }));
        if !is_promised && let Some(why) = why_not_meant(software, platform, main) {
            return Self { not_meant: Some(why), ..report };
        }
        let is_meant = is_promised || main.is_some_and(|(_, answer)| answer.is_ok());

        let mut told = HashSet::new();
        for (used, answer) in answered {
            let subject = used.subject();
            let repository = image::parse(used.image).map_or(used.image.into(), |name| name.repository().to_owned());
            let short = repository.rsplit('/').next().unwrap_or_default();
            match answer {
                Err(why) if told.insert((used.question.image.clone(), None)) => {
                    let summary = sentence(software, used.values, &subject, &format!("was not checked: {why}"));
                    report.unchecked.push(Unchecked { name: report.free_name(short), summary });
                }
                Err(_) => {}
                Ok(defects) => {
                    for defect in *defects {
                        if told.insert((used.question.image.clone(), Some(defect.kind))) {
                            let at = DefectPlace { subject: &subject, key: &repository, short, object: used.object() };
                            // A matrix may give each runner a node image of its own.
                            let is_meant = is_promised || (is_meant && used.object().is_some());
                            report.add(software, &at, used.values, defect, is_meant);
                        }
                    }
                }
            }
        }
        for (object, values, defect) in software.defects(platform) {
            let key = format!("{}/{}", object.kind, object.name);
            if told.insert((key.clone(), Some(defect.kind))) {
                let at =
                    DefectPlace { subject: &object.to_string(), key: &key, short: &object.name, object: Some(object) };
                report.add(software, &at, values, &defect, is_meant);
            }
        }
        report.flaws.sort_by_key(|flaw| (!flaw.counts, !flaw.kind.is_gap()));
        report
    }

    fn add(
        &mut self,
        software: &PlatformSoftware,
        at: &DefectPlace,
        values: usize,
        defect: &ImageDefect,
        is_meant: bool,
    ) {
        let ImageDefect { kind, clause } = defect;
        let is_of_image = kind.is_gap() && *kind != DefectKind::Placement;
        let name = self.free_name(&if is_of_image { at.short.into() } else { format!("{}-{kind}", at.short) });
        let digest = Sha256::digest(format!("{} {} {kind}", self.platform, at.key));
        self.flaws.push(PlatformFlaw {
            name,
            kind: *kind,
            counts: kind.is_gap() && is_meant,
            summary: sentence(software, values, at.subject, clause),
            fix: kind.fix(&self.platform),
            object: at.object.cloned(),
            values,
            fingerprint: hex::encode(&digest[..6]),
        });
    }

    fn free_name(&self, suffix: &str) -> String {
        let suffix = suffix.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let plain = format!("{}-{suffix}", self.platform.check_name());
        let is_taken = |name: &String| {
            self.flaws.iter().any(|flaw| flaw.name == *name) || self.unchecked.iter().any(|image| image.name == *name)
        };
        let numbered = (2..).map(|number| format!("{plain}-{number}"));
        std::iter::once(plain.clone()).chain(numbered).find(|name| !is_taken(name)).expect("the numbers do not end")
    }
}

/// Where a defect is.
struct DefectPlace<'a> {
    /// The start of a sentence.
    subject: &'a str,
    /// What stays the same between releases.
    key: &'a str,
    short: &'a str,
    object: Option<&'a ObjectRef>,
}

fn sentence(software: &PlatformSoftware, values: usize, subject: &str, clause: &str) -> String {
    match software.flags(values).join(" ").as_str() {
        "" => format!("{subject} {clause}."),
        flags => format!("{subject} {clause}. It comes with {flags}."),
    }
}

/// An entry that cannot start is still a promise, so only an absent one says that the software is not meant for it.
fn why_not_meant(software: &PlatformSoftware, platform: &Platform, main: Option<&Answered>) -> Option<String> {
    let why = match main {
        Some((used, answer)) => {
            let absence = answer.ok()?.iter().find(|defect| defect.kind.is_absence())?;
            format!("its main image, {}, {}", used.image, absence.clause)
        }
        None => {
            let main = software.main()?;
            let defects = software.defects(platform);
            let (.., gap) = defects.iter().find(|(object, _, defect)| *object == main && defect.kind.is_gap())?;
            format!("{main} {}", gap.clause)
        }
    };
    Some(format!("The software is for one architecture, and not for {}: {why}.", platform.arch))
}

/// The lines of a table of images by platform. None if there are no images.
pub fn table(images: &[ImageRow]) -> Vec<String> {
    let Some(first) = images.first() else { return Vec::new() };
    let names: Vec<String> = images.iter().map(|row| shortened(&row.image)).collect();
    let width = names.iter().map(String::len).max().unwrap_or(0).max("image".len());
    let line = |name: &str, cells: Vec<String>| {
        let padded = cells.iter().zip(first.platforms.keys()).map(|(cell, head)| format!("{cell:0$}", head.len()));
        format!("{name:width$}  {}", padded.collect::<Vec<_>>().join("  ")).trim_end().to_owned()
    };
    let rows = images.iter().zip(&names);
    let rows = rows.map(|(row, name)| line(name, row.platforms.values().map(PlatformSupport::to_string).collect()));
    std::iter::once(line("image", first.platforms.keys().cloned().collect())).chain(rows).collect()
}

fn shortened(image: &str) -> String {
    match image.split_once("@sha256:") {
        Some((name, digest)) => format!("{name}@sha256:{digest:.12}"),
        None => image.into(),
    }
}
