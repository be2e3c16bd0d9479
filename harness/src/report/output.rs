//! Printing that survives a closed stream, where `println!` would panic.

use std::fmt::Display;
use std::io::Write;

use super::github::inert;
use unkind_core::evidence::without_url_passwords;

/// Prints a result, and a newline, to standard output.
pub fn out(text: impl Display) {
    let _ = writeln!(std::io::stdout().lock(), "{}", shown(text));
}

/// Prints progress or an error, and a newline, to standard error.
pub fn err(text: impl Display) {
    let _ = writeln!(std::io::stderr().lock(), "{}", shown(text));
}

fn shown(text: impl Display) -> String {
    inert(without_url_passwords(&text.to_string()).into())
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    // The same JSON, in a spelling that `inert` leaves alone.
    out(serde_json::to_string_pretty(value)?.replace("##[", r"##\u005b"));
    Ok(())
}
