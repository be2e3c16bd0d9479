//! Input that would take unbounded time or memory.

use super::*;

fn joined(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_limit_is_named_when_it_is_passed() {
    let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let doubling = joined(60, |n| format!("&a{} [*a{n}, *a{n}]", n + 1));
    let long = "a".repeat(60_000);
    for (added, words) in [
        (format!("x-deep: {}{}", "[".repeat(40), "]".repeat(40)), "limit of 32 levels"),
        (format!("x-laughs: [&a0 ha, {doubling}]"), "with its aliases written out"),
        (format!("x-long: [&a {long}, {}]", joined(100, |_| "*a".into())), "with its aliases written out"),
        (format!("x-many: [&a a, {}]", joined(5001, |_| "*a".into())), "limit of 5000 aliases"),
        (format!("scenarios: [{}]", joined(1001, |n| format!("{{name: s{n}}}"))), "limit of 1000 items"),
        (format!("matrix: {{{}}}", joined(30, |n| format!("k{n}: {ten}"))), "limit of 2000 variants"),
        (format!("matrix: {{a: {ten}, b: {ten}, c: {ten}}}\nsetup: [{long}, {long}]"), "64 MiB for all variants"),
        (
            format!("env: {{A0: ha, {}}}", joined(60, |n| format!("A{}: '${{A{n}}}${{A{n}}}'", n + 1))),
            "limit of 64 KiB",
        ),
        (format!("setup: {long}{long}"), "limit of 64 KiB"),
        (format!("scenarios: {{name: {}}}", "a".repeat(201)), "limit of 200 characters"),
        ("repeat: 10001".into(), "from 1 to 10000"),
        ("healthy: {within: 25h}".into(), "limit of 24h"),
    ] {
        assert_refused(read(&format!("{HEAD}{added}")), 5, words);
    }
}

#[test]
fn a_kind_config_counts_towards_the_size_of_each_variant() {
    let folder = Folder::with(&[("kind.yaml", &format!("{KIND}kubeadmConfigPatches: [{}]", "a".repeat(900_000)))]);
    let text = format!("{HEAD}cluster: {{config: kind.yaml}}\nmatrix: {{a: [{}]}}", joined(100, |n| n.to_string()));
    assert_refused(folder.parse(&text), 5, "64 MiB for all variants");
}

#[test]
fn a_suite_at_the_limits_is_read() {
    let scenarios = joined(1000, |n| format!("{{name: s{n}, repeat: 10000}}"));
    assert_eq!(one(&format!("{HEAD}scenarios: [{scenarios}]")).scenarios.len(), 1001);
    let values = joined(1000, |n| n.to_string());
    assert_eq!(read(&format!("{HEAD}matrix: {{a: [{values}], b: [x, y]}}")).unwrap().len(), 2000);
}
