//! With `--from`, looks after the upgrade for what the chart's CRDs have gained. Helm never upgrades what is in
//! `crds/`, and the API server drops or refuses the fields that an old CRD lacks.

use serde_json::Value;

use super::upgrade::PULLS;
use crate::chart::{Operation, Software, objects, word};
use crate::class::Class;
use crate::evidence::{Failure, Object};
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Flaw, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, Surveyed};
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};
use crate::suite::Step;

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-old-crd", family: Family::Samples, file: file!(), plan, unneeded: None };

const CHECK: &str = "crds-are-new";
const HAS: &str = r#"has() {
  found=$(kubectl get --ignore-not-found crd "$1" -o jsonpath="{$2}")
  [ -n "$found" ] || { echo "CustomResourceDefinition $1 $3"; old=1; }
}"#;
const CURE: &str = "Helm installs crds/ once, and never upgrades it. Render the CRDs from templates/, with \
    `helm.sh/resource-policy: keep`, or apply them in a pre-upgrade hook.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(Software { current, earlier: Some(earlier), .. }) = target.chart() else { return Vec::new() };
    let crds = current.objects.iter().filter(|object| object.kind() == "CustomResourceDefinition");
    let checks: Vec<_> = crds.filter_map(|crd| check(crd, objects::counterpart(crd, &earlier.objects))).collect();
    let scene = vec![PlannedStep::of("install-earlier", Operation::Install, &earlier.release)];
    // Some operators bring their CRDs up to date as they start.
    let mut upgrade = PlannedStep::of("upgrade", Operation::Upgrade, &current.release);
    upgrade.step.healthy = true;
    let check = Step::new(CHECK, &format!("{HAS}\n{}\nexit ${{old:-0}}", checks.join("\n")));
    let probe = Probe::new("sample-old-crd", "the CRDs after an upgrade", survey, scene, vec![upgrade, check.into()]);
    let probe = Probe { nodes: survey.roomy_nodes(target), urgency: Urgency::Likely, slack: PULLS, rate, ..probe };
    Vec::from_iter((!checks.is_empty() && survey.of == Surveyed::Baseline).then_some(probe))
}

/// A line of script for the first thing that it has gained.
fn check(crd: &Object, before: Option<&Object>) -> Option<String> {
    let has = |path: &str, lack: &str| Some(format!("has {} {} {}", word(crd.name()), word(path), word(lack)));
    let Some(before) = before else { return has(".metadata.name", "was never installed") };
    crd.list("/spec/versions").iter().find_map(|version| {
        let name = version["name"].as_str()?;
        let path = format!(".spec.versions[?(@.name==\"{name}\")]");
        let Some(old) = before.list("/spec/versions").iter().find(|old| old["name"] == name) else {
            return has(&format!("{path}.name"), &format!("still lacks the version {name}"));
        };
        let (steps, field) = new_field(&version["schema"]["openAPIV3Schema"], &old["schema"]["openAPIV3Schema"])?;
        has(&format!("{path}.schema.openAPIV3Schema{steps}"), &format!("still lacks the field {}", &field[1..]))
    })
}

/// The way to it in the schema, and in an object.
fn new_field(schema: &Value, old: &Value) -> Option<(String, String)> {
    if !old.is_object() || old["x-kubernetes-preserve-unknown-fields"] == true {
        return None;
    }
    let in_items = || {
        new_field(schema.get("items")?, &old["items"])
            .map(|(steps, field)| (format!(".items{steps}"), format!("[]{field}")))
    };
    let mut fields = schema["properties"].as_object().into_iter().flatten();
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let in_fields = fields.find_map(|(name, inner)| {
        let (steps, field) = match old["properties"].get(name) {
            _ if !is_plain(name)
                || (["apiVersion", "kind", "metadata"].contains(&name.as_str())
                    && schema["properties"]["spec"].is_object()) =>
            {
                return None;
            }
            Some(old) => new_field(inner, old)?,
            None => Default::default(),
        };
        Some((format!(".properties.{name}{steps}"), format!(".{name}{field}")))
    });
    in_fields.or_else(in_items)
}

fn rate(failed: &Failed) -> Rating {
    if failed.result.step.as_deref() != Some(CHECK) || failed.evidence.failure != Some(Failure::Step) {
        return failed.by_class();
    }
    let lacks = failed.result.output.as_deref().unwrap_or_default().trim().replace('\n', "; ");
    let (summary, cure) = (format!("after the upgrade, {lacks}"), CURE.into());
    let flaw = Flaw { class: Class::CrdMissing.into(), impact: Impact::Install, summary, cure, ..failed.flaw.clone() };
    Rating::Flaw(Flaw { identity: CHECK.into(), ..flaw })
}
