//! `interrupt-step`: a step gets a signal between a write to the API and the answer to it.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Stage, Undo};
use crate::cluster::api_proxy::{Call, RequestEffect};
use unkind_core::evidence::Caller;
use unkind_core::faults::{InterruptStep, Signal};

/// An order to the step that is running. Its taker drops it once the signal has been sent.
pub struct Interruption {
    pub signal: Signal,
    _sent: oneshot::Sender<()>,
}

impl Interruption {
    pub(super) fn kill() -> Self {
        Self { signal: Signal::Kill, _sent: oneshot::channel().0 }
    }
}

pub fn arm(fault: &InterruptStep, stage: Stage) -> Undo {
    let (signal, after_writes) = (fault.signal, fault.after_writes.unwrap_or(1));
    let shared = Arc::new((Mutex::new(HashMap::new()), stage.counter(), stage.running_step.clone()));
    let interference = move |call: &Call| {
        if !call.is_write() || !matches!(call.caller, Caller::Step(_)) {
            return None;
        }
        let (shared, step) = (shared.clone(), call.workload.path());
        Some(RequestEffect::AfterChange(Box::pin(async move {
            let (writes, hit, running_step) = &*shared;
            // The second run's writes count on from the first's, so it is left alone.
            if *writes.lock().entry(step.clone()).and_modify(|count| *count += 1).or_insert(1) != after_writes {
                return;
            }
            let (sent, was_sent) = oneshot::channel::<()>();
            let Some(running) = running_step.lock().take() else { return };
            if running.send(Interruption { signal, _sent: sent }).is_ok() {
                hit(step);
                was_sent.await.ok();
            }
        })))
    };
    stage.cluster.api_proxy.interfere(Arc::new(interference), stage.lifted.clone());
    async { Ok(()) }.boxed()
}
