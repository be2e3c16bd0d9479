//! The platform check against a real registry on loopback, with Debian's programs for arm64 and amd64.
//! `tests/with-tools test` provides both.
#![cfg(target_os = "linux")]

mod commands;
mod debian;
mod files;
mod front;
mod image;
mod indexes;
mod on_a_node;
mod reading;
mod registry;
mod twins;

use unkind::images::Catalog;
use unkind::platform::Inspector;
use unkind_core::platform::image::Start;
use unkind_core::platform::{Judgement, Platform, Question};

/// `sound`, the kinds of its defects, or why it was not checked.
async fn verdict(inspector: &Inspector, image: &str, platform: &str, start: &Start) -> String {
    let platform: Platform = platform.parse().unwrap();
    let question = Question { image: unkind_core::image::full_name(image), platform, start: Some(start.clone()) };
    match inspector.answer(&question, &Catalog::default()).await {
        Judgement::Judged(defects) if defects.is_empty() => "sound".into(),
        Judgement::Judged(defects) => {
            defects.iter().map(|defect| defect.kind.to_string()).collect::<Vec<_>>().join(" ")
        }
        Judgement::NotAnImage => "no image".into(),
        Judgement::Unchecked(why) => format!("not tried: {why}"),
    }
}
