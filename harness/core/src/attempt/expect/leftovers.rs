//! What the steps made and is still there, and `no_leftovers`.

use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, Problem};

/// Less what the cluster will remove by itself, and what goes with its owner.
pub fn left_behind(objects: &Objects) -> Vec<&Object> {
    let going: Vec<_> =
        objects.existing().filter(|it| it.is("", "Namespace") && it.terminating()).map(Object::name).collect();
    let mut left: Vec<_> = objects
        .existing()
        .filter(|object| objects.as_it_was(object).is_none() && objects.is_touched(object))
        .filter(|object| !is_automatic(object) && !object.terminating() && object.owner_uid().is_none())
        .filter(|object| !going.contains(&object.namespace()))
        .collect();
    left.sort_by_cached_key(|object| object.reference());
    left
}

fn is_automatic(object: &Object) -> bool {
    match (object.kind(), object.name()) {
        ("Endpoints" | "IPAddress", _) | ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt") => true,
        ("APIService", _) => object["spec"]["service"].is_null(),
        _ => false,
    }
}

pub fn unwanted(objects: &Objects) -> Vec<Problem> {
    let left = left_behind(objects).into_iter().filter(|object| !is_kept_on_purpose(object, objects));
    let problem = |object: &Object| {
        let hook = object["metadata"]["annotations"]["helm.sh/hook"].as_str();
        let why = hook.map(|hook| format!(": it is a {hook} hook, and Helm leaves those")).unwrap_or_default();
        Problem::of(object.reference(), format!("is left behind{why}")).classed(Class::Leftovers)
    };
    left.map(problem).collect()
}

fn is_kept_on_purpose(object: &Object, objects: &Objects) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations["helm.sh/resource-policy"] == "keep"
        || match object.kind() {
            "Namespace" => true,
            // Helm marks what it renders from `templates/` as the release's, and not what it takes from `crds/`.
            "CustomResourceDefinition" => annotations["meta.helm.sh/release-name"].is_null(),
            "PersistentVolumeClaim" => objects.all().any(|set| is_claim_of(&set.object, object)),
            // The claim speaks for it, and with the claim gone the provisioner removes it.
            "PersistentVolume" => annotations["pv.kubernetes.io/provisioned-by"].is_string(),
            // Left by a leader election, and harmless.
            "Lease" => true,
            "Job" => object["spec"]["ttlSecondsAfterFinished"].is_number(),
            // `helm uninstall --keep-history`
            "Secret" | "ConfigMap" => object["metadata"]["labels"]["status"] == "uninstalled",
            _ => false,
        }
}

/// A StatefulSet's claims are named `TEMPLATE-SET-ORDINAL`.
fn is_claim_of(set: &Object, claim: &Object) -> bool {
    let stem = claim.name().rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
    let names = |template: &serde_json::Value| {
        let template = template["metadata"]["name"].as_str().unwrap_or_default();
        stem.is_some_and(|(stem, _)| stem == format!("{template}-{}", set.name()))
    };
    set.kind() == "StatefulSet"
        && set.namespace() == claim.namespace()
        && set.list("/spec/volumeClaimTemplates").iter().any(names)
}
