//! Who is asking the API server for what.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use serde_json::Value;

use crate::cluster::Scope;
use unkind_core::evidence::{Caller, ObjectRef};
use unkind_core::suite::{Pattern, Verb};

/// A request from the software under test.
#[derive(Clone)]
pub struct Call {
    pub caller: Caller,
    /// What the caller belongs to. A step is of the kind `Step`.
    pub workload: ObjectRef,
    pub verb: String,
    /// The names that its resource goes by: `pods`, `pods/log`, `deployments.apps`. None for discovery and the like.
    pub resource: Vec<String>,
    /// Of the object, if the path has one.
    pub name: String,
    /// Without the query.
    pub path: String,
    pub(super) is_dry_run: bool,
    /// Of an update or a patch, while a fault is armed.
    pub(super) body: Bytes,
    /// It stands for the events of a watch that has been answered.
    pub is_event: bool,
}

impl Call {
    fn new(caller: Caller, workload: ObjectRef, method: &Method, uri: &Uri) -> Self {
        let (verb, resource, name) = read(method, uri);
        let is_dry_run = uri.query().unwrap_or_default().split('&').any(|pair| pair.starts_with("dryRun="));
        let (path, body) = (uri.path().to_owned(), Bytes::new());
        Self { caller, workload, verb, resource, name, path, is_dry_run, body, is_event: false }
    }

    pub(super) fn by_step(step: String, method: &Method, uri: &Uri) -> Self {
        let workload = ObjectRef { kind: "Step".into(), namespace: String::new(), name: step.clone() };
        Self::new(Caller::Step(step), workload, method, uri)
    }

    /// Whether it asks for something to be stored or deleted. A review, an `exec` and the like store nothing.
    pub fn is_write(&self) -> bool {
        let stores_nothing = |name: &String| {
            name.ends_with("authorization.k8s.io") && name.contains("reviews.")
                || name.ends_with(".authentication.k8s.io")
                || ["/exec", "/attach", "/portforward", "/proxy", "/token"].iter().any(|end| name.ends_with(end))
        };
        matches!(&*self.verb, "create" | "update" | "patch" | "delete" | "deletecollection")
            && !self.is_dry_run
            && !self.resource.iter().any(stores_nothing)
    }

    /// Whether it is a write of a pod's, other than those of leader election and Events.
    pub fn is_work(&self) -> bool {
        let is_routine = self.resource.first().is_some_and(|name| ["leases", "events"].contains(&name.as_str()));
        self.is_write() && !self.is_proxied() && !is_routine && !matches!(self.caller, Caller::Step(_))
    }

    /// Whether a fault's `verbs` and `paths` let it through.
    pub fn is_among(&self, verbs: &[Verb], paths: &[Pattern]) -> bool {
        Pattern::admits(paths, &[&self.path, self.path.trim_end_matches('/')])
            && (verbs.is_empty() || verbs.iter().any(|verb| verb.to_string() == self.verb))
    }

    /// What a pod or a node takes and answers through `proxy` is no API object, and need not end.
    pub(super) fn is_proxied(&self) -> bool {
        self.path.split('/').any(|part| part == "proxy")
    }

    pub fn carries_version(&self) -> bool {
        !self.body.is_empty() && super::version::is_carried(&self.body)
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
        Some(Self::new(caller, scope.workload(&holder), method, uri))
    }
}

/// The verb, the resource and the name, as the API server derives them for RBAC.
fn read(method: &Method, uri: &Uri) -> (String, Vec<String>, String) {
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
    let Some(resource) = rest.first() else { return (method.as_str().to_lowercase(), Vec::new(), String::new()) };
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
    (verb.into(), names, rest.get(1).copied().unwrap_or_default().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_stored_is_a_write() {
        for (uri, is_write) in [
            ("/api/v1/namespaces/a/secrets", true),
            ("/apis/rbac.authorization.k8s.io/v1/clusterroles", true),
            ("/api/v1/namespaces/a/secrets?fieldManager=helm&dryRun=All", false),
            ("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", false),
            ("/api/v1/namespaces/a/pods/b/exec", false),
        ] {
            assert_eq!(Call::by_step("a".into(), &Method::POST, &uri.parse().unwrap()).is_write(), is_write, "{uri}");
        }
    }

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
            let (found, names, _) = read(&method.parse().unwrap(), &uri.parse().unwrap());
            assert_eq!((found.as_str(), names.join(" ").as_str()), (verb, resource), "{method} {uri}");
        }
    }
}
