//! Running attempts on real clusters.

mod aftermath;
mod attempt;
mod check;
mod echo;
mod event;
mod ground;
mod home;
mod recipe;
mod recovery;
mod session;
mod shell;
mod signals;
mod site;
mod trial;

pub use attempt::Attempt;
pub use event::{Event, Report};
pub use session::{Options, Session};
pub use signals::Signals;
