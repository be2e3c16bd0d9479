//! One cluster for many attempts, and for many runs.

use std::collections::HashSet;

use crate::project::{Project, Slot, binary};

fn distinct_clusters(project: &Project) -> usize {
    project.read("clusters").lines().collect::<HashSet<_>>().len()
}

#[test]
fn each_attempt_after_a_messy_install_finds_nothing_of_it_on_the_same_cluster() {
    let project = Project::new();
    let outcome = project.copy_suites("messy").run_alone(&["suite.yaml", "revived.yaml", "--no-recovery"]);
    outcome.assert_exit(0);
    assert_eq!((project.read("clusters").lines().count(), distinct_clusters(&project)), (5, 1), "{}", outcome.stderr);
}

#[test]
fn a_reused_cluster_follows_its_images_works_when_kept_and_is_replaced_when_setup_changes() {
    let (project, _slot) = (Project::new(), Slot::take());
    let image = format!("example.test/reuse:{}", std::process::id());
    let settings = |name: &str| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}");
    project.copy_suites("reuse").write("settings.yaml", settings("first"));
    let run = |edition: &str, flags: &[&str]| {
        project.write("image/edition", edition).write("image/Dockerfile", "FROM busybox:1.37\nCOPY edition /");
        project.shell(&format!("docker build --quiet --tag {image} image"));
        let outcome =
            project.outcome(project.command(&binary()).args(["run", "suite.yaml"]).args(flags).env("APP", &image));
        project.shell(&format!("docker rmi {image}"));
        outcome.assert_exit(0);
        outcome.stderr
    };

    run("a", &["--reuse"]);
    project.shell(
        r#"[ -n "$(find ~ -name cluster.json)" ] && ! grep -rF "$(printf kept-SETUPSECRET | base64)" ~ "$TMPDIR""#,
    );
    let said = run("b", &["--reuse", "--keep"]);
    assert_eq!((project.read("editions").as_str(), distinct_clusters(&project)), ("ab", 1), "{said}");

    let export = said.lines().find_map(|line| Some(&line[line.find("export KUBECONFIG=")?..])).expect(&said);
    project.shell(&format!(
        "{export}
        kubectl get pod app
        kubectl exec resident -- kubectl get --raw /version
        docker exec \"$(head -n 1 clusters)-control-plane\" test ! -e /etc/unkind"
    ));

    run("c", &["--reuse"]);
    assert_eq!(distinct_clusters(&project), 1);
    project.write("settings.yaml", settings("second"));
    run("d", &["--reuse"]);
    assert_eq!((project.read("editions").as_str(), distinct_clusters(&project)), ("abcd", 2));
    assert_eq!(project.shell("kind get clusters | grep -cxFf clusters"), "1\n");
}

#[test]
fn fresh_makes_a_cluster_for_each_attempt_and_gives_the_verdicts_that_a_reset_gives() {
    let project = Project::new();
    project.copy_suites("fresh");
    for (fresh, clusters) in [(true, 3), (false, 1)] {
        project.write("clusters", "");
        let outcome = match fresh {
            true => project.run_alone(&["suite.yaml", "--no-recovery", "--fresh"]),
            false => project.run(&["suite.yaml", "--no-recovery"]),
        };
        outcome.assert_verdict("fresh", "baseline", "passed");
        outcome.assert_verdict("fresh", "held", "failed host-port-conflict");
        outcome.assert_verdict("fresh", "slow-pull", "passed");
        assert_eq!(distinct_clusters(&project), clusters, "{}", outcome.stderr);
    }
}
