//! The reports, read by xmllint, junitparser, the crate junit-parser and Chromium. `make test` installs them.

use std::path::Path;
use std::process::Command;

use junit_parser::TestStatus;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use unkind::report::ReportFiles;
use unkind::report::{Event, Report};

use super::{every_verdict, report, save};

/// A folder with the files of two runs, and of their merge.
fn reports() -> TempDir {
    let out = tempdir().unwrap();
    for arch in ["amd64", "arm64"] {
        ReportFiles::new(out.path()).on(Event::RunFinished(&serde_json::from_value(every_verdict(arch)).unwrap()));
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

/// Each file with its tests, failures, errors and skips.
const TOTALS: [(&str, [u64; 4]); 2] = [("junit_amd64-v1_34.xml", [7, 2, 2, 2]), ("junit_merged.xml", [15, 4, 5, 4])];

#[test]
fn junitparser_counts_what_unkind_counted() {
    const COUNT: &str = "
import json, sys
from junitparser import Error, Failure, JUnitXml, Skipped
file = JUnitXml.fromfile(sys.argv[1])
keys = ('tests', 'failures', 'errors', 'skipped')
suites = [sum(getattr(suite, key) for suite in file) for key in keys]
cases = [case for suite in file for case in suite]
found = [sum(isinstance(result, kind) for case in cases for result in case.result) for kind in (Failure, Error, Skipped)]
names = {(case.classname, case.name) for case in cases}
print(json.dumps([[getattr(file, key) for key in keys], suites, [len(names), *found]]))";
    let out = reports();
    for (name, totals) in TOTALS {
        let counts = stdout(Command::new("python3").args(["-c", COUNT]).arg(out.path().join(name)));
        assert_eq!(serde_json::from_str::<Value>(&counts).unwrap(), json!([totals, totals, totals]), "{name}");
    }
}

/// Unlike junitparser, it believes the totals that a file states, and takes one that is left out for zero.
#[test]
fn junit_parser_counts_what_unkind_counted() {
    let out = reports();
    for (name, totals) in TOTALS {
        let file = junit_parser::from_reader(&std::fs::read(out.path().join(name)).unwrap()[..]).unwrap();
        assert_eq!([file.tests, file.failures, file.errors], totals[..3], "{name}");
        assert_eq!(file.suites.iter().map(|suite| suite.skipped).sum::<u64>(), totals[3], "{name}");
        let mut seconds = 0.0;
        for suite in &file.suites {
            let count = |is: fn(&TestStatus) -> bool| suite.cases.iter().filter(|case| is(&case.status)).count() as u64;
            let found = [|_: &_| true, TestStatus::is_failure, TestStatus::is_error, TestStatus::is_skipped].map(count);
            assert_eq!([suite.tests, suite.failures, suite.errors, suite.skipped], found, "{name}");
            seconds += suite.cases.iter().map(|case| case.time).sum::<f64>();
        }
        assert!(seconds > 1.0 && (file.time - seconds).abs() < 0.001, "{name}: {} and {seconds}", file.time);
    }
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
