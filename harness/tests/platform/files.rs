//! The verdict on an image's files, beside what happens when its program is started.

use std::fs;
use std::process::Command;

use serde_json::json;
use unkind_core::platform::image::Start;

use crate::debian::{AMD64, ARM64, Debian, HOST};
use crate::image::{Image, Item, Layer, script};
use crate::registry::Registry;
use crate::{twins, verdict};

/// Unpacks the layers with tar, and starts the program inside them. QEMU reads no `#!` line, so the shell does.
const START: &str = r##"
mkdir root
for layer in layer-*; do
  tar -tf "$layer" | while read -r path; do
    case $path in
      */.wh..wh..opq) rm -rf "root/${path%/*}" ;;
      */.wh.*) rm -rf "root/${path%/*}/${path##*/.wh.}" ;;
    esac
  done
  tar -xf "$layer" -C root --no-same-owner --exclude '.wh.*'
done
cp "$QEMU" root/.qemu
cp "$BUSYBOX" root/sh
exec unshare --map-root-user --root root /sh -c '
  PATH=$0
  program=$(command -v "$1") && [ -x "$program" ] || exit 127
  shift
  read -r line <"$program"
  case $line in "#!"*) exec /.qemu ${line#??} "$program" "$@" ;; *) exec /.qemu "$program" "$@" ;; esac
' "$IMAGE_PATH" "$@"
"##;

fn starts_under_qemu(image: &Image, command: &[String], machine: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    for (number, layer) in image.layers.iter().enumerate() {
        fs::write(folder.path().join(format!("layer-{number}")), layer.unpacked()).unwrap();
    }
    let words = |field: &str| image.process[field].as_array().into_iter().flatten().map(|word| word.as_str().unwrap());
    let own: Vec<String> = words("Entrypoint").chain(words("Cmd")).map(String::from).collect();
    let output = Command::new("bash")
        .current_dir(&folder)
        .args(["-euc", START, "start"])
        .args(if command.is_empty() { &own } else { command })
        .env("IMAGE_PATH", words("Env").find_map(|variable| variable.strip_prefix("PATH=")).unwrap_or("/bin"))
        .env("QEMU", HOST.path(&format!("usr/bin/qemu-{machine}")))
        .env("BUSYBOX", HOST.path("usr/bin/busybox"))
        .output()
        .unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

async fn twins_agree_with_qemu(own: Debian, other: Debian) {
    let registry = Registry::start();
    let inspector = registry.inspector();
    for twin in twins::all(own, other) {
        let name = twin.publish(&registry, other).await;
        assert_eq!(verdict(&inspector, &name, own.arch, &twin.start()).await, twin.verdict, "{}", twin.name);
        let started = starts_under_qemu(&twin.image, &twin.command, own.machine);
        assert_eq!(started.is_ok(), twin.starts, "{}: {started:?}", twin.name);
    }
}

#[tokio::test]
async fn each_arm64_twin_gets_the_verdict_that_qemu_gives() {
    twins_agree_with_qemu(ARM64, AMD64).await;
}

#[tokio::test]
async fn each_amd64_twin_gets_the_verdict_that_qemu_gives() {
    twins_agree_with_qemu(AMD64, ARM64).await;
}

async fn on_arm64(registry: &Registry, image: Image, start: Start) -> String {
    let name = registry.publish("app:1", &[image]).await;
    verdict(&registry.inspector(), &name, "arm64", &start).await
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

/// Debian's `hello` with each of its program headers changed.
fn rewritten_hello(change: impl Fn(&mut [u8], usize)) -> Vec<u8> {
    let mut program = fs::read(ARM64.path("usr/bin/hello")).unwrap();
    let (count, length) = (usize::from(program[56]), program.len());
    program[64..].chunks_mut(56).take(count).for_each(|header| change(header, length));
    program
}

#[tokio::test]
async fn a_32_bit_program_and_small_pages_are_risks() {
    let registry = Registry::start();
    let loader = HOST.program("usr/arm-linux-gnueabihf/lib/ld-linux-armhf.so.3");
    let narrow = Image::with(ARM64, [("app", loader)]).process(json!({"Cmd": ["/app", "--version"]}));
    assert_eq!(starts_under_qemu(&narrow, &[], "arm"), Ok(()));
    assert_eq!(on_arm64(&registry, narrow, Start::default()).await, "32-bit");

    let aligned = rewritten_hello(|header, _| header[48..].copy_from_slice(&4096_u64.to_le_bytes()));
    let tight = Image::with(ARM64, [("app", Item::Program(aligned))]);
    assert_eq!(starts_under_qemu(&tight, &[], "aarch64"), Ok(()));
    assert_eq!(on_arm64(&registry, tight, Start::default()).await, "page-size");
}

#[tokio::test]
async fn an_interpreter_that_is_named_at_the_end_of_the_file_is_found() {
    let registry = Registry::start();
    for (loader, expected) in [("/lib/ld-linux-aarch64.so.1\0", "sound"), ("/nix/store/ld.so\0", "no-interpreter")] {
        let mut program = rewritten_hello(|header, length| {
            if header[..4] == 3_u32.to_le_bytes() {
                header[8..16].copy_from_slice(&(length as u64).to_le_bytes());
                header[32..40].copy_from_slice(&(loader.len() as u64).to_le_bytes());
            }
        });
        program.extend(loader.bytes());
        let image = Image::with(ARM64, [("app", Item::Program(program))]);
        assert_eq!(starts_under_qemu(&image, &[], "aarch64").is_ok(), expected == "sound");
        assert_eq!(on_arm64(&registry, image, Start::default()).await, expected);
    }
}

#[tokio::test]
async fn a_program_is_followed_through_what_is_sure_to_start_it_and_no_further() {
    let registry = Registry::start();
    let wrappers = [("usr/bin/env", ARM64.hello()), ("tini", ARM64.hello())];
    let scripts = [("by-env", script("#!/usr/bin/env app\n")), ("by-bash", script("#!/usr/bin/env bash\n"))];
    let image = Image::with(ARM64, [("usr/bin/app", AMD64.hello())]).then(Layer::of(wrappers)).then(Layer::of(scripts));
    let name = registry.publish("app:1", &[image]).await;
    let inspector = registry.inspector();
    for (command, expected) in [
        (&["sh", "-c", "exec app --port \"$PORT\""][..], "foreign-program"),
        (&["/bin/sh", "-ec", "/usr/bin/app\n"], "foreign-program"),
        (&["/tini", "--", "env", "MODE=1", "app"], "foreign-program"),
        (&["/by-env"], "foreign-program"),
        (&["/by-bash"], "no-interpreter"),
        (&["sh", "-c", "app || true"], "foreign-files"),
        (&["sh", "-c", "$PROGRAM app"], "foreign-files"),
        (&["sh", "-c", "echo app"], "foreign-files"),
        (&["sh", "app"], "foreign-files"),
        (&["env", "PATH=/opt", "app"], "foreign-files"),
        (&["/absent-everywhere"], "foreign-files"),
    ] {
        let start = Start { command: words(command), ..Start::default() };
        assert_eq!(verdict(&inspector, &name, "arm64", &start).await, expected, "{command:?}");
    }
}

#[tokio::test]
async fn the_pod_decides_what_is_started() {
    let registry = Registry::start();
    let items = [("opt/app", AMD64.hello()), ("srv/app", ARM64.hello())];
    let image = Image::with(ARM64, items).process(json!({"Cmd": ["app"], "Env": ["PATH=/opt"], "WorkingDir": "/opt"}));
    let name = registry.publish("app:1", &[image]).await;
    let inspector = registry.inspector();
    let from_config_map = |line: &str| Start {
        command: words(&["/scripts/run"]),
        mounts: words(&["scripts"]),
        scripts: [("scripts/run".to_owned(), line.to_owned())].into(),
        ..Start::default()
    };
    for (start, expected) in [
        (Start::default(), "foreign-program"),
        (Start { args: words(&["/srv/app"]), ..Start::default() }, "foreign-files"),
        (Start { path: Some("/srv".into()), ..Start::default() }, "foreign-files"),
        (Start { command: words(&["./app"]), ..Start::default() }, "foreign-program"),
        (Start { command: words(&["./app"]), working_dir: Some("/srv".into()), ..Start::default() }, "foreign-files"),
        (Start { mounts: words(&["opt"]), ..Start::default() }, "foreign-files"),
        (Start { mounts: words(&["op", "opt/app.d"]), ..Start::default() }, "foreign-program"),
        (from_config_map("/opt/app"), "foreign-program"),
        (from_config_map("/bin/sh"), "foreign-files"),
    ] {
        assert_eq!(verdict(&inspector, &name, "arm64", &start).await, expected, "{start:?}");
    }
}

#[tokio::test]
async fn a_package_with_a_build_for_each_architecture_is_no_risk() {
    let builds = [("lib/linux-x64/addon.node", AMD64.hello()), ("lib/linux-arm64/addon.node", ARM64.hello())];
    let image = Image::sound(ARM64).then(Layer::of(builds.map(|(path, item)| (format!("opt/{path}"), item))));
    assert_eq!(on_arm64(&Registry::start(), image, Start::default()).await, "sound");
}
