//! What takes more than one attempt to tell. The journals of `harness/core/tests/journals` show the rest.

use crate::project::{Project, repository};

#[test]
fn an_operator_that_stops_working_fails_and_what_a_step_changes_on_purpose_is_no_difference() {
    let outcome = Project::new().run(&[&repository("tests/suites/end-state/on-purpose.yaml"), "--no-recovery"]);
    outcome.assert_verdict("on-purpose", "harmless", "passed");
    let attempt = outcome.assert_verdict("on-purpose", "version", "failed state-diverged");
    let told = attempt["diagnosis"].to_string();
    assert!(told.contains("Deployment default/package-server is missing"), "{told}");
    assert!(!told.contains("default/baseline"), "{told}");
}
