//! How hard the machine is pressed, and how many clusters it can carry.

use std::time::{Duration, Instant};

use crate::claim::Claim;
use crate::cluster::Node;
use crate::engine::Engine;

const GIB: u64 = 1 << 30;
/// What one more cluster takes.
const MEMORY_EACH: u64 = 2 * GIB;
const MOST_JOBS: u64 = 8;
/// Percentages of the last ten seconds in which some task had to wait.
const CPU_BUSY: f64 = 50.0;
const CPU_SHORT: f64 = 80.0;
const MEMORY_SHORT: f64 = 10.0;
/// An attempt needs most of its CPU at its start, so starts are this far apart while the CPU is short.
const APART: Duration = Duration::from_secs(5);

/// The most that `--jobs auto` starts. An attempt mostly waits, so there can be more of them than cores.
pub fn jobs_for(engine: &Engine) -> usize {
    let by_memory = engine.info["MemTotal"].as_u64().map_or(MOST_JOBS, |bytes| bytes / MEMORY_EACH);
    (cores_of(engine) + 1).min(by_memory.clamp(1, MOST_JOBS) as usize)
}

pub fn cores_of(engine: &Engine) -> usize {
    engine.info["NCPU"].as_u64().unwrap_or(1) as usize
}

/// The engine may be in a virtual machine, whose limit only a node can read.
pub async fn inotify_limit(engine: &Engine, claim: &Claim) -> Option<u64> {
    let nodes = Node::all(engine, claim.record().cluster.as_ref()?).await.ok()?;
    nodes.first()?.run("cat /proc/sys/fs/inotify/max_user_instances", &[]).await.ok()?.trim().parse().ok()
}

/// Linux's pressure figures. Other systems have none.
#[derive(Clone, Copy)]
pub struct Load {
    cpu: Option<f64>,
    pub is_short_of_memory: bool,
    pub at: Instant,
    /// The microseconds since boot in which some task waited for a CPU.
    stalled: Option<f64>,
}

impl Load {
    pub fn now() -> Self {
        let available = number_in("/proc/meminfo", "MemAvailable:").map(|kib| (kib as u64) << 10);
        let is_swapping = number_in("/proc/pressure/memory", "avg10=").is_some_and(|share| share >= MEMORY_SHORT);
        let is_short_of_memory = is_swapping || available.is_some_and(|bytes| bytes < GIB);
        let [cpu, stalled] = ["avg10=", "total="].map(|label| number_in("/proc/pressure/cpu", label));
        Self { cpu, is_short_of_memory, at: Instant::now(), stalled }
    }

    /// The share of the time since then in which the machine held something up.
    pub fn share_stalled_since(&self, then: &Self) -> f64 {
        let stalled = self.stalled.zip(then.stalled).filter(|_| !self.is_short_of_memory);
        stalled.map_or(1.0, |(now, before)| (now - before) / (self.at - then.at).as_micros().max(1) as f64)
    }

    /// Whether it may be slowing what runs.
    pub fn is_busy(&self) -> bool {
        self.is_short_of_memory || self.cpu.is_some_and(|share| share >= CPU_BUSY)
    }

    /// Whether another cluster would only take from those that are there.
    pub fn is_full(&self) -> bool {
        self.is_short_of_memory || self.cpu.is_some_and(|share| share >= CPU_SHORT)
    }

    /// Whether another attempt should wait for those under way.
    pub fn holds_back(&self, last_start: Instant) -> bool {
        self.is_short_of_memory || (self.is_full() && last_start.elapsed() < APART)
    }
}

/// The first number after `label`.
fn number_in(file: &str, label: &str) -> Option<f64> {
    std::fs::read_to_string(file).ok()?.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}
