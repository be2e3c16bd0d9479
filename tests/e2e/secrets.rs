//! Secrets that reach a step's output, a pod's spec or an error.

use crate::project::{Project, binary};

#[test]
fn no_output_holds_a_secret_from_the_environment_a_secret_or_a_refused_request() {
    let project = Project::new();
    let mut run = project.copy_suites("secrets").command(&binary());
    run.args(["run", ".", "--no-recovery", "--verbose"]).env("API_TOKEN", "from-ENVSECRET").env("LICENCE", "LISTED");
    let outcome = project.on_shared_cluster(&mut run);
    outcome.assert_exit(1);
    for suite in ["env", "forms", "in-pod-spec", "listed", "rejected"] {
        assert_eq!(outcome.scenario(&format!("secret-{suite}"), "baseline")["verdict"], "failed");
        project.shell(&format!(r"grep -rq '\[masked:' unkind-results/*/secret-{suite}"));
    }
    let files = project.shell("find unkind-results -type f -exec cat {} +");
    // The steps' own text has each of these only in two parts.
    let secrets = [
        "ENVSECRET",
        "LISTED",
        "&FORMSECRET",
        "26FORMSECRET",
        "-OLDSECRET",
        "-NEWSECRET",
        "-PARTSECRET",
        "-PROTOSECRET",
        "SHORT7",
        "-URLSECRET",
    ];
    for line in [&files, &outcome.stdout, &outcome.stderr].into_iter().flat_map(|output| output.lines()) {
        assert!(!secrets.iter().any(|secret| line.contains(secret)), "{line}");
    }
}
