//! The probe `render`: every value of a chart, tried without installing it.
//!
//! ```text
//! chart, comments ──▶ template ──▶ plan, made_up ──▶ driver ──▶ rendering, types, checks ──▶ findings, blame ──▶ flaw
//!  what it declares   what it reads   what to try     Helm        what is wrong               whose mistake
//!                          │               ▲                              │                        │
//!                       ignored            └───── follow_up, meetings ◀───┘                     variant
//! ```

mod awkward;
mod blame;
mod case;
mod chart;
mod checks;
mod comments;
mod companion;
mod comparisons;
mod condition;
pub mod driver;
mod dry_run;
mod findings;
mod flaw;
mod follow_up;
mod ignored;
mod made_up;
mod meetings;
mod monitors;
mod neighbours;
mod nesting;
mod path;
mod pieces;
mod plan;
mod refusals;
mod rendering;
mod symptom;
mod template;
#[cfg(test)]
mod tests;
pub mod types;
mod variant;

pub use blame::Whose;
pub use case::{Case, Choice, Form, Origin};
pub use chart::{ChartContents, ChartFiles};
pub use checks::CaseOutcome;
pub use comparisons::{immutable, unstable};
pub use dry_run::may_show_more;
pub use findings::Findings;
pub use flaw::{RenderFlaw, SavedFlaw, SuspectTrial};
pub use meetings::Meeting;
pub use path::{Surrounding, ValuePath, merge};
pub use pieces::Pieces;
pub use plan::{RenderPlan, RenderTrial};
pub use rendering::{FieldChange, Output, Rendering, by_template};
pub use symptom::{RenderCheck, Symptom, SymptomId};
pub use template::TemplateId;
pub use variant::Variant;

#[derive(Debug, Default)]
pub struct RenderReport {
    /// The certain ones first.
    pub flaws: Vec<RenderFlaw>,
    /// The base first.
    pub variants: Vec<Variant>,
    /// How many values were tried, and in how many cases.
    pub values: usize,
    pub renders: usize,
    /// Whether an API server saw the objects.
    pub had_api: bool,
}
