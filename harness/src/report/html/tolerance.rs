//! The chart of a search: from no fault on the left to the harshest value that was tried on the right.

use super::length;
use unkind_core::results::{Effect, ScenarioResult};

pub struct ToleranceChart {
    /// Where what it survives ends and what breaks it begins, as an inline style.
    pub style: String,
    /// The place and the words of each attempt that is evidence.
    pub marks: Vec<(String, String)>,
    pub left: String,
    pub right: String,
}

impl ToleranceChart {
    /// `None` unless a value was varied.
    pub fn of(scenario: &ScenarioResult) -> Option<Self> {
        let tolerance = scenario.tolerance.as_ref()?;
        let unit = tolerance.unit?;
        let values = || scenario.attempts.iter().filter_map(|attempt| attempt.setting?.value);
        let (least, most) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        let (mild, harsh) = if unit.less_is_harsher() { (most.max(4.0 * least), least) } else { (0.0, most) };
        let place = |value: f64| (value - mild) / (harsh - mild);
        let marks = scenario.attempts.iter().filter_map(|attempt| {
            let setting =
                attempt.setting.filter(|setting| matches!(setting.effect, Effect::Survived | Effect::Broke))?;
            let value = setting.applied.or(setting.value)?;
            Some((length(place(value)), format!("{}: {}", unit.show(value), attempt.effect_in_words())))
        });
        let (survives, breaks) = (tolerance.survives.map_or(0.0, place), tolerance.breaks.map_or(1.0, place));
        Some(Self {
            style: format!("--survives:{};--breaks:{}", length(survives), length(breaks)),
            marks: marks.collect(),
            left: unit.show(mild),
            right: unit.show(harsh),
        })
    }
}
