//! Where a cluster falls short of an end state.

use super::fields::{Fields, STATUS, Shortfall};
use super::{Deed, EndState, Identity, ObjectOutcome, generated};
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Problem};
use crate::health::Index;

impl EndState {
    /// One problem for each object that is missing or different.
    pub fn problems(&self, cluster: &Index) -> Vec<Problem> {
        let problems = self.outcomes.iter().filter_map(|outcome| outcome.problem(cluster));
        problems.map(|problem| problem.classed(Class::StateDiverged)).collect()
    }

    /// One problem for each kind of which there are more children than the baseline had.
    pub fn extras(&self, children: &[&Object]) -> Vec<Problem> {
        let mut children = children.to_vec();
        children.sort_by_key(|child| (child.kind(), child.text("/metadata/creationTimestamp")));
        let is_expected = |child: &Object| {
            let identity = Identity::of(child);
            self.outcomes
                .iter()
                .any(|outcome| outcome.deed == Deed::Made && outcome.identity == identity && !identity.is_generated())
        };
        let extra = |alike: &[&Object]| {
            let most = self.most_children(alike[0].kind()).filter(|most| alike.len() > *most)?;
            let newest = alike.iter().rfind(|child| !is_expected(child)).or(alike.last())?;
            let message =
                format!("is extra: the operator has {} of this kind, where it had {most} in the baseline", alike.len());
            Some(Problem::of(newest.reference(), message).classed(Class::StateDiverged))
        };
        children.chunk_by(|one, other| one.kind() == other.kind()).filter_map(extra).collect()
    }
}

impl ObjectOutcome {
    fn problem(&self, cluster: &Index) -> Option<Problem> {
        let found = self.identity.objects_in(cluster);
        if self.deed == Deed::Removed {
            let message = "is still there, though the software removed it in the baseline";
            return Some(Problem::of(found.first()?.reference(), message));
        }
        let differs = |object: &&Object| {
            let actual = Fields::all(object);
            let shortfalls: Vec<_> = self.fields.shortfalls(&actual).collect();
            Some(Problem::of(object.reference(), describe(&shortfalls)?))
        };
        let different: Vec<Problem> = found.iter().filter_map(differs).collect();
        // Whether a step makes an object is not up to the software.
        let wanted = if self.deed == Deed::Made { self.count } else { self.count.min(found.len()) };
        if found.len() - different.len() >= wanted {
            return None;
        }
        let message = match found.len() {
            0 => "is missing, though the software made it in the baseline".into(),
            some if some < wanted => format!("is there {some} of the {wanted} times that it was in the baseline"),
            _ => return different.into_iter().next(),
        };
        let Identity { kind, namespace, name, .. } = self.identity.clone();
        Some(Problem::of(ObjectRef { kind, namespace, name }, message))
    }
}

impl Identity {
    fn objects_in<'a>(&self, cluster: &'a Index) -> Vec<&'a Object> {
        let Self { group, kind, namespace, name } = self;
        let fits =
            |object: &&Object| generated::fits(object.namespace(), namespace) && generated::fits(object.name(), name);
        let mut found = match self.is_generated() {
            true => cluster.of_kind(group, kind).filter(fits).collect(),
            false => Vec::from_iter(cluster.find(group, kind, namespace, name)),
        };
        found.retain(|object| !object.terminating());
        found
    }
}

fn describe(shortfalls: &[Shortfall]) -> Option<String> {
    if shortfalls.iter().any(|shortfall| shortfall.path == STATUS) {
        return Some("has no status, though a controller wrote one in the baseline".into());
    }
    // A wrong value tells more than an absent field.
    let Shortfall { path, wanted, found } = shortfalls.iter().min_by_key(|shortfall| shortfall.found.is_none())?;
    let first = match (wanted, found) {
        (Some(wanted), Some([found])) => format!("has {path} `{found}`, where the baseline had `{wanted}`"),
        (Some(wanted), _) => format!("lacks `{wanted}` in {path}, which the baseline had"),
        (None, _) => format!("lacks {path}, which the baseline had"),
    };
    Some(match shortfalls.len() - 1 {
        0 => first,
        1 => format!("{first}, and one more field differs"),
        more => format!("{first}, and {more} more fields differ"),
    })
}
