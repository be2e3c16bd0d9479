//! Calls that RBAC refused, and the rules that would allow them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::ObjectRef;

/// Refusals that are spread over this many seconds are more than a program asking what it may do.
const REPEATED: f64 = 5.0;
/// A caller that has not asked again for this long has stopped, unless it has been backing off.
const QUIET: f64 = 12.0;
/// client-go waits a minute at most before it lists again.
const LONGEST_BACK_OFF: f64 = 75.0;
/// The most rules that one message gives.
const NAMED: usize = 4;

/// What RBAC was asked, in its own terms.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Permission {
    pub user: String,
    /// Empty at cluster scope.
    pub namespace: String,
    pub group: String,
    /// `pods`, `pods/log`, or a path such as `/metrics`.
    pub resource: String,
    pub verb: String,
}

/// A permission that a workload was refused, and has not been given since.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub workload: ObjectRef,
    /// The pod that asked last, or the ServiceAccount of a token that names no pod.
    pub caller: ObjectRef,
    pub permission: Permission,
    pub first_at: f64,
    pub last_at: f64,
}

#[derive(Default)]
pub struct Denials(BTreeMap<(ObjectRef, Permission), Denial>);

impl Permission {
    /// From the message of a 403. `None` for one that has another reason, such as a quota or a webhook.
    pub fn refused_in(message: &str) -> Option<Self> {
        static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
            let of_resource = r#"resource "(?<resource>[^"]+)" in API group "(?<group>[^"]*)""#;
            let scope = r#"(?: in the namespace "(?<namespace>[^"]+)")?"#;
            let pattern = format!(
                r#"^[^:]*(?:"[^"]*"[^:]*)?forbidden: User "(?<user>[^"]+)" cannot (?<verb>\w+) (?:{of_resource}{scope}|path "(?<path>[^"]+)")"#
            );
            Regex::new(&pattern).expect("the pattern is valid")
        });
        let found = REFUSAL.captures(message)?;
        let part = |name| found.name(name).map_or("", |part| part.as_str()).to_owned();
        let resource = part("resource") + &part("path");
        Some(Self {
            user: part("user"),
            namespace: part("namespace"),
            group: part("group"),
            resource,
            verb: part("verb"),
        })
    }

    /// Events are nobody's work.
    pub fn is_write(&self) -> bool {
        !["get", "list", "watch"].contains(&self.verb.as_str()) && self.resource != "events"
    }

    fn is_of_a_path(&self) -> bool {
        self.resource.starts_with('/')
    }

    /// `list deployments.apps in the namespace shop`
    pub fn call(&self) -> String {
        let Self { verb, resource, group, namespace, .. } = self;
        let group = if group.is_empty() { String::new() } else { format!(".{group}") };
        let scope = match namespace.as_str() {
            _ if self.is_of_a_path() => String::new(),
            "" => " at the cluster scope".into(),
            namespace => format!(" in the namespace {namespace}"),
        };
        match resource.split_once('/').filter(|_| !self.is_of_a_path()) {
            Some((resource, part)) => format!("{verb} {resource}{group}/{part}{scope}"),
            None => format!("{verb} {resource}{group}{scope}"),
        }
    }
}

impl Denial {
    pub fn is_repeated(&self) -> bool {
        self.last_at - self.first_at >= REPEATED
    }

    /// Whether its caller may still be asking.
    pub fn is_recent(&self, now: f64) -> bool {
        now <= self.last_at + (2.0 * (self.last_at - self.first_at)).clamp(QUIET, LONGEST_BACK_OFF)
    }
}

impl Denials {
    pub fn denied(&mut self, at: f64, workload: &ObjectRef, caller: &ObjectRef, permission: &Permission) {
        let (workload, caller, permission) = (workload.clone(), caller.clone(), permission.clone());
        let key = (workload.clone(), permission.clone());
        let first_at = self.0.get(&key).map_or(at, |known| known.first_at);
        self.0.insert(key, Denial { workload, caller, permission, first_at, last_at: at });
    }

    pub fn allowed(&mut self, workload: &ObjectRef, permission: &Permission) {
        self.0.remove(&(workload.clone(), permission.clone()));
    }

