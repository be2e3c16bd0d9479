//! One target of an exploration, with its base and its files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context as _, Result, anyhow};
use futures::future::{LocalBoxFuture, Shared};
use unkind_core::explore::{ProbeSelection, Target};
use unkind_core::gate::{ACCEPTED_FILE, Accepted, AcceptedFile};

use super::cheap::{CheapContext, Platforms};
use super::saved::SavedSuites;
use crate::report;

pub struct Subject {
    pub current: Checked,
    /// The same chart at `--since`.
    pub base: Option<Checked>,
    /// Where its reports and evidence go.
    pub out: PathBuf,
    pub saved: SavedSuites,
    pub accepted_file: PathBuf,
}

/// A target, and which probes it gets.
pub struct Checked {
    pub target: Target,
    pub selection: ProbeSelection,
    pub platforms: Option<Rc<Platforms>>,
}

impl Checked {
    pub fn new(target: Target, selection: &ProbeSelection, node_image: Option<&str>) -> Self {
        let selection = selection.of(&target);
        Self { platforms: Platforms::new(&target, &selection, node_image).map(Rc::new), target, selection }
    }

    pub(super) fn context(&self, api: Shared<LocalBoxFuture<'static, Option<kube::Client>>>) -> CheapContext {
        let (target, selection, platforms) = (self.target.clone(), self.selection.clone(), self.platforms.clone());
        CheapContext { target, selection, platforms, api, rendered: Default::default() }
    }
}

impl Subject {
    /// In a target that is a folder, beside one that is a file, and here for one that is remote.
    pub fn accepted_file_of(target: &Path) -> PathBuf {
        match (target.is_dir(), target.exists()) {
            (true, _) => target.join(ACCEPTED_FILE),
            (false, true) => target.with_file_name(ACCEPTED_FILE),
            (false, false) => ACCEPTED_FILE.into(),
        }
    }

    pub fn read_accepted(file: &Path) -> Result<Vec<Accepted>> {
        let read = |text: String| Ok(AcceptedFile::parse(&text, file)?.findings);
        text_of(file)?.map_or(Ok(Vec::new()), read)
    }

    /// Gives what to tell the user.
    pub(super) fn accept(&self, findings: &[Accepted]) -> Result<String> {
        let file = &self.accepted_file;
        let text = AcceptedFile::with_added(text_of(file)?.as_deref(), file, findings).map_err(|why| anyhow!(why))?;
        std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
        let count = report::text::count(findings.len(), "finding");
        Ok(format!("accepted {count} in {}: give each a reason, and commit the file", file.display()))
    }
}

/// `None` if there is no such file.
pub fn text_of(file: &Path) -> Result<Option<String>> {
    match file.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        _ => crate::suite_files::text(file).map(Some).map_err(|problem| anyhow!("{problem}")),
    }
}
