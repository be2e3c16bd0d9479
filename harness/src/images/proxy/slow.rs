//! The `slow-image-pull` fault.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::pulls::ProxiedPull;
use super::reply::Chunks;
use unkind_core::image::full_name;
use unkind_core::suite::{Pattern, SlowImagePull};

/// The longest that a node is left with no sign of life. containerd 2.3 gives up on headers after 30 s.
pub const SILENCE: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 20 });
/// A stream that is this little behind its schedule catches up, so that late timers do not lower the bandwidth.
const CATCH_UP: Duration = Duration::from_millis(200);
const SLICES_A_SECOND: u64 = 50;

type OnHit = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Default)]
pub struct PullFaults {
    armed: watch::Sender<Vec<Arc<Armed>>>,
    spared: Arc<Mutex<HashSet<String>>>,
}

struct Armed {
    id: u64,
    fault: SlowImagePull,
    since: Instant,
    on_hit: OnHit,
    lifted: CancellationToken,
    /// When each node's link will have carried all that it has been given.
    busy_until: Mutex<HashMap<String, Instant>>,
}

/// Lifts the fault when dropped, also for the pulls that it is holding.
#[must_use = "dropping it lifts the fault"]
pub struct Slowed {
    faults: PullFaults,
    armed: Arc<Armed>,
}

impl Drop for Slowed {
    fn drop(&mut self) {
        self.faults.armed.send_modify(|all| all.retain(|other| other.id != self.armed.id));
        self.armed.lifted.cancel();
    }
}

impl PullFaults {
    pub fn arm(&self, fault: SlowImagePull, on_hit: OnHit) -> Slowed {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let armed = Arc::new(Armed {
            id: NEXT.fetch_add(1, Ordering::Relaxed),
            fault,
            since: Instant::now(),
            on_hit,
            lifted: CancellationToken::new(),
            busy_until: Mutex::default(),
        });
        self.armed.send_modify(|all| all.push(armed.clone()));
        Slowed { faults: self.clone(), armed }
    }

    pub fn spare(&self, images: &[String]) {
        *self.spared.lock() = images.iter().map(|name| full_name(name)).collect();
    }

    /// The faults that apply to `pull` and have an `effect`. Each counts it as a hit, once.
    fn hitting(&self, pull: &ProxiedPull, effect: impl Fn(&Armed) -> bool) -> Vec<Arc<Armed>> {
        let mut found: Vec<_> = self.armed.borrow().iter().filter(|armed| effect(armed)).cloned().collect();
        let spellings: Vec<_> = pull.spellings.iter().map(String::as_str).collect();
        found.retain(|armed| {
            !self.spared.lock().contains(&pull.image) && Pattern::admits(&armed.fault.images, &spellings)
        });
        // With no lock held: a hit may lift the fault.
        for armed in found.iter().filter(|armed| pull.newly_hit_by(armed.id)) {
            (armed.on_hit)(&pull.image);
        }
        found
    }

    pub fn rate_limited(&self, pull: &ProxiedPull) -> bool {
        !self.hitting(pull, |armed| armed.fault.rate_limited).is_empty()
    }

    /// What is left of the delay. It counts from the start of the pull, so no later request pays it again.
    pub fn delay_left(&self, pull: &ProxiedPull) -> Duration {
        let delaying = self.hitting(pull, |armed| armed.fault.delay.is_some() && armed.since <= pull.began);
        let delay =
            delaying.iter().filter_map(|armed| armed.fault.delay).fold(Duration::ZERO, Duration::saturating_add);
        delay.saturating_sub(pull.began.elapsed())
    }

    /// Waits out the delay, but for no longer than [`SILENCE`].
    pub async fn hold(&self, pull: &ProxiedPull) {
        let mut changes = self.armed.subscribe();
        let started = Instant::now();
        loop {
            let left = self.delay_left(pull).min(SILENCE.saturating_sub(started.elapsed()));
            if left.is_zero() || tokio::time::timeout(left, changes.changed()).await.is_err() {
                return;
            }
        }
    }

    /// Spends the rest of the delay inside a manifest, a byte at a time, which containerd takes for progress.
    pub fn trickle(&self, pull: Arc<ProxiedPull>, manifest: Bytes) -> Chunks {
        let state = (self.clone(), pull, manifest, false);
        let chunks = stream::unfold(state, |(faults, pull, mut rest, begun)| async move {
            if rest.is_empty() {
                return None;
            }
            while begun && !faults.delay_left(&pull).is_zero() {
                faults.hold(&pull).await;
                if rest.len() > 1 {
                    break;
                }
            }
            let chunk = rest.split_to(if faults.delay_left(&pull).is_zero() { rest.len() } else { 1 });
            Some((Ok(chunk), (faults, pull, rest, true)))
        });
        chunks.boxed()
    }

    /// Holds a blob to the bandwidth of whichever faults are armed as each part of it goes by.
    pub fn throttle(&self, pull: Arc<ProxiedPull>, blob: Chunks) -> Chunks {
        let state = (self.clone(), pull, blob, Bytes::new());
        let chunks = stream::try_unfold(state, |(faults, pull, mut blob, mut rest)| async move {
            while rest.is_empty() {
                let Some(chunk) = blob.next().await else { return Ok(None) };
                rest = chunk?;
            }
            let limits = faults.hitting(&pull, |armed| armed.fault.bandwidth.is_some());
            let narrowest = limits.iter().filter_map(|armed| armed.fault.bandwidth).min();
            let slice = narrowest.map_or(u64::MAX, |bandwidth| (bandwidth / SLICES_A_SECOND).max(1));
            let chunk = rest.split_to(slice.min(rest.len() as u64) as usize);
            let turns: Vec<_> = limits.iter().map(|armed| (armed, armed.book(&pull.node, chunk.len()))).collect();
            for (armed, carried) in turns {
                if carried > Instant::now() {
                    tokio::time::timeout_at(carried.into(), armed.lifted.cancelled()).await.ok();
                }
            }
            Ok(Some((chunk, (faults, pull, blob, rest))))
        });
        chunks.boxed()
    }
}

impl Armed {
    /// Queues `bytes` on a node's link, and says when they will have crossed it.
    fn book(&self, node: &str, bytes: usize) -> Instant {
        let now = Instant::now();
        let mut links = self.busy_until.lock();
        let busy_until = links.entry(node.to_owned()).or_insert(now);
        if now.saturating_duration_since(*busy_until) > CATCH_UP {
            *busy_until = now;
        }
        let bandwidth = self.fault.bandwidth.unwrap_or(u64::MAX).max(1);
        *busy_until += Duration::from_secs_f64(bytes as f64 / bandwidth as f64);
        *busy_until
    }
}
