//! Advice on a release that its records, its manifests or the cluster's version stand in the way of.

use super::cause::Cause;
use crate::facts::Name;
use crate::facts::RootError::*;

/// Those that charts commonly hold. Any other may come from a CRD.
const BUILT_IN_KINDS: &str = "ClusterRole ClusterRoleBinding ConfigMap CronJob CustomResourceDefinition DaemonSet \
    Deployment HorizontalPodAutoscaler Ingress Job NetworkPolicy PersistentVolumeClaim Pod PodDisruptionBudget Role \
    RoleBinding Secret Service ServiceAccount StatefulSet";
/// Besides those with no dot in their name.
const BUILT_IN_GROUPS: &str = "admissionregistration apiextensions apiregistration certificates coordination discovery \
    events flowcontrol.apiserver networking node rbac.authorization resource scheduling storage";

pub fn conflict(cause: Cause) -> Option<String> {
    let object = cause.the_object();
    Some(match cause.fact.root {
        HookLeft => format!(
            "delete {object}, which an earlier run of the hook left, and add `before-hook-creation` to the hook's helm.sh/hook-delete-policy. If it holds data, make it an ordinary template instead."
        ),
        NameInUse => "run `helm upgrade --install`, or pick another name: a release of this name exists, which `helm list --all` shows.".into(),
        NeverDeployed => {
            let release = cause.name(Name::Release).unwrap_or("RELEASE");
            format!(
                "look at `helm history {release}`. If a revision once worked, roll back to it. Only if none ever did and it holds no data, `helm uninstall {release}` and install again."
            )
        }
        SyncBusy => "wait for the running sync with `argocd app wait APP --operation`, or end it with `argocd app terminate-op APP`.".into(),
        ClaimedByTwoApps => format!(
            "keep the object in one app only: rename yours, or take it out of {}.",
            cause.the("other app", Name::Owner)
        ),
        OwnedByAnother if cause.mentions("with the name") => {
            "delete the object that a failed upgrade made and did not record, unless it holds data, and upgrade again.".into()
        }
        OwnedByAnother | AlreadyExists => match cause.name(Name::Owner) {
            Some(owner) => format!(
                "{object} belongs to the release {owner}: upgrade that release instead, or give yours another name for the object, or switch the object off in your values."
            ),
            None if cause.fact.root == AlreadyExists && cause.mentions("jobs.batch") => format!(
                "if {object} is a hook's, delete it and add `before-hook-creation` to its helm.sh/hook-delete-policy; if it is not, rename yours."
            ),
            None => format!(
                "find out what made {object}. If this release should own it, adopt it with `--take-ownership`; if not, rename yours."
            ),
        },
        _ => return None,
    })
}

pub fn version_skew(cause: Cause) -> Option<String> {
    let (_, requirement) = cause.message.split_once("kubeVersion: ")?;
    let (range, version) = requirement.split_once(" which is incompatible with Kubernetes ")?;
    let version = version.split_whitespace().next()?;
    let (wanted, has) = (minor_versions(range), *minor_versions(version).first()?);
    let has_no_floor = range.starts_with('<') && !range.contains('>');
    let lowest = if has_no_floor { 0 } else { *wanted.iter().min()? };
    let highest = *wanted.iter().max()?;
    let is_open_ended = range.contains(['>', '^']) && !range.contains('<');
    let is_within = has >= lowest && (is_open_ended || has < highest || (lowest, highest) == (has, has));
    Some(if is_within && version.contains('-') {
        format!(
            "end each version in the chart's kubeVersion with -0, as in `>=1.{lowest}.0-0`. The cluster is new enough, but its suffix counts as a pre-release, which the range admits only so."
        )
    } else if has <= lowest {
        format!(
            "use a cluster of Kubernetes 1.{lowest} or later, or an older chart that supports 1.{has}. With no cluster, as in `helm template`, give the version with `--kube-version`."
        )
    } else {
        format!("use a newer chart that supports Kubernetes 1.{has}, or test this one there and widen its kubeVersion.")
    })
}

/// 27 and 31, of `>=1.27.0 <v1.31`.
fn minor_versions(text: &str) -> Vec<u32> {
    let versions = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.');
    versions.filter_map(|version| version.strip_prefix("1.")?.split('.').next()?.parse().ok()).collect()
}

