//! Suites as people save them.

use super::*;

const PLAIN: &str = "\
version: 1
name: café crème
steps:
  - name: install
    run: |
      one
      two
    timeout: 90s
    healthy: true
  - {name: upgrade, run: 'true', timeout: 90s}
scenarios:
  - name: s
    known_failure: crash-loop
    faults:
      - {type: held-port, port: 53, protocol: udp, during: [install]}
      - {type: busy-api-server, status: 503, rate: 0.5, clients: pods, verbs: [get], workloads: [deployment/web]}
";

fn without_lines(text: &str) -> Suite {
    let mut suite = one(text);
    suite.scenarios.iter_mut().for_each(|scenario| scenario.line = 0);
    suite
}

#[test]
fn other_spellings_give_the_same_suite() {
    let plain = without_lines(PLAIN);
    for (from, to) in [
        ("version", "\u{feff}version"),
        ("\n", "\r\n"),
        ("version", "# about\n%YAML 1.2\n---\nversion"),
        ("web]}\n", "web]} # last\n---\n# nothing more"),
        ("version: 1", "version: '1'\nsetup:\nimages: []\nhealthy: ~"),
        ("90s", "1m30s"),
        ("90s", "1.5M"),
        ("healthy: true", "healthy: 'Yes'"),
        ("'true'", "true"),
        ("crash-loop", "Crash-Loop"),
        ("held-port, port: 53, protocol: udp", "HELD-PORT, port: \"53\", protocol: UDP"),
        ("[install]", "install"),
        ("503, rate: 0.5, clients: pods", "'503', rate: 50%, clients: Pods"),
        ("[get], workloads: [deployment/web]", "GET, workloads: Deployment/web"),
    ] {
        assert!(PLAIN.contains(from));
        assert_eq!(without_lines(&PLAIN.replace(from, to)), plain, "{to:?}");
    }
}

#[test]
fn own_keys_win_over_merged_ones_and_earlier_merges_over_later() {
    let text = "\
x-quick: &quick {timeout: 1s, run: quick}
x-slow: &slow {timeout: 1h, retry: again}
version: 1
name: app
steps:
  - {run: own, <<: [*quick, *slow], name: install}
";
    let step = one(text).steps.remove(0);
    assert_eq!((step.run.as_str(), step.timeout.as_secs(), step.retry.as_deref()), ("own", 1, Some("again")));
}

#[test]
fn values_that_look_like_numbers_keep_their_spelling() {
    let suite = one(&format!("{HEAD}matrix: {{v: [1.10]}}\nenv: {{A: 1.10, B: 007, C: 1e3, D: no, E: }}"));
    assert_eq!(suite.name, "app[v=1.10]");
    assert_eq!(["A", "B", "C", "D", "E"].map(|name| suite.env[name].as_str()), ["1.10", "007", "1e3", "no", ""]);
}

#[test]
fn anchored_and_tagged_numbers_keep_their_spelling_after_any_text() {
    let suite =
        one(&format!("\u{feff}{HEAD}env: {{Z: ééé, A: &a 1.10, B: *a, C: !!float 2.50, D: !!str 0x1F, E: .inf}}"));
    assert_eq!(
        ["A", "B", "C", "D", "E"].map(|name| suite.env[name].as_str()),
        ["1.10", "1.10", "2.50", "0x1F", ".inf"]
    );
}

#[test]
fn env_sees_the_entries_that_are_merged_into_it() {
    assert_eq!(one(&format!("{HEAD}x-env: &env {{A: a}}\nenv: {{B: '${{A}}', <<: *env}}")).env["B"], "a");
}
