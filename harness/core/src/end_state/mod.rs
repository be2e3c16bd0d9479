//! How far the software got: what its own controllers made, and which objects they acted on.
//!
//! ```text
//! fields      an object as paths and values, and which of those any healthy run repeats
//! generated   the words that are new in each run
//! comparison  where an attempt falls short of an end state
//! ```

mod comparison;
mod fields;
mod generated;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::generated::fixed_start;

use self::fields::Fields;
use crate::evidence::{Mask, Object};

/// What an attempt does about its end state, in the health check after its last step.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EndStateTask {
    #[default]
    Nothing,
    /// Wait until the software has settled, and note how far it got.
    Record,
    /// Fail unless it gets this far.
    Reach(EndState),
    /// With no fault: get this far, or else settle and note how far it got.
    Repeat(EndState),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EndState {
    outcomes: Vec<ObjectOutcome>,
    /// By kind, how many children the steps' custom resources have. `None` where healthy runs differ in that.
    children: BTreeMap<String, Option<usize>>,
}

/// What became of one object, or of all that share a generated name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ObjectOutcome {
    #[serde(flatten)]
    identity: Identity,
    deed: Deed,
    count: usize,
    fields: Fields,
    /// The objects that it was read from, until it has been masked.
    #[serde(skip)]
    sources: Vec<Object>,
}

/// A generated name or namespace is given by its fixed start and a `*`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity {
    group: String,
    kind: String,
    namespace: String,
    name: String,
}

/// What the software did to an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deed {
    Made,
    /// Someone else made it.
    ActedOn,
    /// It made it, and it is gone again.
    Removed,
}

/// What is known of an object besides its content.
#[derive(Clone, Copy)]
pub struct Past {
    /// Its spec or data is as it was first written, so no counter in it has moved.
    pub written_once: bool,
    /// Its status does not look unfinished.
    pub has_settled: bool,
}

/// One thing that an end state holds: that an object is there, has a field, or has a value in it.
pub type Detail = (Identity, Deed, Option<String>);

impl ObjectOutcome {
    pub fn of(object: &Object, deed: Deed, past: Past) -> Self {
        let fields = if deed == Deed::Removed { Fields::default() } else { Fields::repeatable(object, deed, past) };
        Self { identity: Identity::of(object), deed, count: 1, fields, sources: vec![object.clone()] }
    }
}

impl Identity {
    pub fn of(object: &Object) -> Self {
        let name = match object.text("/metadata/generateName") {
            "" => generated::fixed_start(object.name()),
            start => generated::fixed_start(&format!("{start}*")),
        };
        let namespace = generated::fixed_start(object.namespace());
        Self { group: object.group().into(), kind: object.kind().into(), namespace, name }
    }

    fn is_generated(&self) -> bool {
        self.name.ends_with('*') || self.namespace.ends_with('*')
    }

    fn is_beside(&self, other: &Self) -> bool {
        (&self.group, &self.kind, &self.namespace) == (&other.group, &other.kind, &other.namespace)
    }
}

impl FromIterator<ObjectOutcome> for EndState {
    /// Objects of one identity become one outcome, with what they have in common.
    fn from_iter<I: IntoIterator<Item = ObjectOutcome>>(outcomes: I) -> Self {
        let mut merged = BTreeMap::<(Identity, Deed), ObjectOutcome>::new();
        for outcome in outcomes {
            match merged.get_mut(&(outcome.identity.clone(), outcome.deed)) {
                Some(known) => {
                    known.count += outcome.count;
                    known.fields.keep_shared(&outcome.fields);
                    known.sources.extend(outcome.sources);
                }
                None => drop(merged.insert((outcome.identity.clone(), outcome.deed), outcome)),
            }
        }
        // A removed object says nothing once another may have its name.
        let is_taken = |identity: &Identity| {
            [Deed::Made, Deed::ActedOn].iter().any(|deed| merged.contains_key(&(identity.clone(), *deed)))
        };
        let tells = |outcome: &&ObjectOutcome| {
            outcome.deed != Deed::Removed || !(outcome.identity.is_generated() || is_taken(&outcome.identity))
        };
        Self { outcomes: merged.values().filter(tells).cloned().collect(), children: BTreeMap::new() }
    }
}

