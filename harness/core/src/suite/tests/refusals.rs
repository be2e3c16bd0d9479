//! What is wrong, or could be read two ways.

use super::*;

#[test]
fn all_problems_come_at_once_with_their_places() {
    let text = "\
version: 1
name: app
steps:
  - {name: install, run: a, timout: 1m}
scenarios:
  - name: s
    known_failure: crashloop
    faults:
      - {type: slow-loadbalancer, during: instal}
";
    assert_eq!(
        read(text).unwrap_err().to_string(),
        r#"found 4 problems:
suite.yaml:4:29: unknown key "timout" in steps; did you mean "timeout"?
suite.yaml:7:20: known_failure: unknown value "crashloop"; did you mean "crash-loop"?
suite.yaml:9:16: type: unknown value "slow-loadbalancer"; did you mean "slow-load-balancer"?
suite.yaml:9:43: during: no step is named "instal"; did you mean "install"?"#
    );
}

#[test]
fn one_mistake_in_a_suite_gets_one_message() {
    for (added, words) in [
        ("name: other", "duplicate key \"name\", first on line 2"),
        ("  - {name: install, run: b}", "duplicate step name \"install\", first on line 4"),
        ("teardown: [{name: install, run: b}]", "duplicate step name"),
        ("teardown: [{name: teardown-2, run: a}, b]", "duplicate step name \"teardown-2\""),
        ("scenarios: [{name: s, faults: [{type: kill-pod, verbs: create}]}]", "without `after_writes`"),
        ("scenarios: [{name: s, faults: [{type: kill-pod, after_writes: 1, when: ready}]}]", "with `after_writes`"),
        ("  - {run: b}", "missing key \"name\""),
        ("  - {name: b, rnu: c}", "did you mean \"run\""),
        ("  - {name: b, run: ' '}", "the command is empty"),
        ("  - {name: b, run: \"a\\0\"}", "NUL"),
        ("  - {name: b, run: ! grep x}", "as a tag"),
        ("  - {name: \"a\\nb\", run: c}", "must be one line"),
        ("  - {name: b, run: c, timeout: 30}", "30 has no unit"),
        ("  - {name: b, run: c, timeout: 0s}", "longer than 0s"),
        ("  - {name: b, run: c, healthy: false}", "always checked"),
        ("  - {name: b, run: c, precondition: true}", "must come before"),
        ("scenarios: [{name: a}, {name: a}]", "duplicate scenario name"),
        ("scenarios: [{name: Baseline}]", "already has a \"baseline\""),
        ("scenarios: [{name: a, repeat: 0}]", "from 1 to 10000"),
        ("known-failure: crash-loop", "did you mean \"known_failure\""),
        ("healthy: true", "expected keys with values"),
        ("healthy: {ignore: migrate-*}", "kind/namespace/name"),
        ("healthy: {ignore: 'pod/[a'}", "unclosed character class"),
        ("cluster: {name: My_Cluster}", "cannot name a kind cluster"),
        ("cluster: {config: absent.yaml}", "no kind config at"),
        ("images: ['app:']", "not the name of an image"),
        ("images: [--all-tags]", "not the name of an image"),
        ("images: [app:$TAG]", "write a variable as ${NAME}"),
        ("images: [{archive: absent.tar}]", "no file at"),
        ("images: [{name: a, archive: b}]", "either name or archive"),
        ("images: [app:${TAG}]", "quote a value"),
        ("--- {a: b}", "a second YAML document"),
        ("x-loop: &loop [*loop]", "inside the value that it names"),
    ] {
        assert_refused(read(&format!("{HEAD}{added}\n")), 5, words);
    }
}

