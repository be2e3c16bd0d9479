//! The values that rendered, for those who go on to install them or to look at their images.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::rendering::{FieldChange, Output, Rendering};
use super::{Case, CaseOutcome, Choice, RenderPlan, RenderTrial};
use crate::evidence::Object;

#[derive(Debug, Clone, Default)]
pub struct Variant {
    pub case: Case,
    /// The value that is tried, if the rest of `case` only makes room for it.
    pub subject: Option<Choice>,
    /// On top of the base.
    pub values: Value,
    pub flags: Vec<String>,
    /// Whether it holds something made up, which is not the chart's and would not run.
    pub is_guess: bool,
    /// Whether it brought no symptom that may be the chart's.
    pub is_sound: bool,
    /// What the subject changes. They are not kept for a made-up list or map.
    pub changes: Vec<FieldChange>,
    /// Kept as text, which takes a twentieth of the memory.
    texts: BTreeMap<Arc<str>, Arc<str>>,
    base: Arc<Rendering>,
}

impl Variant {
    pub fn base(base: &Arc<Rendering>) -> Self {
        Self { values: json!({}), is_sound: true, base: base.clone(), ..Self::default() }
    }

    pub fn new(
        plan: &RenderPlan,
        trial: &RenderTrial,
        outcome: &CaseOutcome,
        base: &Arc<Rendering>,
        is_sound: bool,
    ) -> Self {
        let is_scalar = trial.case.choices().iter().all(|choice| !choice.value.is_array() && !choice.value.is_object());
        let changed = outcome.rendering.iter().flat_map(|rendering| rendering.beyond(base));
        Self {
            case: trial.case.clone(),
            subject: trial.subject.clone(),
            values: trial.case.values(&plan.chart.values),
            flags: trial.case.flags(&plan.chart.values),
            is_guess: trial.case.is_guess(),
            is_sound,
            changes: if is_scalar { outcome.changes.clone() } else { Vec::new() },
            texts: changed.map(|(template, output)| (template.clone(), output.text.clone())).collect(),
            base: base.clone(),
        }
    }

    /// Those of the templates whose output is not that of the base. For the base itself, all.
    pub fn changed_objects(&self) -> Vec<Object> {
        if self.case.choices().is_empty() {
            return self.base.objects().map(|(_, object)| object.clone()).collect();
        }
        self.texts.iter().flat_map(|(template, text)| Output::read(template, text.clone()).objects).collect()
    }

    /// With hooks and tests.
    pub fn objects(&self) -> Vec<Object> {
        let same = self.base.objects().filter(|(template, _)| !self.texts.contains_key(*template));
        let changed = self.texts.iter().flat_map(|(template, text)| Output::read(template, text.clone()).objects);
        same.map(|(_, object)| object.clone()).chain(changed).collect()
    }
}
