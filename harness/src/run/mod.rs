//! Running attempts on real clusters.

mod actions;
mod attempt;
mod driver;
mod echo;
mod home;
mod images;
mod options;
mod owner;
mod recipe;
mod recorder;
mod running;
pub mod scenarios;
mod session;
mod shell;
mod signals;

pub use attempt::Attempt;
pub use options::Options;
pub use session::Session;
pub use signals::Signals;
