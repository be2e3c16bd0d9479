//! What an attempt leaves outside its objects does not reach the next.

use crate::project::{Project, Slot, binary};

#[test]
fn the_home_and_statuses_are_undone_100_crds_fit_in_256_files_and_only_a_route_costs_a_new_cluster() {
    let (project, _slot) = (Project::new(), Slot::take());
    project.copy_suites("leaks").shell("umask 022; mkdir ~/.config; echo mine | tee ~/.config/users ~/.profile");
    let script = r#"ulimit -Sn 256; exec "$0" run suite.yaml --no-recovery"#;
    let outcome = project.outcome(project.command("bash").args(["-c", script, &binary()]));

    outcome.assert_exit(0);
    assert_eq!(project.shell("uniq -c clusters | awk '{print $1}'"), "4\n1\n", "{}", outcome.stderr);
    assert!(outcome.stderr.contains("could change the node's network"), "{}", outcome.stderr);
    assert_eq!(project.shell("ls -A ~/.config; cat ~/.config/users ~/.profile"), "users\nmine\nmine\n");
}

#[test]
fn a_type_that_cannot_be_listed_is_the_charts_failure_and_not_an_error() {
    let outcome = Project::new().copy_suites("leaks").run(&["unreadable-type.yaml", "--no-recovery"]);
    outcome.assert_exit(1);
    let attempt = &outcome.scenario("unreadable-type", "baseline")["attempts"][0];
    assert!(attempt.to_string().contains("archives.example.test"), "{attempt:#}");
}
