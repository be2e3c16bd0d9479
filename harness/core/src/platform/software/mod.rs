//! All that the software can bring onto a node, each with the values that bring it in.

mod handed;
mod hints;
mod main_workload;
mod placement;
mod siblings;
mod uses;
mod values;
mod workload;

use std::collections::{HashMap, HashSet};

pub use uses::{ImageUse, Question, Role};
pub use values::PlatformValues;

use self::workload::{ConfigMaps, Workload};
use super::{DefectKind, ImageDefect, Platform};
use crate::evidence::{Evidence, Object, ObjectRef, owners};

#[derive(Debug, Default)]
pub struct PlatformSoftware {
    /// The chart's or the suite's, which helps to tell the main workload.
    name: String,
    values: Vec<PlatformValues>,
    workloads: Vec<Brought>,
    /// Under values that hold for every platform.
    seen: HashSet<Workload>,
    /// The main workload's place in `workloads`.
    main: Option<usize>,
    node_images: Vec<String>,
}

#[derive(Debug)]
struct Brought {
    workload: Workload,
    /// The number of the first values that brought it in.
    values: usize,
}

impl PlatformSoftware {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Add the defaults first, and then the fewest values: each flaw is told with the first that bring it in.
    /// Gives the number by which a [`super::PlatformFlaw`] knows these values.
    pub fn add(&mut self, values: PlatformValues, objects: &[Object]) -> usize {
        self.add_named(values, objects.iter().map(|object| (object, object.reference())).collect())
    }

    /// What the steps of an attempt made, themselves or through an operator or a webhook.
    pub fn add_attempt(&mut self, values: PlatformValues, evidence: &Evidence) -> usize {
        let by_uid: HashMap<_, _> = evidence.objects.iter().map(|seen| (seen.object.uid(), seen)).collect();
        let is_touched = |object: &Object| by_uid.get(object.uid()).is_some_and(|seen| seen.touched);
        let mut objects = Vec::new();
        for object in evidence.objects.iter().map(|seen| &seen.object) {
            let lineage = owners::lineage(object, |uid| Some(by_uid.get(uid)?.object.clone()));
            let is_revision = object.is("apps", "ReplicaSet") && object.owner_uid().is_some();
            if owners::is_under_test(&lineage, is_touched) && !is_revision {
                objects.push((object, owners::workload(&lineage)));
            }
        }
        // A DaemonSet's pods lose its affinity, so the owner must be known first.
        objects.sort_by_key(|(object, _)| object.is("", "Pod"));
        self.add_named(values, objects)
    }

    /// kind's node images. Only one that is pinned by digest is checked: a tag may be a build of this machine.
    pub fn add_nodes(&mut self, kind_config: &serde_json::Value, node_image: Option<&str>) {
        let in_config = placement::items(&kind_config["nodes"]).filter_map(|node| node["image"].as_str());
        self.node_images.extend(in_config.chain(node_image).filter(|name| name.contains('@')).map(String::from));
    }

    fn add_named(&mut self, values: PlatformValues, objects: Vec<(&Object, ObjectRef)>) -> usize {
        let number = self.values.len();
        let config_maps = objects.iter().filter(|(object, _)| object.is("", "ConfigMap"));
        let config_maps: ConfigMaps = config_maps.map(|(object, _)| (object.name(), &object["data"])).collect();
        let mut candidates = Vec::new();
        for (object, name) in &objects {
            for mut workload in workload::of(object, name, &config_maps) {
                workload.containers.retain(|container| !values.make_up(&container.image));
                workload.handed.retain(|handed| !values.make_up(&handed.image));
                workload
                    .containers
                    .sort_by_key(|container| !main_workload::is_named_for(&container.name, name, &self.name));
                if self.seen.contains(&workload) {
                    continue;
                }
                self.seen.extend(values.are_for_all().then(|| workload.clone()));
                if let Some(container) = workload.containers.first().filter(|_| self.main.is_none()) {
                    candidates.push((main_workload::rank(object, &container.image, &self.name), self.workloads.len()));
                }
                self.workloads.push(Brought { workload, values: number });
            }
        }
        self.main = self.main.or(candidates.into_iter().min().map(|(_, place)| place));
        self.values.push(values);
        number
    }

    pub(super) fn flags(&self, values: usize) -> &[String] {
        self.values.get(values).map_or(&[], |values| &values.flags)
    }

    pub(super) fn main(&self) -> Option<&ObjectRef> {
        self.main.map(|place| &self.workloads[place].workload.object)
    }

    /// Values that take a workload's selector away do not make its images fit, so its first version counts too.
    fn landing_on(&self, platform: &Platform) -> Vec<&Brought> {
        let mut could_land = HashMap::new();
        let mut landing = Vec::new();
        for brought @ Brought { workload, values } in &self.workloads {
            let is_admitted = workload.placement.admits(platform);
            let was_admitted = *could_land.entry(workload.identity()).or_insert(is_admitted);
            if was_admitted && is_admitted && self.values[*values].are_for(platform) {
                landing.push(brought);
            }
        }
        landing
    }

    /// What is wrong in the objects themselves, each with the number of its values.
    pub(super) fn defects(&self, platform: &Platform) -> Vec<(&ObjectRef, usize, ImageDefect)> {
        let landing = self.landing_on(platform);
        let system_is_served = landing.iter().any(|brought| !brought.workload.containers.is_empty());
        let (mut defects, mut judged) = (Vec::new(), HashSet::new());
        for Brought { workload, values } in &self.workloads {
            let Some(why) = workload.placement.refusal(platform) else { continue };
            let given = &self.values[*values];
            let is_users_doing = given.places_pods || !given.are_for(platform) || given.make_up(&why);
            if is_users_doing || !judged.insert((workload.identity(), &workload.placement)) {
                continue;
            }
            // A workload for Windows beside those for Linux is no gap in either.
            let is_for_other_system = system_is_served && !workload.placement.admits_system(platform);
            let has_sibling = landing.iter().any(|other| siblings::are_siblings(workload, &other.workload));
            if !is_for_other_system && !has_sibling {
                let gap = DefectKind::Placement.because(format!("cannot be placed on {platform}: {why}"));
                defects.push((&workload.object, *values, gap));
            }
        }
        for Brought { workload, values } in landing {
            let risks = workload.hints.iter().filter_map(|hint| hint.on(platform));
            defects.extend(risks.map(|risk| (&workload.object, *values, risk)));
        }
        // An object that a made-up value has renamed is told under its own name.
        defects.retain(|(object, values, _)| !self.values[*values].make_up(&object.name));
        defects
    }
}
