//! Making a cluster with `kind`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::claim::{self, CLUSTER_LABEL, Claim};
use crate::engine::Engine;
use crate::processes;
use crate::program::{self, Program};
use crate::suite::KindConfig;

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

/// A name that is taken is refused before it is claimed, so that nothing can mistake that cluster for ours.
pub async fn claim(engine: &Engine, name: Option<&str>) -> Result<Claim> {
    let name = name.map_or_else(|| format!("unkind-{}", claim::unique()), String::from);
    ensure!(
        engine.labelled(CLUSTER_LABEL, &name).await?.is_empty(),
        "a kind cluster named {name} already exists, and this run did not make it: \
         choose another `cluster.name`, or remove it with `kind delete cluster --name {name}`"
    );
    Claim::new(engine, Some(&name))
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
    let created = Program::new("kind")
        .args(["create", "cluster", "--retain", "--config", "-", "--name", &name, "--kubeconfig"])
        .arg(kubeconfig(claim))
        .args(image.iter().flat_map(|image| ["--image", image]))
        .env("KIND_EXPERIMENTAL_PROVIDER", "docker")
        .env(processes::MARK, &claim.record().id)
        .folder(folder)
        .input(patched(&config.document).to_string())
        .timeout(claim::CREATION)
        .output()
        .await;
    if created.as_ref().is_err_and(|error| error.to_string().contains("already exist for a cluster with the name")) {
        // Someone else took the name a moment ago, so no container that bears it is ours.
        claim.update(|record| record.cluster = None)?;
        return created.map(drop);
    }
    let nodes = claim.containers(engine).await;
    created?;
    let nodes = nodes?;
    claim.update(|record| record.nodes = nodes)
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
