//! Making a cluster with `kind`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::claim::{CLUSTER_LABEL, Claim};
use crate::engine::Engine;
use crate::processes;
use crate::program::{self, Program};
use unkind_core::suite::KindConfig;

const CREATION: Duration = Duration::from_secs(600);

/// Node images from before kind 0.27 read `certs.d` only when told to.
const HOSTS_PATCH: &str =
    "[plugins.\"io.containerd.grpc.v1.cri\".registry]\n  config_path = \"/etc/containerd/certs.d\"\n";

/// What `kind version` says.
pub async fn version() -> Result<String> {
    match Program::new("kind").arg("version").output().await {
        Err(error) if program::is_missing(&error) => {
            bail!(
                "kind is not on PATH: install it from https://kind.sigs.k8s.io/docs/user/quick-start/ and run this again"
            )
        }
        version => Ok(version?.trim().into()),
    }
}

/// The administrator's kubeconfig, which leads straight to the API server.
pub fn kubeconfig(claim: &Claim) -> PathBuf {
    claim.folder().join("kubeconfig")
}

/// Relative paths in the config start at `folder`. Nodes that fail are left for their logs: the claim removes them.
pub async fn create(
    engine: &Engine,
    claim: &mut Claim,
    config: &KindConfig,
    image: Option<&str>,
    folder: &Path,
) -> Result<()> {
    let name = claim.record().cluster.clone().context("the claim is not for a cluster")?;
    let creating = Program::new("kind")
        .args(["create", "cluster", "--retain", "--config", "-", "--name", &name, "--kubeconfig"])
        .arg(kubeconfig(claim))
        .args(image.iter().flat_map(|image| ["--image", image]))
        .env("KIND_EXPERIMENTAL_PROVIDER", "docker")
        .env(processes::MARK, &claim.record().id)
        .folder(folder)
        .input(patched(&config.document).to_string())
        .timeout(CREATION)
        .spare_children()
        .output();
    // Should the run be killed here, this tells its nodes from those of a later cluster of the same name.
    let keep_time = async {
        loop {
            claim.update(|record| record.creating_at = Some(jiff::Timestamp::now()))?;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let created = tokio::select! {
        biased;
        failed = keep_time => failed,
        created = creating => created,
    };
    if created.as_ref().is_err_and(|error| error.to_string().contains("already exist for a cluster with the name")) {
        // Someone else took the name a moment ago, so no container that bears it is ours.
        claim.update(|record| record.cluster = None)?;
        return created.map(drop);
    }
    created?;
    let nodes = engine.labelled(CLUSTER_LABEL, &name).await?;
    claim.update(|record| record.nodes = nodes.into_iter().map(|node| node.id).collect())
}

fn patched(config: &Value) -> Value {
    let mut config = config.clone();
    let mut patches = config["containerdConfigPatches"].as_array().cloned().unwrap_or_default();
    // containerd refuses to start with both `config_path` and the older `mirrors`.
    if !patches.iter().any(|patch| patch.as_str().is_some_and(|patch| patch.contains("registry.mirrors"))) {
        patches.insert(0, HOSTS_PATCH.into());
        config["containerdConfigPatches"] = patches.into();
    }
    config
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_users_own_containerd_patches_win() {
        let own = json!({"containerdConfigPatches": ["[debug]"]});
        assert_eq!(patched(&own)["containerdConfigPatches"], json!([HOSTS_PATCH, "[debug]"]));
        let mirrors = json!({"containerdConfigPatches": ["[plugins.cri.registry.mirrors.\"a\"]"]});
        assert_eq!(patched(&mirrors), mirrors);
    }
}
