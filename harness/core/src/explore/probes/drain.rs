//! Drains each of two workers. Downtime is minor unless the workload has two replicas and a PodDisruptionBudget.

use std::time::Duration;

use serde_json::Value;

use crate::chart::objects;
use crate::class::Class;
use crate::evidence::Object;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, installed};
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::Action;

pub const KIND: ProbeKind = ProbeKind { name: "drain", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    if target.software.is_none() || survey.workloads().next().is_none() {
        return Vec::new();
    }
    let nodes = target.with_workers();
    let steps = vec![PlannedStep::action("drain", Action::DrainNodes).expecting(survey.goes_unnoticed())];
    let obstacle = (target.workers(nodes).len() < 2).then(|| "the kind config has fewer than two workers".into());
    let probe = Probe::chained("drain", "drain", target, survey, steps);
    vec![Probe { nodes, obstacle, urgency: Urgency::Usual, slack: Duration::from_secs(60), rate, ..probe }]
}

fn rate(failed: &Failed) -> Rating {
    if failed.class != Class::Downtime {
        return failed.by_class();
    }
    failed.downtime(|workload| {
        let mut budgets = installed(failed.evidence).filter(|object| object.is("policy", "PodDisruptionBudget"));
        workload.replicas() >= 2 && budgets.any(|budget| covers(budget, &objects::pod_of(workload)))
    })
}

fn covers(budget: &Object, pod: &Object) -> bool {
    let (selector, labels) = (&budget["spec"]["selector"], &pod["metadata"]["labels"]);
    let has_label = |(key, value): (&String, &Value)| labels[key] == *value;
    let holds = |rule: &Value| {
        let label = &labels[rule["key"].as_str().unwrap_or_default()];
        let is_listed = rule["values"].as_array().is_some_and(|values| values.contains(label));
        match rule["operator"].as_str() {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => !label.is_null(),
            _ => label.is_null(),
        }
    };
    budget.namespace() == pod.namespace()
        && selector.is_object()
        && selector["matchLabels"].as_object().into_iter().flatten().all(has_label)
        && budget.list("/spec/selector/matchExpressions").iter().all(holds)
}
