//! Choosing the values that are worth installing: those that users are likely to change, by what they render.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use unkind_core::chart::{Setting, Software, objects};
use unkind_core::evidence::{Object, looks_secret};
use unkind_core::explore::{CheapResult, Risk, ValueChange};
use unkind_core::health::config;

use super::{CheapProbe, Context};
use crate::chart::{self, helm};

pub const PROBE: CheapProbe = CheapProbe {
    names: &[],
    feeds: &["with-KEY", "upgrade-with-KEY"],
    needs_api: false,
    run: |context| Box::pin(run(context)),
};

/// Each is rendered, which takes from a tenth of a second to more than one.
const MOST: usize = 80;
const LONGEST: Duration = Duration::from_secs(30);
const STORAGE_WORDS: [&str; 5] = ["persist", "storage", "volume", "pvc", "data"];
/// Such a port tells the chart where the program listens, or is none of the program's business.
const OTHER_PORTS: [&str; 4] = ["target", "container", "node", "host"];
/// These name something else, or only loosen what a pod may do.
const PASSED_OVER: [&str; 4] = ["existing", "secretref", "securitycontext", "automount"];
/// The fields that the API server refuses to change.
const IMMUTABLE: [&str; 4] = ["selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"];

async fn run(context: &Context) -> CheapResult {
    let Some(software) = context.target.chart() else { return CheapResult::default() };
    let Ok(again) = helm::template(&software.current.release).await else { return CheapResult::default() };
    let (all, began) = (candidates(software), Instant::now());
    let (mut changes, mut count) = (Vec::<ValueChange>::new(), 0);
    for change in all.iter().take_while(|_| began.elapsed() < LONGEST) {
        count += 1;
        // A chart may refuse a value by itself, and two values may do the same.
        let Some(after) = render(software, &change.after).await else { continue };
        let own = if change.before.is_empty() { None } else { render(software, &change.before).await };
        let (before, again) = own.as_ref().map_or((&software.current.objects, &again), |before| (before, before));
        if let Some(risk) =
            risk(change, before, again, &after).filter(|_| changes.iter().all(|other| other.objects != after))
        {
            changes.push(ValueChange { risk, objects: after, ..change.clone() });
        }
    }
    changes.sort_by_key(|change| change.risk);
    let note =
        format!("of {} likely values, {count} were rendered changed, and {} looked at risk", all.len(), changes.len());
    let local_images = chart::local_images(changes.iter().flat_map(|change| &change.objects)).await;
    CheapResult { rows: Vec::new(), notes: vec![note], changes, local_images }
}

async fn render(software: &Software, settings: &[Setting]) -> Option<Vec<Object>> {
    let all = helm::template(&software.current.release.with_settings(settings)).await.ok()?;
    Some(all.into_iter().filter(|object| !objects::is_helm_test(object)).collect())
}

/// Each with the risk that its key suggests. The user's own `--set` are left alone, but for passwords.
fn candidates(software: &Software) -> Vec<ValueChange> {
    let maps = software.current.objects.iter().filter(|object| object.is("", "ConfigMap"));
    let config: String = maps.map(|map| map["data"].to_string()).collect();
    let mut found = Vec::new();
    walk(&software.values, "", &[], &config, &mut found);
    for pinned in &software.current.release.values.settings {
        found.retain(|change| {
            change.key != pinned.key && !change.after.iter().any(|setting| setting.contradicts(pinned))
        });
        found.extend(pinned.around_secret().and_then(|_| candidate(&pinned.key, &json!(""), &[], "")));
    }
    found.sort_by_key(|change| {
        (change.before.is_empty() && change.risk == Risk::Config, change.risk, change.key.matches('.').count())
    });
    found.truncate(MOST);
    found
}

/// `enablers` turn on the sections that this one lies in.
fn walk(section: &Value, path: &str, enablers: &[Setting], config: &str, found: &mut Vec<ValueChange>) {
    let own = (section["enabled"] == false).then(|| Setting::of_value(&format!("{path}enabled"), &json!(true)));
    let inner = [enablers, own.as_slice()].concat();
    let is_plain = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    for (name, value) in section.as_object().into_iter().flatten().filter(|(name, _)| is_plain(name)) {
        let key = format!("{path}{name}");
        match value.is_object() {
            true => walk(value, &format!("{key}."), &inner, config, found),
            false => found.extend(candidate(&key, value, if name == "enabled" { enablers } else { &inner }, config)),
        }
    }
}

