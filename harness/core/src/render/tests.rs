//! What can be shown with no Helm. `tests/e2e/render.rs` has a chart with each kind of flaw.

use serde_json::{Value, json};

use super::driver::{self, Answer, Job};
use super::types::{self, Types};
use super::*;
use crate::evidence::Object;

fn files(values: &str, template: &str) -> Files {
    let files =
        [("Chart.yaml", "{name: shop, version: 1.0.0}"), ("values.yaml", values), ("templates/a.yaml", template)];
    files.into_iter().map(|(name, text)| (name.into(), text.into())).collect()
}

fn plan_of(files: &Files) -> Plan {
    Plan::new(Chart::read(files, &Value::Null).unwrap(), "shop", "default")
}

fn plan(values: &str, template: &str) -> Plan {
    plan_of(&files(values, template))
}

/// The values files in which a path is tried, with made-up text as `*`.
fn tried(plan: &Plan, path: &str) -> Vec<Value> {
    let trials = plan.values().into_iter().filter(|trial| trial.subject.as_ref().unwrap().path.to_string() == path);
    let plain =
        |trial: Trial| case::MARKER.replace_all(&trial.case.values(&plan.chart.values).to_string(), "*").into_owned();
    trials.map(|trial| serde_json::from_str(&plain(trial)).unwrap()).collect()
}

fn ignored(plan: &Plan) -> Vec<String> {
    plan.ignored_values().into_iter().map(|suspect| suspect.symptom.id.detail).collect()
}

fn rendering(text: &str) -> Rendering {
    Rendering([("templates/a.yaml".into(), Output::read("templates/a.yaml", text.into()).into())].into())
}

#[test]
fn a_value_comes_with_the_switches_that_it_needs_even_through_helpers_and_variables() {
    let plan = plan(
        "mode: one\nlegacy: true\nweb: {enabled: false, host: ''}",
        r#"{{- define "wanted" }}{{ if and .on (not .root.Values.legacy) }}true{{ end }}{{ end }}
           {{- $web := .Values.web }}
           {{- if eq .Values.mode "one" }}{{ else if eq .Values.mode "two" }}
           {{- if include "wanted" (dict "on" $web.enabled "root" $) }}{{ with $web.host }}host: {{ . }}{{ end }}{{ end }}
           {{- end }}"#,
    );
    assert_eq!(
        tried(&plan, "web.host"),
        [json!({"mode": "two", "legacy": false, "web": {"enabled": true, "host": "*"}})]
    );
}

#[test]
fn a_list_gets_two_entries_with_the_fields_that_are_read_and_an_optional_one_is_tried_alone() {
    let plan = plan("hosts: []", "{{ range .Values.hosts }}{{ .host }}{{ .port }}{{ if .tls }}x{{ end }}{{ end }}");
    assert_eq!(tried(&plan, "hosts"), [json!({"hosts": [{"host": "*", "port": 1234}, {"host": "*", "port": 1235}]})]);
    assert_eq!(tried(&plan, "hosts[].tls")[0]["hosts"][0], json!({"host": "*", "port": 1234, "tls": true}));
}

