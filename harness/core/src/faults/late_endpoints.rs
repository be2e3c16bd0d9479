//! `late-endpoints`

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rules;
use crate::evidence::{Evidence, Object};
use crate::format::spelling::Span;
use crate::format::{Pattern, pattern};

/// A Service's traffic, webhook calls included, follows its endpoints late, when they come and when they go. A hit is a
/// change held back.
///
/// It leaves alone headless Services, traffic under a `Local` policy or session affinity, and open connections.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LateEndpoints {
    /// How long each change is held back.
    #[serde(with = "Span")]
    pub delay: Duration,
    /// Globs over `name` and `namespace/name`. Default: all.
    #[serde(default, deserialize_with = "pattern::lower_case")]
    pub services: Vec<Pattern>,
}

/// Where one port of a Service leads.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceEndpoint {
    pub port_name: String,
    pub address: Ipv4Addr,
    pub port: u64,
}

impl LateEndpoints {
    pub fn selects(&self, service: &Object) -> bool {
        is_plain(service) && super::selects(&self.services, &service.reference())
    }
}

/// Whether it has an address, whose calls go to any of its endpoints.
fn is_plain(service: &Object) -> bool {
    service.text("/spec/clusterIP").parse::<Ipv4Addr>().is_ok()
        && service.text("/spec/sessionAffinity") != "ClientIP"
        && service.text("/spec/internalTrafficPolicy") != "Local"
}

impl ServiceEndpoint {
    /// As kube-proxy chooses: the ready endpoints, or with none, those that still serve as they terminate.
    pub fn all(slices: &[Object]) -> BTreeSet<Self> {
        let with = |condition: &str| {
            let mut backends = BTreeSet::new();
            for slice in slices {
                let endpoints =
                    slice.list("/endpoints").iter().filter(|endpoint| endpoint["conditions"][condition] != false);
                for endpoint in endpoints {
                    backends.extend(slice.list("/ports").iter().filter_map(|port| {
                        let port_name = port["name"].as_str().unwrap_or_default().to_owned();
                        let address = endpoint["addresses"][0].as_str()?.parse().ok()?;
                        Some(Self { port_name, address, port: port["port"].as_u64()? })
                    }));
                }
            }
            backends
        };
        Some(with("ready")).filter(|ready| !ready.is_empty()).unwrap_or_else(|| with("serving"))
    }
}

impl Rules for LateEndpoints {
    fn why_missed(&self, evidence: &Evidence) -> String {
        let touched = evidence.objects.iter().filter(|seen| seen.touched).map(|seen| &seen.object);
        let services: Vec<_> = touched.filter(|object| object.is("", "Service")).collect();
        if services.is_empty() {
            "the steps created no Service"
        } else if !services.iter().any(|service| is_plain(service)) {
            "each Service is headless, or has session affinity or `internalTrafficPolicy: Local`"
        } else if !services.iter().any(|service| self.selects(service)) {
            "`services` matches none of the Services"
        } else {
            "no endpoint came or went while it was armed"
        }
        .into()
    }
}