fn candidate(key: &str, value: &Value, enablers: &[Setting], config: &str) -> Option<ValueChange> {
    let lower = key.to_lowercase();
    let (section, name) = lower.rsplit_once('.').unwrap_or(("", &lower));
    let set = |value: Value| [enablers, &[Setting::of_value(key, &value)]].concat();
    let set_number = |number: u64| set(if value.is_string() { json!(number.to_string()) } else { json!(number) });
    let is_storage = STORAGE_WORDS.iter().any(|word| lower.contains(word));
    let is_unset = value.is_null() || value == "";
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    let text = value.as_str().map_or(value.to_string(), String::from);
    let own_name = key.strip_suffix(".value").unwrap_or(key).rsplit('.').next()?;
    let (risk, before, after) = if PASSED_OVER.iter().any(|word| lower.contains(word)) {
        return None;
    } else if is_storage && is_unset && name.ends_with("size") {
        (Risk::Storage, Vec::new(), set(json!("1Gi")))
    } else if looks_secret(own_name) && (is_unset || value.is_string()) {
        (Risk::Config, set(json!("first-Passw0rd-0123")), set(json!("second-Passw0rd-456")))
    } else if !enablers.is_empty() {
        return None;
    } else if value == false {
        (if is_storage { Risk::Storage } else { Risk::Feature }, Vec::new(), set(json!(true)))
    } else if name.ends_with("port") || section.ends_with("ports") {
        let is_others =
            OTHER_PORTS.iter().any(|word| name.contains(word) || section.ends_with(&format!("{word}ports")));
        let port = number.filter(|port| (1..60_000).contains(port) && !is_others)?;
        (Risk::Port, Vec::new(), set_number(port + if port < 1024 { 8000 } else { 1000 }))
    } else if (value.is_u64() || value.is_string()) && text.len() > 1 && config.contains(&text) {
        (Risk::Config, Vec::new(), number.map_or(set(json!("changed")), |number| set_number(number.saturating_add(1))))
    } else {
        return None;
    };
    Some(ValueChange { key: key.into(), risk, before, after, objects: Vec::new() })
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
        let is_active = objects::is_workload(object) || ["Job", "NetworkPolicy"].contains(&object.kind());
        objects::counterpart(object, before).is_none() && (is_active || object.kind().ends_with("WebhookConfiguration"))
    };
    let needs_more = !objects::needs(after).is_subset(&objects::needs(before));
    match change.risk {
        // Whoever turns storage off means to lose it.
        _ if !had.is_subset(&has) => None,
        // Whatever its key says, a value that names a Secret is no password.
        Risk::Config if needs_more || after.iter().any(|object| object.name().contains(tried)) => None,
        Risk::Config if change.before.is_empty() => pairs().any(is_stale).then_some(Risk::Config),
        Risk::Config => (!changed.is_empty()).then_some(Risk::Config),
        Risk::Port => listens_on(tried, after).then_some(Risk::Port),
        _ if had != has => Some(Risk::Storage),
        _ if pairs().any(|(was, is)| IMMUTABLE.iter().any(|field| was["spec"][field] != is["spec"][field])) => {
            Some(Risk::Immutable)
        }
        _ if pairs().any(is_stale) => Some(Risk::Config),
        _ => {
            let changes_pods = pairs().any(|(was, is)| objects::pod_of(was) != objects::pod_of(is));
            (changes_pods || needs_more || after.iter().any(is_new)).then_some(Risk::Feature)
        }
    }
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
    use super::*;

    #[test]
    fn a_quoted_number_stays_text() {
        let change = candidate("service.port", &json!("80"), &[], "").unwrap();
        assert_eq!(change.after, [Setting::of_value("service.port", &json!("8080"))]);
    }

    #[test]
    fn a_value_that_names_a_secret_is_not_given_a_password() {
        let change = candidate("tlsSecret", &json!(""), &[], "").unwrap();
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