#[test]
fn one_mistake_in_a_fault_gets_one_message() {
    for (fault, words) in [
        ("{delay: 1s}", "missing key \"type\""),
        ("{tpye: same-node}", "did you mean \"type\""),
        ("{type: same-node, delay: 1s}", "unknown key \"delay\" in same-node"),
        ("{type: same-node, for: 0s}", "longer than 0s"),
        ("{type: slow-load-balancer}", "missing key \"delay\""),
        ("{type: busy-api-server, latency: 1s}", "no effect in mode error"),
        ("{type: busy-api-server, mode: reset, status: 503}", "no effect in mode reset"),
        ("{type: busy-api-server, mode: slow}", "missing key \"latency\""),
        ("{type: busy-api-server, status: 429}", "mode: throttle"),
        ("{type: busy-api-server, status: 502}", "500, 503 or 504"),
        ("{type: busy-api-server, rate: 50}", "like 0.5 or 50%"),
        ("{type: busy-api-server, verbs: [post]}", "choose from get, list"),
        ("{type: busy-api-server, mode: stale}", "missing key \"latency\""),
        ("{type: busy-api-server, paths: version}", "starts with /"),
        ("{type: busy-api-server, times: 0}", "from 1 to 10000"),
        ("{type: slow-controllers}", "missing key \"for\""),
        ("{type: slow-controllers, for: 2m}", "at most 1m50s"),
        ("{type: interrupt-step, signal: HUP}", "choose from TERM, KILL"),
        ("{type: held-port, port: 65536}", "from 1 to 65535"),
        ("{type: held-port, port: 80, nodes: []}", "the list is empty"),
        ("{type: slow-node, cpus: 1, nodes: workers}", "matches no node; the kind config has control-plane"),
        ("{type: slow-image-pull, images: a}", "does nothing"),
        ("{type: slow-image-pull, rate_limited: false}", "does nothing"),
        ("{type: slow-image-pull, bandwith: 1MB}", "did you mean \"bandwidth\""),
        ("{type: slow-image-pull, bandwidth: 1Mb/s}", "bits or bytes"),
    ] {
        assert_refused(read(&with_fault(fault)), 5, words);
    }
}

#[test]
fn setup_and_preconditions_cannot_be_faulted() {
    let steps = "setup: a\nsteps:\n  - {name: old, run: a, precondition: true}";
    let during =
        |step: &str| read(&with_fault(&format!("{{type: same-node, during: {step}}}")).replace("steps:", steps));
    assert_refused(during("old"), 7, "is a precondition");
    assert_refused(during("setup-1"), 7, "is part of setup");
}

#[test]
fn a_suite_must_test_something() {
    assert_refused(read("version: 1\nname: a\nsteps: []"), 3, "at least one step");
    assert_refused(read(&HEAD.replace("}", ", precondition: true}")), 4, "nothing is tested");
    assert_refused(read("# to do\n---\n"), 1, "the file is empty");
}

#[test]
fn another_format_is_named_and_its_keys_are_not_judged() {
    assert_refused(read("version: 2\nphases: []"), 1, "reads suite format 1, not \"2\"");
    assert_refused(read("apiVersion: v2\nname: chart\nversion: 0.1.0"), 1, "not a suite");
}

#[test]
fn whitespace_that_cannot_be_seen_is_named() {
    assert_refused(read("version: 1\nhealthy:\n\twithin: 1m\n"), 3, "spaces, not tabs");
    assert_refused(read("version:\u{a0}1\nname: a\n"), 2, "no-break space");
}

#[test]
fn a_bad_expectation_or_action_is_refused_on_its_line() {
    for (keys, words) in [
        ("run: a, expect: {max_downtme: 0s}", "max_downtime"),
        ("run: a, expect: {max_downtime: 5}", "has no unit"),
        ("run: a, expect: {keeps_data: maybe}", "true"),
        ("action: restart-workload", "restart-workloads"),
        ("action: restart-nodes, run: a", "not both"),
        ("action: restart-nodes, retry: a", "remove this key"),
        ("action: restart-workloads, expect: {no_changes: true}", "changes something"),
        ("action: drain-nodes", "nowhere to go"),
    ] {
        assert_refused(read(&format!("{HEAD}  - {{name: next, {keys}}}\n")), 5, words);
    }
}
