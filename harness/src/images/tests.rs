use std::io::Write;

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::archive;
use super::digest;
use super::layout::{self, LayoutImage};

const AMD64: u16 = 62;
const ARM64: u16 = 183;

enum Entry {
    Program(Vec<u8>),
    Data(Vec<u8>),
    Symlink(&'static str),
    HardLink(&'static str),
}
use Entry::*;

fn elf(machine: u16) -> Entry {
    Program([&b"\x7fELF\x02\x01\x01"[..], &[0; 9], &[2, 0], &machine.to_le_bytes(), &[0; 44]].concat())
}

fn script(line: &str) -> Entry {
    Program(format!("#!{line}\nexit 0\n").into())
}

fn document(value: &Value) -> Entry {
    Data(value.to_string().into())
}

fn tar<P: AsRef<str>>(entries: impl IntoIterator<Item = (P, Entry)>) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, entry) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_mode(if matches!(entry, Data(_)) { 0o644 } else { 0o755 });
        header.set_size(0);
        header.set_entry_type(match entry {
            Symlink(_) => tar::EntryType::Symlink,
            HardLink(_) => tar::EntryType::Link,
            _ => tar::EntryType::Regular,
        });
        match entry {
            Program(content) | Data(content) => {
                header.set_size(content.len() as u64);
                builder.append_data(&mut header, path.as_ref(), &content[..])
            }
            Symlink(target) | HardLink(target) => builder.append_link(&mut header, path.as_ref(), target),
        }
        .unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn config(arch: &str, process: Value) -> Value {
    json!({"os": "linux", "architecture": arch, "config": process})
}

/// In the format of `docker save`, tagged `app:1`.
fn saved(config: &Value, layers: Vec<Vec<u8>>) -> Vec<u8> {
    let paths: Vec<_> = (0..layers.len()).map(|number| format!("{number}/layer.tar")).collect();
    let manifest = json!([{"Config": "config.json", "RepoTags": ["app:1"], "Layers": paths}]);
    let documents = [("config.json".to_owned(), document(config)), ("manifest.json".to_owned(), document(&manifest))];
    tar(paths.into_iter().zip(layers.into_iter().map(Data)).chain(documents))
}

fn descriptor(content: &[u8]) -> Value {
    json!({"mediaType": "application/octet-stream", "digest": digest::of(content), "size": content.len()})
}

#[derive(Default)]
struct Layout(Vec<(String, Entry)>);

impl Layout {
    fn blob(&mut self, content: Vec<u8>) -> Value {
        let digest = digest::of(&content);
        let descriptor = descriptor(&content);
        self.0.push((digest::path(&digest), Data(content)));
        descriptor
    }

    fn image(&mut self, arch: &str, machine: u16) -> Value {
        let layer = self.blob(gzip(&tar([("app", elf(machine))])));
        let config = self.blob(config(arch, json!({"Cmd": ["/app"]})).to_string().into());
        self.blob(json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string().into())
    }

