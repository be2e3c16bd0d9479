//! Releases of one chart that share an attempt, each under a name and in a namespace of its own.
//!
//! Only a pass counts there. After a failure each is tried alone, as it was planned.

use super::probe::{Packing, Probe};
use super::target::PlannedStep;
use crate::chart::{Release, Software, objects};
use crate::evidence::Object;
use crate::suite::amount;

const MOST_RELEASES: usize = 8;
const MOST_PODS: usize = 16;
/// What the control plane's own requests leave of a node with two cores.
const FREE_CPUS: f64 = 1.0;
/// A cluster can have one of these for each release, as charts name them after it.
const HARMLESS: [&str; 2] = ["ClusterRole", "ClusterRoleBinding"];

/// For the probes of one `name`. `all` are the objects of those of its releases that fit.
pub fn packing<'a>(name: &str, all: impl Iterator<Item = &'a [Object]>) -> Packing {
    let most = all.map(how_many_fit).fold(MOST_RELEASES, usize::min);
    Packing::SideBySide { name: name.into(), most: most.max(1) }
}

/// Whether a release with these objects should work beside others of its chart.
pub fn fits(rendered: &[Object], software: &Software) -> bool {
    let mut supplied = software.setup.iter().flat_map(|setup| &setup.objects);
    let needs_its_namespace = software.current.release.namespace.is_some() || !supplied.all(objects::is_cluster_wide);
    let is_one_of_a_kind = |object: &Object| {
        (objects::is_cluster_wide(object) && !HARMLESS.contains(&object.kind()))
            || objects::takes_a_node_port(object)
            || objects::keeps_apart(object)
    };
    !needs_its_namespace && !rendered.is_empty() && !rendered.iter().any(is_one_of_a_kind)
}

fn how_many_fit(rendered: &[Object]) -> usize {
    let (mut pods, mut cpus) = (0, 0.0);
    for workload in rendered.iter().filter(|object| objects::is_workload(object)) {
        let replicas = workload.replicas().max(0) as usize;
        let pod = objects::pod_of(workload);
        let requests = pod.containers().filter_map(|container| {
            let cpu = container.pointer("/resources/requests/cpu").or(container.pointer("/resources/limits/cpu"))?;
            cpu.as_f64().or_else(|| amount::parse_cpus(cpu.as_str()?).ok())
        });
        cpus += requests.sum::<f64>() * replicas as f64;
        pods += replicas;
    }
    let by_cpus = if cpus > 0.0 { (FREE_CPUS / cpus) as usize } else { usize::MAX };
    by_cpus.min(MOST_PODS / pods.max(1))
}

/// Of the release at this place in its pack.
pub fn namespace(place: usize) -> String {
    format!("side-{}", place + 1)
}

/// The first probe's steps, each of which now does the same to the releases of all.
pub fn steps(probes: &[&Probe]) -> Vec<PlannedStep> {
    let of_step = |(number, first): (usize, &PlannedStep)| {
        let release_of = |(place, probe): (usize, &&Probe)| {
            let (_, release) = probe.all_steps().nth(number)?.operation.clone()?;
            let name = format!("{}-{}", release.name, place + 1);
            Some(Release { name, namespace: Some(namespace(place)), ..release })
        };
        PlannedStep { side_by_side: probes.iter().enumerate().filter_map(release_of).collect(), ..first.clone() }
    };
    probes[0].all_steps().enumerate().map(of_step).collect()
}
