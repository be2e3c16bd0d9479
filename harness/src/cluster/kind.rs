//! Making a cluster with `kind`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde_json::Value;

use crate::claim::{CLUSTER_LABEL, Claim};
use crate::engine::Engine;
use crate::processes;
use crate::program::{self, Program};
use unkind_core::suite::KindConfig;

const CREATION: Duration = Duration::from_secs(600);

/// Where containerd 2 looks for registry settings unless told otherwise.
const DEFAULT_CONFIG_PATH: &str = "/etc/containerd/certs.d:/etc/docker/certs.d";
static CONFIG_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[^#\n]*\bconfig_path\s*=\s*["']([^"'\n]+)["']"#).expect("the pattern is valid")
});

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

/// Puts the two folders of scripts/registries.sh around the user's own in containerd's `config_path`.
fn patched(config: &Value) -> Value {
    let mut config = config.clone();
    let mut patches = config["containerdConfigPatches"].as_array().cloned().unwrap_or_default();
    let own = patches.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n");
    // containerd refuses to start with both `config_path` and the older `mirrors`.
    if own.lines().any(|line| line.contains("registry.mirrors") && !line.trim_start().starts_with('#')) {
        return config;
    }
    let path = CONFIG_PATH.captures_iter(&own).last().map_or(DEFAULT_CONFIG_PATH, |found| found.extract::<1>().1[0]);
    // containerd 2's other way to pull, the transfer service, reads the list as the name of one folder.
    let ours = format!(
        r#"[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/unkind/first:{path}:/etc/unkind/last"
[plugins."io.containerd.cri.v1.images"]
use_local_image_pull = true
"#
    );
    patches.push(ours.into());
    config["containerdConfigPatches"] = patches.into();
    config
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_users_folders_of_registry_settings_stay_between_ours() {
        for (patch, folders) in [
            ("[debug]", DEFAULT_CONFIG_PATH),
            ("# config_path = '/old'\n# [registry.mirrors]", DEFAULT_CONFIG_PATH),
            ("[plugins.cri.registry]\n  config_path='/own:/too' # both", "/own:/too"),
        ] {
            let patches = &patched(&json!({"containerdConfigPatches": [patch]}))["containerdConfigPatches"];
            assert_eq!(patches[0], patch);
            let path = format!("\"/etc/unkind/first:{folders}:/etc/unkind/last\"");
            assert!(patches[1].as_str().unwrap().contains(&path), "{patches}");
        }
    }

    #[test]
    fn a_config_with_the_older_mirrors_is_left_alone() {
        let mirrors = json!({"containerdConfigPatches": ["[plugins.cri.registry.mirrors.\"a\"]"]});
        assert_eq!(patched(&mirrors), mirrors);
    }
}
