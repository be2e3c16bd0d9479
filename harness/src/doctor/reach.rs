//! Whether nodes can reach the harness, tried from a small container where they would be.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{DoctorCheck, DoctorStatus};
use crate::claim::Claim;
use crate::cluster::network;
use crate::engine::{Engine, OWNER_LABEL, Unusable};

const NAME: &str = "network";
/// Images with a shell, and with bash or nc.
const USABLE: [&str; 6] = ["busybox", "alpine", "registry", "kindest/node", "debian", "ubuntu"];

pub async fn check(engine: &Engine, node_image: Option<&str>) -> DoctorCheck {
    let Some(image) = image(engine, node_image).await else {
        return DoctorCheck::new(
            NAME,
            DoctorStatus::Skipped,
            "the engine has no image to try from",
            "run `docker pull registry:2`",
        );
    };
    let tried = async {
        let claim = Claim::new(engine)?;
        let check = call(engine, &image, &claim.record().id).await;
        claim.release(engine).await.and(check)
    };
    tried.await.unwrap_or_else(|error| {
        let detail = format!("it could not be tried whether nodes reach the harness: {error:#}");
        DoctorCheck::new(NAME, DoctorStatus::Warning, detail, "run `unkind gc`, and see whether `docker run` works")
    })
}

/// Nothing is pulled.
async fn image(engine: &Engine, node_image: Option<&str>) -> Option<String> {
    if let Some(image) = node_image
        && engine.image_id(image).await.is_ok()
    {
        return Some(image.into());
    }
    let list = engine.docker().args(["images", "--format", "{{.Repository}} {{.ID}}"]).output().await.ok()?;
    let id_of = |name: &&str| list.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    USABLE.iter().find_map(id_of).map(String::from)
}

async fn call(engine: &Engine, image: &str, owner: &str) -> Result<DoctorCheck> {
    let has_kinds = engine.docker().args(["network", "inspect", "kind"]).output().await.is_ok();
    let (network, place) =
        if has_kinds { ("kind", "kind's network") } else { ("bridge", "the default bridge (kind has no network yet)") };
    let start = engine.docker().args(["run", "--detach", "--pull", "never", "--network", network, "--label"]);
    let start = start.arg(format!("{OWNER_LABEL}={owner}")).args(["--entrypoint", "sleep", "--", image, "60"]);
    let container = start.output().await?.trim().to_owned();
    let found = engine.labelled(OWNER_LABEL, owner).await?.pop().and_then(|container| container.network);
    let endpoint = found.context("its container is not running")?;

    let call = |host: String, port: String| {
        let call = engine.docker().args(["exec", &container, "sh", "-c", network::CALL, "sh", &host, &port]);
        call.timeout(Duration::from_secs(30)).output()
    };
    Ok(match network::way_to_harness(endpoint.gateway, call).await? {
        Some((_, host)) => DoctorCheck::new(
            NAME,
            DoctorStatus::Ok,
            format!("a container on {place} reached the harness at {host}"),
            "",
        ),
        None => {
            let Unusable { why, fix } = network::unreachable(engine, endpoint).await;
            DoctorCheck::new(NAME, DoctorStatus::Failed, format!("{why}, as tried from {place}"), fix)
        }
    })
}
