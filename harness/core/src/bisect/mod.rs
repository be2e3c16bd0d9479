//! How much of one fault an install survives. `explore` asks the same of a fault that it has found a flaw with.
//!
//! ```text
//! axis       which key of a fault varies
//! bracket    which value to try next, and what the attempts so far show
//! attempt    the attempt that is asked for, and what its result shows
//! bisection  all of that, for `unkind bisect`
//! ```

mod attempt;
mod axis;
mod bisection;
mod bracket;

pub use attempt::NextAttempt;
pub(crate) use attempt::head;
pub(crate) use axis::Axis;
pub use axis::Vary;
pub use bisection::Bisection;
pub(crate) use bracket::Bracket;
