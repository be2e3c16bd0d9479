//! Finding the processes that a run started, even those that left their process group.

use rustix::process::{Pid, Signal, kill_process};

/// Each process that a run starts inherits this variable. Its value begins with the id of a claim.
pub const MARK: &str = "UNKIND_OWNER";

/// The processes whose mark begins with `prefix`. It needs `/proc`; elsewhere process groups are all there is.
pub fn marked(prefix: &str) -> Vec<Pid> {
    let wanted = format!("{MARK}={prefix}");
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            let environment = std::fs::read(entry.path().join("environ")).ok()?;
            environment.split(|byte| *byte == 0).any(|variable| variable.starts_with(wanted.as_bytes())).then_some(pid)
        })
        .filter(|pid| *pid != rustix::process::getpid())
        .collect()
}

pub fn kill_marked(prefix: &str) {
    kill_marked_but(prefix, |_| false);
}

/// Whether it is a `docker run`.
pub fn is_docker_run(pid: Pid) -> bool {
    let line = std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero())).unwrap_or_default();
    let mut words = line.split(|byte| *byte == 0);
    words.next().is_some_and(|program| program.ends_with(b"docker")) && words.next() == Some(b"run")
}

pub fn kill_marked_but(prefix: &str, spared: impl Fn(Pid) -> bool) {
    // One may fork between the look and the signal, so look again.
    for _ in 0..10 {
        if marked(prefix).into_iter().filter(|pid| !spared(*pid) && kill_process(*pid, Signal::KILL).is_ok()).count()
            == 0
        {
            return;
        }
    }
}
