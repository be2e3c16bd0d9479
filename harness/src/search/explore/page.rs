//! The tolerance card as a page, with a chart.

use askama::Template;

use super::card::Card;
use super::lead::Status;
use super::row::{Row, size};
use crate::report::html::{self, length};
use crate::search::bracket::{Bracket, Effect};

#[derive(Template)]
#[template(path = "explore.html")]
struct Page<'a> {
    card: &'a Card,
}

pub fn render(card: &Card) -> anyhow::Result<String> {
    html::render(&Page { card })
}

/// One row of the chart: from no fault on the left to the size that real clusters reach on the right.
pub struct Track {
    /// Where what it survives ends and what breaks it begins, as an inline style.
    style: String,
    /// The place and the words of each attempt that is evidence.
    marks: Vec<(String, String)>,
    left: String,
    right: String,
}

impl Row {
    fn track(&self) -> Track {
        let style = |survives: f64, breaks: f64| format!("--survives:{};--breaks:{}", length(survives), length(breaks));
        let Some(bracket) = &self.bracket else {
            let (survives, breaks) = (self.status == Status::Survives, self.witness.is_some());
            let style = style(f64::from(u8::from(survives)), f64::from(u8::from(!breaks)));
            return Track { style, marks: Vec::new(), left: "this fault has no size".into(), right: String::new() };
        };
        let Bracket { unit, mild, harsh, .. } = *bracket;
        let place = |value: f64| (value - mild) / (harsh - mild);
        let evidence = self.attempts.iter().filter(|tried| matches!(tried.effect, Effect::Survived | Effect::Broke));
        let marks = evidence.filter_map(|tried| {
            Some((length(place(tried.value?)), format!("{}: {}", size(unit, tried.value?), tried.told())))
        });
        Track {
            style: style(bracket.survives().map_or(0.0, place), bracket.breaks().map_or(1.0, place)),
            marks: marks.collect(),
            left: size(unit, mild.floor()),
            right: size(unit, harsh),
        }
    }

    /// The style of a verdict, and the word on its badge.
    fn badge(&self) -> (&'static str, &'static str) {
        match self.status {
            Status::Finding => ("failed", "✗ finding"),
            Status::Limit => ("known-failure", "≈ honest limit"),
            Status::Survives => ("passed", "✓ survives"),
            Status::Error => ("error", "! error"),
            Status::NotHit => ("inconclusive", "? not hit"),
            Status::NotTried => ("skipped", "– not tried"),
        }
    }
}
