//! A chart, a kustomization or manifests: what there is to install, and the steps that do it.
//!
//! ```text
//! values ──▶ release ──▶ script ──▶ suite_text
//!               └──▶ software ◀── objects ──▶ effect
//! ```

mod effect;
pub mod objects;
mod release;
pub mod samples;
mod script;
mod settings;
mod software;
pub mod suite_text;
mod values;

pub use effect::{UsualObjects, ValueEffect};
pub use release::{Chart, Input, Manifests, Operation, Place, Release, Sample, Source};
pub use script::{ScriptWriter, relative, word};
pub use settings::{ChartSettings, SETTINGS_FILE};
pub use software::{CiFile, Rendered, Software};
pub use values::{Secret, SetFlag, Setting, Values};
