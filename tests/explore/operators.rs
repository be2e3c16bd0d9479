//! `suites/operator`, sound and with each of its flaws. Run by `make test-operators`.

use crate::project::{Project, repository};
use crate::{Clusters, assert_every_saved_suite_fails, assert_findings};

/// With an earlier release, whose CRD lacks a field. Unless `helm_keeps_the_old_crd`, both render it as a template.
fn project(helm_keeps_the_old_crd: bool) -> Project {
    let project = Project::new();
    project.shell(&format!("cp -R '{}'/* .", repository("suites/operator")));
    project.shell(
        r#"mkdir earlier; cp -R chart/* earlier
        sed -e 's/^appVersion:.*/appVersion: "1"/' chart/Chart.yaml >earlier/Chart.yaml
        grep -v currency chart/crds/ledgers.yaml >earlier/crds/ledgers.yaml"#,
    );
    if !helm_keeps_the_old_crd {
        project.shell("for chart in chart earlier; do mv $chart/crds/* $chart/templates; done");
    }
    project
}

#[track_caller]
fn assert_found(project: &Project, flaw: &str, probe: &str, class: &str, words: &str) {
    let flaw = format!("flaw={flaw}");
    let rows = assert_findings(
        project,
        Clusters::One,
        &["chart", "--from", "earlier", "--set", &flaw, "--probe", probe],
        &[class],
    );
    let mut findings = rows.iter().filter(|row| row["status"] == "finding");
    assert!(findings.any(|row| row["summary"].as_str().unwrap().contains(words)), "{rows:#?}");
    // Kills at several points that lose the same thing show one flaw.
    let count = rows.iter().filter(|row| row["status"] == "finding" && row["family"] == "crashes").count();
    assert!(count <= 1, "{rows:#?}");
    assert_every_saved_suite_fails(project, Clusters::One, &rows);
}

macro_rules! flaws {
    ($($flaw:ident: $probe:expr, $class:expr, $words:expr;)*) => {$(
        #[test]
        fn $flaw() {
            assert_found(&project(false), &stringify!($flaw).replace('_', "-"), $probe, $class, $words);
        }
    )*};
}

flaws! {
    lacks_permission: "sample-ledger", "rbac-denied", "may not create deployments.apps";
    rewrites_status: "sample-ledger", "not-idempotent", "Ledger default/shop is rewritten without end";
    new_password: "sample-ledger-restart", "not-idempotent", "Secret default/shop-login was changed in data.password";
    remembers_names: "sample-ledger-recreate", "state-diverged", "was not made again";
    replaces_on_upgrade: "sample-ledger-upgrade", "not-idempotent", "shop-server was deleted and created again";
    leaves_entry: "sample-ledger-delete", "leftovers", "ConfigMap kube-public/shop-entry is left behind";
    keeps_finalizer: "sample-ledger-delete", "stuck-terminating", "example.test/directory";
    trusts_first_write: "crash-ledger-create-*secrets*", "state-diverged", "after its create of secrets/shop-login";
    trusts_status: "crash-ledger-create-*", "state-diverged", "is extra";
    lets_go_first: "crash-ledger-deletion*", "state-diverged", "shop-entry is still there";
    drops_error: "api-calls-*-create-*-kube-public-*", "state-diverged", "shop-entry is missing";
    drops_conflict: "sample-ledger-conflicts", "state-diverged", "has no status";
    trusts_cache: "sample-ledger-stale-watch", "state-diverged", "is extra";
}

#[test]
fn a_crd_that_helm_leaves_old_is_found() {
    assert_found(&project(true), "", "sample-old-crd", "crd-missing", "still lacks the field spec.currency");
}

#[test]
fn the_sound_operator_has_no_finding_and_keeping_a_resource_through_its_uninstall_is_minor() {
    let probes = ["sample-*", "crash-*", "api-calls-*"].map(|probe| ["--probe", probe]).concat();
    let rows =
        assert_findings(&project(false), Clusters::One, &[&["chart", "--from", "earlier"], &probes[..]].concat(), &[]);
    let minor: Vec<_> = rows.iter().filter(|row| row["status"] == "warning").map(|row| &row["name"]).collect();
    assert_eq!(minor, ["sample-ledger-uninstall"]);
    for name in ["crash-ledger", "crash-ledger-deletion", "sample-ledger-conflicts", "sample-ledger-upgrade"] {
        assert!(rows.iter().any(|row| row["name"] == name && row["status"] == "survives"), "{name}: {rows:#?}");
    }
}
