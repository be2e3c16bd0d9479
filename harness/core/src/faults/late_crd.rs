//! `late-crd`

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rules;
use crate::evidence::{Evidence, Object};
use crate::format::spelling::Span;

/// A new CRD is neither established nor served for a while. A hit is a CRD held back.
///
/// It uses an admission policy, and needs Kubernetes 1.30.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LateCrd {
    /// Counted from when the CRD appears.
    #[serde(with = "Span")]
    pub delay: Duration,
}

fn is_crd(object: &Object) -> bool {
    object.is("apiextensions.k8s.io", "CustomResourceDefinition")
}

impl LateCrd {
    /// Whether it is a CRD that lacks nothing but to be established.
    pub fn is_waiting(object: &Object) -> bool {
        is_crd(object) && object.is_true("NamesAccepted") && !object.is_true("Established") && !object.terminating()
    }
}

impl Rules for LateCrd {
    fn can_be_met_by(&self, object: &Object) -> bool {
        Self::is_waiting(object)
    }

    fn why_missed(&self, evidence: &Evidence) -> String {
        match super::created(evidence).find(|object| is_crd(object)) {
            Some(crd) => format!("{} was created while the fault was not armed", crd.reference()),
            None => "the steps created no CRD".into(),
        }
    }
}