#[test]
fn what_the_chart_would_refuse_without_is_given_too() {
    let plan =
        plan("tls: false\nsecret: ''", r#"{{ if .Values.tls }}{{ required "name one" .Values.secret }}{{ end }}"#);
    assert_eq!(tried(&plan, "tls"), [json!({"tls": true, "secret": "*"})]);
}

#[test]
fn commented_examples_and_the_schema_give_values() {
    let mut files = files(
        "limits: {}\n  # cpu: 100m\nlevel: info\n# ref: https://example.test\nrules: []\n# rules:\n#   - deny\n",
        "{{ toYaml .Values.limits }} {{ .Values.level }} {{ toYaml .Values.rules }}",
    );
    files.insert("values.schema.json".into(), br#"{"properties": {"level": {"enum": ["info", "debug"]}}}"#.into());
    let plan = plan_of(&files);
    assert!(tried(&plan, "limits").contains(&json!({"limits": {"cpu": "100m"}})));
    assert_eq!(tried(&plan, "rules"), [json!({"rules": ["*", "*"]}), json!({"rules": ["deny"]})]);
    assert_eq!(tried(&plan, "level"), [json!({"level": "debug"})]);
}

#[test]
fn a_value_is_unread_only_if_nothing_at_all_can_see_it() {
    let values = "dumped: {a: 1}\nindexed: {a: 1}\nranged: {x: {used: 1, spare: 1}}\ninText: 1\ntext: '{{ .Values.inText }}'\n\
        shared: &shared 1\n# Deprecated.\nold: 1\npassed: {a: 1}\nforgotten: {a: 1, b: 2}\nglobal: {}\nenabled: true";
    let template = r#"{{ toYaml .Values.dumped }}{{ index .Values.indexed (lower .Chart.Name) }}{{ tpl .Values.text . }}
        {{ range .Values.ranged }}{{ .used }}{{ end }}{{ values .Values.passed }}{{/* .Values.forgotten */}}"#;
    assert_eq!(ignored(&plan(values, template)), ["forgotten", "ranged.x.spare"]);
    assert!(ignored(&plan(values, "{{ toYaml .Values }}")).is_empty());
    assert!(ignored(&plan(values, "{{ if }")).is_empty());
}

#[test]
fn a_dependency_that_is_not_here_still_owns_its_values() {
    let mut files = files("db: {size: 1}\nuseDb: true\nother: 1", "");
    files.insert("Chart.yaml".into(), "{name: shop, dependencies: [{name: pg, alias: db, condition: useDb}]}".into());
    assert_eq!(ignored(&plan_of(&files)), ["other"]);
}

#[test]
fn helpers_that_call_each_other_without_end_are_left_in_time() {
    let calls = (0..40).map(|n| {
        format!(r#"{{{{ define "h{n}" }}}}{0}{0}{0}{{{{ end }}}}"#, format_args!(r#"{{{{ include "h{}" . }}}}"#, n + 1))
    });
    let plan = plan("a: 1", &(calls.collect::<String>() + r#"{{ include "h0" . }}"#));
    assert!(ignored(&plan).is_empty());
}

#[test]
fn a_values_file_past_the_limit_is_refused() {
    let error = Chart::read(&files(&"#".repeat(3 << 20), ""), &Value::Null).unwrap_err();
    assert_eq!(error.to_string(), "values.yaml is larger than the limit of 2 MiB");
}

#[test]
fn flags_keep_each_values_type_and_escape_its_key() {
    let choice = |key: &str, value: Value, origin| Choice::new(&ValuePath::default().key(key), value, origin);
    let case = Case::from_iter([
        choice("a.b/c", json!("8080"), Origin::Awkward),
        choice("file", json!(2), Origin::Number),
        choice("flag", json!(2), Origin::Flag),
    ]);
    assert_eq!(case.flags(&json!({})).join(" "), r#"--set-json a\.b/c="8080" --set-json file=2 --set flag=2"#);
}

#[test]
fn an_error_of_the_driver_tells_which_job_failed() {
    let plan = plan("", "x");
    let jobs = [false, true].map(|value| Job {
        case: Case::from_iter([Choice::new(&ValuePath::dotted("a"), value, Origin::Chart)]),
        templates: plan.rendered(),
    });
    let jobs: Vec<_> = jobs.iter().collect();
    let line = plan.driver(&jobs).lines().position(|line| line.contains(r#""value":true"#)).unwrap() + 1;
    let errors = format!("Error: execution error at (shop/{}:{line}:4): no", plan.driver_path());
    assert_eq!(driver::answer(&errors, &jobs), Answer::Failed(Some(1)));
}

#[test]
fn in_the_copy_a_fail_refuses_one_job_and_not_the_whole_call() {
    let copy = driver::without_fail(br#"{{- fail "no" }} {{ printf "no" | fail -}} {{ .Values.fail }} {{ failures }}"#);
    let expected = r#"{{- print "unkind-refused:" "no" }} {{ printf "no" | print "unkind-refused:" -}} {{ .Values.fail }} {{ failures }}"#;
    assert_eq!(String::from_utf8(copy).unwrap(), expected);
    let job = Job { case: Case::default(), templates: [0].into() };
    let answer = driver::answer(r#"unkind-rendered:{"0 0": "a\nunkind-refused:no", "1 0": "a"}"#, &[&job, &job]);
    assert_eq!(answer, Answer::Rendered(vec![None, Some(vec![(0, "a".into())])]));
}

#[test]
fn the_errors_of_helm_3_and_4_give_one_symptom_and_a_refusal_gives_none() {
    let old = r#"Error: template: shop/templates/a.yaml:3:4: executing "shop/templates/a.yaml" at <include "h" .>: error calling include: template: shop/templates/_h.tpl:7:2: executing "h" at <.Values.env>: nil pointer evaluating interface {}.env"#;
    let new = "Error: shop/templates/a.yaml:3:4\n  executing \"shop/templates/a.yaml\" at <include \"h\" .>:\n    error calling include:\n\
        shop/templates/_h.tpl:7:2\n  executing \"h\" at <.Values.env>:\n    nil pointer evaluating interface {}.env\n\nUse --debug flag";
    let symptom = Symptom::of_failure(old).unwrap();
    assert_eq!(symptom.place, Some(("templates/_h.tpl".into(), 7)));
    assert_eq!(Symptom::of_failure(new), Some(symptom));
    assert_eq!(Symptom::of_failure("Error: execution error at (shop/templates/a.yaml:1:3): set a host"), None);
}

#[test]
fn a_refused_value_that_was_passed_on_is_ours_and_a_field_that_the_chart_wrote_is_the_charts() {
    let plan = plan("type: ClusterIP\nextra: {}\non: false", "");
    let object = Object::from(json!({"kind": "Service", "spec": {"type": "ExternalName"}}));
    let status =
        json!({"code": 422, "details": {"causes": [{"field": "spec.externalName", "message": "Required value"}]}});
    let refusal = types::refusals("templates/a.yaml", &object, &status).remove(0);
    let case = |key, value: Value, origin| Case::from_iter([Choice::new(&ValuePath::dotted(key), value, origin)]);
    assert_eq!(plan.blame(&refusal, &case("type", json!("ExternalName"), Origin::Chart)), Blame::Ours);
    assert_eq!(plan.blame(&refusal, &case("on", json!(true), Origin::Chart)), Blame::Chart);

    let guess = Case::from_iter([plan.guess(&ValuePath::dotted("extra"))]);
    let unknown =
        |key: &str| Symptom::at(Check::UnknownField, "templates/a.yaml", &object, &format!("/spec/{key}"), "");
    assert_eq!(plan.blame(&unknown(&case::marker(&ValuePath::dotted("extra"), 0)), &guess), Blame::Ours);
    assert_eq!(plan.blame(&unknown("dnsConfig"), &guess), Blame::ChartIfWellFormed);
}

#[test]
fn a_charts_own_crd_gives_the_types_of_its_objects() {
    let rules = json!({"type": "array", "items": {"type": "object", "required": ["port"], "properties": {"port": {"type": "integer"}}}});
    let spec = json!({"type": "object", "properties": {"rules": rules, "free": {"type": "object"}}});
    let version =
        json!({"name": "v1", "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}});
    let mut types = Types::default();
    types.add_definition(&Object::from(json!({"kind": "CustomResourceDefinition",
        "spec": {"group": "example.test", "names": {"kind": "Gate"}, "scope": "Namespaced", "versions": [version]}})));
    let gate = Object::from(json!({"apiVersion": "example.test/v1", "kind": "Gate",
        "spec": {"free": {"any": 1}, "rules": [{"port": "80"}], "ruels": []}}));
    let found: Vec<_> =
        types.check("", &gate, &Value::Null).into_iter().map(|symptom| (symptom.id.check, symptom.field)).collect();
    assert_eq!(found, [(Check::UnknownField, "/spec/ruels".into()), (Check::WrongType, "/spec/rules/0/port".into())]);
    assert_eq!(types.sample(&gate, "/spec/rules", ["a", "b"]), Some(json!([{"port": 1}, {"port": 1}])));
}

#[test]
fn an_immutable_field_that_only_spells_out_its_default_has_not_changed() {
    let set = |spec: &str| {
        rendering(&format!("{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: a}}, spec: {spec}}}"))
    };
    assert!(immutable(&set("{}"), &set("{podManagementPolicy: OrderedReady, replicas: 2}")).is_empty());
    assert_eq!(immutable(&set("{}"), &set("{podManagementPolicy: Parallel}"))[0].field, "/spec/podManagementPolicy");
}

#[test]
fn a_flaws_identity_stays_when_its_line_moves() {
    let flaw = |template: &str| {
        let plan = plan("labels: {}", template);
        let symptom = rendering("a: b: c").0["templates/a.yaml"].symptoms[0].clone();
        plan.flaw(Suspect { trial: plan.values().remove(0), symptom, is_doubtful: false }, true)
    };
    let [first, moved] = ["a: {{ toYaml .Values.labels }}", "\n\na: {{ toYaml .Values.labels }}"].map(flaw);
    assert_eq!((first.line, moved.line, first.key.as_str()), (Some(1), Some(3), "labels"));
    assert_eq!(first.identity, moved.identity);
}

#[test]
fn a_flaw_that_version_1_saved_is_read() {
    let subject = r#"{"path":[{"Key":"a"},"Each"],"value":{},"origin":{"MadeUp":"Map"}}"#;
    let around = r#"{"path":[{"Around":{"Api":"example.test/v1"}}],"value":true,"origin":"Chart"}"#;
    let text = format!(
        r#"{{"version":1,"symptom":{{"check":"duplicate-key","template":"t","detail":"d"}},"trial":{{"context":[],"case":[{around}],"subject":{subject}}}}}"#
    );
    let saved: SavedFlaw = serde_json::from_str(&text).unwrap();
    assert_eq!(saved.trial.case.flags(&json!({})), ["--api-versions", "example.test/v1"]);
    assert_eq!(saved.symptom.check, Check::DuplicateKey);
}