    fn named(mut self, name: &str, platforms: &[Value]) -> Vec<u8> {
        let mut index = self.blob(json!({"schemaVersion": 2, "manifests": platforms}).to_string().into());
        index["annotations"] = json!({"org.opencontainers.image.ref.name": name});
        self.0.push(("./index.json".into(), document(&json!({"schemaVersion": 2, "manifests": [index]}))));
        tar(self.0)
    }
}

fn read(archive: &[u8], arch: &str) -> anyhow::Result<Vec<LayoutImage>> {
    let (sender, mut layers) = mpsc::channel(1);
    std::thread::spawn(move || while layers.blocking_recv().is_some() {});
    layout::images(&archive::read(archive, &sender)?, arch)
}

fn mismatch(archive: &[u8], arch: &str) -> Option<String> {
    read(archive, arch).unwrap()[0].image.mismatch("app:1", arch).map(|mismatch| mismatch.message)
}

/// Whether amd64 nodes refuse an image labelled amd64 that starts `program`.
fn refused(program: &str, layers: Vec<Vec<(&str, Entry)>>) -> bool {
    let process = json!({"Entrypoint": [program], "Cmd": ["/other"], "Env": ["PATH=/opt:/bin"], "WorkingDir": "/srv"});
    mismatch(&saved(&config("amd64", process), layers.into_iter().map(tar).collect()), "amd64").is_some()
}

#[test]
fn a_saved_image_gets_a_manifest_that_lists_its_layers() {
    let (plain, packed) = (tar([("a", elf(AMD64))]), gzip(&tar([("b", elf(AMD64))])));
    let archive = saved(&config("amd64", Value::Null), vec![plain.clone(), packed.clone()]);
    for archive in [gzip(&archive), archive] {
        let found = read(&archive, "amd64").unwrap().remove(0);
        assert_eq!(found.names, ["docker.io/library/app:1"]);
        let manifest: Value = serde_json::from_slice(&found.image.manifest).unwrap();
        let kind = "application/vnd.oci.image.layer.v1.tar";
        let layers = json!([
            {"mediaType": kind, "digest": digest::of(&plain).to_string(), "size": plain.len()},
            {"mediaType": format!("{kind}+gzip"), "digest": digest::of(&packed).to_string(), "size": packed.len()},
        ]);
        assert_eq!(manifest["layers"], layers);
    }
}

#[test]
fn a_repeated_layer_is_found_through_its_link() {
    let manifest = json!([{"Config": "c.json", "RepoTags": ["app:1"], "Layers": ["a/layer.tar", "b/layer.tar"]}]);
    let archive = tar([
        ("a/layer.tar", Symlink("../b/layer.tar")),
        ("b/layer.tar", Data(tar([("app", elf(AMD64))]))),
        ("c.json", document(&config("amd64", Value::Null))),
        ("manifest.json", document(&manifest)),
    ]);
    let blobs = read(&archive, "amd64").unwrap().remove(0).image.blobs;
    assert_eq!(blobs[1], blobs[2]);
}

#[test]
fn of_several_platforms_the_engines_is_taken_and_absent_ones_are_passed_over() {
    let mut layout = Layout::default();
    let absent = descriptor(b"not saved");
    let platforms = [absent, layout.image("arm64", ARM64), layout.image("amd64", AMD64)];
    let archive = layout.named("example.test/app:1", &platforms);
    for (arch, platform) in [("arm64", &platforms[1]), ("amd64", &platforms[2])] {
        let found = read(&archive, arch).unwrap().remove(0);
        assert_eq!(found.names, ["example.test/app:1"]);
        assert_eq!(found.image.digest.to_string(), platform["digest"]);
        assert_eq!(mismatch(&archive, arch), None);
    }
    assert_eq!(mismatch(&archive, "s390x").unwrap(), "Image app:1 is for linux/arm64 alone, not for linux/s390x.");
}

#[test]
fn a_bare_tag_is_not_a_name() {
    let mut layout = Layout::default();
    let image = layout.image("amd64", AMD64);
    assert!(read(&layout.named("latest", &[image]), "amd64").unwrap()[0].names.is_empty());
}

#[test]
fn a_bad_archive_is_refused_with_the_reason() {
    let whole = saved(&config("amd64", Value::Null), vec![tar([("app", Data(vec![7; 9000]))])]);
    let lacking = json!([{"Config": "c.json", "Layers": ["gone.tar"]}]);
    for (archive, reason) in [
        (b"just some text\n".repeat(100), "not a whole tar file"),
        (whole[..5000].to_vec(), "cut short in 0/layer.tar"),
        (tar([("etc/passwd", Data(b"root".into()))]), "neither index.json nor manifest.json"),
        (tar([("manifest.json", document(&lacking))]), "lacks the layer gone.tar. With the containerd image store"),
        (tar([(digest::path(&digest::of(b"one")), Data(b"other".into()))]), "damaged"),
    ] {
        let error = read(&archive, "amd64").err().unwrap().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_binary_for_another_machine_is_found_behind_the_right_label() {
    let archive = saved(&config("amd64", json!({"Cmd": ["app"]})), vec![gzip(&tar([("usr/bin/app", elf(ARM64))]))]);
    assert_eq!(
        mismatch(&archive, "amd64").unwrap(),
        "Image app:1 passes for amd64, but its entry point app is built for arm64."
    );
}

#[test]
fn the_entry_point_is_found_as_the_runtime_finds_it() {
    for (machine, foreign) in [(ARM64, true), (AMD64, false)] {
        let other = if foreign { AMD64 } else { ARM64 };
        for (program, layers) in [
            ("./app", vec![vec![("srv/app", elf(machine)), ("other", elf(other))]]),
            ("app", vec![vec![("opt/app", elf(machine)), ("bin/app", elf(other))]]),
            ("app", vec![vec![("opt/app", Data(Vec::new())), ("bin/app", elf(machine))]]),
            ("/app", vec![vec![("app", elf(other))], vec![("app", elf(machine))]]),
            ("/app", vec![vec![("real", elf(machine)), ("app", HardLink("real"))]]),
            (
                "app",
                vec![vec![
                    ("bin", Symlink("usr/bin")),
                    ("usr/bin/app", Symlink("../lib/a")),
                    ("usr/lib/a", elf(machine)),
                ]],
            ),
            (
                "app",
                vec![vec![("opt/app", elf(other)), ("bin/app", elf(machine))], vec![("opt/.wh.app", Data(Vec::new()))]],
            ),
            (
                "app",
                vec![
                    vec![("opt/app", elf(other))],
                    vec![("opt/.wh..wh..opq", Data(Vec::new())), ("bin/app", elf(machine))],
                ],
            ),
            (
                "/start",
                vec![vec![("start", script("/bin/sh -e")), ("bin/sh", Symlink("/bin/box")), ("bin/box", elf(machine))]],
            ),
            (
                "/start",
                vec![vec![("start", script("/bin/env -S node")), ("bin/env", elf(AMD64)), ("bin/node", elf(machine))]],
            ),
        ] {
            let paths: Vec<_> = layers.iter().flatten().map(|(path, _)| *path).collect();
            assert_eq!(refused(program, layers), foreign, "{program} in {paths:?}");
        }
    }
}

#[test]
fn nothing_is_said_of_an_entry_point_that_cannot_be_found() {
    assert!(!refused("/absent", vec![vec![("other", elf(ARM64))]]));
    assert!(!refused("/a", vec![vec![("a", Symlink("b")), ("b", Symlink("a"))]]));
    assert!(!refused("/a", vec![vec![("a", script("/a"))]]));
    assert!(!refused("/opt/app", vec![vec![("opt/app", elf(ARM64))], vec![(".wh.opt", Data(Vec::new()))]]));
    let damaged = vec![0x28, 0xb5, 0x2f, 0xfd, 0];
    let covered = saved(&config("amd64", json!({"Cmd": ["/app"]})), vec![tar([("app", elf(ARM64))]), damaged]);
    assert_eq!(mismatch(&covered, "amd64"), None);
}
