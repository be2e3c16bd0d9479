//! Choosing the values that are worth installing: by what they change in the rendered objects.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use unkind_core::chart::{Setting, Software, UsualObjects, objects};
use unkind_core::evidence::{Object, looks_secret};
use unkind_core::explore::{CheapResult, Risk, ValueChange};
use unkind_core::health::config;
use unkind_core::render::{Choice, FieldChange, Form, Origin, Variant};

use super::{CheapContext, CheapProbe, render};
use crate::chart::{self, helm};
use crate::explore::value_sets;

pub const PROBE: CheapProbe = CheapProbe {
    names: &[],
    feeds: &["with-KEY", "upgrade-with-KEY"],
    needs_api: false,
    run: |context| Box::pin(run(context)),
};

/// Each is rendered again by plain Helm, which takes from a tenth of a second to more than one.
const MOST: usize = 80;
const LONGEST: Duration = Duration::from_secs(30);

async fn run(context: &CheapContext) -> CheapResult {
    let Some(software) = context.target.chart() else { return CheapResult::default() };
    let Some(Ok(report)) = render::report(context).await else { return CheapResult::default() };
    let Some(again) = objects_with(software, &[]).await else { return CheapResult::default() };
    let (all, began) = (candidates(software, &report.variants), Instant::now());
    let (mut changes, mut count) = (Vec::<ValueChange>::new(), 0);
    for change in all.iter().take_while(|_| began.elapsed() < LONGEST) {
        count += 1;
        // A chart may refuse a value by itself, and two values may do the same.
        let Some(after) = objects_with(software, &change.after).await else { continue };
        let own = if change.before.is_empty() { None } else { objects_with(software, &change.before).await };
        let (before, again) = own.as_ref().map_or((&software.current.objects, &again), |before| (before, before));
        if let Some(risk) =
            risk(change, before, again, &after).filter(|_| changes.iter().all(|other| other.objects != after))
        {
            changes.push(ValueChange { risk, objects: after, ..change.clone() });
        }
    }
    changes.sort_by_key(|change| change.risk);
    let usual = UsualObjects::new(&software.current.objects, &again);
    let render = async |settings: &[Setting]| objects_with(software, settings).await;
    let features = changes.iter_mut().filter(|change| change.risk.is_of_a_feature());
    value_sets::assign(features, &usual, render).await;
    let settings = changes.iter_mut().filter(|change| change.risk == Risk::Config && change.before.is_empty());
    value_sets::assign(settings, &usual, render).await;
    let note = format!(
        "of {} values that change what runs, {count} were compared, and {} are worth an install",
        all.len(),
        changes.len()
    );
    let local_images = chart::local_images(changes.iter().flat_map(|change| &change.objects)).await;
    CheapResult { notes: vec![note], changes, local_images, ..CheapResult::default() }
}

async fn objects_with(software: &Software, settings: &[Setting]) -> Option<Vec<Object>> {
    let all = helm::template(&software.current.release.with_settings(settings)).await.ok()?;
    Some(all.into_iter().filter(|object| !objects::is_helm_test(object)).collect())
}

/// One for each value. The user's own `--set` are left alone, but for passwords.
fn candidates(software: &Software, variants: &[Variant]) -> Vec<ValueChange> {
    let pinned = &software.current.release.values.settings;
    let is_free = |change: &ValueChange| {
        let mut others = pinned.iter().filter(|pinned| pinned.key != change.key || pinned.around_secret().is_none());
        !others.any(|pinned| change.after.iter().any(|setting| setting.contradicts(pinned)))
    };
    let mut keys = HashSet::new();
    let mut found: Vec<_> = variants.iter().filter_map(candidate).filter(is_free).collect();
    found.retain(|change| keys.insert(change.key.clone()));
    found.sort_by_key(|change| {
        (change.before.is_empty() && change.risk == Risk::Config, change.risk, change.after.len())
    });
    found.truncate(MOST);
    found
}

