//! The proxy between the software under test and the API server.
//!
//! Steps reach it on loopback, through their kubeconfig. Pods reach it on the node network, through the redirect
//! of the `kubernetes` Service. It shows the API server's own certificate, so no client needs a change.

mod call;
mod denials;
mod keys;
mod pod_writes;
mod secret_writes;
mod serve;
mod status;
mod traffic;
mod version;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::BoxFuture;
use http::Response;
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use call::Call;
pub(super) use keys::Keys;
pub use secret_writes::SecretWrites;

use self::denials::DenialFeed;
use self::pod_writes::PodWrites;
use self::serve::{Side, Upstream};
use self::traffic::Traffic;
use super::Scope;
use super::access::Access;
use super::status::Writers;
use crate::observe::Clock;
use unkind_core::evidence::ApiClient;
use unkind_core::journal::Observation;

/// The proxy itself answers this with 418, which shows a caller that it reached the proxy.
pub(super) const PROOF_PATH: &str = "/unkind-proof";

/// What to do to one request.
pub enum RequestEffect {
    Answer(Response<String>),
    Delay(Duration),
    /// Break its connection.
    Reset,
    /// Pass it on once this is done.
    Before(BoxFuture<'static, ()>),
    /// If it succeeds, do this before the caller is told. A pod's write must also have changed something.
    AfterChange(BoxFuture<'static, ()>),
    /// For the events of a watch: how late each is.
    Lag(Box<dyn Fn() -> Option<Duration> + Send>),
}

impl RequestEffect {
    /// An answer in the API server's own form.
    pub fn refusal(code: u16, reason: &str, message: &str) -> Self {
        let mut status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "message": message, "reason": reason, "code": code});
        let mut answer = Response::builder().status(code).header("content-type", "application/json");
        if code == 429 {
            status["details"] = json!({"retryAfterSeconds": 1});
            answer = answer.header("retry-after", "1");
        }
        Self::Answer(answer.body(status.to_string()).expect("the status and headers are valid"))
    }
}

/// Asked of each request from the software under test, and once more of a watch that gets an event.
pub type Interference = Arc<dyn Fn(&Call) -> Option<RequestEffect> + Send + Sync>;

pub struct ApiProxy {
    /// What a step's kubeconfig names as its server.
    pub url: String,
    shared: Arc<ApiProxyState>,
    _listeners: [AbortOnDropHandle<()>; 2],
}

struct ApiProxyState {
    scope: Scope,
    upstream: Upstream,
    /// The step that is running. With none, whatever calls on loopback is `setup` or `healthy.run`, and is spared.
    step: Mutex<Option<String>>,
    interferences: Mutex<Vec<(Interference, CancellationToken)>>,
    traffic: Mutex<Traffic>,
    denials: Mutex<DenialFeed>,
    status_writers: Writers,
    secret_writes: SecretWrites,
    pod_writes: PodWrites,
}

impl ApiProxyState {
    fn armed(&self) -> Vec<(Interference, CancellationToken)> {
        self.interferences.lock().iter().filter(|(_, lifted)| !lifted.is_cancelled()).cloned().collect()
    }
}

impl ApiProxy {
    pub(super) async fn start(for_pods: TcpListener, access: &Access, keys: Keys, scope: Scope) -> Result<Self> {
        let for_steps = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("https://{}", for_steps.local_addr()?);
        let tls = keys.acceptor(access)?;
        let shared = Arc::new(ApiProxyState {
            scope,
            upstream: Upstream::new(access, &keys)?,
            step: Mutex::default(),
            status_writers: Writers::default(),
            secret_writes: SecretWrites::default(),
            pod_writes: PodWrites::default(),
            interferences: Mutex::default(),
            denials: Mutex::default(),
            traffic: Mutex::new(Traffic::new(Clock::start())),
        });
        let _listeners = [(for_steps, Side::Steps), (for_pods, Side::Pods)].map(|(listener, side)| {
            AbortOnDropHandle::new(tokio::spawn(serve::listen(listener, side, tls.clone(), shared.clone())))
        });
        Ok(Self { url, shared, _listeners })
    }

    pub(super) fn status_writers(&self) -> &Writers {
        &self.shared.status_writers
    }

    pub fn secret_writes(&self) -> SecretWrites {
        self.shared.secret_writes.clone()
    }

    pub fn set_step(&self, step: Option<&str>) {
        *self.shared.step.lock() = step.map(String::from);
        if step.is_some() {
            self.shared.traffic.lock().begin_step();
        }
    }

    /// Until `lifted`, which also ends the delays under way.
    pub fn interfere(&self, interference: Interference, lifted: CancellationToken) {
        let mut interferences = self.shared.interferences.lock();
        interferences.retain(|(_, lifted)| !lifted.is_cancelled());
        interferences.push((interference, lifted));
    }

    /// Forgets the traffic so far.
    pub fn begin_attempt(&self, clock: Clock) {
        *self.shared.traffic.lock() = Traffic::new(clock);
    }

    /// From now on, tells of each object that a pod under test writes, and of what RBAC refuses it.
    pub fn tell_of_pods(&self, observations: UnboundedSender<Observation>) {
        *self.shared.denials.lock() = DenialFeed::to(observations.clone());
        self.shared.pod_writes.tell(observations);
    }

    /// The User-Agent of the latest request from a step that was answered with a failure.
    pub fn failed_agent(&self) -> String {
        self.shared.traffic.lock().failed_agent.clone()
    }

    /// What each part of the software under test has asked for since the attempt began.
    pub fn clients(&self) -> Vec<ApiClient> {
        self.shared.traffic.lock().clients()
    }
}
