//! What can be shown with no Helm. `tests/e2e/render.rs` has a chart with each kind of flaw.

use serde_json::{Value, json};

use super::driver::{self, DriverAnswer, RenderJob};
use super::types::{self, Types};
use super::*;
use crate::evidence::Object;

fn files(values: &str, template: &str) -> ChartFiles {
    let files =
        [("Chart.yaml", "{name: shop, version: 1.0.0}"), ("values.yaml", values), ("templates/a.yaml", template)];
    files.into_iter().map(|(name, text)| (name.into(), text.into())).collect()
}

fn plan_of(files: &ChartFiles) -> RenderPlan {
    RenderPlan::new(ChartContents::read(files, &Value::Null).unwrap(), "shop", "default")
}

fn plan(values: &str, template: &str) -> RenderPlan {
    plan_of(&files(values, template))
}

/// The values files in which a path is tried, with made-up text as `*`.
fn tried(plan: &RenderPlan, path: &str) -> Vec<Value> {
    let trials = plan.values().into_iter().filter(|trial| trial.subject.as_ref().unwrap().path.to_string() == path);
    let plain = |trial: RenderTrial| {
        case::MARKER.replace_all(&trial.case.values(&plan.chart.values).to_string(), "*").into_owned()
    };
    trials.map(|trial| serde_json::from_str(&plain(trial)).unwrap()).collect()
}

fn ignored(plan: &RenderPlan) -> Vec<String> {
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
    let error = ChartContents::read(&files(&"#".repeat(3 << 20), ""), &Value::Null).unwrap_err();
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
    let jobs = [false, true].map(|value| RenderJob {
        case: Case::from_iter([Choice::new(&ValuePath::dotted("a"), value, Origin::Chart)]),
        templates: plan.rendered(),
    });
    let jobs: Vec<_> = jobs.iter().collect();
    let line = plan.driver(&jobs).lines().position(|line| line.contains(r#""value":true"#)).unwrap() + 1;
    let errors = format!("Error: execution error at (shop/{}:{line}:4): no", plan.driver_path());
    assert_eq!(driver::answer(&errors, &jobs), DriverAnswer::Failed(Some(1)));
}

#[test]
fn in_the_copy_a_fail_refuses_one_job_and_not_the_whole_call() {
    let copy = driver::for_copy(br#"{{- fail "no" }} {{ printf "no" | fail -}} {{ .Values.fail }} {{ failures }}"#);
    let expected = r#"{{- print "unkind-refused:" "no" }} {{ printf "no" | print "unkind-refused:" -}} {{ .Values.fail }} {{ failures }}"#;
    assert_eq!(copy, expected);
    let job = RenderJob { case: Case::default(), templates: [0].into() };
    let answer = driver::answer(r#"unkind-rendered:{"0 0": "a\nunkind-refused:no", "1 0": "a"}"#, &[&job, &job]);
    assert_eq!(answer, DriverAnswer::Rendered(vec![None, Some(vec![(0, "a".into())])]));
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
    assert_eq!(plan.blame(&refusal, &case("type", json!("ExternalName"), Origin::Chart)), Whose::Ours);
    assert_eq!(plan.blame(&refusal, &case("on", json!(true), Origin::Chart)), Whose::ChartIfWellFormed);

    let guess = Case::from_iter([plan.guess(&ValuePath::dotted("extra"))]);
    let unknown =
        |key: &str| Symptom::at(RenderCheck::UnknownField, "templates/a.yaml", &object, &format!("/spec/{key}"), "");
    assert_eq!(plan.blame(&unknown(&case::marker(&ValuePath::dotted("extra"), 0)), &guess), Whose::Ours);
    assert_eq!(plan.blame(&unknown("dnsConfig"), &guess), Whose::ChartIfWellFormed);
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
    assert_eq!(
        found,
        [(RenderCheck::UnknownField, "/spec/ruels".into()), (RenderCheck::WrongType, "/spec/rules/0/port".into())]
    );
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
        plan.flaw(SuspectTrial { trial: plan.values().remove(0), symptom, is_doubtful: false }, true)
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
    assert_eq!(saved.symptom.check, RenderCheck::DuplicateKey);
}

fn case(choices: &[(&str, Value, Origin)]) -> Case {
    choices.iter().map(|(key, value, origin)| Choice::new(&ValuePath::dotted(key), value.clone(), *origin)).collect()
}

/// One template for each text, named by its place.
fn release(texts: &[&str]) -> Rendering {
    let output = |(index, text): (usize, &&str)| {
        let template = format!("templates/{index}.yaml");
        (template.as_str().into(), Output::read(&template, (*text).into()).into())
    };
    Rendering(texts.iter().enumerate().map(output).collect())
}

fn pod(name: &str, label: &str) -> String {
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: {name}, labels: {{app: {label}}}}}}}")
}

