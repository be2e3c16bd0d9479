//! `same-node`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rules;
use crate::evidence::{Evidence, Object};

/// A replacement pod lands beside the pod that it replaces, if the scheduler allows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SameNode {}

impl Rules for SameNode {
    fn can_be_met_by(&self, object: &Object) -> bool {
        super::is_pending(object)
    }

    fn why_missed(&self, _: &Evidence) -> String {
        "no pod replaced another; it needs a step that changes a running workload's pod template".into()
    }
}
