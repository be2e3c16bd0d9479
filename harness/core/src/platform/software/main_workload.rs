//! Which workload the software is there for.

use crate::evidence::{Object, ObjectRef};
use crate::image;

const MAIN_WORDS: [&str; 9] = ["server", "controller", "operator", "manager", "api", "app", "web", "core", "main"];

/// The lowest is the main one. Each field only breaks a tie of those before it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkloadRank {
    is_hook: bool,
    ends: bool,
    is_of_other_chart: bool,
    lacks_the_name: bool,
    has_other_image: bool,
    lacks_main_word: bool,
    name_length: usize,
}

pub fn rank(object: &Object, image: &str, software: &str) -> WorkloadRank {
    let (name, metadata) = (object.name(), &object["metadata"]);
    let chart = metadata["labels"]["helm.sh/chart"].as_str();
    WorkloadRank {
        is_hook: metadata["annotations"]["helm.sh/hook"].is_string(),
        ends: matches!(object.kind(), "Job" | "CronJob" | "Pod"),
        is_of_other_chart: chart.is_some_and(|chart| !chart.starts_with(software)),
        lacks_the_name: !name.ends_with(software),
        has_other_image: !image::parse(image).is_ok_and(|image| image.repository().ends_with(software)),
        lacks_main_word: !MAIN_WORDS.contains(&name.rsplit('-').next().unwrap_or(name)),
        name_length: name.len(),
    }
}

/// Whether a container is its workload's own, wherever it stands among the sidecars.
pub fn is_named_for(container: &str, workload: &ObjectRef, software: &str) -> bool {
    container == software || container == workload.name || workload.name.ends_with(&format!("-{container}"))
}
