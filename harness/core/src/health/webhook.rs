//! Admission webhooks that would refuse every request, because nothing serves them.

use serde_json::Value;

use super::index::{Index, items, text};
use super::{Finding, Unhealthy, service};
use crate::class::Class;
use crate::evidence::Object;

/// A webhook that the API server has to call through a Service, and cannot do without.
pub struct Webhook<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub service: &'a str,
    pub port: i64,
}

pub fn is_configuration(object: &Object) -> bool {
    object.group() == "admissionregistration.k8s.io" && object.kind().ends_with("WebhookConfiguration")
}

pub fn required(configuration: &Object) -> impl Iterator<Item = Webhook<'_>> {
    // One with no rules is never called. Some controllers fill them in later.
    let is_required = |webhook: &&Value| webhook["failurePolicy"] != "Ignore" && !items(&webhook["rules"]).is_empty();
    configuration.list("/webhooks").iter().filter(is_required).filter_map(|webhook| {
        let target = &webhook["clientConfig"]["service"];
        Some(Webhook {
            name: text(&webhook["name"]),
            namespace: text(&target["namespace"]),
            service: target["name"].as_str()?,
            port: target["port"].as_i64().unwrap_or(443),
        })
    })
}

pub fn assess(objects: &Index, configuration: &Object) -> Option<Finding> {
    required(configuration).find_map(|webhook| {
        let why = match objects.find("", "Service", webhook.namespace, webhook.service) {
            None => "does not exist".into(),
            Some(service) if service["spec"]["type"] == "ExternalName" => return None,
            Some(service) => match service.list("/spec/ports").iter().find(|port| port["port"] == webhook.port) {
                None => format!("has no port {}", webhook.port),
                Some(port) if service::endpoints(objects, service, port).is_empty() => "has no ready endpoint".into(),
                Some(_) => return None,
            },
        };
        Some(webhook.unserved(&why))
    })
}

impl Webhook<'_> {
    /// `why` reads on from the name of its Service.
    pub fn unserved(&self, why: &str) -> Finding {
        let Self { name, namespace, service, .. } = self;
        let message =
            format!("has the webhook {name} with failurePolicy Fail, whose Service {namespace}/{service} {why}");
        Finding::failure(Class::WebhookUnavailable, Unhealthy::Failing(message))
    }
}
