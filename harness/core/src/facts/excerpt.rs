//! The parts of a log that can hold its ending, kept in bounded memory.
//!
//! The stream is only searched in blocks. Splitting it into lines, which costs a hundred times
//! more, is left for the few blocks that are kept.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::wording::{Wording, any_of};

/// What a paste from a web page has in place of a space.
pub const NO_BREAK_SPACE: char = '\u{a0}';
const BLOCK: usize = 32 * 1024;
/// Of a stretch of log, this many bytes are kept from its end, and as many from earlier blocks that speak of trouble.
const KEPT: usize = 384 * 1024;

/// Whole lines, unless a line is longer than a block.
pub struct Block {
    pub first_line: u64,
    pub bytes: Vec<u8>,
    newlines: usize,
}

#[derive(Default)]
pub struct Excerpt {
    /// Up to the failure: the failed step of a GitHub job, or all of any other log.
    pub failure: Vec<Block>,
    /// The steps of a GitHub job between the failed one and the clean-up.
    pub aftermath: Vec<Block>,
    pub step_failed: bool,
}

#[derive(Default)]
struct BlockQueue {
    blocks: VecDeque<Block>,
    bytes: usize,
}

impl BlockQueue {
    /// Returns the blocks that no longer fit.
    fn push(&mut self, block: Block) -> Vec<Block> {
        // A line costs as much to judge however short it is, and an empty block still takes memory.
        let cost = |block: &Block| block.bytes.len().max(100 * (block.newlines + 1));
        self.bytes += cost(&block);
        self.blocks.push_back(block);
        let mut dropped = Vec::new();
        while self.bytes > KEPT
            && self.blocks.len() > 2
            && let Some(oldest) = self.blocks.pop_front()
        {
            self.bytes -= cost(&oldest);
            dropped.push(oldest);
        }
        dropped
    }
}

#[derive(Default)]
struct Stretch {
    troubled: BlockQueue,
    tail: BlockQueue,
}

impl Stretch {
    fn push(&mut self, block: Block) {
        // Plain literals, less their first letter, are found many times faster than words in any case.
        static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("rror|RROR|ailed|FAIL|atal|FATA|panic|imed out|xceeded|xception|BackOff|illed|orbidden")
                .expect("a valid pattern")
        });
        for old in self.tail.push(block) {
            if TROUBLE.is_match(&old.bytes) {
                self.troubled.push(old);
            }
        }
    }

    fn take(&mut self) -> Vec<Block> {
        let all = std::mem::take(self);
        all.troubled.blocks.into_iter().chain(all.tail.blocks).collect()
    }
}

/// Follows the steps of a GitHub job. Any other log is one step that never ends.
#[derive(Default)]
struct GithubJob {
    failure: Option<Vec<Block>>,
    /// All since the last failed step.
    current: Stretch,
    step_failed: bool,
    /// The current step looks like one that runs after a failure, so its own errors are beside the point.
    tidying: bool,
    over: bool,
}

impl GithubJob {
    fn marker(&mut self, marker: &[u8]) {
        static TIDYING: LazyLock<Wording> = LazyLock::new(|| {
            any_of(&[
                r"kubectl.* (get|describe|events|cluster-info|delete|top)\b|kind (delete|export)|helm (uninstall|delete|status|history)",
                r"clean.?up|tear.?down|dump|debug|diagnos|collect|artifact|\blogs\b|report|notify",
            ])
        });
        if marker.starts_with(b"##[error]") {
            self.step_failed |= self.failure.is_none() || !self.tidying;
            return;
        }
        self.end_step();
        self.tidying = TIDYING.is_match(marker);
        self.over = self.failure.is_some() && marker.starts_with(b"Post job");
    }

    fn end_step(&mut self) {
        if std::mem::take(&mut self.step_failed) {
            self.failure = Some(self.current.take());
        }
    }

    fn feed(&mut self, bytes: &[u8], mut line: u64) -> u64 {
        static MARKER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)##\[error\]|##\[group\]Run[ \xc2][^\n]{0,200}|Post( |\xc2\xa0)job( |\xc2\xa0)cleanup\.")
                .expect("a valid pattern")
        });
        let mut from = 0;
        for marker in MARKER.find_iter(bytes) {
            if !marker.as_bytes().starts_with(b"##[error]") {
                line = self.keep(&bytes[from..marker.start()], line);
                from = marker.start();
            }
            if !self.over {
                self.marker(String::from_utf8_lossy(marker.as_bytes()).replace(NO_BREAK_SPACE, " ").as_bytes());
            }
        }
        self.keep(&bytes[from..], line)
    }

    fn keep(&mut self, bytes: &[u8], first_line: u64) -> u64 {
        let newlines = memchr::memchr_iter(b'\n', bytes).count();
        if !self.over {
            self.current.push(Block { first_line, bytes: bytes.to_vec(), newlines });
        }
        first_line + newlines as u64
    }
}

/// Only in a log with no newlines. Elsewhere a lone CR redraws a line, and must not shift the numbers of later ones.
fn end_lines_at_crs(bytes: &mut [u8], has_newlines: &mut bool) {
    *has_newlines |= memchr::memchr(b'\n', bytes).is_some_and(|at| at + 1 < bytes.len());
    if !*has_newlines && !bytes.ends_with(b"\r\n") {
        for at in memchr::memchr_iter(b'\r', bytes).collect::<Vec<_>>() {
            bytes[at] = b'\n';
        }
    }
}

pub fn read(mut input: impl Read) -> io::Result<Excerpt> {
    let (mut job, mut line, mut buffer) = (GithubJob::default(), 1, Vec::new());
    let mut has_newlines = false;
    loop {
        let ended = input.by_ref().take(BLOCK as u64).read_to_end(&mut buffer)? < BLOCK;
        end_lines_at_crs(&mut buffer, &mut has_newlines);
        let whole = match memchr::memrchr(b'\n', &buffer) {
            Some(newline) if !ended => newline + 1,
            _ => buffer.len(),
        };
        line = job.feed(&buffer[..whole], line);
        buffer.drain(..whole);
        if ended {
            break;
        }
    }
    job.end_step();
    let rest = job.current.take();
    Ok(match job.failure {
        Some(failure) => Excerpt { failure, aftermath: rest, step_failed: true },
        None => Excerpt { failure: rest, ..Excerpt::default() },
    })
}
