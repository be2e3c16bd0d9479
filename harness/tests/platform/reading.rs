//! How little a registry is asked, and what is said when it refuses.

use serde_json::json;
use unkind_core::platform::image::Start;

use crate::debian::{AMD64, ARM64};
use crate::front::Front;
use crate::image::{Image, Item, Layer};
use crate::registry::{Format, Registry};
use crate::verdict;

async fn through(front: &Front, registry: &Registry, name: &str) -> String {
    verdict(&registry.inspector(), &format!("{}/{name}", front.address), "arm64", &Start::default()).await
}

#[tokio::test]
async fn nothing_is_fetched_twice_and_a_moved_tag_is_seen() {
    let registry = Registry::start();
    let front = Front::before(&registry).await;
    for tag in ["app:1", "app:latest"] {
        registry.publish(tag, &[Image::sound(AMD64), Image::sound(ARM64)]).await;
    }
    let (inspector, names) = (registry.inspector(), ["1", "latest"].map(|tag| format!("{}/app:{tag}", front.address)));
    let starts = [Start::default(), Start { command: vec!["sh".into()], ..Start::default() }];
    let questions = names.iter().flat_map(|name| starts.iter().map(|start| verdict(&inspector, name, "arm64", start)));
    assert_eq!(futures::future::join_all(questions).await, ["sound"; 4]);
    // The index and one entry; its config and two layers.
    assert_eq!(front.downloads(), [2, 3]);

    assert_eq!(through(&front, &registry, "app:1").await, "sound");
    assert_eq!(front.downloads(), [0, 0]);

    registry.publish("app:1", &[Image::sound(AMD64)]).await;
    assert_eq!(through(&front, &registry, "app:1").await, "no-entry");
    assert_eq!(front.downloads(), [1, 0]);
}

#[tokio::test]
async fn a_large_layer_is_read_only_as_far_as_the_start_needs() {
    let registry = Registry::start();
    let front = Front::before(&registry).await;
    // The manifest overstates what follows the program, so that reading on would fail.
    let mut cut = Layer::of([("app", AMD64.hello()), ("filler", Item::Data(vec![0; 2 << 20]))]);
    cut.content.truncate(1 << 20);
    let on_top = Layer::of([("app", ARM64.program("usr/bin/busybox"))]);
    for (layers, size, expected, blobs) in [
        (vec![cut.clone()], 1_u64 << 30, "foreign-program", 2),
        (vec![cut.clone(), on_top], 5 << 30, "sound", 2),
        (vec![cut], 5 << 30, "it is larger than the limit of 4 GiB", 0),
    ] {
        let mut manifest = registry.manifest("app", &Image { layers, ..Image::sound(ARM64) }, Format::Oci).await;
        manifest["layers"][0]["size"] = json!(size);
        registry.document("app", Some("1"), &manifest).await;
        let verdict = through(&front, &registry, "app:1").await;
        assert!(verdict.ends_with(expected), "{verdict}");
        assert_eq!(front.downloads()[1], blobs, "{expected}");
    }
}

#[tokio::test]
async fn a_layer_that_cannot_be_read_is_not_tried() {
    let registry = Registry::start();
    let header = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_path("file").unwrap();
        header.set_entry_type(kind);
        header.set_mode(0o644);
        header.set_size(size);
        header.set_cksum();
        Layer { compression: "", content: [header.as_bytes().as_slice(), &vec![b'a'; 2 << 20]].concat() }
    };
    for (layer, reason) in [
        (header(tar::EntryType::Regular, 17 << 30), "it unpacks to more than the limit of 16 GiB"),
        (header(tar::EntryType::GNULongName, 1 << 30), "it is not a whole tar file"),
        (header(tar::EntryType::Regular, 3 << 20), "it is not a whole tar file"),
        (Layer::of([("a/".repeat(3000) + "b", Item::Data(Vec::new()))]), "passes the limit of 4096 bytes"),
    ] {
        let image = registry.publish("app:1", &[Image::sound(ARM64).then(layer)]).await;
        let verdict = verdict(&registry.inspector(), &image, "arm64", &Start::default()).await;
        assert!(verdict.starts_with("not tried: its layer ") && verdict.contains(reason), "{verdict}");
    }
}

#[tokio::test]
async fn a_registry_that_refuses_gives_no_verdict_but_the_reason() {
    let registry = Registry::start();
    let front = Front::before(&registry).await;
    registry.publish("damaged:1", &[Image::sound(ARM64)]).await;
    for (name, reason) in [
        ("absent:1", "does not have it"),
        ("limited:1", "rate limit is reached"),
        ("down:1", "answered 503"),
        ("damaged:1", "cannot be read"),
    ] {
        let verdict = through(&front, &registry, name).await;
        assert!(verdict.starts_with("not tried: ") && verdict.contains(reason), "{verdict}");
    }
    let (inspector, gone) = (registry.inspector(), format!("{}/app:1", registry.address));
    drop(registry);
    let verdict = verdict(&inspector, &gone, "arm64", &Start::default()).await;
    assert!(verdict.starts_with("not tried: cannot reach 127.0.0.1"), "{verdict}");
}
