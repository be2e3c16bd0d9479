//! Takes 60 s for each image.

use crate::chart::objects;
use crate::explore::probe::{Probe, ProbeKind, Size};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::key::Key;
use crate::results::Family;
use crate::suite::{FaultKind, SlowImagePull};

pub const KIND: ProbeKind = ProbeKind {
    name: "slow-image-pull",
    family: Family::Faults,
    file: file!(),
    plan,
    unneeded: Some("no image is pulled"),
};

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    // A kubelet pulls one image at a time.
    let pulls = objects::images(survey.pods()).values().filter(|is_never_pulled| !**is_never_pulled).count();
    let slow = SlowImagePull { delay: None, bandwidth: None, rate_limited: false, images: Vec::new() };
    let size = Size { key: Key::Delay, low: 0.0, high: 60.0, weight: pulls as f64 };
    let probe = Probe::late("slow-image-pull", "image pulls", survey, FaultKind::SlowImagePull(slow), size);
    Vec::from_iter((pulls > 0).then_some(Probe { urgency: urgency(survey), ..probe }))
}

/// A short progress deadline makes slowness likely to show a flaw.
pub fn urgency(survey: &Survey) -> Urgency {
    let mut deadlines = survey.workloads().filter_map(|workload| workload.number("/spec/progressDeadlineSeconds"));
    if deadlines.any(|seconds| seconds < 120) { Urgency::Likely } else { Urgency::Usual }
}
