//! Admission webhooks that would refuse every request, because the API server cannot call them.

use serde_json::Value;

use super::index::{Index, items, text};
use super::probe::Obstacle;
use super::{HealthFinding, Unhealthy, service};
use crate::class::Class;
use crate::evidence::{Object, ObjectRef};

/// A webhook that the API server cannot do without.
pub struct Webhook<'a> {
    pub configuration: &'a Object,
    pub name: &'a str,
    /// Its `clientConfig`.
    pub client: &'a Value,
    pub timeout: f64,
}

pub fn is_configuration(object: &Object) -> bool {
    object.group() == "admissionregistration.k8s.io" && object.kind().ends_with("WebhookConfiguration")
}

pub fn required(configuration: &Object) -> impl Iterator<Item = Webhook<'_>> {
    // One with no rules is never called. Some controllers fill them in later.
    let is_required = |webhook: &&Value| webhook["failurePolicy"] != "Ignore" && !items(&webhook["rules"]).is_empty();
    configuration.list("/webhooks").iter().filter(is_required).map(move |webhook| Webhook {
        configuration,
        name: text(&webhook["name"]),
        client: &webhook["clientConfig"],
        timeout: webhook["timeoutSeconds"].as_f64().unwrap_or(10.0),
    })
}

/// What the objects alone show.
pub fn assess(objects: &Index, configuration: &Object) -> Option<HealthFinding> {
    required(configuration).find_map(|webhook| {
        let name = webhook.service()?;
        let why = match (objects.find("", "Service", &name.namespace, &name.name), webhook.served_by(objects)) {
            (None, _) => "does not exist".into(),
            (Some(service), _) if service["spec"]["type"] == "ExternalName" => return None,
            (_, None) => format!("has no port {}", webhook.port()),
            (_, Some((service, port))) if service::endpoints(objects, service, port).is_empty() => {
                "has no ready endpoint".into()
            }
            _ => return None,
        };
        Some(webhook.unserved(&why))
    })
}

impl Webhook<'_> {
    /// `None` for one that has a URL.
    pub fn service(&self) -> Option<ObjectRef> {
        let service = &self.client["service"];
        let (namespace, name) = (text(&service["namespace"]).into(), service["name"].as_str()?.into());
        Some(ObjectRef { kind: "Service".into(), namespace, name })
    }

    pub fn port(&self) -> i64 {
        self.client["service"]["port"].as_i64().unwrap_or(443)
    }

    /// Its Service and the port of it, if both exist.
    pub fn served_by<'i>(&self, objects: &'i Index) -> Option<(&'i Object, &'i Value)> {
        let name = self.service()?;
        let service = objects.find("", "Service", &name.namespace, &name.name)?;
        Some((service, service.list("/spec/ports").iter().find(|port| port["port"] == self.port())?))
    }

    pub fn uncallable(&self, obstacle: Obstacle) -> HealthFinding {
        let host = self.service().map_or("that host".into(), |name| format!("{}.{}.svc", name.name, name.namespace));
        let path = self.client["service"]["path"].as_str().map_or("its path".into(), |path| format!("the path {path}"));
        self.unserved(&match obstacle {
            Obstacle::UnknownHost => {
                "has a name that the API server, which does not use cluster DNS, cannot resolve".into()
            }
            Obstacle::Refused => "refuses connections".into(),
            Obstacle::Silent => format!("does not answer the API server within {}s", self.timeout),
            Obstacle::NoTls => "fails the TLS handshake, as a plain HTTP server does".into(),
            Obstacle::Untrusted if text(&self.client["caBundle"]).is_empty() => {
                "has a certificate that cannot be trusted, as the webhook has no caBundle".into()
            }
            Obstacle::Untrusted => "has a certificate that the webhook's caBundle did not sign".into(),
            Obstacle::Expired => "has a certificate that is out of date".into(),
            Obstacle::WrongName => format!("has a certificate without {host} among its subject alternative names"),
            Obstacle::NoSuchPath => format!("takes no POST at {path}"),
        })
    }

    /// `why` reads on from the name of its Service or URL.
    fn unserved(&self, why: &str) -> HealthFinding {
        let server = self.service().map_or(format!("URL {}", text(&self.client["url"])), |name| name.to_string());
        let message = format!("has the webhook {} with failurePolicy Fail, whose {server} {why}", self.name);
        HealthFinding::failure(Class::WebhookUnavailable, Unhealthy::Failing(message))
    }
}
