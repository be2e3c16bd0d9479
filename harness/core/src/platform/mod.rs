//! Whether software will run on a platform, told without running it.
//!
//! ```text
//! objects ──▶ Software ──▶ questions ──▶ (registries) ──▶ image::judge ──▶ answers ──▶ Report
//! ```

mod defect;
pub mod image;
mod name;
mod report;
mod software;
#[cfg(test)]
mod tests;
mod words;

pub use defect::{DefectKind, ImageDefect};
pub use name::Platform;
pub use report::{
    ImageRow, Judgement, Judgements, PlatformFlaw, PlatformReport, PlatformSupport, PlatformsReport, Targets,
    Unchecked, table,
};
pub use software::{PlatformSoftware, PlatformValues, Question};