impl EndState {
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    /// What both hold. Whatever else either holds differs between healthy runs.
    pub fn shared_with(&self, other: &Self) -> Self {
        let (own, others) = (self.by_identity(), other.by_identity());
        let is_unpaired = |outcome: &&ObjectOutcome| !own.contains_key(&(&outcome.identity, outcome.deed));
        let mut unpaired: Vec<&ObjectOutcome> = other.outcomes.iter().filter(is_unpaired).collect();
        let shared = self.outcomes.iter().filter_map(|outcome| {
            let (twin, name) = match others.get(&(&outcome.identity, outcome.deed)) {
                Some(twin) => (*twin, outcome.identity.name.clone()),
                None => take_namesake(outcome, &mut unpaired)?,
            };
            let mut shared = outcome.clone();
            shared.identity.name = name;
            shared.count = outcome.count.min(twin.count);
            shared.fields.keep_shared(&twin.fields);
            Some(shared)
        });
        let kinds = self.children.keys().chain(other.children.keys());
        let count = |kind: &String| self.most_children(kind).filter(|count| Some(*count) == other.most_children(kind));
        Self { children: kinds.map(|kind| (kind.clone(), count(kind))).collect(), ..shared.collect() }
    }

    pub fn with_children(mut self, children: &[&Object]) -> Self {
        for child in children {
            let count = self.most_children(child.kind()).map(|count| count + 1);
            self.children.insert(child.kind().into(), count);
        }
        self
    }

    fn most_children(&self, kind: &str) -> Option<usize> {
        self.children.get(kind).copied().unwrap_or(Some(0))
    }

    fn by_identity(&self) -> BTreeMap<(&Identity, Deed), &ObjectOutcome> {
        self.outcomes.iter().map(|outcome| ((&outcome.identity, outcome.deed), outcome)).collect()
    }

    /// Each detail, with the values that it has.
    pub fn details(&self) -> impl Iterator<Item = (Detail, String)> {
        self.outcomes.iter().flat_map(|outcome| {
            let detail = |path: Option<&String>| (outcome.identity.clone(), outcome.deed, path.cloned());
            let fields = outcome.fields.iter().map(move |(path, values)| (detail(Some(path)), format!("{values:?}")));
            fields.chain([(detail(None), outcome.count.to_string())])
        })
    }

    /// Less the values that hold a secret. Another attempt stores it, whose mask does not know this one's secrets.
    pub fn without_secrets(mut self, mask: &Mask) -> Self {
        for outcome in &mut self.outcomes {
            for source in std::mem::take(&mut outcome.sources) {
                outcome.fields.keep_shared(&Fields::all(&mask.object(&source)));
            }
        }
        self
    }
}

impl EndStateTask {
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    /// All that could hold a secret of the attempt that has this task.
    pub fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Nothing | Self::Record => Vec::new(),
            Self::Reach(state) | Self::Repeat(state) => {
                state.outcomes.iter_mut().flat_map(|outcome| outcome.fields.values_mut()).collect()
            }
        }
    }
}

/// The outcome whose name starts most like this one's, and a name for both: theirs are generated after all.
fn take_namesake<'a>(
    outcome: &ObjectOutcome,
    others: &mut Vec<&'a ObjectOutcome>,
) -> Option<(&'a ObjectOutcome, String)> {
    let start_with = |other: &ObjectOutcome| {
        let is_alike = other.deed == outcome.deed && other.identity.is_beside(&outcome.identity);
        generated::shared_start(&outcome.identity.name, &other.identity.name).filter(|_| is_alike)
    };
    let starts = others.iter().enumerate().filter_map(|(index, other)| Some((index, start_with(other)?)));
    let (index, start) = starts.max_by_key(|(_, start)| start.len())?;
    Some((others.swap_remove(index), start))
}
