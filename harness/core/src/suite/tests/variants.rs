//! `matrix`, `env` and `${NAME}`.

use super::*;

#[test]
fn a_matrix_key_is_upper_cased_only_where_that_is_safe() {
    let suite = one(&format!("{HEAD}matrix: {{path: a, home: b, chart-name: c}}"));
    let env: Vec<_> = suite.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(
        env.join(" "),
        "CHART_NAME=c UNKIND_MATRIX_CHART_NAME=c UNKIND_MATRIX_HOME=b UNKIND_MATRIX_PATH=a chart-name=c home=b path=a"
    );
}

#[test]
fn variables_come_from_the_matrix_then_env_then_the_process() {
    let text = "\
matrix: {tag: [v1]}
env:
  IMAGE: app:${tag}
  PATH: bin:${PATH}
  LITERAL: $${tag} $tag
  AGAIN: ${LITERAL}
images: ['${IMAGE}']
cluster: {name: 'e2e-${TAG}'}
teardown: echo ${tag}
";
    let suite = Folder::with(&[]).parse(&format!("{HEAD}{text}")).unwrap().remove(0);
    assert_eq!(suite.images[0].source, ImageSource::Name("app:v1".into()));
    assert_eq!(suite.cluster.name.as_deref(), Some("e2e-v1"));
    assert_eq!(suite.env["PATH"], "bin:/usr/bin");
    assert_eq!(suite.env["AGAIN"], "${tag} $tag");
    assert_eq!(suite.teardown[0].run, "echo ${tag}");
}

#[test]
fn each_variant_has_the_nodes_of_its_own_kind_config() {
    let folder = Folder::with(&[("k1.yaml", KIND), ("k3.yaml", &format!("{KIND}{TWO_WORKERS}"))]);
    let text = with_fault("{type: slow-node, cpus: 1}") + "matrix: {k: k?.yaml}\ncluster: {config: '${k}'}";
    let faults: Vec<_> = folder.parse(&text).unwrap().iter().map(|s| s.scenarios[1].faults[0].to_string()).collect();
    assert_eq!(
        faults,
        ["{type: slow-node, cpus: 1, nodes: control-plane}", "{type: slow-node, cpus: 1, nodes: [worker, worker2]}"]
    );
}

#[test]
fn one_mistake_in_a_variable_gets_one_message_however_many_variants_use_it() {
    for (added, words) in [
        ("env: {A: '${NOT_SET_ANYWHERE}'}\nimages: ['a:${A}']\nmatrix: {v: [a, b]}", "${NOT_SET_ANYWHERE} is not set"),
        ("images: ['a:${fmaily}']\nmatrix: {family: [a, b]}", "did you mean ${"),
        ("env: {A: '${B}', B: c}", "defined further down"),
        ("env: {A: '${B:-c}'}", "a literal ${ as $${"),
        ("env: {KUBECONFIG: /a}", "is set by unkind"),
        ("env: {a b: c}", "cannot name a variable"),
        ("env: {v: c}\nmatrix: {v: [a, b]}", "also a matrix key"),
        ("matrix: {v: absent/*.yaml}\nimages: ['a:${v}']", "matches nothing"),
        ("matrix: {v: []}", "no variant to run"),
        ("matrix: {v: [a, a]}", "duplicate value"),
        ("matrix: {v: [{a: b}]}", "expected one value"),
        ("matrix: {PATH: [a]}", "would replace a variable"),
        ("matrix: {a-b: [a], a_b: [b]}", "duplicate variable \"A_B\""),
        ("matrix: {a: ['1,b=2', '1'], b: ['3', '2,b=3']}", "duplicate variant"),
    ] {
        assert_refused(read(&format!("{HEAD}{added}")), 5, words);
    }
}
