//! Who is asking the API server for what.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::{HeaderMap, Method, Uri};
use serde_json::Value;

use crate::cluster::Scope;
use unkind_core::evidence::{Caller, ObjectRef};

/// A request from the software under test.
pub struct Call {
    pub caller: Caller,
    /// What the caller belongs to. A step is of the kind `Step`.
    pub workload: ObjectRef,
    pub verb: String,
    /// The names that its resource goes by: `pods`, `pods/log`, `deployments.apps`. None for discovery and the like.
    pub resource: Vec<String>,
}

impl Call {
    pub(super) fn by_step(step: String, method: &Method, uri: &Uri) -> Self {
        let workload = ObjectRef { kind: "Step".into(), namespace: String::new(), name: step.clone() };
        let (verb, resource) = read(method, uri);
        Self { caller: Caller::Step(step), workload, verb, resource }
    }

    /// `None` unless its token is that of a pod, or else a ServiceAccount, under test.
    ///
    /// The address cannot tell, as nodes masquerade it. The token is read, not checked: the API server does that.
    pub(super) fn from_cluster(scope: &Scope, method: &Method, uri: &Uri, headers: &HeaderMap) -> Option<Self> {
        let token = headers.get("authorization")?.to_str().ok()?;
        let claims: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
        let bound = &claims["kubernetes.io"];
        let uids = [
            &bound["pod"]["uid"],
            &bound["serviceaccount"]["uid"],
            &claims["kubernetes.io/serviceaccount/service-account.uid"],
        ];
        let holder = scope.store.get(uids.iter().find_map(|uid| uid.as_str())?)?;
        if !scope.is_under_test(&holder) {
            return None;
        }
        let caller = match holder.kind() {
            "Pod" => Caller::Pod(holder.reference()),
            _ => Caller::Other(holder.reference().to_string()),
        };
        let (verb, resource) = read(method, uri);
        Some(Self { caller, workload: scope.workload(&holder), verb, resource })
    }
}

/// The verb and the resource, as the API server derives them for RBAC.
fn read(method: &Method, uri: &Uri) -> (String, Vec<String>) {
    let parts: Vec<_> = uri.path().split('/').filter(|part| !part.is_empty()).collect();
    let (group, rest) = match parts.as_slice() {
        ["api", _, rest @ ..] => ("", rest),
        ["apis", group, _, rest @ ..] => (*group, rest),
        _ => ("", &[][..]),
    };
    let watch_path = rest.first() == Some(&"watch");
    let rest = match &rest[usize::from(watch_path)..] {
        ["namespaces", _, inner @ ..] if !matches!(inner, [] | ["status" | "finalize"]) => inner,
        rest => rest,
    };
    let Some(resource) = rest.first() else { return (method.as_str().to_lowercase(), Vec::new()) };
    let watch = watch_path
        || uri.query().unwrap_or_default().split('&').any(|pair| {
            pair.strip_prefix("watch=").is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
        });
    let verb = match (method.as_str(), rest.len() > 1) {
        ("POST", _) => "create",
        ("PUT", _) => "update",
        ("PATCH", _) => "patch",
        ("DELETE", true) => "delete",
        ("DELETE", false) => "deletecollection",
        _ if watch => "watch",
        (_, true) => "get",
        (_, false) => "list",
    };
    let mut names = vec![(*resource).to_owned()];
    names.extend((!group.is_empty()).then(|| format!("{resource}.{group}")));
    names.extend(rest.get(2).map(|subresource| format!("{resource}/{subresource}")));
    (verb.into(), names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_get_the_verbs_and_resources_that_rbac_gives_them() {
        for (method, uri, verb, resource) in [
            ("GET", "/version", "get", ""),
            ("GET", "/apis/apps/v1", "get", ""),
            ("GET", "/api/v1/namespaces", "list", "namespaces"),
            ("GET", "/api/v1/namespaces/a", "get", "namespaces"),
            ("PUT", "/api/v1/namespaces/a/finalize", "update", "namespaces namespaces/finalize"),
            ("GET", "/api/v1/namespaces/a/pods?limit=5&watch=True", "watch", "pods"),
            ("GET", "/api/v1/pods?watch=false", "list", "pods"),
            ("GET", "/api/v1/watch/namespaces/a/pods", "watch", "pods"),
            ("GET", "/api/v1/namespaces/a/pods/b/log", "get", "pods pods/log"),
            ("POST", "/apis/apps/v1/namespaces/a/deployments", "create", "deployments deployments.apps"),
            ("DELETE", "/apis/batch/v1/namespaces/a/jobs", "deletecollection", "jobs jobs.batch"),
        ] {
            let (found, names) = read(&method.parse().unwrap(), &uri.parse().unwrap());
            assert_eq!((found.as_str(), names.join(" ").as_str()), (verb, resource), "{method} {uri}");
        }
    }
}
