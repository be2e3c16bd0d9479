//! Passing a running step's output to the reports, masked.

use std::time::Duration;

use parking_lot::Mutex;

use super::{Event, Report};
use crate::observe::Recorder;

/// Output is held this long, so that a Secret that a step creates is known by the time it is printed.
const HOLD: Duration = Duration::from_millis(500);
/// The most that is passed on in that time.
const MOST: usize = 256 << 10;

pub struct Echo<'a> {
    report: &'a dyn Report,
    recorder: &'a Recorder,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// Inside a line whose start was left out.
    skipping: bool,
}

impl<'a> Echo<'a> {
    pub fn new(report: &'a dyn Report, recorder: &'a Recorder) -> Self {
        Self { report, recorder, pending: Mutex::default() }
    }

    /// Too much is left out by whole lines, since part of a secret cannot be masked.
    pub fn hear(&self, mut bytes: &[u8]) {
        let pending = &mut *self.pending.lock();
        if pending.bytes.len() > MOST {
            if !pending.skipping {
                pending.bytes.truncate(whole_lines(&pending.bytes));
                pending.bytes.extend_from_slice(b"[output left out]\n");
            }
            pending.skipping = true;
            return;
        }
        if pending.skipping {
            let Some(end) = memchr::memchr(b'\n', bytes) else { return };
            (bytes, pending.skipping) = (&bytes[end + 1..], false);
        }
        pending.bytes.extend_from_slice(bytes);
    }

    /// Never ends: run it beside the step.
    pub async fn pass_on(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(HOLD).await;
            let held = whole_lines(&self.pending.lock().bytes);
            tokio::time::sleep(HOLD).await;
            self.emit(held);
        }
    }

    pub fn finish(self) {
        let all = self.pending.lock().bytes.len();
        self.emit(all);
    }

    fn emit(&self, length: usize) {
        let bytes: Vec<u8> = self.pending.lock().bytes.drain(..length).collect();
        if !bytes.is_empty() {
            let text = self.recorder.mask().text(&String::from_utf8_lossy(&bytes));
            text.lines().for_each(|line| self.report.on(Event::StepOutput(line)));
        }
    }
}

fn whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1)
}
