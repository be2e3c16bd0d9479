//! Which values the templates read: where, how, and under which conditions.
//!
//! This only chooses what to try. Helm does all rendering, so a wrong guess here costs a render, not a false finding.
//! The one claim that rests on it is that a value is never read, so whatever cannot be followed counts as read.

mod functions;
mod symbol;
pub(super) mod syntax;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::chart::ChartContents;
use super::condition::{BranchCondition, Way, all_hold, both};
use super::path::{PathStep, ValuePath};

/// An index into [`ChartContents::templates`].
pub type TemplateId = usize;
/// An index into [`Usage::branches`]. The first is the top of every template.
pub type BranchId = usize;

#[derive(Debug, Clone, PartialEq)]
pub enum Use {
    Tested,
    Compared(Value),
    /// Asked whether it is of this Go kind.
    Kind(String),
    Ranged {
        with_keys: bool,
    },
    /// It has a fallback, for when it is empty: this literal, or else null.
    Defaulted(Value),
    Printed,
    /// Given to `toYaml` or `toJson`.
    Dumped,
    /// Given to this function.
    Passed(String),
}

impl Use {
    /// Whether all that lies within the value may reach the output.
    pub fn takes_all(&self) -> bool {
        matches!(self, Self::Printed | Self::Dumped | Self::Passed(_))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub file: TemplateId,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Read {
    pub how: Use,
    pub branch: BranchId,
    /// The template being rendered. `site` may be in a helper that it calls.
    pub template: TemplateId,
    pub site: Site,
}

#[derive(Debug)]
pub struct Branch {
    pub parent: BranchId,
    pub condition: BranchCondition,
}

#[derive(Debug, Default)]
pub struct Usage {
    root: Reads,
    pub branches: Vec<Branch>,
    /// For each branch, the ways to get there.
    pub ways: Vec<Vec<Way>>,
    /// Branches that end in `fail`, or in a `required` value that is missing.
    pub refusals: BTreeSet<BranchId>,
    /// Values that may be changed in place, with the templates and branches that do so.
    pub mutated: BTreeMap<ValuePath, BTreeSet<(TemplateId, BranchId)>>,
    /// Those of them that surely are, which later templates then see.
    pub shared: BTreeSet<ValuePath>,
    /// The files that hold something which another template includes.
    pub included: BTreeSet<TemplateId>,
    /// Whether something is included whose name cannot be told.
    pub has_unknown_includes: bool,
    /// Whether some template could not be parsed.
    pub is_partial: bool,
}

/// A tree of the paths that are read.
#[derive(Debug, Default)]
pub struct Reads {
    pub here: Vec<Read>,
    pub below: BTreeMap<PathStep, Reads>,
    /// Those that read this path, and those that read it or any below it.
    templates_here: BTreeSet<TemplateId>,
    templates_within: BTreeSet<TemplateId>,
}

impl Reads {
    fn visit<'a>(&'a self, path: &ValuePath, visitor: &mut impl FnMut(&ValuePath, &'a Self)) {
        visitor(path, self);
        self.below.iter().for_each(|(step, child)| child.visit(&path.join(step.clone()), visitor));
    }

    fn collect<'a>(&'a self, found: &mut Vec<&'a Read>) {
        found.extend(&self.here);
        self.below.values().for_each(|child| child.collect(found));
    }

    fn matching<'a>(&'a self, step: &PathStep) -> impl Iterator<Item = &'a Self> + use<'a> {
        let wildcard = self.below.get(&PathStep::Each).filter(|_| matches!(step, PathStep::Key(_)));
        self.below.get(step).into_iter().chain(wildcard)
    }
}

impl Usage {
    pub fn of(chart: &ChartContents) -> Self {
        let mut usage = walk::all(chart);
        for branch in &usage.branches {
            let own = branch.condition.ways(true, &chart.values);
            let ways = usage.ways.get(branch.parent).map_or_else(|| own.clone(), |outer| both(outer, &own));
            usage.ways.push(ways);
        }
        usage
    }

    fn note(&mut self, path: &ValuePath, read: Read) {
        let mut node = &mut self.root;
        node.templates_within.insert(read.template);
        for step in &path.0 {
            node = node.below.entry(step.clone()).or_default();
            node.templates_within.insert(read.template);
        }
        node.templates_here.insert(read.template);
        if !node.here.iter().rev().take(4).any(|earlier| *earlier == read) {
            node.here.push(read);
        }
    }

    /// Every path that is read itself, in order.
    pub fn paths(&self) -> Vec<ValuePath> {
        let mut paths = Vec::new();
        self.root.visit(&ValuePath::default(), &mut |path, node| {
            paths.extend((!node.here.is_empty() && !path.0.is_empty()).then(|| path.clone()));
        });
        paths
    }

    /// The node of exactly this path.
    pub fn node(&self, path: &ValuePath) -> Option<&Reads> {
        path.0.iter().try_fold(&self.root, |node, step| node.below.get(step))
    }

    /// The reads of exactly this path.
    pub fn at(&self, path: &ValuePath) -> &[Read] {
        self.node(path).map_or(&[], |node| &node.here)
    }

    /// With those that get to it as one of the entries of a map.
    pub fn as_entry_too(&self, path: &ValuePath) -> impl Iterator<Item = &Read> {
        let below = |nodes: Vec<_>, step| nodes.into_iter().flat_map(|node| Reads::matching(node, step)).collect();
        path.0.iter().fold(vec![&self.root], below).into_iter().flat_map(|node| &node.here)
    }

    /// The reads that can see the value: of it, of what lies within it, and of a whole ancestor.
    pub fn touching(&self, path: &ValuePath) -> Vec<&Read> {
        let mut found = Vec::new();
        let mut nodes = vec![&self.root];
        for step in &path.0 {
            let above = nodes.iter().filter(|_| path.surrounding().is_none());
            found.extend(above.flat_map(|node| &node.here).filter(|read| read.how.takes_all()));
            nodes = nodes.iter().flat_map(|node| node.matching(step)).collect();
        }
        nodes.iter().for_each(|node| node.collect(&mut found));
        found
    }

    /// The templates whose output may change with the value. An ancestor that was empty is so no longer.
    ///
    /// Those that read all values at once are left out.
    pub fn templates_of(&self, path: &ValuePath) -> BTreeSet<TemplateId> {
        let mut templates = BTreeSet::new();
        let mut nodes = vec![&self.root];
        for (depth, step) in path.0.iter().enumerate() {
            let above = nodes.iter().filter(|_| depth > 0);
            templates.extend(above.flat_map(|node| &node.templates_here));
            nodes = nodes.iter().flat_map(|node| node.matching(step)).collect();
        }
        templates.extend(nodes.iter().flat_map(|node| &node.templates_within));
        templates
    }

    /// Whether rendering gets to the branch. None if that cannot be told.
    pub fn reaches<'a>(&self, id: BranchId, value_at: &impl Fn(&ValuePath) -> Option<&'a Value>) -> Option<bool> {
        all_hold(self.outwards(id).map(|id| self.branches[id].condition.holds(value_at)))
    }

    /// The branch, and those that it lies in.
    pub fn outwards(&self, id: BranchId) -> impl Iterator<Item = BranchId> {
        std::iter::successors(Some(id), |id| (*id != 0).then(|| self.branches[*id].parent))
    }
}
