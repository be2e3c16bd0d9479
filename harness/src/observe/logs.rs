//! Containers' logs, fetched while they can still be had.
//!
//! Each is fetched when its container ends or its pod begins to go. Following them all instead would cost
//! the node an inotify instance each, and running out of those breaks the software under test.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt, Shared, join_all};
use futures::{AsyncReadExt, TryFutureExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use kube::{Api, Client};
use tokio_util::task::AbortOnDropHandle;

use unkind_core::evidence::{ContainerLog, Object, ObjectRef};

const LINES: i64 = 300;
const BYTES: i64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Logs {
    client: Client,
    /// By pod uid, container and restart.
    runs: BTreeMap<(String, String, u64), LoggedRun>,
}

#[derive(Clone)]
struct LoggedRun {
    pod: ObjectRef,
    /// The container had ended, so there is no more to fetch.
    whole: bool,
    /// The latest fetch, and the one before it in case the pod was gone by then.
    texts: Vec<Shared<BoxFuture<'static, Option<String>>>>,
}

impl Logs {
    pub fn new(client: Client) -> Self {
        Self { client, runs: BTreeMap::new() }
    }

    /// Fetches the log of each run in `pod` that has ended, and with `running_too` of the others.
    pub fn fetch(&mut self, pod: &Object, running_too: bool) {
        for status in pod.container_statuses() {
            let name = status["name"].as_str().unwrap_or_default();
            let restart = status["restartCount"].as_u64().unwrap_or_default();
            let (state, ran_before) = (&status["state"], status["lastState"]["terminated"].is_object());
            let running = state["running"].is_object();
            // While a container waits to restart, its count and its log are still those of the run that ended.
            let ended = state["terminated"].is_object() || (!running && ran_before);
            if ended || (running && running_too) {
                self.start(pod, name, restart, ended, false);
            }
            if running && ran_before && restart > 0 {
                self.start(pod, name, restart - 1, true, true);
            }
            if restart > 2 {
                self.runs.remove(&(pod.uid().into(), name.into(), restart - 2));
            }
        }
    }

    fn start(&mut self, pod: &Object, container: &str, restart: u64, whole: bool, previous: bool) {
        let new = || LoggedRun { pod: pod.reference(), whole: false, texts: Vec::new() };
        let run = self.runs.entry((pod.uid().into(), container.into(), restart)).or_insert_with(new);
        if run.whole {
            return;
        }
        let api = Api::<Pod>::namespaced(self.client.clone(), pod.namespace());
        let (tail_lines, limit_bytes) = (Some(LINES), Some(BYTES));
        let wanted =
            LogParams { container: Some(container.into()), previous, tail_lines, limit_bytes, ..<_>::default() };
        let name = pod.name().to_owned();
        let task = tokio::spawn(tokio::time::timeout(PATIENCE, async move {
            let mut bytes = Vec::new();
            Box::pin(api.log_stream(&name, &wanted).await.ok()?).read_to_end(&mut bytes).await.ok()?;
            // The kubelet answers 200 with this sentence when the container is already gone.
            (!bytes.starts_with(b"unable to retrieve container logs")).then(|| String::from_utf8_lossy(&bytes).into())
        }));
        let text = AbortOnDropHandle::new(task).map_ok_or_else(|_| None, |fetched| fetched.ok().flatten());
        run.whole = whole;
        run.texts.insert(0, text.boxed().shared());
        run.texts.truncate(2);
    }

    /// All that was fetched, once the fetches under way have ended.
    pub fn collect(&self) -> impl Future<Output = Vec<ContainerLog>> + use<> {
        let logs = self.runs.clone().into_iter().map(|((pod_uid, container, restart), run)| async move {
            let text = join_all(run.texts).await.into_iter().flatten().next()?;
            Some(ContainerLog { pod: run.pod, pod_uid, container, restart, text })
        });
        join_all(logs).map(|logs| logs.into_iter().flatten().collect())
    }
}
