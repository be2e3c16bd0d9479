//! From `tests/suites/operator`: `children_follow`, and kills between an operator's writes.

use crate::{assert_replays, assert_verdict, journal};

#[test]
fn random_passwords_generated_names_and_times_are_no_flaw() {
    assert_eq!(assert_verdict("sound.baseline", "passed").warnings, []);
}

#[test]
fn a_child_that_does_not_follow_its_resource_is_named_with_advice_for_an_operator() {
    for (suite, class, words, advice) in [
        ("new-password", "not-idempotent", "Secret default/shop-login was changed in data.password", "read Secret"),
        ("remembers-names", "state-diverged", "was not made again for the new Ledger default/shop", "remembers"),
        ("leaves-entry", "leftovers", "ConfigMap kube-public/shop-entry is left behind", "finalizer"),
        ("replaces-on-upgrade", "not-idempotent", "shop-server was deleted and created again", "in place"),
        ("keeps-finalizer", "stuck-terminating", "Ledger default/shop", "have Deployment default/ledgers take"),
    ] {
        let diagnosis = assert_verdict(&format!("{suite}.baseline"), &format!("failed {class}")).diagnosis.unwrap();
        assert!(diagnosis.summary.contains(words) && diagnosis.advice.contains(advice), "{diagnosis}");
    }
}

#[test]
fn ignore_lets_a_child_change() {
    let mut journal = journal("new-password.baseline");
    journal.spec.healthy.ignore = vec!["secret/shop-login".parse().unwrap()];
    assert_replays(&journal, "passed");
}

#[test]
fn an_operator_that_never_comes_to_rest_is_warned_of() {
    let warnings = assert_verdict("rewrites-status.baseline", "passed").warnings;
    assert!(warnings[0].to_string().contains("Ledger default/shop is rewritten without end"), "{warnings:?}");
}

#[test]
fn a_kill_that_is_made_good_passes_and_one_that_leaves_a_child_too_many_fails() {
    assert_verdict("trusts-status.after-password", "passed");
    let summary = assert_verdict("trusts-status.after-plan", "failed state-diverged").diagnosis.unwrap().summary;
    assert!(summary.starts_with("ConfigMap default/shop-plan-") && summary.contains("is extra"), "{summary}");
}
