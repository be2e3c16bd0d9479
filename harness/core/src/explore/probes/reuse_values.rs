//! With `--from`, upgrades with `--reuse-values`. That must not take away a probe, a limit or a security context that
//! both releases have, which is the class `settings-lost`.
//!
//! The flag keeps the earlier chart's defaults, so a setting that has since become a value is rendered from nothing.

use serde_json::Value;

use super::upgrade::PULLS;
use crate::chart::{Operation, Software, objects, word};
use crate::evidence::{Failure, Object};
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Flaw, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact, ResultClass};
use crate::suite::Step;

pub const KIND: ProbeKind =
    ProbeKind { name: "reuse-values", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

const SETTINGS: [&str; 5] = ["livenessProbe", "readinessProbe", "startupProbe", "resources", "securityContext"];
const CONTAINERS: &str = "/spec/template/spec/containers";
const CHECK: &str = "still-set";
const HAS: &str = r#"has() {
  fields=$(kubectl get -n "$1" "$2" -o jsonpath="{.spec.template.spec.containers[?(@.name=='$3')].$4.*}")
  [ -n "$fields" ] || { echo "$2 lost its $4"; lost=1; }
}"#;
const CURE: &str = "--reuse-values ignores the new values.yaml, so a key that the old values lack is empty. Give a new value its \
    default in the template too, or tell users to take --reset-then-reuse-values.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(Software { current, earlier: Some(earlier), .. }) = target.chart() else { return Vec::new() };
    let scene = vec![PlannedStep::of("install-earlier", Operation::Install, &earlier.release)];
    let upgrade = PlannedStep::of("upgrade", Operation::UpgradeReusingValues, &current.release);
    let mut steps = vec![upgrade.expecting(survey.keeps_data())];
    let workloads = current.objects.iter().filter(|object| objects::is_workload(object));
    let pairs = workloads.filter_map(|workload| Some((workload, objects::counterpart(workload, &earlier.objects)?)));
    let namespace = current.release.namespace.as_deref().unwrap_or("default");
    let checks: Vec<_> = pairs.flat_map(|(workload, before)| checks(workload, before, namespace)).collect();
    if !checks.is_empty() {
        steps.push(Step::new(CHECK, &format!("{HAS}\n{}\nexit ${{lost:-0}}", checks.join("\n"))).into());
    }
    let probe = Probe::new("reuse-values", "upgrade with --reuse-values", survey, scene, steps);
    vec![
        Probe { nodes: survey.roomy_nodes(target), urgency: Urgency::Likely, slack: PULLS, rate, ..probe }
            .after("upgrade"),
    ]
}

/// A line of script for each setting that a container has in both.
fn checks(workload: &Object, before: &Object, namespace: &str) -> Vec<String> {
    let has =
        |container: &Value, setting: &str| container[setting].as_object().is_some_and(|fields| !fields.is_empty());
    let namespace = word(Some(workload.namespace()).filter(|name| !name.is_empty()).unwrap_or(namespace));
    let object = word(&format!("{}/{}", workload.kind().to_lowercase(), workload.name()));
    let mut lines = Vec::new();
    for container in workload.list(CONTAINERS) {
        let Some(old) = before.list(CONTAINERS).iter().find(|old| old["name"] == container["name"]) else { continue };
        let name = word(container["name"].as_str().unwrap_or_default());
        let common = SETTINGS.into_iter().filter(|setting| has(container, setting) && has(old, setting));
        lines.extend(common.map(|setting| format!("has {namespace} {object} {name} {setting}")));
    }
    lines
}

fn rate(failed: &Failed) -> Rating {
    if failed.result.step.as_deref() == Some(CHECK) && failed.evidence.failure == Some(Failure::Step) {
        let lost = failed.result.output.as_deref().unwrap_or_default().trim().replace('\n', "; ");
        let (summary, cure) = (format!("{lost}, which both releases have when they are installed"), CURE.into());
        let flaw =
            Flaw { class: ResultClass::SettingsLost, impact: Impact::Outage, summary, cure, ..failed.flaw.clone() };
        return Rating::Flaw(Flaw { identity: CHECK.into(), ..flaw });
    }
    failed.refusal().unwrap_or_else(|| failed.by_class())
}
