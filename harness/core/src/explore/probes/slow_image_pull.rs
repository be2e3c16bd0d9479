//! Takes 60 s for each image. It takes 3 s for a lone workload with one image and no short deadline, where nothing
//! runs meanwhile that could give up.

use crate::chart::objects;
use crate::explore::probe::{LAG, Probe, ProbeKind, Size};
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

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    // A kubelet pulls one image at a time.
    let pulls = objects::images(survey.pods()).values().filter(|is_never_pulled| !**is_never_pulled).count();
    let slow = SlowImagePull { delay: None, bandwidth: None, rate_limited: false, images: Vec::new() };
    let runs_alone =
        survey.workloads().count() == 1 && survey.pods().all(|pod| pod["spec"]["restartPolicy"] == "Always");
    if target.software.is_some() && pulls == 1 && runs_alone && urgency(survey) == Urgency::Usual {
        let kind = FaultKind::SlowImagePull(SlowImagePull { delay: Some(LAG), ..slow });
        return vec![Probe::mild("slow-image-pull", "image pulls 3s slower", survey, kind)];
    }
    let size = Size { key: Key::Delay, low: 0.0, high: 60.0, weight: pulls as f64 };
    let probe = Probe::late("slow-image-pull", "image pulls", survey, FaultKind::SlowImagePull(slow), size);
    Vec::from_iter((pulls > 0).then_some(Probe { urgency: urgency(survey), ..probe }))
}

/// A short progress deadline makes slowness likely to show a flaw.
pub fn urgency(survey: &Survey) -> Urgency {
    let mut deadlines = survey.workloads().filter_map(|workload| workload.number("/spec/progressDeadlineSeconds"));
    if deadlines.any(|seconds| seconds < 120) { Urgency::Likely } else { Urgency::Usual }
}
