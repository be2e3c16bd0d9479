//! Passing a running step's output to the reports, masked.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use unkind_core::evidence::Mask;

use crate::report::{Event, Report};

/// Output is held this long, so that a Secret that a step creates is known by the time it is printed.
const HOLD: Duration = Duration::from_millis(500);
/// The most that is passed on in that time.
const MOST: usize = 256 << 10;

pub struct Echo<'a> {
    report: &'a dyn Report,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    bytes: Vec<u8>,
    /// Since when the first so many bytes have been held.
    held: Option<(Instant, usize)>,
    /// Inside a line whose start was left out.
    skipping: bool,
}

impl<'a> Echo<'a> {
    pub fn new(report: &'a dyn Report) -> Self {
        Self { report, pending: Mutex::default() }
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

    /// Passes on the lines that have been held long enough. Call it a few times a second.
    pub fn pass_on(&self, mask: impl FnOnce() -> Mask) {
        let pending = &mut *self.pending.lock();
        if pending.held.is_some_and(|(since, _)| since.elapsed() < HOLD) {
            return;
        }
        if let Some((_, length)) = pending.held {
            self.emit(&pending.bytes[..length], &mask());
            pending.bytes.drain(..length);
        }
        pending.held = Some((Instant::now(), whole_lines(&pending.bytes))).filter(|(_, length)| *length > 0);
    }

    /// Passes on all the rest.
    pub fn finish(&self, mask: &Mask) {
        self.emit(&std::mem::take(&mut *self.pending.lock()).bytes, mask);
    }

    fn emit(&self, bytes: &[u8], mask: &Mask) {
        mask.text(&String::from_utf8_lossy(bytes)).lines().for_each(|line| self.report.on(Event::StepOutput(line)));
    }
}

fn whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |end| end + 1)
}