fn service(label: &str) -> String {
    format!("{{apiVersion: v1, kind: Service, metadata: {{name: to-{label}}}, spec: {{selector: {{app: {label}}}}}}}")
}

#[test]
fn a_change_breaks_and_mends_the_references_of_other_templates_and_only_those_near_it_are_looked_at() {
    let (plan, types, trial) = (plan("", ""), Types::default(), RenderTrial::default());
    let whole = release(&[&pod("a", "a"), &service("a"), &pod("b", "b"), &service("b"), &service("none")]);
    let mut relabelled = whole.clone();
    relabelled.0.extend(release(&[&pod("a", "other")]).0);
    let near = neighbours::Neighbourhood::of(&relabelled.changes_from(&whole), &whole, &relabelled);
    assert_eq!(near.doubted, ["templates/0.yaml".into(), "templates/1.yaml".into()].into());

    let dangling =
        |outcome: &CaseOutcome| outcome.symptoms.iter().map(|one| one.id.template.clone()).collect::<Vec<_>>();
    let base = plan.outcome(&trial, whole.clone(), &CaseOutcome::default(), &types);
    let broken = plan.outcome(&trial, relabelled, &base, &types);
    assert_eq!(dangling(&broken), ["templates/1.yaml", "templates/4.yaml"]);
    assert_eq!(dangling(&plan.outcome(&trial, whole, &broken, &types)), ["templates/4.yaml"]);
}

#[test]
fn a_dry_run_is_spared_only_where_a_refusal_would_be_about_our_own_value() {
    let with = |spec: Value| Object::from(json!({"kind": "Pod", "spec": spec}));
    let before = with(json!({"image": "a", "port": 1}));
    let word = case::marker(&ValuePath::dotted("a"), 0);
    assert!(!may_show_more(&before, &with(json!({"image": word, "port": 2})), None));
    assert!(may_show_more(&before, &with(json!({"image": "", "port": 1})), None));
    assert!(may_show_more(&before, &with(json!({"image": "a", "port": 1, "volumeMounts": [{"name": "b"}]})), None));
}

#[test]
fn the_copy_has_a_crd_without_its_schema_on_the_same_lines_unless_a_value_is_in_it() {
    let crd = "- schema:\n    openAPIV3Schema:\n      type: object\n\n      required: [a]\n  served: true\n";
    let copy = driver::for_copy(crd.as_bytes());
    assert!(!copy.contains("required") && copy.ends_with("\n  served: true\n"), "{copy}");
    assert_eq!(copy.lines().count(), crd.lines().count());
    let templated = crd.replace("[a]", "{{ .Values.a }}");
    assert_eq!(driver::for_copy(templated.as_bytes()), templated);
}

