//! `slow-load-balancer`: a Service gets its address late, or never.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;

use super::{Stage, Undo};
use unkind_core::evidence::{Evidence, Object};
use unkind_core::suite::{Pattern, SlowLoadBalancer};

pub fn arm(fault: &SlowLoadBalancer, stage: Stage) -> Undo {
    match &stage.cluster.load_balancer {
        None => stage.tally.remark("under `load_balancer: false` the harness gives out no addresses".into()),
        Some(load_balancer) => {
            let (fault, hit) = (fault.clone(), stage.counter());
            let hold = move |service: &Object| {
                selects(&fault, service).then(|| {
                    hit(service.reference().path());
                    tokio::time::sleep(fault.delay.unwrap_or(Duration::MAX)).boxed()
                })
            };
            load_balancer.hold(Arc::new(hold), stage.lifted.clone());
        }
    }
    async { Ok(()) }.boxed()
}

fn selects(fault: &SlowLoadBalancer, service: &Object) -> bool {
    let qualified = format!("{}/{}", service.namespace(), service.name());
    Pattern::admits(&fault.services, &[service.name(), &qualified, &service.reference().path()])
}

pub fn why_missed(fault: &SlowLoadBalancer, evidence: &Evidence) -> String {
    let touched = evidence.objects.iter().filter(|seen| seen.touched).map(|seen| &seen.object);
    let mut services = touched.filter(|object| object.is("", "Service") && object.text("/spec/type") == "LoadBalancer");
    let Some(service) = services.clone().find(|service| selects(fault, service)).or_else(|| services.next()) else {
        return "the steps created no Service of type LoadBalancer".into();
    };
    let name = service.reference();
    if !selects(fault, service) {
        format!("`services` matches none of the load balancers, such as {name}")
    } else if service["spec"]["loadBalancerClass"].is_string() {
        format!("{name} has a loadBalancerClass, so it is left to that controller")
    } else {
        format!("{name} got its address in a step that `during` does not name")
    }
}
