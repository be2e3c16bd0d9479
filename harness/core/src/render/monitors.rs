//! What is known of the Prometheus operator's monitors where their CRDs are absent. Most charts have one.
//!
//! Only a field that belongs at the other level is refused, so one that a later operator adds is never taken for wrong.

use serde_json::{Map, Value, json};

use crate::evidence::Object;

/// By type, as in the operator's CRDs.
const OF_SPEC: [(&str, &str); 4] = [
    ("string", "jobLabel scrapeClass"),
    ("integer", "sampleLimit targetLimit labelLimit labelNameLengthLimit labelValueLengthLimit keepDroppedTargets"),
    ("array", "targetLabels podTargetLabels"),
    ("object", "selector namespaceSelector attachMetadata"),
];
const OF_ENDPOINT: [(&str, &str); 4] = [
    ("string", "port path scheme interval scrapeTimeout proxyUrl bearerTokenFile"),
    ("boolean", "honorLabels honorTimestamps followRedirects enableHttp2"),
    ("array", "relabelings metricRelabelings"),
    ("object", "params tlsConfig basicAuth authorization bearerTokenSecret oauth2"),
];

/// A schema in which `false` marks a misplaced field.
pub fn schema(object: &Object) -> Option<Value> {
    let endpoints = match (object.text("/apiVersion"), object.kind()) {
        ("monitoring.coreos.com/v1", "ServiceMonitor") => "endpoints",
        ("monitoring.coreos.com/v1", "PodMonitor") => "podMetricsEndpoints",
        _ => return None,
    };
    let mut spec = level(&OF_SPEC, &OF_ENDPOINT);
    spec["properties"][endpoints] = json!({"type": "array", "items": level(&OF_ENDPOINT, &OF_SPEC)});
    let labels = json!({"type": "object", "additionalProperties": {"type": "string"}});
    spec["properties"]["selector"]["properties"] =
        json!({"matchLabels": labels, "matchExpressions": {"type": "array"}});
    Some(json!({"properties": {"spec": spec}}))
}

fn level(own: &[(&str, &str)], others: &[(&str, &str)]) -> Value {
    let mut properties = Map::new();
    for (kind, names) in own {
        properties.extend(names.split(' ').map(|name| (name.into(), json!({"type": kind}))));
    }
    properties.extend(others.iter().flat_map(|(_, names)| names.split(' ')).map(|name| (name.into(), false.into())));
    json!({"type": "object", "properties": properties, "x-kubernetes-preserve-unknown-fields": true})
}