/// With the risk that its changes suggest, and a value that can really be installed in place of a made-up one.
fn candidate(variant: &Variant) -> Option<ValueChange> {
    let subject = variant.subject.as_ref().filter(|_| variant.is_sound)?;
    let switches = variant.case.only(|choice| choice != subject);
    let is_plain = |choice: &Choice| choice.path.surrounding().is_none() && !choice.path.has_each();
    if switches.is_guess() || !variant.case.choices().iter().all(is_plain) {
        return None;
    }
    let key = subject.path.flag();
    let set = |value: Value| {
        let switches = switches.choices().iter().map(|choice| Setting::of_value(&choice.path.flag(), &choice.value));
        switches.chain([Setting::of_value(&key, &value)]).collect::<Vec<_>>()
    };
    let in_kind = |number: u64| if subject.value.is_string() { json!(number.to_string()) } else { json!(number) };
    let changed = |kind: &'static str, field: &'static str| {
        variant.changes.iter().find(move |change| change.object.kind.ends_with(kind) && change.pointer.contains(field))
    };
    let old_number = |field: &str| variant.changes.iter().find(|change| change.key() == field)?.before.as_u64();
    let is_alone = switches.choices().is_empty();
    let is_word = subject.origin == Origin::MadeUp(Form::Word);
    let is_number = matches!(subject.origin, Origin::Number | Origin::MadeUp(Form::Number)) && subject.value != 0;
    let is_size =
        is_word && variant.changes.iter().any(|change| change.after.to_string().contains(r#""storage":"unkind"#));
    let is_password = |change: &&FieldChange| {
        change.object.kind == "Secret" && [change.key()].into_iter().chain(subject.path.keys()).any(looks_secret)
    };

    let (risk, before, after) = if is_size {
        (Risk::Storage, Vec::new(), set(json!("1Gi")))
    } else if is_word && variant.changes.iter().any(|change| is_password(&change)) {
        (Risk::Config, set(json!("first-Passw0rd-0123")), set(json!("second-Passw0rd-456")))
    } else if !is_alone {
        return None;
    } else if subject.origin == Origin::Chart && changes_what_runs(subject, &variant.changes) {
        (Risk::Feature, Vec::new(), set(subject.value.clone()))
    } else if let Some(port) = old_number("port").filter(|_| is_number && changed("Service", "/port").is_some()) {
        (
            Risk::Port,
            Vec::new(),
            set(in_kind(Some(port + if port < 1024 { 8000 } else { 1000 }).filter(|port| *port < 60_000)?)),
        )
    } else if let Some(replicas) = old_number("replicas").filter(|_| is_number) {
        (Risk::Feature, Vec::new(), set(in_kind(if replicas > 1 { 1 } else { 3 })))
    } else if changed("ConfigMap", "/data/").is_some_and(|change| change.before.is_string()) && (is_number || is_word) {
        (Risk::Config, Vec::new(), set(if is_word { json!("changed") } else { subject.value.clone() }))
    } else {
        return None;
    };
    Some(ValueChange { key, risk, before, after, objects: Vec::new(), set: 0 })
}

/// For a switch or a mode. One that is turned off counts only if it takes permissions from pods that stay.
fn changes_what_runs(subject: &Choice, changes: &[FieldChange]) -> bool {
    let only_loosens =
        |change: &FieldChange| change.pointer.contains("securityContext") || change.key().starts_with("automount");
    let changes_rules = changes.iter().any(|change| change.object.kind.ends_with("Role") && !change.after.is_null());
    // A random Secret and its checksum change with every value.
    let may_be_random =
        |change: &&FieldChange| change.object.kind == "Secret" || change.pointer.contains("/annotations/");
    let does_more =
        !changes.iter().any(only_loosens) || !changes.iter().filter(|change| !may_be_random(change)).all(only_loosens);
    (subject.value != false || changes_rules) && !changes.is_empty() && does_more
}

/// What the objects show of the risk. `again` is a second rendering of `before`, which shows what is random.
fn risk(change: &ValueChange, before: &[Object], again: &[Object], after: &[Object]) -> Option<Risk> {
    let (had, has, tried) = (objects::claims(before), objects::claims(after), &change.after.last()?.text);
    let workloads = || after.iter().filter(|object| objects::is_workload(object));
    let pairs = || workloads().filter_map(|is| Some((objects::counterpart(is, before)?, is)));
    let is_changed = |is: &&Object| {
        let Some((was, again)) = objects::counterpart(is, before).zip(objects::counterpart(is, again)) else {
            return false;
        };
        ["data", "stringData"].into_iter().any(|field| {
            let mut values = is[field].as_object().into_iter().flatten();
            values.any(|(key, value)| was[field][key] != *value && was[field][key] == again[field][key])
        })
    };
    let changed: Vec<_> =
        after.iter().filter(is_changed).map(|object| (object.kind(), object.name().to_owned())).collect();
    let is_stale = |(was, is): (&Object, &Object)| {
        let reads = config::read_once(&objects::pod_of(is));
        was["spec"]["template"] == is["spec"]["template"] && changed.iter().any(|object| reads.contains(object))
    };
    let is_new = |object: &Object| {
        let is_active = objects::is_workload(object)
            || ["Job", "NetworkPolicy", "PodDisruptionBudget", "Role", "ClusterRole"].contains(&object.kind());
        objects::counterpart(object, before).is_none() && (is_active || object.kind().ends_with("WebhookConfiguration"))
    };
    let needs_more = !objects::needs(after).is_subset(&objects::needs(before));
    let never_pulled = |all: &[Object]| objects::images(all).into_values().filter(|is_never| *is_never).count();
    match change.risk {
        // Whoever turns storage off means to lose it.
        _ if !had.is_subset(&has) => None,
        // The image would have to be on the nodes beforehand, and then no attempt would pull it.
        _ if never_pulled(after) > never_pulled(before) => None,
        // Whatever its key says, a value that names a Secret is no password.
        Risk::Config if needs_more || after.iter().any(|object| object.name().contains(tried)) => None,
        Risk::Config if change.before.is_empty() => pairs().any(is_stale).then_some(Risk::Config),
        Risk::Config => (!changed.is_empty()).then_some(Risk::Config),
        Risk::Port => listens_on(tried, after).then_some(Risk::Port),
        _ if had != has => Some(Risk::Storage),
        _ if after.iter().any(|is| is_refused(is, before)) => Some(Risk::Immutable),
        _ if pairs().any(is_stale) => Some(Risk::Config),
        _ => {
            let changes_pods = pairs().any(|(was, is)| objects::pod_of(was) != objects::pod_of(is));
            let differs = |is: &Object| {
                let fields = ["/spec/replicas", "/spec/type", "/rules"];
                objects::counterpart(is, before)
                    .is_some_and(|was| fields.iter().any(|at| was.pointer(at) != is.pointer(at)))
            };
            (changes_pods || after.iter().any(differs) || needs_more || after.iter().any(is_new))
                .then_some(Risk::Feature)
        }
    }
}

/// Whether it differs from what it was `before` in a field that the API server will not change.
fn is_refused(is: &Object, before: &[Object]) -> bool {
    let fields: &[&str] = match is.kind() {
        "Service" => &["clusterIP"],
        _ if objects::is_workload(is) => &["selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"],
        _ => &[],
    };
    objects::counterpart(is, before)
        .is_some_and(|was| fields.iter().any(|field| was["spec"][field] != is["spec"][field]))
}

/// Whether the chart expects its own program on this port.
fn listens_on(port: &str, objects: &[Object]) -> bool {
    let is_it = |value: &Value| value.to_string().trim_matches('"') == port;
    let mut of_services =
        objects.iter().filter(|object| object.is("", "Service")).flat_map(|service| service.list("/spec/ports"));
    let containers = objects.iter().flat_map(|object| object.list("/spec/template/spec/containers"));
    let mut declared = containers.filter_map(|container| container["ports"].as_array()).flatten();
    of_services.any(|port| is_it(port.get("targetPort").unwrap_or(&port["port"])))
        || declared.any(|port| is_it(&port["containerPort"]))
}

#[cfg(test)]
mod tests {
    use unkind_core::evidence::ObjectRef;
    use unkind_core::render::ValuePath;

    use super::*;

    fn chosen(value: Value, origin: Origin, kind: &str, pointer: &str, before: Value) -> Option<ValueChange> {
        let subject = Choice::new(&ValuePath::dotted("any.name"), value.clone(), origin);
        let object = ObjectRef { kind: kind.into(), namespace: String::new(), name: "a".into() };
        let mut variant = Variant::default();
        variant.changes =
            vec![FieldChange { template: "".into(), object, pointer: pointer.into(), before, after: value }];
        (variant.case, variant.subject, variant.is_sound) =
            ([subject.clone()].into_iter().collect(), Some(subject), true);
        candidate(&variant)
    }

    #[test]
    fn a_value_is_chosen_by_what_it_changes_and_a_quoted_number_stays_text() {
        let after = |change: Option<ValueChange>| change.map(|change| change.after);
        let setting = |value: Value| Some(vec![Setting::of_value("any.name", &value)]);
        let port = chosen(json!("801"), Origin::MadeUp(Form::Number), "Service", "/spec/ports/0/port", json!(80));
        assert_eq!(after(port), setting(json!("8080")));
        assert_eq!(
            after(chosen(json!(3), Origin::Number, "StatefulSet", "/spec/replicas", json!(2))),
            setting(json!(1))
        );
        assert_eq!(
            after(chosen(json!(false), Origin::Chart, "Role", "/rules/0/verbs/0", json!("get"))),
            setting(json!(false))
        );
        assert_eq!(after(chosen(json!(11), Origin::Number, "Deployment", "/spec/minReadySeconds", json!(10))), None);
    }

    #[test]
    fn a_value_that_forbids_pulling_is_not_installed() {
        let change = chosen(json!("Never"), Origin::Chart, "Deployment", "/imagePullPolicy", json!("")).unwrap();
        let rendered = |policy: &str| {
            let spec = json!({"template": {"spec": {"containers": [{"image": "a", "imagePullPolicy": policy}]}}});
            [Object::from(json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}))]
        };
        let before = rendered("IfNotPresent");
        let risks = ["Always", "Never"].map(|policy| risk(&change, &before, &before, &rendered(policy)));
        assert_eq!(risks, [Some(Risk::Feature), None]);
    }

    #[test]
    fn a_service_can_change_its_selector_but_not_become_headless() {
        let change = chosen(json!(true), Origin::Chart, "Service", "/spec/clusterIP", json!(null)).unwrap();
        let rendered = |spec| [Object::from(json!({"apiVersion": "v1", "kind": "Service", "spec": spec}))];
        let before = rendered(json!({}));
        let risks = [json!({"clusterIP": "None"}), json!({"selector": {"a": "b"}})]
            .map(|spec| risk(&change, &before, &before, &rendered(spec)));
        assert_eq!(risks, [Some(Risk::Immutable), None]);
    }

    #[test]
    fn a_value_that_names_a_secret_is_not_given_a_password() {
        let change = chosen(json!("x"), Origin::MadeUp(Form::Word), "Secret", "/data/password", json!("")).unwrap();
        let rendered = |mounted: &str, text: &str| {
            let spec = json!({"template": {"spec": {"volumes": [{"secret": {"secretName": mounted}}]}}});
            let workload =
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec});
            [workload, json!({"kind": "Secret", "metadata": {"name": "own"}, "stringData": {"a": text}})]
                .map(Object::from)
        };
        let before = rendered("own", "first");
        assert_eq!(risk(&change, &before, &before, &rendered("own", "second")), Some(Risk::Config));
        assert_eq!(risk(&change, &before, &before, &rendered("second-Passw0rd-456", "second")), None);
    }
}
