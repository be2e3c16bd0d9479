//! How the types of a suite are read from YAML, printed, and described to editors.
//!
//! A key is a field of a struct that derives serde's and schemars' traits, and its comment is the editor's help. A rule
//! that spans several keys is checked afterwards, and [`Field::flag`] reports it at the key's line.

pub mod amount;
mod deserializer;
pub mod field;
pub mod limits;
pub mod pattern;
pub mod print;
pub mod problem;
pub mod schema;
pub mod spelling;
mod versioned;
pub mod yaml;

pub use field::{Field, Names, SourceFile};
pub use pattern::Pattern;
pub use problem::{At, FileProblem, Invalid, hint, nearest, quoted};
pub use versioned::read_versioned;
