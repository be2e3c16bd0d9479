//! What becomes of a failure once its fault is lifted. `search` has the cases that need a retry or never heal.

use crate::project::Project;

const SUITE: &str = r#"
version: 1
name: impatient
steps:
  - name: install
    run: |
      kubectl create service loadbalancer front --tcp 80
      [ "$UNKIND_SCENARIO" = baseline ] ||
        kubectl wait service/front --for 'jsonpath={.status.loadBalancer.ingress}' --timeout 2s
healthy: {stable_for: 0s}
scenarios:
  - {name: no-address, faults: [{type: slow-load-balancer, delay: never}]}
"#;

#[test]
fn an_install_that_only_had_to_wait_recovers_by_itself() {
    let outcome = Project::new().write("suite.yaml", SUITE).run(&["suite.yaml"]);
    let attempt = outcome.assert_verdict("impatient", "no-address", "failed load-balancer-pending");
    assert_eq!(attempt["recovery"], "by-itself", "{attempt:#}");
}