#[test]
fn a_template_that_another_includes_is_never_left_out_of_the_copy() {
    let mut files = files("", r#"{{ include (print $.Template.BasePath "/b.yaml") . }}"#);
    files.insert("templates/b.yaml".into(), "b".into());
    let plan = plan_of(&files);
    let stands_alone = |name| plan.stands_alone(plan.chart.template(name).unwrap());
    assert!(stands_alone("templates/a.yaml") && !stands_alone("templates/b.yaml"));
}

#[test]
fn entries_that_either_of_two_switches_would_bring_back_are_ignored_and_an_alternative_to_one_is_not() {
    let values = "reload: true\npresets: true\nscripts: {}";
    let print = "{{ range .Values.scripts }}{{ . }}{{ end }}";
    let alternative = ["{{ if not .Values.reload }}", print, "{{ end }}"].concat();
    let forgetful = ["{{ if and .Values.reload (not .Values.presets) }}", print, "{{ end }}", &alternative].concat();
    assert_eq!(ignored(&plan(values, &forgetful)), ["scripts"]);
    assert_eq!(ignored(&plan(values, &alternative)), ["presets"]);
}

#[test]
fn values_that_are_merged_into_a_copy_of_the_context_are_still_followed() {
    let template =
        r#"{{ $data := dict "Values" (deepCopy .Values) | mustMergeOverwrite (deepCopy .) }}{{ $data.Values.a }}"#;
    assert_eq!(ignored(&plan("a: 1\nb: 2", template)), ["b"]);
}

#[test]
fn extras_within_a_loop_over_their_neighbour_are_meant_to_need_it() {
    let needed = |opening: &str| {
        let template = [opening, "{{ toYaml $.Values.extraPaths }}{{ end }}"].concat();
        plan("hosts: []\nextraPaths: []", &template).unrelated_switches(&ValuePath::dotted("extraPaths")).len()
    };
    assert_eq!((needed("{{ if .Values.hosts }}"), needed("{{ range .Values.hosts }}")), (1, 0));
}

#[test]
fn a_value_is_tried_at_each_line_that_prints_it() {
    let switches: String = (0..6).map(|nth| format!("on{nth}: false\n")).collect();
    let line = |nth| format!("{{{{ if .Values.on{nth} }}}}{{{{ .Values.word }}}}{{{{ end }}}}\n");
    assert_eq!(tried(&plan(&(switches + "word: ''"), &(0..6).map(line).collect::<String>()), "word").len(), 6);
}

#[test]
fn a_field_of_a_made_up_entry_has_the_shape_that_the_example_shows() {
    let plan = plan("files: []\n#  - text: hello\n", "{{ range .Values.files }}{{ toYaml .text }}{{ end }}");
    assert_eq!(tried(&plan, "files")[0], json!({"files": [{"text": "*"}, {"text": "*"}]}));
}

#[test]
fn a_reference_that_stays_behind_in_a_move_is_the_charts_and_a_selector_from_the_values_is_not() {
    let plan = plan("namespaceOverride: ''\nupstream: {app: dns}", "");
    let blame = |texts: &[&str], case: Case| {
        let outcome =
            plan.outcome(&RenderTrial::whole(case.clone()), release(texts), &CaseOutcome::default(), &Types::default());
        plan.blame(&outcome.symptoms[0], &case)
    };
    let moved = plan.guess(&ValuePath::dotted("namespaceOverride"));
    let account =
        format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: shop, namespace: {}}}}}", moved.value);
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: shop}, \
        subjects: [{kind: ServiceAccount, name: shop, namespace: default}]}";
    assert_eq!(blame(&[&account, binding], Case::from_iter([moved])), Whose::Chart);
    assert_eq!(blame(&[&service("dns")], Case::default()), Whose::Ours);
    assert_eq!(blame(&[&service("shop")], Case::default()), Whose::Chart);
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{resources: [pods], verbs: [patch]}]}";
    assert_eq!(blame(&[&service("shop"), role], Case::default()), Whose::Doubtful);
}

#[test]
fn what_we_wrote_in_text_or_gave_beside_its_alternative_is_not_the_charts() {
    let plan = plan("extra: ''\nskipVerify: true\nmode: a", "{{ .Values.skipVerify }}");
    let object = Object::from(json!({"kind": "Thing", "spec": {"skipVerify": true}}));
    let at = |check, field| Symptom::at(check, "templates/a.yaml", &object, field, "");
    let text = Case::from_iter([plan.made_up(&ValuePath::dotted("extra"), Form::ListAsText)]);
    assert_eq!(plan.blame(&at(RenderCheck::UnknownField, "/spec/list/0/name"), &text), Whose::Ours);
    let word = Origin::MadeUp(Form::Word);
    let both = case(&[("db.password", json!("a"), word), ("externalDb.password", json!("b"), word)]);
    assert_eq!(plan.blame(&at(RenderCheck::DuplicateKey, "/data/PASSWORD"), &both), Whose::Ours);
    let mode = case(&[("mode", json!("b"), Origin::Chart)]);
    assert_eq!(plan.blame(&at(RenderCheck::Rejected, "/spec/skipVerify"), &mode), Whose::Doubtful);
}

