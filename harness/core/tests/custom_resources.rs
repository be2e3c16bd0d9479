//! The conventions for custom resources, measured on labelled objects that are kept outside the repository.

use serde::Deserialize;
use unkind_core::diagnose::diagnose_dump;
use unkind_core::evidence::Object;

#[derive(Deserialize)]
struct Case {
    id: String,
    health: String,
    object: Object,
}

#[test]
#[ignore = "needs UNKIND_CUSTOM_RESOURCES"]
fn outside_custom_resources_are_judged_as_their_authors_labelled_them() {
    let path = std::env::var("UNKIND_CUSTOM_RESOURCES").expect("UNKIND_CUSTOM_RESOURCES names a JSON Lines file");
    let text = std::fs::read_to_string(path).unwrap();
    let cases: Vec<Case> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    // The shares that fail and that warn. Each object is judged alone, without its CRD.
    let shares = |health: &str| {
        let (mut all, mut fail, mut warn) = (0.0, 0.0, 0.0);
        for case in cases.iter().filter(|case| case.health == health) {
            all += 1.0;
            let Some(listed) = diagnose_dump(std::slice::from_ref(&case.object)).unhealthy.pop() else { continue };
            *(if listed.fails { &mut fail } else { &mut warn }) += 1.0;
            if health == "Healthy" {
                println!("{} {}", case.id, listed.message);
            }
        }
        println!("{health}: of {all}, {fail} fail and {warn} warn");
        (fail / all, warn / all)
    };
    let [degraded, progressing, healthy] = ["Degraded", "Progressing", "Healthy"].map(shares);
    assert!(degraded.0 + degraded.1 >= 0.7);
    assert!(progressing.0 + progressing.1 >= 0.5);
    assert!(healthy.0 <= 0.01 && healthy.1 <= 0.03);
}
