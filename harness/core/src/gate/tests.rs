use super::*;

fn row(name: &str, status: Status, fingerprint: Option<&str>) -> ProbeResult {
    ProbeResult {
        fingerprint: fingerprint.map(String::from),
        ..ProbeResult::new(name, "", "none", status, "it".into())
    }
}

fn entry(fingerprint: &str, probe: &str) -> Accepted {
    Accepted { fingerprint: fingerprint.into(), probe: probe.into(), summary: "a: b # c".into(), reason: String::new() }
}

#[test]
fn only_the_very_flaw_that_is_accepted_or_at_the_base_is_known() {
    let mut gate = Gate { accepted: vec![entry("a1", "restart")], ..Gate::default() };
    gate.add_rows_of_base(vec![
        row("render-x", Status::Finding, Some("b2")),
        row("render-y", Status::Warning, Some("c3")),
    ]);
    gate.add_try_at_base("d4", true);
    gate.add_try_at_base("e5", false);
    let mut rows =
        ["a1", "b2", "c3", "d4", "e5", "f6"].map(|fingerprint| row("restart", Status::Finding, Some(fingerprint)));
    gate.mark(&mut rows);
    assert_eq!(
        rows.map(|row| row.known),
        [Some(Excuse::Accepted), Some(Excuse::Old), None, Some(Excuse::Old), None, None]
    );
}

#[test]
fn a_flaw_is_gone_only_if_its_probe_was_tried() {
    let gate = Gate { accepted: vec![entry("a1", "render-x"), entry("b2", "drain")], ..Gate::default() };
    let gone =
        |rows: &[ProbeResult]| gate.no_longer_found(rows).iter().map(|line| line[..2].to_owned()).collect::<Vec<_>>();
    assert_eq!(gone(&[row("render", Status::Survives, None), row("drain", Status::NotTried, None)]), ["a1"]);
    assert_eq!(gone(&[row("drain", Status::Survives, None)]), ["b2"]);
    assert!(gone(&[row("render", Status::Survives, None), row("render-z", Status::Finding, Some("a1"))]).is_empty());
}

#[test]
fn a_base_that_cannot_be_installed_is_no_error_of_the_change() {
    let mut rows = [ProbeResult { class: Some(ResultClass::Precondition), ..row("upgrade", Status::Error, None) }];
    Gate::default().mark(&mut rows);
    assert_eq!(rows[0].status, Status::Error);
    Gate { upgrades_from_base: true, ..Gate::default() }.mark(&mut rows);
    assert_eq!(rows[0].status, Status::NotTried);
}

#[test]
fn accepting_keeps_what_the_user_wrote_however_it_was_saved() {
    let (file, new) = ("unkind-accepted.yaml".as_ref(), [entry("012345", "drain"), entry("1e3", "render-x")]);
    for text in [
        None,
        Some("version: 1\nfindings: []\n"),
        Some("\u{feff}version: 1\r\nfindings:\r\n# ours\r\n- fingerprint: 012345\r\n  reason: by design"),
    ] {
        let added = AcceptedFile::with_added(text, file, &new).unwrap();
        let read = AcceptedFile::parse(&added, file).unwrap().findings;
        assert_eq!((read.len(), read[0].fingerprint.as_str(), &read[1]), (2, "012345", &new[1]), "{added}");
        assert!(text.is_none_or(|text| added.starts_with(text.trim_end_matches(" []\n"))), "{added}");
        assert_eq!(AcceptedFile::with_added(Some(&added), file, &new), Ok(added));
    }
    assert!(AcceptedFile::with_added(Some("findings:\n- fingerprint: a\nversion: 1\n"), file, &new).is_err());
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let invalid =
        AcceptedFile::parse("version: 1\nfindings:\n  - fingerprint: a\n    resaon: x\n", "f".as_ref()).unwrap_err();
    assert!(
        invalid.to_string().contains(r#"f:4:5: unknown key "resaon" in findings; did you mean "reason"?"#),
        "{invalid}"
    );
}