#[test]
fn a_monitor_without_its_crd_may_have_a_new_field_but_no_misplaced_one() {
    let spec = json!({"relabelings": [], "fromTheFuture": 1, "endpoints": [{"jobLabel": "a", "port": 80}]});
    let monitor =
        Object::from(json!({"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "spec": spec}));
    let fields: Vec<_> = Types::default().check("", &monitor, &Value::Null).into_iter().map(|one| one.field).collect();
    assert_eq!(fields, ["/spec/endpoints/0/jobLabel", "/spec/endpoints/0/port", "/spec/relabelings"]);
}

#[test]
fn a_missing_separator_is_one_flaw_and_a_stray_null_is_doubtful() {
    let object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    let symptoms = Output::read("templates/a.yaml", object.repeat(2).as_str().into()).symptoms;
    assert_eq!(symptoms.iter().map(|symptom| symptom.field.as_str()).collect::<Vec<_>>(), ["/kind"]);

    let plan = plan("source: {}", "{{ .Values.source.name }}");
    let case = Case::from_iter([plan.guess(&ValuePath::dotted("source.name"))]);
    let blame = |text: &str| plan.blame(&Output::read("templates/a.yaml", text.into()).symptoms[0], &case);
    assert_eq!(blame("a:\n  b:\n  null\n  c: d\n"), blame::Whose::Doubtful);
    assert_eq!(blame("a:\n  b:\n  word\n  c: d\n"), blame::Whose::ChartIfWellFormed);
}

#[test]
fn an_unknown_field_is_placed_under_its_own_parent() {
    let template =
        "{{- if .Values.tls }}\nenv:\n  - name: A\n{{- end }}\nvolumes:\n  - name: a\n    secret:\n      name: b\n";
    let (plan, object) = (plan("tls: false", template), Object::from(json!({"kind": "Pod"})));
    let symptom = Symptom::at(RenderCheck::UnknownField, "templates/a.yaml", &object, "/volumes/0/secret/name", "");
    let trial = RenderTrial::whole(Case::from_iter([Choice::new(&ValuePath::dotted("tls"), true, Origin::Chart)]));
    assert_eq!(plan.flaw(SuspectTrial { trial, symptom, is_doubtful: false }, true).line, Some(8));
}

#[test]
fn a_chart_of_helpers_alone_has_no_unread_value() {
    let mut files = files("config: {}", "");
    assert_eq!(ignored(&plan_of(&files)), ["config"]);
    files.remove("templates/a.yaml");
    files.insert("templates/_a.tpl".into(), r#"{{ define "a" }}{{ .Values.shop.config }}{{ end }}"#.into());
    assert!(ignored(&plan_of(&files)).is_empty());
}

#[test]
fn a_key_that_comes_twice_from_an_entry_that_we_repeated_is_ours() {
    let plan = plan("jobs: [{name: a}]", "{{ range .Values.jobs }}\nports: 1\n{{ .name }}: 1{{ end }}");
    let twice = json!([{"name": "a"}, {"name": "a"}]);
    let case = Case::from_iter([Choice::new(&ValuePath::dotted("jobs"), twice, Origin::MadeUp(Form::ListOfMaps))]);
    let object = Object::from(json!({"kind": "ConfigMap"}));
    let blame =
        |field| plan.blame(&Symptom::at(RenderCheck::DuplicateKey, "templates/a.yaml", &object, field, ""), &case);
    assert_eq!([blame("/data/a.conf"), blame("/ports")], [blame::Whose::Ours, blame::Whose::ChartIfWellFormed]);
}
