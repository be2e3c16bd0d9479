//! `unkind explain` on dumped objects.

use std::io::{self, Cursor, Read};

use crate::cli::{Format, output};
use crate::report::text;
use unkind_core::diagnose::{DumpDiagnosis, may_be_dump, read_dump};
use unkind_core::evidence::Object;

/// So much is looked at to tell a dump from a log.
const START: u64 = 64 << 10;
const LARGEST: u64 = 64 << 20;

pub enum DumpInput<R> {
    Objects(Vec<Object>),
    /// All of the input, from its start.
    Log(io::Chain<Cursor<Vec<u8>>, R>),
}

pub fn recognise<R: Read>(mut input: R) -> io::Result<DumpInput<R>> {
    let mut bytes = Vec::new();
    input.by_ref().take(START).read_to_end(&mut bytes)?;
    let start = String::from_utf8_lossy(&bytes).into_owned();
    if may_be_dump(&start) {
        input.by_ref().take(LARGEST + 1 - START).read_to_end(&mut bytes)?;
        let too_large = bytes.len() as u64 > LARGEST;
        match if too_large { Err("it is over 64 MiB".into()) } else { read_dump(&String::from_utf8_lossy(&bytes)) } {
            Ok(objects) => return Ok(DumpInput::Objects(objects)),
            Err(why) if start.trim_start_matches(['{', '"', ' ', '\r', '\n']).starts_with("apiVersion") => {
                output::err(format_args!("note: reading this as a log, and not as objects: {}", text::line(&why)));
            }
            Err(_) => {}
        }
    }
    Ok(DumpInput::Log(Cursor::new(bytes).chain(input)))
}

pub fn print(dump: &DumpDiagnosis, format: Format) -> anyhow::Result<()> {
    if matches!(format, Format::Json) {
        return output::json(dump);
    }
    let diagnosis = &dump.diagnosis;
    if dump.unhealthy.is_empty() {
        output::out(format_args!("{}", diagnosis.summary));
        return Ok(());
    }
    output::out(format_args!("{}", diagnosis.class));
    for listed in &dump.unhealthy {
        let label = if listed.fails { "Fails:" } else { "Warns:" };
        output::out(format_args!("  {label:<10}{}", text::line(&format!("{} {}", listed.object, listed.message))));
    }
    output::out(format_args!("  Fix:      {}", diagnosis.advice));
    Ok(())
}
