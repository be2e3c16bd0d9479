//! Lays out an attempt's moments as lanes on one axis of time.

use std::collections::HashMap;

use super::length;
use crate::report::text;
use unkind_core::evidence::{Moment, MomentSource};
use unkind_core::span;

const MAX_LANES: usize = 18;
const MAX_TICKS: f64 = 7.0;

pub struct Timeline<'a> {
    pub lanes: Vec<Lane<'a>>,
    pub hidden_lanes: usize,
    pub moments: &'a [Moment],
    /// When someone's time ran out.
    pub deadline: Option<f64>,
    /// The time at the end of the axis.
    end: f64,
}

/// One step, fault or object.
pub struct Lane<'a> {
    pub kind: &'static str,
    pub subject: &'a str,
    pub moments: Vec<&'a Moment>,
}

impl<'a> Timeline<'a> {
    pub fn new(moments: &'a [Moment], deadline: Option<f64>) -> Option<Self> {
        let last = moments.iter().map(|moment| moment.until.unwrap_or(moment.at)).chain(deadline).reduce(f64::max);
        let last = last.filter(|_| !moments.is_empty())?;

        let mut lanes: Vec<Lane> = Vec::new();
        let mut places = HashMap::new();
        for moment in moments {
            let (kind, subject) = (kind(moment.source), moment.subject.as_str());
            let place = *places.entry((kind, subject)).or_insert_with(|| {
                lanes.push(Lane { kind, subject, moments: Vec::new() });
                lanes.len() - 1
            });
            lanes[place].moments.push(moment);
        }
        // What was done comes first, and of the rest what went wrong, so that it is the quiet lanes that are left out.
        let has_services = lanes.iter().any(|lane| lane.kind == "service");
        lanes.sort_by_key(|lane| match lane.kind {
            "fault" => 0,
            "step" | "health" => 1,
            "service" => 2,
            _ if lane.telling().bad => 3,
            "object" if has_services && lane.subject.starts_with("Pod ") => 3,
            _ => 4,
        });
        let hidden_lanes = lanes.len().saturating_sub(MAX_LANES);
        lanes.truncate(MAX_LANES);
        Some(Self { lanes, hidden_lanes, moments, deadline, end: last.clamp(1.0, 1e7) * 1.02 })
    }

    pub fn position(&self, at: &f64) -> String {
        length(at / self.end)
    }

    /// The inline style that places a moment in its lane.
    pub fn style(&self, moment: &Moment) -> String {
        let width = moment.until.map(|until| format!(";width:{}", self.position(&(until - moment.at.max(0.0)))));
        format!("left:{}{}", self.position(&moment.at), width.unwrap_or_default())
    }

    /// Round times along the axis.
    pub fn ticks(&self) -> Vec<f64> {
        let round = [0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0];
        let step = round.into_iter().find(|step| self.end / step <= MAX_TICKS);
        let step = step.unwrap_or((self.end / MAX_TICKS / 3600.0).ceil() * 3600.0);
        (0..=(self.end / step) as u32).map(|tick| f64::from(tick) * step).collect()
    }

    pub fn when(&self, moment: &Moment) -> String {
        let until = moment.until.map(|until| format!(" to {}", span::seconds(until)));
        format!("+{}{}", span::seconds(moment.at), until.unwrap_or_default())
    }

    pub fn tip(&self, moment: &Moment) -> String {
        text::line(&format!("{}: {}", self.when(moment), moment.text))
    }
}

impl Lane<'_> {
    /// The moment whose words stand beside the lane: the last that is bad, unless a later state shows that it cleared.
    pub fn telling(&self) -> &Moment {
        let telling = |moment: &&&Moment| moment.bad || moment.source == MomentSource::State;
        self.moments.iter().rfind(telling).unwrap_or(&self.moments[self.moments.len() - 1])
    }
}

fn kind(source: MomentSource) -> &'static str {
    match source {
        MomentSource::Step => "step",
        MomentSource::Health => "health",
        MomentSource::Fault => "fault",
        MomentSource::Event | MomentSource::State => "object",
        MomentSource::Api => "api",
        MomentSource::Pull => "pull",
        MomentSource::Service => "service",
    }
}
