//! How images reach the nodes.
//!
//! ```text
//! engine, archives ──▶ Registry ──▶ PullProxy ──▶ nodes
//!                   other registries ──▶┘
//! ```

mod archive;
mod catalog;
pub mod digest;
pub mod layer;
mod layout;
mod preload;
mod proxy;
mod publish;
mod registry;
mod store;
#[cfg(test)]
mod tests;
mod zstd;

pub use catalog::{Catalog, Mismatch};
pub use proxy::{Cache, Chunks, Client, PullProxy, Slowed, hosts};
pub use registry::Registry;
pub use unkind_core::image::full_name;
