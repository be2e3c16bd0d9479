//! Choosing samples among a project's files: custom resources whose CRDs the software installs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::objects::{self, BUILT_IN_NAMESPACES};
use super::release::{Input, Release, Sample, Source};
use super::software::{Rendered, Software};
use crate::evidence::Object;
use crate::health;

/// Of the samples that were found and not named, so many kinds are tried, and so many files of each.
const MOST_KINDS: usize = 4;
const MOST_OF_A_KIND: usize = 3;

/// A file, or one of a bundle's examples.
#[derive(Debug, Clone)]
pub struct SampleFile {
    pub input: Input,
    pub objects: Vec<Object>,
}

/// One sample for each candidate that has a custom resource.
pub fn all(candidates: &[SampleFile], software: &Software) -> Vec<Rendered> {
    let leading = candidates.iter().filter(|candidate| candidate.objects.iter().any(health::is_custom));
    leading.map(|candidate| sample(candidate, candidates, software, false)).collect()
}

/// For each kind that the software defines, the smallest sample that needs no other CRD, and its spares.
pub fn chosen(candidates: &[SampleFile], software: &Software) -> Vec<Rendered> {
    let supplied = || software.setup.iter().chain([&software.current]).flat_map(|rendered| &rendered.objects);
    let is_own = |object: &&Object| software.current.objects.iter().any(|crd| serves(crd, object));
    let can_be_applied = |object: &Object| {
        let is_installed =
            objects::counterpart(object, &software.current.objects).is_some() && object.kind() != "Namespace";
        !is_installed && (!health::is_custom(object) || supplied().any(|crd| serves(crd, object)))
    };
    let mut usable = candidates.to_vec();
    usable.retain(|candidate| candidate.objects.iter().all(can_be_applied));
    // One with no spec is a stub that its author never filled in.
    let is_stub = |candidate: &SampleFile| {
        candidate.objects.iter().all(|object| {
            object.as_object().is_some_and(|fields| fields.values().filter(|value| !value.is_null()).count() <= 3)
        })
    };
    usable.sort_by_cached_key(|candidate| {
        (is_stub(candidate), candidate.objects.iter().map(|object| object.to_string().len()).sum::<usize>())
    });

    let kinds_in = |candidate: &SampleFile| -> BTreeSet<String> {
        candidate.objects.iter().filter(is_own).map(|object| object.kind().into()).collect()
    };
    let (mut covered, mut samples) = (BTreeSet::new(), Vec::new());
    for kinds in usable.iter().map(kinds_in) {
        if !kinds.is_subset(&covered) && covered.len() < MOST_KINDS {
            let alike = usable.iter().filter(|other| kinds_in(other) == kinds).take(MOST_OF_A_KIND);
            samples.extend(alike.enumerate().map(|(place, other)| sample(other, &usable, software, place > 0)));
            covered.extend(kinds);
        }
    }
    samples
}

fn serves(crd: &Object, object: &Object) -> bool {
    let version = object.text("/apiVersion").rsplit('/').next().unwrap_or_default();
    let is_served = |served: &Value| served["name"] == version && served["served"] != false;
    objects::defines(crd, object) && crd.list("/spec/versions").iter().any(is_served)
}

