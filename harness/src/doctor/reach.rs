//! Whether nodes can reach the harness, tried from a small container where they would be.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::{Check, Status};
use crate::claim::Claim;
use crate::engine::{Endpoint, Engine, OWNER_LABEL};

const NAME: &str = "network";
/// Images with a shell, and with bash or nc.
const USABLE: [&str; 6] = ["busybox", "alpine", "registry", "kindest/node", "debian", "ubuntu"];
const CALL: &str = r#"
if command -v bash; then timeout 5 bash -c ': >"/dev/tcp/$0/$1"' "$0" "$1"; else nc -w 5 "$0" "$1"; fi || true"#;

pub async fn check(engine: &Engine, node_image: Option<&str>) -> Check {
    let Some(image) = image(engine, node_image).await else {
        return Check::new(
            NAME,
            Status::Skipped,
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
        Check::new(NAME, Status::Warning, detail, "run `unkind gc`, and see whether `docker run` works")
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

async fn call(engine: &Engine, image: &str, owner: &str) -> Result<Check> {
    let has_kinds = engine.docker().args(["network", "inspect", "kind"]).output().await.is_ok();
    let (network, place) =
        if has_kinds { ("kind", "kind's network") } else { ("bridge", "the default bridge (kind has no network yet)") };
    let start = engine.docker().args(["run", "--detach", "--pull", "never", "--network", network, "--label"]);
    let start = start.arg(format!("{OWNER_LABEL}={owner}")).args(["--entrypoint", "sleep", "--", image, "60"]);
    let container = start.output().await?.trim().to_owned();
    let found = engine.labelled(OWNER_LABEL, owner).await?.pop().and_then(|container| container.network);
    let Endpoint { address, gateway } = found.context("its container is not running")?;

    // The same two ways as a run's proxies take.
    let (listener, host) = match TcpListener::bind((gateway, 0)).await {
        Ok(listener) => (listener, gateway.to_string()),
        Err(_) if engine.is_on_this_machine() => {
            let detail = format!("nodes cannot reach the harness: their gateway, {gateway}, is no address here");
            let fix = "run unkind on the engine's own network; in a container, that is `docker run --network host`";
            return Ok(Check::new(NAME, Status::Failed, detail, fix));
        }
        Err(_) => (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, "host.docker.internal".into()),
    };
    let port = listener.local_addr()?.port().to_string();
    let call = engine.docker().args(["exec", &container, "sh", "-c", CALL, &host, &port]);
    let reached = tokio::select! {
        accepted = listener.accept() => accepted.is_ok(),
        ended = call.timeout(Duration::from_secs(30)).output() => {
            ended?;
            tokio::time::timeout(Duration::from_secs(1), listener.accept()).await.is_ok_and(|it| it.is_ok())
        }
    };
    let (status, verb) = if reached { (Status::Ok, "reached") } else { (Status::Failed, "could not reach") };
    let subnet = address.trunc();
    let fix = if engine.is_on_this_machine() {
        format!("open the firewall to it, with `sudo iptables -I INPUT -s {subnet} -d {gateway} -j ACCEPT` or the like")
    } else {
        format!("use an engine that relays {host} to this machine, or run unkind on the engine's own machine")
    };
    Ok(Check::new(NAME, status, format!("a container on {place} {verb} the harness at {host}"), &fix))
}
