//! How images reach the nodes.
//!
//! ```text
//! engine, archives ──▶ Registry ──▶ PullProxy ──▶ nodes
//!                   other registries ──▶┘
//! ```

mod arch;
mod archive;
mod catalog;
mod digest;
mod files;
mod layout;
mod preload;
mod proxy;
mod publish;
mod registry;
mod store;
#[cfg(test)]
mod tests;

pub use arch::Mismatch;
pub use catalog::Catalog;
pub use proxy::{PullProxy, Slowed, hosts};
pub use registry::Registry;
pub use unkind_core::image::full_name;
