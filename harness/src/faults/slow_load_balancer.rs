//! `slow-load-balancer`: a Service gets its address late, or never.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;

use super::{Stage, Undo};
use unkind_core::evidence::Object;
use unkind_core::faults::SlowLoadBalancer;

pub fn arm(fault: &SlowLoadBalancer, stage: Stage) -> Undo {
    match &stage.cluster.load_balancer {
        None => stage.remark("under `load_balancer: false` the harness gives out no addresses".into()),
        Some(load_balancer) => {
            let (fault, hit) = (fault.clone(), stage.counter());
            let hold = move |service: &Object| {
                fault.selects(service).then(|| {
                    hit(service.reference().path());
                    tokio::time::sleep(fault.delay.unwrap_or(Duration::MAX)).boxed()
                })
            };
            load_balancer.hold(Arc::new(hold), stage.lifted.clone());
        }
    }
    async { Ok(()) }.boxed()
}
