//! The schema against the reader, which lists the keys or words that it takes whenever it meets one that it does not.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

type Words = BTreeSet<String>;

/// Each place where keys go, as a suite with `@` for them, and the part of the schema that describes it.
fn tables(schema: &Value) -> Vec<(String, &Value)> {
    let part = |name: &str| &schema["definitions"][name];
    let mut tables = vec![
        ("{@}".to_owned(), schema),
        ("{version: 1, name: a, steps: {@}}".to_owned(), part("Step")),
        ("{version: 1, name: a, steps: {name: a, run: a, expect: {@}}}".to_owned(), part("Expect")),
        (format!("{HEAD}healthy: {{conditions: {{@}}}}"), part("Condition")),
    ];
    for (key, name) in [
        ("cluster", "Cluster"),
        ("images", "Image"),
        ("setup", "SetupStep"),
        ("teardown", "TeardownStep"),
        ("healthy", "HealthSpec"),
        ("scenarios", "Scenario"),
    ] {
        tables.push((format!("{HEAD}{key}: {{@}}"), part(name)));
    }
    for fault in part("Fault")["oneOf"].as_array().unwrap() {
        let name = words(&fault["properties"]["type"]).pop_first().unwrap();
        tables.push((with_fault(&format!("{{type: {name}, @}}")), fault));
    }
    tables
}

fn words(part: &Value) -> Words {
    let exact = &part["anyOf"][0];
    serde_json::from_value(exact.get("const").map_or(exact["enum"].clone(), |word| Value::from([word.clone()])))
        .unwrap()
}

fn messages(text: &str) -> Vec<String> {
    read(text).err().into_iter().flat_map(|invalid| invalid.errors).map(|problem| problem.message).collect()
}

fn offered(text: &str) -> Words {
    let messages = messages(text);
    let list = messages.iter().find_map(|message| message.split_once("choose from ")).expect(text).1;
    list.split(", ").map(str::to_owned).collect()
}

#[test]
fn the_schema_and_the_reader_take_the_same_keys() {
    for (place, part) in tables(&crate::suite::schema()) {
        let keys: Words = part["properties"].as_object().unwrap().keys().cloned().collect();
        assert_eq!(offered(&place.replace('@', "qqqqqq: 1")), keys, "{place}");
        assert_eq!(part["additionalProperties"], false, "{place}");
        assert_eq!(part["patternProperties"]["^x-"], true, "{place}");
    }
}

#[test]
fn the_schema_and_the_reader_require_the_same_keys() {
    let schema = crate::suite::schema();
    for (place, part) in tables(&schema) {
        let messages = messages(&place.replace('@', "x-anchors: 1"));
        let missing = messages.iter().filter_map(|message| message.strip_prefix("missing key \"")?.split('"').next());
        let mut missing: Words = missing.map(str::to_owned).collect();
        if place.contains("{type:") {
            missing.insert("type".into());
        } else if *part == schema["definitions"]["Image"] {
            // An archive can stand in for it.
            assert!(missing.remove("name"));
        } else if *part == schema["definitions"]["Step"] {
            // And an action for this.
            assert!(missing.remove("run"));
        }
        assert_eq!(missing, serde_json::from_value(part["required"].clone()).unwrap_or_default(), "{place}");
    }
}

#[test]
fn the_schema_and_the_reader_take_the_same_words() {
    let schema = crate::suite::schema();
    for (name, place) in [
        ("Class", format!("{HEAD}known_failure: @")),
        ("Reset", format!("{HEAD}cluster: {{reset: @}}")),
        ("IfNotHit", format!("{HEAD}scenarios: {{name: a, if_not_hit: @}}")),
        ("BusyMode", with_fault("{type: busy-api-server, mode: @}")),
        ("Clients", with_fault("{type: busy-api-server, clients: @}")),
        ("Verb", with_fault("{type: busy-api-server, verbs: @}")),
        ("Protocol", with_fault("{type: held-port, port: 1, protocol: @}")),
    ] {
        let part = &schema["definitions"][name];
        assert_eq!(offered(&place.replace('@', "qqqqqq")), words(part), "{name}");
        let any_case = regex::Regex::new(part["anyOf"][1]["pattern"].as_str().unwrap()).unwrap();
        assert!(words(part).iter().all(|word| any_case.is_match(&word.to_uppercase())) && !any_case.is_match("qqqqqq"));
    }
    let faults = schema["definitions"]["Fault"]["oneOf"].as_array().unwrap();
    let types: Words = faults.iter().flat_map(|fault| words(&fault["properties"]["type"])).collect();
    assert_eq!(offered(&with_fault("{type: qqqqqq}")), types);
}

#[test]
fn a_value_of_the_wrong_shape_is_refused_under_every_key() {
    for (place, part) in tables(&crate::suite::schema()) {
        for key in part["properties"].as_object().unwrap().keys().filter(|key| *key != "type") {
            let text = place.replace('@', &format!("{key}: [[[]]]"));
            assert!(messages(&text).iter().any(|message| message.starts_with(&format!("{key}: expected"))), "{text}");
        }
    }
}
