//! Advice on a broken expectation or a blocked action, from the workload as it was.

use serde_json::Value;

use super::attempt::FailedAttempt;
use super::tracked::{Tracked, words};
use crate::diagnose::Class;
use crate::evidence::ObjectRef;

pub fn of(attempt: &FailedAttempt, class: Class, subject: &Tracked, finding: &str) -> Option<String> {
    let name = &subject.name;
    match class {
        Class::Downtime => downtime(attempt, subject, finding),
        Class::EvictionBlocked => budget(attempt, subject),
        Class::DataAtRisk => data(attempt, subject, finding),
        Class::NotIdempotent if is_an_operators(attempt, subject) && was_replaced(attempt, subject) => Some(format!(
            "have the operator update {name} in place, and not delete it: whatever it runs or holds is lost meanwhile."
        )),
        Class::NotIdempotent | Class::Leftovers if is_an_operators(attempt, subject) => Some(of_child(class, name)),
        Class::StateDiverged => Some(format!(
            "let the controller that makes or updates {name} try again until it succeeds, from what the cluster holds and not from what it remembers; or let it exit when its start fails."
        )),
        Class::NotIdempotent if name.kind == "Secret" => Some(format!(
            "keep what {name} already holds: read it with `lookup` in the template, and generate a value only when there is none."
        )),
        Class::Leftovers if !subject.object.text("/metadata/annotations/helm.sh~1hook").is_empty() => Some(format!(
            "give {name} the annotation `helm.sh/hook-delete-policy: hook-succeeded`, or make it an ordinary template if it is needed after its hook."
        )),
        Class::Leftovers => Some(format!(
            "give {name} an ownerReference, or delete it on uninstall, or mark it `helm.sh/resource-policy: keep` if it should stay."
        )),
        _ => None,
    }
}

/// Whether it is a custom resource's, or the step that has gone wrong is about those.
fn is_an_operators(attempt: &FailedAttempt, subject: &Tracked) -> bool {
    let is_installed = subject.object["metadata"]["annotations"]["meta.helm.sh/release-name"].is_string();
    let mut writes = attempt.evidence.api_clients.iter().flat_map(|client| &client.in_last_step.writes);
    let is_written = writes.any(|write| write.name == subject.name.name);
    let has_lost_a_resource = attempt.objects.iter().any(|tracked| tracked.is_custom() && tracked.gone);
    let is_hook = !subject.object.text("/metadata/annotations/helm.sh~1hook").is_empty();
    !is_installed && !is_hook && (is_written || has_lost_a_resource || attempt.lineage(subject).any(Tracked::is_custom))
}

fn was_replaced(attempt: &FailedAttempt, subject: &Tracked) -> bool {
    attempt.objects.iter().any(|tracked| tracked.name == subject.name && tracked.gone)
}

fn of_child(class: Class, name: &ObjectRef) -> String {
    match class {
        Class::Leftovers => format!(
            "give {name} an ownerReference to its resource. Where it can have none, clean it up before the operator takes its finalizer off the resource."
        ),
        _ => format!(
            "have the operator read {name} before it writes, keep what that already holds, such as a generated password, and write only when something differs."
        ),
    }
}

/// Oldest first.
fn pods<'a>(attempt: &'a FailedAttempt, test: impl Fn(&Tracked) -> bool) -> Vec<&'a Tracked<'a>> {
    let mut pods: Vec<&Tracked> = attempt.objects.iter().filter(|tracked| tracked.is_pod() && test(tracked)).collect();
    pods.sort_by(|a, b| a.born().total_cmp(&b.born()));
    pods
}

fn selected<'a>(attempt: &'a FailedAttempt, selecting: &Tracked, labels: &Value) -> Vec<&'a Tracked<'a>> {
    let has_labels = |pod: &Tracked| {
        let has = |(key, value): (&String, &Value)| pod.object["metadata"]["labels"][key] == *value;
        labels.as_object().is_some_and(|labels| labels.iter().all(has))
    };
    pods(attempt, |pod| pod.name.namespace == selecting.name.namespace && has_labels(pod))
}

/// Each claim that a pod writes to, with the mount.
fn claims<'a>(pod: &'a Tracked) -> Vec<(&'a str, &'a Value)> {
    let mounts =
        pod.object.list("/spec/containers").iter().filter_map(|container| container["volumeMounts"].as_array());
    let with_claim = |mount: &'a Value| {
        let volume = pod.object.list("/spec/volumes").iter().find(|volume| volume["name"] == mount["name"])?;
        let claim = &volume["persistentVolumeClaim"];
        Some((claim["claimName"].as_str().filter(|_| mount["readOnly"] != true && claim["readOnly"] != true)?, mount))
    };
    mounts.flatten().filter_map(with_claim).collect()
}

fn claim<'a>(attempt: &'a FailedAttempt, pod: &Tracked, name: &str) -> Option<&'a Tracked<'a>> {
    attempt.by_name(&ObjectRef {
        kind: "PersistentVolumeClaim".into(),
        namespace: pod.name.namespace.clone(),
        name: name.into(),
    })
}

/// A claim that only one pod at a time may write to, and that all the workload's pods would share.
fn single_writers_claim<'a>(attempt: &FailedAttempt, pod: &'a Tracked, workload: &Tracked) -> Option<&'a str> {
    let templates = workload.object.list("/spec/volumeClaimTemplates");
    let is_its_own = |mount: &Value| templates.iter().any(|template| template["metadata"]["name"] == mount["name"]);
    let is_for_many = |name: &str| {
        claim(attempt, pod, name)
            .is_some_and(|claim| claim.object.list("/spec/accessModes").contains(&"ReadWriteMany".into()))
    };
    claims(pod).into_iter().find(|(name, mount)| !is_its_own(mount) && !is_for_many(name)).map(|(name, _)| name)
}

