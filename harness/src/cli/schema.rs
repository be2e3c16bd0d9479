//! `unkind schema`

use super::{Exit, Stop, output};
use unkind_core::suite;

/// Print the JSON Schema of a suite, for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  unkind schema > unkind.schema.json")]
pub struct Args {}

pub fn run(_: &Args) -> Result<Exit, Stop> {
    output::json(&suite::schema())?;
    Ok(Exit::Ok)
}
