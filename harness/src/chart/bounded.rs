//! Running Helm on templates, which may never end or may print without bound.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::program::Program;

/// Time on a processor, so that a busy machine is not taken for a template that never ends.
const CPU_SECONDS: u32 = 15;
const MEMORY_MIB: u32 = 2048;
const OUTPUT_MIB: u64 = 64;
const WALL_TIME: Duration = Duration::from_secs(300);

pub struct EndedProgram {
    pub succeeded: bool,
    pub output: String,
    pub errors: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a template does not end, or prints without bound: Helm passed its limit of {CPU_SECONDS} s of CPU, {MEMORY_MIB} MiB of memory or {OUTPUT_MIB} MiB of output"
)]
pub struct PastLimit;

pub async fn helm(words: Vec<String>) -> Result<EndedProgram> {
    let limits = format!(r#"ulimit -t {CPU_SECONDS}; ulimit -d {} 2>/dev/null; exec helm "$@""#, MEMORY_MIB << 10);
    // Helm lives for a moment, and would spend a third of it on collecting garbage.
    let program =
        Program::new("/bin/sh").args(["-c", &limits, "sh"]).args(&words).env("GOGC", "400").env("GOMEMLIMIT", "1GiB");
    let mut child = program.into_command().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (output, errors) = (child.stdout.take().context("no pipe")?, child.stderr.take().context("no pipe")?);
    let whole = async { tokio::try_join!(read(output), read(errors), async { Ok(child.wait().await?) }) };
    let (output, errors, status) = tokio::time::timeout(WALL_TIME, whole).await.map_err(|_| PastLimit)??;
    if status.signal().is_some() || (status.code() == Some(2) && errors.contains("fatal error: ")) {
        bail!(PastLimit);
    }
    if status.code() == Some(127) {
        bail!(
            "could not start `helm {}`: it is not installed, or not on PATH",
            words.first().map_or("", String::as_str)
        );
    }
    Ok(EndedProgram { succeeded: status.success(), output, errors })
}

async fn read(stream: impl AsyncRead + Unpin) -> Result<String> {
    let mut bytes = Vec::new();
    if stream.take(OUTPUT_MIB << 20).read_to_end(&mut bytes).await? as u64 == OUTPUT_MIB << 20 {
        bail!(PastLimit);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
