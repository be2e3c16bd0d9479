//! Which entry of an image a node takes, and when there is none.

use serde_json::json;
use unkind_core::platform::image::Start;

use crate::debian::{AMD64, ARM64};
use crate::image::{Image, Layer};
use crate::registry::{Format, Registry};
use crate::verdict;

/// On amd64 and on arm64.
async fn verdicts(registry: &Registry, image: &str) -> [String; 2] {
    let (inspector, start) = (registry.inspector(), Start::default());
    [verdict(&inspector, image, "amd64", &start).await, verdict(&inspector, image, "arm64", &start).await]
}

#[tokio::test]
async fn an_index_needs_an_entry_and_a_digest_must_pin_the_index() {
    let registry = Registry::start();
    let app = format!("{}/app", registry.address);
    for format in [Format::Oci, Format::Docker] {
        let amd64 = registry.entry("app", &Image::sound(AMD64), format).await;
        let arm64 = registry.entry("app", &Image::sound(ARM64), format).await;
        let both = registry.index("app", Some("both"), &[amd64.clone(), arm64.clone()], format).await;
        registry.index("app", Some("one"), std::slice::from_ref(&amd64), format).await;
        let pinned = |entry: &serde_json::Value| format!("{app}:both@{}", entry["digest"].as_str().unwrap());
        for (image, expected) in [
            (format!("{app}:both"), ["sound", "sound"]),
            (format!("{app}:one"), ["sound", "no-entry"]),
            (pinned(&both), ["sound", "sound"]),
            (pinned(&amd64), ["sound", "pinned-digest"]),
            (pinned(&arm64), ["pinned-digest", "sound"]),
        ] {
            assert_eq!(verdicts(&registry, &image).await, expected, "{image}");
        }
    }
}

#[tokio::test]
async fn a_lone_manifest_is_for_the_platform_of_its_program() {
    let registry = Registry::start();
    let data_only = Image { layers: Vec::new(), process: json!(null), ..Image::sound(AMD64) };
    for (image, expected) in [
        (Image::sound(AMD64), ["sound", "no-entry"]),
        (Image::sound(ARM64), ["no-entry", "sound"]),
        (Image::sound(ARM64).labelled("linux/amd64"), ["foreign-program", "wrong-label"]),
        (data_only, ["sound", "no-entry"]),
    ] {
        assert_eq!(verdicts(&registry, &registry.publish_alone("app:1", &image).await).await, expected);
    }
}

#[tokio::test]
async fn variants_and_systems_match_as_in_containerd() {
    let registry = Registry::start();
    let empty = |platform: &str| Image { layers: Vec::new(), process: json!({}), platform: platform.into() };
    let broken = Image::with(ARM64, [("app", AMD64.hello())]);
    for (images, expected) in [
        (vec![empty("linux/amd64/v1"), empty("linux/arm64/v8")], ["sound", "sound"]),
        (vec![empty("linux/x86_64"), empty("linux/aarch64")], ["sound", "sound"]),
        (vec![empty("linux/amd64/v3"), empty("linux/arm64/v9")], ["no-entry", "no-entry"]),
        (vec![empty("windows/amd64"), empty("darwin/arm64")], ["no-entry", "no-entry"]),
        (vec![empty("linux/386"), empty("linux/arm/v7")], ["sound", "32-bit"]),
        (vec![empty("linux/arm/v7"), broken, empty("linux/arm64")], ["no-entry", "foreign-program"]),
    ] {
        let labels: Vec<_> = images.iter().map(|image| image.platform.clone()).collect();
        assert_eq!(verdicts(&registry, &registry.publish("app:1", &images).await).await, expected, "{labels:?}");
    }
}

#[tokio::test]
async fn an_attestation_is_no_entry_and_a_chart_is_no_image() {
    let registry = Registry::start();
    let statement = Image { layers: vec![Layer::of([("a", ARM64.hello())])], ..Image::sound(ARM64) };
    let image = registry.publish("app:1", &[Image::sound(AMD64), statement.labelled("unknown/unknown")]).await;
    assert_eq!(verdicts(&registry, &image).await, ["sound", "no-entry"]);

    let config = registry.blob("chart", "application/vnd.cncf.helm.config.v1+json", "{}".into()).await;
    let media_type = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({"schemaVersion": 2, "mediaType": media_type, "config": config, "layers": []});
    registry.document("chart", Some("1"), &manifest).await;
    assert_eq!(verdicts(&registry, &format!("{}/chart:1", registry.address)).await, ["no image", "no image"]);
}

#[tokio::test]
async fn an_entry_that_names_no_platform_is_known_by_its_config_or_its_own_entries() {
    let registry = Registry::start();
    let image = format!("{}/app:1", registry.address);
    let mut entry = registry.entry("app", &Image::sound(ARM64), Format::Oci).await;
    let inner = registry.index("app", None, std::slice::from_ref(&entry), Format::Oci).await;
    entry.as_object_mut().unwrap().remove("platform");
    for unlabelled in [entry, inner] {
        registry.index("app", Some("1"), &[unlabelled], Format::Oci).await;
        assert_eq!(verdicts(&registry, &image).await, ["no-entry", "sound"]);
    }
}
