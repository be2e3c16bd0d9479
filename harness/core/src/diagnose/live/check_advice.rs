//! Advice on what one of our own checks found, which no status and no tool's message shows.

use super::attempt::FailedAttempt;
use super::tracked::{Tracked, words};
use crate::diagnose::Class::{self, *};
use crate::evidence::{ApiCall, Caller, ObjectRef};
use crate::faults::SlowTermination;

/// Words of the check's finding, and the advice. The first that fits wins, and `{}` is the object.
#[rustfmt::skip]
const BY_FINDING: &[(Class, &str, &str)] = &[
    (Downtime, "no longer has the port", "keep that port in {} for as long as any client uses it."),
    (ServiceUnreachable, "refuses some connections", "narrow the selector of {} to the pods that serve the port, with a label that the others lack."),
    (ServiceUnreachable, "nothing listens", "set the targetPort of {} to the port that the program listens on, and have it listen on every address, not on localhost alone."),
    (ServiceUnreachable, "no port of that name", "give the containerPort the name that {} asks for, or make the targetPort a number."),
    (ConfigMissing, "which was removed", "keep what was removed, or make {} name its replacement in the same release."),
    (WebhookUnavailable, "cannot resolve", "name the webhook's Service in clientConfig.service of {}, in place of a url."),
    (WebhookUnavailable, "refuses connections", "make the port in the clientConfig of {} lead to the one that the webhook's server listens on."),
    (WebhookUnavailable, "TLS handshake", "serve the webhook over TLS, on the port that {} leads to."),
    (WebhookUnavailable, "caBundle", "put the authority that signed the served certificate in the caBundle of {}; a template must generate both from one call."),
    (WebhookUnavailable, "out of date", "renew the webhook's certificate, and the caBundle of {} if its authority changes."),
    (WebhookUnavailable, "alternative names", "issue the webhook's certificate with that name among its subject alternative names; a common name is not enough."),
    (WebhookUnavailable, "takes no POST", "set the path in the clientConfig of {} to one that the webhook's server handles."),
];

pub fn of(attempt: &FailedAttempt, class: Class, subject: &Tracked, finding: &str) -> Option<String> {
    if class == StuckTerminating {
        // Those of Kubernetes itself wait for other objects, and their controllers never go.
        let is_the_softwares =
            |name: &&str| name.contains('/') && !name.contains("kubernetes.io/") && *name != SlowTermination::FINALIZER;
        let finalizer = subject.object.list("/metadata/finalizers").iter().map(words).find(is_the_softwares)?;
        let name = &subject.name;
        return Some(match running_writer(attempt, subject) {
            Some(controller) => format!(
                "have {controller} take {finalizer} off {name} once it has cleaned up, also when nothing was left to clean. It is running, so its log should say what it waits for."
            ),
            None => format!(
                "keep the controller that removes {finalizer} running until {name} is gone: delete that first, and wait for it. If the controller does run, its log should say what it waits for."
            ),
        });
    }
    let (.., advice) = BY_FINDING.iter().find(|(of, words, _)| *of == class && finding.contains(words))?;
    Some(advice.replace("{}", &subject.name.to_string()))
}

/// The workload of a pod that has written to the object, and is still there and well.
fn running_writer<'a>(attempt: &'a FailedAttempt, subject: &Tracked) -> Option<&'a ObjectRef> {
    let own_path = format!("/{}", subject.name.name);
    let is_a_write = |call: &ApiCall| {
        ["update", "patch"].contains(&call.verb.as_str())
            && call.path.contains(subject.object.group())
            && call.path.ends_with(&own_path)
    };
    let mut writers = attempt.evidence.api_clients.iter().filter(|client| client.calls.iter().any(is_a_write));
    writers.find_map(|client| {
        let Caller::Pod(name) = &client.caller else { return None };
        attempt.by_name(name).filter(|pod| !pod.gone && !pod.object.terminating() && pod.problem.is_none())?;
        Some(&attempt.workload(Some(name))?.name)
    })
}