/// It is named for the kind of its first custom resource.
fn sample(own: &SampleFile, others: &[SampleFile], software: &Software, is_spare: bool) -> Rendered {
    let mut parts = vec![own];
    for other in others {
        let is_new = |object: &Object| parts.iter().all(|part| objects::counterpart(object, &part.objects).is_none());
        let is_named = |object: &Object| own.objects.iter().any(|user| refers_to(user, object));
        if other.objects.iter().all(is_new) && other.objects.iter().any(is_named) {
            parts.insert(0, other);
        }
    }
    let home = namespace_of(software);
    let given =
        |part: &SampleFile| part.objects.iter().all(|object| object.namespace().is_empty()).then(|| home.to_owned());
    let resources_of = |part: &SampleFile| {
        let resource = |object: &Object| {
            let named = Some(object.namespace().to_owned()).filter(|name| !name.is_empty());
            let resource = format!("{}.{}/{}", object.kind().to_lowercase(), object.group(), object.name());
            (resource, named.or(given(part)).unwrap_or("default".into()))
        };
        part.objects.iter().filter(|object| health::is_custom(object)).map(resource).collect::<Vec<_>>()
    };
    let objects: Vec<Object> = parts.iter().flat_map(|part| part.objects.clone()).collect();
    let namespaces: BTreeSet<_> = objects.iter().map(Object::namespace).collect();
    let sample = Sample {
        inputs: parts.iter().map(|part| (part.input.clone(), given(part))).collect(),
        namespaces: namespaces
            .into_iter()
            .filter(|name| !BUILT_IN_NAMESPACES.contains(name))
            .map(String::from)
            .collect(),
        resources: parts.iter().flat_map(|part| resources_of(part)).collect(),
        is_spare,
    };
    let name = own.objects.iter().find(|object| health::is_custom(object)).map_or("", Object::kind).to_lowercase();
    let release = Release { name, namespace: None, source: Source::Sample(sample), values: Default::default() };
    Rendered::new(release, objects)
}

/// Whether a custom resource gives the other's name anywhere but in its metadata. It needs another custom resource only
/// if that is of another kind: one of its own kind is an alternative.
fn refers_to(user: &Object, other: &Object) -> bool {
    let mut content = user.as_object().into_iter().flatten().filter(|(field, _)| *field != "metadata");
    let quoted = Value::from(other.name()).to_string();
    health::is_custom(user)
        && user.kind() != other.kind()
        && content.any(|(_, value)| value.to_string().contains(&quoted))
}

/// An operator that watches only one namespace is likeliest to watch its own.
fn namespace_of(software: &Software) -> &str {
    let workload = software.current.objects.iter().find(|object| objects::is_workload(object));
    let own = workload.map(Object::namespace).filter(|name| !name.is_empty());
    own.or(software.current.release.namespace.as_deref()).unwrap_or("default")
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;
    use crate::chart::{Manifests, Operation, Place, ScriptWriter};

    fn file(name: &str, objects: &[Value]) -> SampleFile {
        let objects = objects.iter().cloned().map(Object::from).collect();
        SampleFile { input: Input::File(Place::Path(format!("/{name}").into())), objects }
    }

    fn object(version: &str, kind: &str, name: &str, spec: Value) -> Value {
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    }

    #[test]
    fn each_kind_gets_its_smallest_sample_with_the_files_that_it_names() {
        let spec = json!({"group": "a.test", "names": {"kind": "Ledger"}, "versions": [{"name": "v1"}]});
        let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ledgers.a.test", spec);
        let source = Source::Manifests(Manifests::new(Vec::new(), &[]));
        let release = Release { name: "a".into(), namespace: Some("ops".into()), source, values: Default::default() };
        let software = Software::of(Rendered::new(release, vec![crd.into()]));
        let candidates = [
            file("stub", &[object("a.test/v1", "Ledger", "stub", Value::Null)]),
            file("old", &[object("a.test/v0", "Ledger", "old", json!({"a": 1}))]),
            file("foreign", &[object("b.test/v1", "Monitor", "m", json!({"a": 1}))]),
            file("large", &[object("a.test/v1", "Ledger", "large", json!({"login": "db", "replicas": 3}))]),
            file("small", &[object("a.test/v1", "Ledger", "small", json!({"login": "db"}))]),
            file("login", &[object("v1", "Secret", "db", Value::Null)]),
            file("unused", &[object("v1", "Secret", "other", Value::Null)]),
        ];
        let [sample, large, stub] = &chosen(&candidates, &software)[..] else { panic!() };
        assert_eq!([sample, large, stub].map(|sample| sample.release.is_spare_sample()), [false, true, true]);
        assert_eq!(stub.objects[0].name(), "stub");
        let shell = ScriptWriter { folder: "/".as_ref(), timeout: Duration::from_secs(9), uses_copies: false };
        assert_eq!(
            shell.step("", Operation::Replace, &sample.release).run,
            "kubectl delete --namespace ops ledger.a.test/small --timeout 9s\n\
             kubectl apply --namespace ops -f ./login\nkubectl apply --namespace ops -f ./small"
        );
        assert_eq!(all(&candidates, &software).len(), 5);
    }
}
