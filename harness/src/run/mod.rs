//! Running attempts on real clusters.

mod actions;
mod api;
mod attempt;
mod driver;
mod echo;
mod end_state;
mod facts;
mod home;
mod images;
mod job;
mod load;
mod options;
mod owner;
mod platforms;
mod pool;
mod recipe;
mod recorder;
mod running;
pub mod scenarios;
mod session;
mod shell;
mod signals;

pub use attempt::{Attempt, Order};
pub use options::{Jobs, Options};
pub use pool::Schedule;
pub use session::{Session, begin_results};
pub use signals::Signals;
