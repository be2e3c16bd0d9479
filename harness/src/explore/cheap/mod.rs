//! The probes that need no attempt. Each is one file here, and is named in the list. They run beside the baseline.

mod platform;
mod render;
mod values;

use std::rc::Rc;

use futures::future::{LocalBoxFuture, Shared, join_all};
use tokio::sync::OnceCell;
use unkind_core::explore::{CheapResult, ProbeSelection, Target};
use unkind_core::render::RenderReport;

pub use platform::Platforms;

pub const PROBES: &[CheapProbe] = &[render::PROBE, platform::PROBE, values::PROBE];

pub struct CheapProbe {
    /// Of the rows that it gives. A part in capitals stands for whatever tells them apart: `render-KEY`.
    pub names: &'static [&'static str],
    /// The kinds of probe that it finds values for.
    pub feeds: &'static [&'static str],
    /// Whether a cluster is started for it, even if nothing is to be installed.
    pub needs_api: bool,
    pub run: for<'a> fn(&'a CheapContext) -> LocalBoxFuture<'a, CheapResult>,
}

pub struct CheapContext {
    pub target: Target,
    pub selection: ProbeSelection,
    /// `None` if no platform is to be checked.
    pub platforms: Option<Rc<Platforms>>,
    /// The first cluster's API server, as soon as there is one. `None` if there will be none.
    pub api: Shared<LocalBoxFuture<'static, Option<kube::Client>>>,
    /// See [`render::report`].
    pub rendered: OnceCell<anyhow::Result<RenderReport>>,
}

pub fn wanted(selection: &ProbeSelection) -> impl Iterator<Item = &'static CheapProbe> {
    PROBES.iter().filter(|probe| probe.names.iter().chain(probe.feeds).any(|name| selection.may_admit(name)))
}

/// `take` gets the result of each wanted probe as it ends.
pub async fn run_all(context: &CheapContext, take: impl Fn(CheapResult)) {
    join_all(wanted(&context.selection).map(async |probe| take((probe.run)(context).await))).await;
}

/// The same of those that give rows.
pub async fn run_named(context: &CheapContext, take: impl Fn(CheapResult)) {
    let named = wanted(&context.selection).filter(|probe| !probe.names.is_empty());
    join_all(named.map(async |probe| take((probe.run)(context).await))).await;
}
