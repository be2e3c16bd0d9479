//! `unkind explain`, as its users call it.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use assert_cmd::Command;
use serde_json::{Value, json};

const LOG: &str = "Release \"shop\" does not exist. Installing it now.\nError: etcdserver: leader changed\n";

/// The exit code, standard output and standard error.
fn explain(args: &[&str], input: &str) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_unkind")).arg("explain").args(args).write_stdin(input).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn write_evidence(folder: &Path, version: u32) -> Value {
    let failure = json!({"what": "image", "image": "shop:1", "message": "it is for amd64 only"});
    let evidence = json!({"version": version, "failure": failure});
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("evidence.json"), evidence.to_string()).unwrap();
    evidence
}

#[test]
fn a_log_is_read_from_a_file_or_from_standard_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, LOG).unwrap();
    let (code, text, _) = explain(&[file.path().to_str().unwrap()], "");
    assert_eq!(code, 0);
    assert!(
        text.starts_with("api-server-unavailable\n")
            && text.contains("line 2  Error: etcdserver")
            && text.contains("Fix: ")
    );
    assert_eq!(explain(&["-"], LOG).1, text);
    assert_eq!(explain(&[], LOG).1, text);
}

#[test]
fn json_has_the_promised_fields_even_for_an_empty_log() {
    for (log, class) in [(LOG, "api-server-unavailable"), ("", "unknown")] {
        let (code, text, _) = explain(&["--format", "json"], log);
        let diagnosis: Value = serde_json::from_str(&text).unwrap();
        assert_eq!((code, diagnosis["class"].as_str()), (0, Some(class)));
        assert!(
            diagnosis["summary"].is_string() && diagnosis["evidence"].is_array() && diagnosis["advice"].is_string()
        );
    }
}

#[test]
fn evidence_is_found_by_its_file_its_folder_or_a_folder_above() {
    let results = tempfile::tempdir().unwrap();
    let attempt = results.path().join("leg/[suite]/baseline/1");
    let evidence = serde_json::from_value(write_evidence(&attempt, 1)).unwrap();
    let live = serde_json::to_value(unkind_core::diagnose::diagnose(&evidence)).unwrap();
    assert_eq!(live["class"], "arch-mismatch");
    for path in [&attempt.join("evidence.json"), &attempt, results.path()] {
        let (_, text, _) = explain(&[path.to_str().unwrap(), "--format", "json"], "");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), live);
    }
    write_evidence(&attempt.with_file_name("2"), 1);
    let (code, _, error) = explain(&[results.path().to_str().unwrap()], "");
    assert!(code == 2 && error.contains("baseline/1") && error.contains("baseline/2"), "{error}");
}

#[test]
fn input_that_cannot_be_read_is_a_usage_error_that_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| {
        let (code, text, error) = explain(&[path.to_str().unwrap()], "");
        assert_eq!((code, text.as_str()), (2, ""));
        error
    };
    assert!(refusal(&folder.path().join("job.log")).contains("cannot read"));
    assert!(refusal(folder.path()).contains("holds no evidence.json"));
    write_evidence(folder.path(), 99);
    assert!(refusal(folder.path()).contains("version 99"));
    std::fs::write(folder.path().join("evidence.json"), "{\"version\": 1, \"steps\": [").unwrap();
    assert!(refusal(folder.path()).contains("damaged"));
}

/// The same as `explain`, of a file with these bytes.
fn explain_bytes(bytes: &[u8]) -> (i32, String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    explain(&[file.path().to_str().unwrap()], "")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for &(name, text) in files {
        let (mut entry, config) =
            archive.new_file(name).compression_method(rawzip::CompressionMethod::DEFLATE).start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(text.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

#[test]
fn a_log_reads_the_same_gzipped_and_in_utf_16() {
    let wide: Vec<u8> = format!("\u{feff}{LOG}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [gzip(LOG.as_bytes()), gzip(&wide), wide] {
        assert_eq!(explain_bytes(&bytes), explain(&[], LOG));
    }
}

#[test]
fn of_githubs_zip_the_job_that_failed_is_explained() {
    let failed = format!("{LOG}##[error]Process completed with exit code 1.\n");
    let (code, text, _) = explain_bytes(&zip(&[
        ("0_lint.txt", "Error: ImagePullBackOff is what this test expects\n"),
        ("1_other.txt", "##[error]The operation was canceled.\n"),
        ("2_deploy.txt", &failed),
        ("deploy/3_Install.txt", &failed),
    ]));
    assert!(code == 0 && text.starts_with("api-server-unavailable\n") && text.contains("in 2_deploy.txt"), "{text}");
    assert!(!text.contains("Also:"), "{text}");
}

#[test]
fn what_is_binary_damaged_or_too_large_is_refused_and_not_quoted() {
    let noise: Vec<u8> = (0..4096u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    let (packed, mut huge) = (gzip(LOG.repeat(50).as_bytes()), zip(&[("0_a.txt", LOG)]));
    let directory = huge.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    huge[directory + 24..directory + 28].copy_from_slice(&(2u32 << 30).to_le_bytes());
    for (bytes, why) in [
        (&noise[..], "binary"),
        (&gzip(&noise), "binary"),
        (&packed[..packed.len() / 2], "cannot read"),
        (&huge[..40], "damaged"),
        (&huge, "more than 1 GiB"),
        (&zip(&[]), "no text file"),
    ] {
        let (code, text, error) = explain_bytes(bytes);
        assert!(code == 2 && text.is_empty() && error.contains(why), "{why}: {error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_without_a_newline_is_streamed() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_unkind"));
    let mut child = command.arg("explain").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let megabyte = "no error here.. ".repeat(65_536);
    for _ in 0..1024 {
        input.write_all(megabyte.as_bytes()).unwrap();
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() < 100_000, "{peak}");
    input.write_all(b"exec /app: exec format error").unwrap();
    drop(input);
    assert!(child.wait_with_output().unwrap().stdout.starts_with(b"arch-mismatch\n"));
}