fn downtime(attempt: &FailedAttempt, service: &Tracked, finding: &str) -> Option<String> {
    let pods = selected(attempt, service, &service.object["spec"]["selector"]);
    let (oldest, newest) = (pods.first()?, pods.last()?);
    let workload = attempt.workload(Some(&newest.name))?;
    let name = &workload.name;
    let has_restarted =
        |pod: &&Tracked| pod.object.list("/status/containerStatuses").iter().any(|status| status["restartCount"] != 0);
    if !finding.contains(" was stopping") && !finding.contains(" was starting") && !pods.iter().any(has_restarted) {
        return Some(format!(
            "keep the program answering during the step, and the selector and ports of {} as they are: no pod of {name} stopped or started, so its rollout is not the cause.",
            service.name
        ));
    }
    if let Some(claim) = single_writers_claim(attempt, newest, workload) {
        return Some(format!(
            "allow for the gap: {name} writes to the ReadWriteOnce PVC {claim}, so its old pod must stop before the new one starts (strategy Recreate). To close the gap, the program must replicate its data, with a PVC for each pod of a StatefulSet."
        ));
    }
    let lacks =
        |pod: &Tracked, pointer| pod.object.list("/spec/containers").iter().all(|spec| spec.pointer(pointer).is_none());
    let replicas = workload.object.number("/spec/replicas");
    let strategy = &workload.object["spec"]["strategy"];
    let may_stop_all = strategy["type"] == "Recreate"
        || strategy["rollingUpdate"]["maxUnavailable"] == "100%"
        || strategy["rollingUpdate"]["maxUnavailable"].as_i64().zip(replicas).is_some_and(|(may, has)| may >= has);
    // Only a Deployment's rollout starts the new pod first. An eviction, or a StatefulSet, does not.
    let had_no_overlap = oldest.object.owner_uid() == newest.object.owner_uid();
    let needs = [
        (replicas == Some(1) && had_no_overlap, "a second replica, with a PodDisruptionBudget of maxUnavailable: 1"),
        (may_stop_all, "a RollingUpdate with maxUnavailable: 0"),
        (lacks(newest, "/readinessProbe"), "a readiness probe"),
        (
            lacks(oldest, "/lifecycle/preStop"),
            "a preStop sleep of a few seconds, so that it serves until no request is sent to it",
        ),
    ];
    let needs: Vec<&str> = needs.into_iter().filter(|(is_needed, _)| *is_needed).map(|(_, need)| need).collect();
    Some(if needs.is_empty() {
        format!(
            "check that the readiness probe of {name} passes only once it serves, that its preStop hook lasts a few seconds, and that the selector and ports of {} fit its old pods and its new.",
            service.name
        )
    } else {
        format!("give {name} {}.", needs.join(", and "))
    })
}

fn budget(attempt: &FailedAttempt, budget: &Tracked) -> Option<String> {
    let pods = selected(attempt, budget, &budget.object["spec"]["selector"]["matchLabels"]);
    let pod = pods.last()?;
    let workload = attempt.workload(Some(&pod.name))?;
    Some(match (single_writers_claim(attempt, pod, workload), budget.object.number("/spec/minAvailable")) {
        (Some(claim), _) => format!(
            "give {} maxUnavailable: 1, or leave it out: {} is the one writer of the PVC {claim}, so it must stop to move.",
            budget.name, workload.name
        ),
        (None, Some(least)) => {
            format!(
                "run at least {} replicas of {}, as {} keeps {least} available.",
                least + 1,
                workload.name,
                budget.name
            )
        }
        (None, None) => format!("give {} maxUnavailable: 1, and {} at least two replicas.", budget.name, workload.name),
    })
}

fn data(attempt: &FailedAttempt, workload: &Tracked, finding: &str) -> Option<String> {
    let pods = pods(attempt, |pod| attempt.lineage(pod).any(|owner| owner.name == workload.name));
    let (oldest, newest) = (pods.first()?, pods.last()?);
    let place = |mount: &Value| (words(&mount["mountPath"]).to_owned(), words(&mount["subPath"]).to_owned());
    for (name, mount) in claims(oldest) {
        let is_named = |tracked: &&Tracked| tracked.name.kind == "PersistentVolumeClaim" && tracked.name.name == name;
        // A claim that was made anew on its old volume has lost nothing.
        if finding.starts_with("had its data") && attempt.objects.iter().filter(is_named).any(|claim| claim.gone) {
            return Some(format!(
                "keep the PVC {name} under its name in every release, and mark it `helm.sh/resource-policy: keep`."
            ));
        }
        let is_kept = |(its_name, its_mount): &(&str, &Value)| *its_name == name && place(its_mount) == place(mount);
        if finding.contains(&format!("/{name} in its container")) || !claims(newest).iter().any(is_kept) {
            let (path, sub_path) = place(mount);
            let sub_path = if sub_path.is_empty() { "no subPath".into() } else { format!("the subPath {sub_path}") };
            return Some(format!(
                "mount the PVC {name} at {path} with {sub_path}, as the earlier release did, or move the data before the new pod starts."
            ));
        }
    }
    let claim = single_writers_claim(attempt, newest, workload)?;
    workload.object.text("/spec/strategy/type").eq("RollingUpdate").then(|| {
        format!(
            "give {} the strategy Recreate, so that only one pod at a time writes to the PVC {claim}.",
            workload.name
        )
    })
}
