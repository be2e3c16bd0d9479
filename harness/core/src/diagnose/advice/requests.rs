//! Advice on a request that was refused, or got no answer.

use super::cause::Cause;
use crate::facts::RootError::*;
use crate::facts::{FailedOperation, Name, Peer};

pub fn api_server(cause: Cause) -> Option<String> {
    matches!(cause.fact.root, Refused | TimedOut).then(|| {
        "see whether the API server answers now, with `kubectl get --raw /readyz` from the same place. If it does, retry API calls with a backoff, those at start-up too; if not, check that it runs, its address, and any firewall or NetworkPolicy on the way.".into()
    })
}

pub fn aggregated_api(cause: Cause) -> Option<String> {
    let [group, version] = Name::AggregatedApi.parts(cause.message)?;
    Some(format!(
        "find its Service with `kubectl get apiservice {version}.{group}`, and fix or wait for the pods behind it. If their software was uninstalled, delete that APIService."
    ))
}

pub fn access(cause: Cause) -> Option<String> {
    let advice = match cause.fact.root {
        NoKubeconfig if cause.mentions("serviceaccount/") => {
            "let the pod mount its ServiceAccount's token: set automountServiceAccountToken: true."
        }
        _ if cause.fact.root == NoKubeconfig || cause.fact.peer == Some(Peer::NoCluster) => {
            "point KUBECONFIG, or the tool's own setting, at the cluster's kubeconfig, and pick a context that `kubectl config get-contexts` lists; retrying will not help."
        }
        BadCertificate => {
            "get the cluster's kubeconfig anew, as its CA or address no longer fits the server's certificate. If the certificate has expired, check the clock and renew it."
        }
        CredentialsRefused | Unauthorized | SaysUnauthorized => {
            "renew the credentials, or mend the plugin that gives them, until `kubectl auth whoami` works; retrying will not help."
        }
        _ => return None,
    };
    Some(advice.into())
}

pub fn permission(cause: Cause) -> Option<String> {
    if cause.mentions(" to grant ") {
        return Some("give the caller every permission that it grants to others, or the verbs `escalate` and `bind`, or install as someone who has them.".into());
    }
    let [user, verb, resource, group] = Name::Permission.parts(cause.message)?;
    let role = cause.name(Name::Namespace).map_or("a ClusterRole".into(), |namespace| format!("a Role in {namespace}"));
    Some(format!(
        "add the rule {{apiGroups: [\"{group}\"], resources: [{resource}], verbs: [{verb}]}} to {role}, and bind it to {user} before that starts."
    ))
}

pub fn admission(cause: Cause) -> Option<String> {
    Some(match cause.fact.root {
        PodSecurity => "give the pod the securityContext that the message asks for. Only if it needs what is forbidden, run it in a namespace whose policy allows that.".into(),
        OverQuota => "set the pod's requests and limits to what the namespace's quota and limit range admit, or raise those; `kubectl describe quota,limitrange` shows them.".into(),
        _ => format!("change the object as the webhook {} asks, or have its policy exempt it.", cause.name(Name::Webhook)?),
    })
}

pub fn webhook(cause: Cause) -> Option<String> {
    let webhook = cause.the("webhook", Name::Webhook);
    let (service, endpoints) = endpoints_of_service(cause);
    let is_conversion = cause.mentions("conversion webhook");
    let if_uninstalled = if is_conversion {
        "install it again, or take the conversion out of the CRD; keep the CRD, as its objects would go with it"
    } else {
        "delete the configuration that it left, which `kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations` lists"
    };
    let webhook = if is_conversion { "the conversion webhook".into() } else { webhook };
    Some(match cause.fact.root {
        NotFound if cause.mentions("service ") => format!(
            "{service}, which {webhook} calls, does not exist. If its software was uninstalled, {if_uninstalled}. Otherwise create the Service before the webhook, or correct its name."
        ),
        BadCertificate => format!(
            "make the caBundle of {webhook} match the certificate that {service} serves, and restart its pods if they hold an old one. If a controller injects the bundle, retry until it has. If the webhook is from an earlier install, {if_uninstalled}."
        ),
        TimedOut | Cancelled => format!(
            "run `{endpoints}`. If it shows a ready pod, let the API server reach that port (NetworkPolicy, firewall) and retry; if not, wait for the pod, or mend it."
        ),
        Refused | NoEndpoints | BrokenOff => format!(
            "wait until {webhook} answers before creating what it checks: retry with `--dry-run=server`, as a Ready pod is not yet routed to. If it never does, `{endpoints}` shows whether any pod serves it; if its software was uninstalled, {if_uninstalled}."
        ),
        _ => return None,
    })
}

/// The Service that the message names, and the command that shows where it leads.
fn endpoints_of_service(cause: Cause) -> (String, String) {
    match Name::Service.parts(cause.message) {
        Some([name, namespace]) => (
            format!("the Service {namespace}/{name}"),
            format!("kubectl get endpointslices -n {namespace} -l kubernetes.io/service-name={name}"),
        ),
        None => ("the Service".into(), "kubectl get endpointslices".into()),
    }
}

pub fn service(cause: Cause) -> Option<String> {
    let (service, endpoints) = endpoints_of_service(cause);
    Some(format!(
        "run `{endpoints}`. With no address there, {service} selects no ready pod: correct its selector, or retry while they start. With one, check its targetPort and any NetworkPolicy."
    ))
}

pub fn lookup(cause: Cause) -> Option<String> {
    Some(format!(
        "retry the lookup of {} at start-up. If it never works, run `nslookup kubernetes.default.svc.cluster.local` in the pod: if that does, correct the name or its namespace; if not, check CoreDNS, and that no NetworkPolicy blocks port 53.",
        cause.name(Name::Host).unwrap_or("the name")
    ))
}

pub fn load_balancer(cause: Cause) -> Option<String> {
    (cause.fact.operation == Some(FailedOperation::ProvideLoadBalancer)).then(|| {
        "mend what the load balancer's controller reports, such as a quota, a subnet or an empty address pool: it tried to give an address, and could not.".into()
    })
}
