//! Running attempts on real clusters.

mod aftermath;
mod attempt;
mod check;
mod clusters;
mod echo;
mod event;
mod ground;
mod home;
mod outcome;
mod recipe;
mod recovery;
mod session;
mod shell;
mod signals;
mod site;
mod supply;
mod trial;

pub use event::{Event, Report};
pub use outcome::Attempt;
pub use session::{Options, Session};
pub use signals::Signals;
