//! Each place where an image is named for a platform.

use std::collections::{BTreeSet, HashSet};

use super::siblings::{are_siblings, is_for_other_nodes};
use super::{Brought, PlatformSoftware};
use crate::evidence::ObjectRef;
use crate::image;
use crate::platform::Platform;
use crate::platform::image::Start;

/// What a registry is asked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Question {
    /// In full.
    pub image: String,
    pub platform: Platform,
    /// `None` if its files do not matter.
    pub start: Option<Start>,
}

pub struct ImageUse<'a> {
    pub question: Question,
    /// As it is written there.
    pub image: &'a str,
    pub role: Role<'a>,
    /// The number of the values that bring it in.
    pub values: usize,
    /// It may be no image at all, so nothing is said unless its registry has it.
    pub is_guess: bool,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Container { name: &'a str, object: &'a ObjectRef, is_main: bool },
    Handed { key: &'a str, object: &'a ObjectRef },
    Node,
}

impl<'a> ImageUse<'a> {
    pub fn object(&self) -> Option<&'a ObjectRef> {
        match self.role {
            Role::Container { object, .. } | Role::Handed { object, .. } => Some(object),
            Role::Node => None,
        }
    }

    /// The start of a sentence.
    pub fn subject(&self) -> String {
        let image = self.image;
        match self.role {
            Role::Container { name, object, .. } => format!("Image {image}, of container {name} in {object},"),
            Role::Handed { key, object } => format!("Image {image}, handed on by {key} in {object},"),
            Role::Node => format!("Image {image}, of kind's nodes,"),
        }
    }
}

impl PlatformSoftware {
    pub fn questions(&self, platforms: &[Platform]) -> BTreeSet<Question> {
        platforms.iter().flat_map(|platform| self.uses(platform)).map(|used| used.question).collect()
    }

    pub(in crate::platform) fn uses(&self, platform: &Platform) -> Vec<ImageUse<'_>> {
        let new = |image, start, role, values, is_guess| {
            let question = Question { image: image::full_name(image), platform: platform.clone(), start };
            ImageUse { question, image, role, values, is_guess }
        };
        let mut uses = Vec::new();
        for brought @ Brought { workload, values } in self.landing_on(platform) {
            let (object, is_renamed) = (&workload.object, self.values[*values].renames_image);
            for (number, container) in workload.containers.iter().enumerate() {
                let is_main = number == 0 && self.is_main_on(brought, platform);
                let role = Role::Container { name: &container.name, object, is_main };
                uses.push(new(&container.image, Some(container.start.clone()), role, *values, is_renamed));
            }
            for handed in workload.handed.iter().filter(|handed| !is_for_other_nodes(handed, workload, platform)) {
                let role = Role::Handed { key: &handed.key, object };
                uses.push(new(&handed.image, Some(Start::default()), role, *values, is_renamed || handed.is_guess));
            }
        }
        let in_pods: HashSet<String> = self.container_images().map(|(full, _)| full).collect();
        // A pod knows better how its image is started, and where.
        uses.retain(|used| !matches!(used.role, Role::Handed { .. }) || !in_pods.contains(&used.question.image));
        // A guess sends no request to a host that the software does not pull from anyway.
        let certain = uses.iter().filter(|used| !used.is_guess).map(|used| &used.question.image);
        let registries: HashSet<String> = certain.chain(&in_pods).map(|image| registry(image).into()).collect();
        uses.retain(|used| !used.is_guess || registries.contains(registry(&used.question.image)));

        let node_images = self.node_images.iter().filter(|_| platform.is_linux());
        uses.extend(node_images.map(|image| new(image, None, Role::Node, 0, false)));
        uses
    }

    /// Each image that a container is sure to have, in full and as it is written.
    pub(in crate::platform) fn container_images(&self) -> impl Iterator<Item = (String, &str)> {
        let certain = self.workloads.iter().filter(|brought| !self.values[brought.values].renames_image);
        let containers = certain.flat_map(|brought| &brought.workload.containers);
        let names: BTreeSet<&str> = containers.map(|container| container.image.as_str()).collect();
        names.into_iter().map(|name| (image::full_name(name), name))
    }

    /// Where the main workload cannot land, its sibling stands in for it.
    fn is_main_on(&self, brought: &Brought, platform: &Platform) -> bool {
        self.main.map(|place| &self.workloads[place].workload).is_some_and(|main| {
            match main.placement.admits(platform) {
                true => std::ptr::eq(main, &brought.workload),
                false => are_siblings(main, &brought.workload),
            }
        })
    }
}

fn registry(full_name: &str) -> &str {
    full_name.split('/').next().unwrap_or_default()
}