    /// By workload, and then by what one rule could allow.
    pub fn all(&self) -> Vec<Denial> {
        self.0.values().cloned().collect()
    }
}

/// Reads on from the name of the workload that has these denials.
pub fn complaint(denials: &[Denial]) -> String {
    let Some((Denial { permission, .. }, others)) = denials.split_first() else { return String::new() };
    let more = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
    format!("keeps being refused by RBAC: it may not {}{more}", permission.call())
}

/// The rules to add, one for each resource.
pub fn cure(denials: &[Denial]) -> String {
    let subject = |denial: &Denial| Permission { verb: String::new(), ..denial.permission.clone() };
    let rule = |denials: &[Denial]| {
        let permission @ Permission { group, resource, namespace, .. } = &denials[0].permission;
        let verbs: Vec<&str> = denials.iter().map(|denial| denial.permission.verb.as_str()).collect();
        let what = match permission.is_of_a_path() {
            true => format!("nonResourceURLs: [\"{resource}\"]"),
            false => format!("apiGroups: [\"{group}\"], resources: [{resource}]"),
        };
        let role = if namespace.is_empty() { "a ClusterRole".into() } else { format!("a Role in {namespace}") };
        format!("{{{what}, verbs: [{}]}} to {role}", verbs.join(", "))
    };
    let rules: Vec<String> = denials.chunk_by(|a, b| subject(a) == subject(b)).take(NAMED).map(rule).collect();
    let user = denials.first().map_or("", |denial| &denial.permission.user);
    format!("add {}, bound to {user}", rules.join(" and "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const USER: &str = r#"User "system:serviceaccount:shop:web""#;

    fn denials(messages: &[String]) -> Vec<Denial> {
        let pod = ObjectRef { kind: "Pod".into(), namespace: "shop".into(), name: "web".into() };
        let mut denials = Denials::default();
        for permission in messages.iter().filter_map(|message| Permission::refused_in(message)) {
            denials.denied(0.0, &pod, &pod, &permission);
        }
        denials.all()
    }

    #[test]
    fn each_form_of_refusal_gives_its_call_and_its_rule() {
        for (message, call, rule) in [
            (
                format!(
                    r#"secrets is forbidden: {USER} cannot list resource "secrets" in API group "" in the namespace "shop""#
                ),
                "list secrets in the namespace shop",
                r#"{apiGroups: [""], resources: [secrets], verbs: [list]} to a Role in shop"#,
            ),
            (
                format!(
                    r#"ledgers.a.test "x:y" is forbidden: {USER} cannot patch resource "ledgers/status" in API group "a.test" at the cluster scope"#
                ),
                "patch ledgers.a.test/status at the cluster scope",
                r#"{apiGroups: ["a.test"], resources: [ledgers/status], verbs: [patch]} to a ClusterRole"#,
            ),
            (
                format!(r#"forbidden: {USER} cannot get path "/metrics""#),
                "get /metrics",
                r#"{nonResourceURLs: ["/metrics"], verbs: [get]} to a ClusterRole"#,
            ),
        ] {
            let denials = denials(&[message]);
            assert!(complaint(&denials).ends_with(&format!("may not {call}")), "{}", complaint(&denials));
            assert_eq!(cure(&denials), format!("add {rule}, bound to system:serviceaccount:shop:web"));
        }
    }

    #[test]
    fn the_verbs_of_one_resource_share_a_rule() {
        let refusal = |verb| format!(r#"pods is forbidden: {USER} cannot {verb} resource "pods" in API group """#);
        assert!(cure(&denials(&["watch", "list"].map(refusal))).contains("verbs: [list, watch]"));
    }

    #[test]
    fn a_quota_or_a_webhook_that_quotes_its_own_refusal_is_not_the_callers_lack() {
        let quota = r#"pods "a" is forbidden: exceeded quota: small"#.to_owned();
        let quoted = format!(
            r#"admission webhook "a.test" denied the request: pods is forbidden: {USER} cannot list resource "pods" in API group """#
        );
        assert_eq!(denials(&[quota, quoted]), []);
    }
}
