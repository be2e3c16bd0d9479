//! Groups requests into pulls.
//!
//! containerd starts a pull with a HEAD of the manifest, which it repeats after a challenge and, several times at once,
//! after a 429. It then gets manifests and blobs by digest. Nothing in a request says which pull it is part of.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use http::{Method, StatusCode};
use oci_spec::distribution::Reference;
use parking_lot::Mutex;
use regex::bytes::Regex;
use tokio::sync::OnceCell;

use super::reply::Reply;
use super::route::Route;
use unkind_core::evidence::{self, RefusedBy};
use unkind_core::image;

/// Longer than containerd pauses before it repeats a request.
const RETRY: Duration = Duration::from_secs(1);
/// Longer than it pauses between other requests, and shorter than the kubelet's first back-off.
const PAUSE: Duration = Duration::from_secs(5);

static DIGEST: LazyLock<Regex> = LazyLock::new(|| Regex::new("sha256:[0-9a-f]{64}").expect("a valid pattern"));

#[derive(Default)]
pub struct Pulls(Mutex<Vec<Arc<ProxiedPull>>>);

pub struct ProxiedPull {
    pub image: String,
    pub spellings: Vec<String>,
    pub node: String,
    pub began: Instant,
    /// Whether the node has the registry on its own loopback.
    pub is_on_node: OnceCell<bool>,
    repository: String,
    progress: Mutex<PullProgress>,
}

#[derive(Default)]
struct PullProgress {
    under_way: usize,
    last_ended: Option<Instant>,
    /// The latest answer to a request for a manifest.
    answered: Option<StatusCode>,
    refused: Option<PullRefusal>,
    bytes: u64,
    /// What its manifests are and what they list.
    digests: HashSet<String>,
    /// The faults that have counted it.
    hit_by: HashSet<u64>,
}

struct PullRefusal {
    status: StatusCode,
    by: RefusedBy,
    /// The manifest or blob. `None` for a token.
    of: Option<Reference>,
}

/// One request. Its pull is under way until this is dropped.
pub struct PartOfPull(pub Arc<ProxiedPull>);

impl Pulls {
    pub fn join(&self, node: &str, method: &Method, route: &Route) -> PartOfPull {
        let (repository, image) = (image::repository(&route.name), route.name.whole());
        let mut pulls = self.0.lock();
        let mut earlier = pulls.iter().rev().filter(|pull| pull.node == node && pull.repository == repository);
        let joined = if route.is_manifest && (method == Method::HEAD || route.name.tag().is_some()) {
            earlier.find(|pull| pull.image == image && pull.progress.lock().expects_again(method))
        } else {
            // A node that has the manifest already asks for blobs that no answer has listed.
            let listing = earlier.clone().find(|pull| {
                let progress = pull.progress.lock();
                route.name.digest().is_some_and(|digest| progress.digests.contains(digest))
                    && progress.active_within(PAUSE)
            });
            listing.or_else(|| {
                earlier.next().filter(|pull| !route.is_manifest || pull.progress.lock().active_within(PAUSE))
            })
        };
        let pull = joined.cloned().unwrap_or_else(|| {
            let image = if route.is_manifest { image } else { repository.clone() };
            let (spellings, node, progress) = (image::spellings(&image), node.to_owned(), Mutex::default());
            let pull = Arc::new(ProxiedPull {
                image,
                spellings,
                node,
                began: Instant::now(),
                is_on_node: OnceCell::new(),
                repository,
                progress,
            });
            pulls.push(pull.clone());
            pull
        });
        PartOfPull::of(pull)
    }

    /// The pull for which a node is fetching a token.
    pub fn challenged(&self, node: &str) -> Option<PartOfPull> {
        let pulls = self.0.lock();
        let waiting = pulls.iter().rev().filter(|pull| pull.node == node).find(|pull| {
            let progress = pull.progress.lock();
            progress.answered == Some(StatusCode::UNAUTHORIZED) && progress.active_within(PAUSE)
        });
        waiting.cloned().map(PartOfPull::of)
    }

    pub fn since(&self, since: Instant) -> Vec<evidence::Pull> {
        let seconds = |moment: Instant| moment.saturating_duration_since(since).as_secs_f64();
        let mut pulls = self.0.lock();
        // The next request of an older pull that is still going must not look like a new one.
        pulls.retain(|pull| pull.began >= since || pull.progress.lock().active_within(PAUSE));
        let recent = pulls.iter().filter(|pull| pull.began >= since).map(|pull| {
            let progress = pull.progress.lock();
            evidence::Pull {
                image: pull.image.clone(),
                node: pull.node.clone(),
                started_at: seconds(pull.began),
                ended_at: progress.last_ended.filter(|_| progress.under_way == 0).map(seconds),
                refused: progress.refused.as_ref().map(|refusal| refusal.status.as_u16()),
                refused_by: progress.refused.as_ref().map(|refusal| refusal.by),
                bytes: progress.bytes,
            }
        });
        recent.collect()
    }
}

impl PullProgress {
    fn active_within(&self, pause: Duration) -> bool {
        self.under_way > 0 || self.last_ended.is_some_and(|ended| ended.elapsed() < pause)
    }

    /// Whether another request for the image's name belongs to this pull.
    fn expects_again(&self, method: &Method) -> bool {
        match self.answered.map(|status| status.as_u16()) {
            Some(401) if self.refused.is_none() => self.active_within(PAUSE),
            Some(401 | 403 | 408 | 429 | 500..) => self.active_within(RETRY),
            Some(200) => method == Method::GET && self.bytes == 0 && self.active_within(PAUSE),
            _ => false,
        }
    }
}

impl ProxiedPull {
    /// True the first time that it is asked about a fault.
    pub fn newly_hit_by(&self, fault: u64) -> bool {
        self.progress.lock().hit_by.insert(fault)
    }
}

impl PartOfPull {
    fn of(pull: Arc<ProxiedPull>) -> Self {
        pull.progress.lock().under_way += 1;
        Self(pull)
    }

    pub fn answered(&self, route: &Route, reply: &Reply, had_credentials: bool) {
        let status = reply.status();
        if route.is_manifest {
            self.0.progress.lock().answered = Some(status);
        }
        // A token can expire between blobs; the node then fetches another.
        let challenge = status == StatusCode::UNAUTHORIZED && !(had_credentials && route.is_manifest);
        if status.as_u16() >= 400 && !challenge {
            self.refused(reply, Some(route.name.clone()));
        } else if status.is_success() {
            // containerd asks again after a 429 or a 5xx. What a fault did stays on record.
            let is_over = |was: &mut PullRefusal| was.by != RefusedBy::Fault && was.of.as_ref() == Some(&route.name);
            self.0.progress.lock().refused.take_if(is_over);
        }
    }

    pub fn refused(&self, reply: &Reply, of: Option<Reference>) {
        let by = reply.extensions().get().copied().unwrap_or(RefusedBy::Registry);
        self.0.progress.lock().refused.get_or_insert(PullRefusal { status: reply.status(), by, of });
    }

    /// Notes the digests in a manifest or a header, so that requests for them find this pull.
    pub fn lists(&self, text: &[u8]) {
        let digests = DIGEST.find_iter(text).map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned());
        self.0.progress.lock().digests.extend(digests);
    }

    pub fn sent(&self, bytes: usize) {
        self.0.progress.lock().bytes += bytes as u64;
    }
}

impl Drop for PartOfPull {
    fn drop(&mut self) {
        let mut progress = self.0.progress.lock();
        progress.under_way -= 1;
        progress.last_ended = Some(Instant::now());
    }
}
