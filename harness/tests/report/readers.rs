//! The reports, read by xmllint, junitparser and Chromium. `make test` puts those on PATH.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use unkind::report::Files;
use unkind::report::{Event, Report};

use super::{every_verdict, report, save};

/// A folder with the files of two runs, and of their merge.
fn reports() -> TempDir {
    let out = tempdir().unwrap();
    for arch in ["amd64", "arm64"] {
        Files::new(out.path()).on(Event::RunFinished(&serde_json::from_value(every_verdict(arch)).unwrap()));
    }
    assert_eq!(report(out.path(), ". --out . --expect lost").output().unwrap().status.code(), Some(1));
    out
}

fn stdout(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}; use `make test`"));
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs UNKIND_JUNIT_XSD, the path of Jenkins' junit-10.xsd"]
fn outside_junit_xsd_accepts_the_reports() {
    let schema = std::env::var_os("UNKIND_JUNIT_XSD").expect("UNKIND_JUNIT_XSD is not set");
    let out = reports();
    let files = ["junit_amd64-v1_34.xml", "junit_merged.xml"].map(|name| out.path().join(name));
    stdout(Command::new("xmllint").args(["--noout", "--schema"]).arg(schema).args(files));
}

#[test]
fn junitparser_counts_what_unkind_counted() {
    const COUNT: &str = "
import sys
from junitparser import Error, Failure, JUnitXml, Skipped
suites = list(JUnitXml.fromfile(sys.argv[1]))
cases = [case for suite in suites for case in suite]
found = [sum(isinstance(result, kind) for case in cases for result in case.result) for kind in (Failure, Error, Skipped)]
stated = [sum(getattr(suite, key) for suite in suites) for key in ('tests', 'failures', 'errors')]
print([len({(case.classname, case.name) for case in cases}), *found], stated)";
    let out = reports();
    let counts = |name| stdout(Command::new("python3").args(["-c", COUNT]).arg(out.path().join(name)));
    assert_eq!(counts("junit_amd64-v1_34.xml"), "[7, 2, 2, 2] [7, 2, 2]\n");
    assert_eq!(counts("junit_merged.xml"), "[15, 4, 5, 4] [15, 4, 5]\n");
}

/// What Chromium makes of a page, as seen from a frame around it.
fn rendered(page: &Path, dark: bool) -> Value {
    const PROBE: &str = "<!doctype html><iframe width=1200 height=800 src=PAGE onload='
        const page = this.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
        const box = (selector) => page.querySelector(selector).getBoundingClientRect();
        const along = (x) => Math.round(10 * (x - box(`.track`).left) / (box(`.point`).left + box(`.point`).width / 2 - box(`.track`).left));
        document.body.textContent = JSON.stringify({
            active: all(`script, img, link, iframe, object, [src]`).length,
            strayLinks: all(`a`).map((link) => link.getAttribute(`href`))
                .filter((href) => !(href.startsWith(`./`) || href.startsWith(`#`) && page.querySelector(href))),
            verdicts: all(`.matrix tbody td:first-of-type .badge`).map((badge) => badge.innerText),
            scriptIsText: page.querySelector(`.lead`).innerText.startsWith(`\\x3cscript\\x3ealert(1)`),
            stepSeconds: [along(box(`.bar`).left), along(box(`.bar`).right)],
            overflows: page.documentElement.scrollWidth > 1200,
            dark: parseInt(getComputedStyle(page.body).backgroundColor.slice(4)) < 128,
        })'></iframe>";
    let folder = page.parent().unwrap();
    save(folder, "probe.html", PROBE.replace("PAGE", &page.file_name().unwrap().to_string_lossy()));
    let profile = tempdir().unwrap();
    let mut chromium = Command::new("timeout");
    chromium.args([
        "120",
        "chromium",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"]);
    chromium.arg(format!("--user-data-dir={}", profile.path().display()));
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!dark)));
    // Chromium refuses to start as root with its sandbox on.
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let dom = stdout(chromium.arg("--dump-dom").arg(folder.join("probe.html")));
    let body = dom.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>")).unwrap().0;
    serde_json::from_str(body).unwrap_or_else(|_| panic!("the probe did not finish: {dom}"))
}

#[test]
fn the_page_draws_its_results_in_light_and_dark_and_users_markup_stays_text() {
    let out = reports();
    for (name, dark) in [("report_amd64-v1_34.html", false), ("report.html", true)] {
        let expected = json!({
            "active": 0,
            "strayLinks": [],
            "verdicts": ["✓ passed", "✕ failed", "≈ flaky", "! error", "◆ known-failure", "? inconclusive", "– skipped"],
            "scriptIsText": true,
            "stepSeconds": [0, 5],
            "overflows": false,
            "dark": dark,
        });
        assert_eq!(rendered(&out.path().join(name), dark), expected, "{name}");
    }
}