pub fn kind_not_served(cause: Cause) -> Option<String> {
    if cause.fact.root == StoredKindNotServed {
        return Some(match (cause.name(Name::Kind), cause.name(Name::ApiVersion)) {
            (Some(kind), Some(api_version)) if !is_built_in(api_version) => format!(
                "put back a CRD that serves {kind} of {api_version}, at least for this step: Helm's stored record of the release holds one, so no change to the chart helps."
            ),
            _ => "rewrite Helm's stored record of the release with `helm mapkubeapis RELEASE`, a plugin: the API that the cluster no longer serves is in that record, so no change to the chart helps. Then use a chart without that API.".into(),
        });
    }
    let (kind, api_version) = (cause.name(Name::Kind)?, cause.name(Name::ApiVersion)?);
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let is_built_in = is_built_in(api_version);
    Some(if kind == "PodSecurityPolicy" {
        "switch the PodSecurityPolicy off in the values, or use a newer chart: Kubernetes 1.25 removed the kind.".into()
    } else if is_built_in && version.contains(['a', 'b']) {
        format!(
            "use the apiVersion that this cluster serves for {kind} in place of {api_version}, or a newer chart that does; `kubectl api-resources | grep -w {kind}` shows it. No CRD brings a built-in API back."
        )
    } else if is_built_in {
        format!(
            "compare {kind} of {api_version} with `kubectl api-resources | grep -iw {kind}`: either the manifest misspells it, or the cluster is too old for that version."
        )
    } else {
        format!(
            "run `kubectl api-resources --api-group {group}`. If it lacks {kind}, install its CRD first and wait until that is Established, or switch the object off. If it has another version than {version}, use that one or apply the newer CRD, which Helm never upgrades from crds/."
        )
    })
}

pub fn invalid_manifest(cause: Cause) -> Option<String> {
    let template = cause.the("template", Name::Template);
    if let Some(value) = cause.name(Name::Value) {
        let reuse = if cause.mentions("UPGRADE FAILED") {
            " `--reuse-values` leaves out the new chart's defaults, and `--reset-then-reuse-values` does not."
        } else {
            ""
        };
        return Some(format!(
            "give the value {value} the shape that {template} expects, or guard it there with `with` or `default`.{reuse}"
        ));
    }
    let field = cause.the("field", Name::Field);
    Some(match cause.fact.root {
        ChartRefuses => format!("give the values that the chart asks for: the message is its own, from {template}."),
        UnknownField => {
            let kind = cause.name(Name::Kind);
            let command = format!("kubectl explain {} --recursive", kind.unwrap_or("KIND").to_lowercase());
            if kind.is_some_and(|kind| is_in(BUILT_IN_KINDS, kind)) || cause.mentions(" io.k8s.") {
                format!(
                    "correct the spelling or the indentation of {field}, or leave it out if this Kubernetes is too old for it; `{command}` shows what it takes."
                )
            } else {
                format!(
                    "look for {field} in the CRD that comes with this release. If it is there, the cluster's CRD is older, as Helm never upgrades crds/: apply the new one with `kubectl apply --server-side`. If not, it is misspelt or misplaced; `{command}` shows what the cluster takes."
                )
            }
        }
        Invalid if cause.name(Name::Field).is_some() => {
            let may_be_custom = cause.object().is_some_and(|(kind, _)| !is_in(BUILT_IN_KINDS, kind));
            let old_crd = if may_be_custom {
                " If this release's own CRD allows it, apply that first, as Helm never upgrades crds/."
            } else {
                ""
            };
            format!(
                "correct {field} of {}, or the value that it comes from; `kubectl apply --dry-run=server` checks it.{old_crd}",
                cause.the_object()
            )
        }
        _ if cause.name(Name::Template).is_some() => {
            format!(
                "correct {template}, or the value that it puts there; `helm template --debug` shows what it renders."
            )
        }
        _ => return None,
    })
}

fn is_built_in(api_version: &str) -> bool {
    let group = api_version.split_once('/').map_or("", |(group, _)| group);
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|name| is_in(BUILT_IN_GROUPS, name))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}
