//! Closing in on the value at which an install breaks.
//!
//! The harsh end comes first: when it breaks the install it usually does so early, and shows how long the installer
//! was willing to wait. The values around that come next, and halving takes over when they do not settle it.

#[cfg(test)]
mod tests;

use crate::key::Unit;
use crate::results::{BisectOutcome, Effect, Purpose};

pub const MOST_ATTEMPTS: usize = 40;
/// Hints are followed only this early in a search, so that no series of bad ones can hold it up.
const HINTED_ATTEMPTS: usize = 7;
/// How many attempts confirm an end.
const AGREEING: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BracketSample {
    pub value: f64,
    pub purpose: Purpose,
    pub effect: Effect,
    /// Where a failure suggests that the edge lies.
    pub hint: Option<f64>,
    /// More than `value` was asked for, and the install did not stay to meet it.
    pub fell_short: bool,
}

#[derive(Debug, Clone)]
pub struct Bracket {
    pub unit: Unit,
    pub mild: f64,
    pub harsh: f64,
    /// `None` for the unit's own.
    pub resolution: Option<f64>,
    /// Tried itself, unless something milder breaks.
    pub required: Option<f64>,
    /// Also look once on each side of the edge, which is the only way to see that there is a second.
    pub looks_aside: bool,
    pub samples: Vec<BracketSample>,
}

impl Bracket {
    pub fn new(unit: Unit, low: f64, high: f64) -> Self {
        let (mild, harsh) = if unit.less_is_harsher() { (high, low) } else { (low, high) };
        Self { unit, mild, harsh, resolution: None, required: None, looks_aside: false, samples: Vec::new() }
    }

    /// What to try next; `None` when the search is over.
    pub fn next(&self) -> Option<(f64, Purpose)> {
        let Some(last) = self.samples.last() else { return Some((self.harsh, Purpose::Search)) };
        let errors_in_a_row = self.samples.iter().rev().take_while(|sample| sample.effect == Effect::Error).count();
        if self.samples.len() >= MOST_ATTEMPTS || errors_in_a_row >= 2 || self.fell_short() {
            return None;
        }
        if !is_evidence(last) && self.at(last.value).count() < 2 {
            return Some((last.value, last.purpose));
        }
        let (survives, breaks) = (self.survives(), self.breaks());
        survives.or(breaks)?;
        let open = |value: &f64| self.at(*value).count() == 0 && self.meets(*value) != Some(false);
        let unconfirmed = |end: &f64| !self.is_repeated(*end) && self.at(*end).count() < 2 * AGREEING;
        let confirmation = || [breaks, survives].into_iter().flatten().find(unconfirmed).or_else(|| self.aside());
        (breaks.and_then(|breaks| self.narrow(breaks)).map(|value| (value, Purpose::Search)))
            .or_else(|| self.required.filter(open).map(|value| (value, Purpose::Requirement)))
            .or_else(|| confirmation().map(|value| (value, Purpose::Confirmation)))
    }

    /// The mildest value that ever broke it.
    pub fn breaks(&self) -> Option<f64> {
        self.values(Effect::Broke).min_by(|a, b| self.severity(*a).total_cmp(&self.severity(*b)))
    }

    /// The harshest value that it survived, short of any that broke it.
    pub fn survives(&self) -> Option<f64> {
        let breaks = self.breaks();
        self.harshest(
            self.values(Effect::Survived).filter(|value| breaks.is_none_or(|edge| self.is_milder(*value, edge))),
        )
    }

    /// A value that both broke it and did not.
    pub fn wavering(&self) -> Option<f64> {
        self.values(Effect::Broke).find(|value| self.at(*value).any(|sample| sample.effect == Effect::Survived))
    }

    /// The harshest value that it survived beyond one that broke it.
    pub fn survived_beyond(&self) -> Option<f64> {
        let breaks = self.breaks()?;
        self.harshest(self.values(Effect::Survived).filter(|value| self.is_milder(breaks, *value)))
    }

    /// Whether the search ended because no harsher value can be applied.
    pub fn fell_short(&self) -> bool {
        self.samples.iter().any(|sample| sample.fell_short)
    }

    pub fn outcome(&self) -> BisectOutcome {
        match (self.survives(), self.breaks()) {
            _ if self.wavering().is_some() => BisectOutcome::Noisy,
            _ if self.survived_beyond().is_some() => BisectOutcome::NotMonotonic,
            (Some(survives), Some(breaks)) if self.are_close(survives, breaks) => BisectOutcome::Found,
            (Some(survives), None) if survives == self.harsh || self.fell_short() => BisectOutcome::NothingBreaks,
            (None, Some(breaks)) if breaks == self.mild => BisectOutcome::EverythingBreaks,
            _ => BisectOutcome::Inconclusive,
        }
    }

    /// Whether each end gave the same result when it was repeated.
    pub fn is_confirmed(&self) -> bool {
        let ends: Vec<_> = [self.survives(), self.breaks()].into_iter().flatten().collect();
        !ends.is_empty() && self.wavering().is_none() && ends.iter().all(|end| self.is_repeated(*end))
    }

