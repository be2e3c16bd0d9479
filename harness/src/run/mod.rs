//! Running attempts on real clusters.

mod aftermath;
mod attempt;
mod check;
mod clusters;
mod echo;
mod ground;
mod home;
mod outcome;
mod recipe;
mod recovery;
pub mod scenarios;
mod session;
mod shell;
mod signals;
mod site;
mod supply;
mod trial;

use crate::report::{Event, Report};
pub use outcome::Attempt;
pub use session::{Options, Session};
pub use signals::Signals;