    /// Whether it survives `value` and all that is milder, as far as was tried; `None` when nothing shows.
    pub fn meets(&self, value: f64) -> Option<bool> {
        if self.breaks().is_some_and(|breaks| !self.is_milder(value, breaks)) {
            return Some(false);
        }
        self.survives().is_some_and(|survives| !self.is_milder(survives, value)).then_some(true)
    }

    pub fn at(&self, value: f64) -> impl Iterator<Item = &BracketSample> {
        self.samples.iter().filter(move |sample| sample.value == value)
    }

    fn narrow(&self, breaks: f64) -> Option<f64> {
        // A value at which the fault does not hit proves nothing, but nothing milder would hit either.
        let tried = self.samples.iter().map(|sample| sample.value);
        let floor = self.harshest(tried.filter(|value| self.is_milder(*value, breaks)));
        if breaks == self.mild || floor.is_some_and(|floor| self.are_close(floor, breaks)) {
            return None;
        }
        let inside =
            |value: &f64| self.is_milder(*value, breaks) && floor.is_none_or(|floor| self.is_milder(floor, *value));
        self.guesses().into_iter().find(inside).or_else(|| match floor {
            None if self.are_close(self.mild, breaks) => Some(self.mild),
            _ => self.middle(floor.unwrap_or(self.mild), breaks).or(floor.is_none().then_some(self.mild)),
        })
    }

    /// A pair around the hint, then ever wider pairs. An installer is seen to give up a little after it last
    /// looked, so the first pair leans to the mild side.
    fn guesses(&self) -> Vec<f64> {
        let hint = self.samples.iter().rev().find_map(|sample| sample.hint.filter(|hint| *hint < sample.value));
        let Some(hint) = hint.filter(|_| self.samples.len() < HINTED_ATTEMPTS) else { return Vec::new() };
        let width = self.width(hint);
        let above = self.snap(hint + 0.4 * width, width);
        let pairs = [0.0, 1.0, 3.0, 7.0].map(|wider| [above - (1.0 + wider) * width, above + wider * width]);
        pairs.as_flattened().iter().map(|value| self.unit.round(*value).max(self.mild)).collect()
    }

    fn aside(&self) -> Option<f64> {
        let sides = [self.survives().map(|end| (self.mild, end)), self.breaks().map(|end| (end, self.harsh))];
        sides.into_iter().flatten().filter(|_| self.looks_aside).find_map(|(from, to)| {
            let seen = self
                .samples
                .iter()
                .any(|sample| self.is_milder(from, sample.value) && self.is_milder(sample.value, to));
            self.middle(from, to).filter(|_| !seen && !self.are_close(from, to))
        })
    }

    /// A round value strictly between two. Time taken goes as the inverse of bandwidth or CPU, so those halve by ratio.
    fn middle(&self, mild: f64, harsh: f64) -> Option<f64> {
        let by_ratio = self.unit.less_is_harsher().then(|| (mild * harsh).sqrt());
        let middles = by_ratio.into_iter().chain([mild.midpoint(harsh)]);
        let mut round = middles.map(|middle| self.snap(middle, self.width(middle)));
        round.find(|middle| self.is_milder(mild, *middle) && self.is_milder(*middle, harsh))
    }

    /// To a multiple of 1, 2 or 5 times a power of ten, of which four or more fit in `width`.
    fn snap(&self, value: f64, width: f64) -> f64 {
        let power = 10f64.powf((width / 4.0).log10().floor());
        let grid = [5.0, 2.0].into_iter().map(|step| step * power).find(|step| *step <= width / 4.0).unwrap_or(power);
        self.unit.round((value / grid).round() * grid)
    }

    /// How far apart the two ends may stay, near this value.
    fn width(&self, near: f64) -> f64 {
        let tenth = (self.harsh - self.mild).abs() / 10.0;
        self.resolution.unwrap_or(match self.unit {
            Unit::Seconds => tenth.clamp(0.001, 2.0),
            Unit::Fraction | Unit::Cpus => tenth.clamp(1e-6, 0.05),
            Unit::Count => 1.0,
            Unit::BytesPerSecond => (near / 10.0).max(1.0),
        })
    }

    fn are_close(&self, one: f64, other: f64) -> bool {
        (one - other).abs() <= self.width(one.min(other)) + 1e-9
    }

    fn is_repeated(&self, value: f64) -> bool {
        self.at(value).filter(|sample| is_evidence(sample)).count() >= AGREEING
    }

    fn values(&self, effect: Effect) -> impl Iterator<Item = f64> {
        self.samples.iter().filter(move |sample| sample.effect == effect).map(|sample| sample.value)
    }

    fn harshest(&self, values: impl Iterator<Item = f64>) -> Option<f64> {
        values.max_by(|a, b| self.severity(*a).total_cmp(&self.severity(*b)))
    }

    fn is_milder(&self, one: f64, other: f64) -> bool {
        self.severity(one) < self.severity(other)
    }

    fn severity(&self, value: f64) -> f64 {
        if self.unit.less_is_harsher() { -value } else { value }
    }
}

fn is_evidence(sample: &BracketSample) -> bool {
    matches!(sample.effect, Effect::Survived | Effect::Broke)
}
