//! The Docker engine that holds the nodes and the registry.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use crate::program::{self, Program};

/// On each container that the harness starts itself. Its value names the claim that owns the container.
pub const OWNER_LABEL: &str = "io.unkind.owner";

const DEFAULT_HOST: &str = "unix:///var/run/docker.sock";

#[derive(Debug, Clone)]
pub struct Engine {
    /// The engine's socket, from `DOCKER_HOST` or the Docker context.
    pub host: String,
    /// `amd64` or `arm64`.
    pub arch: String,
    /// What `docker info` says.
    pub info: Value,
}

impl Engine {
    /// Finds the engine that the `docker` command uses, and refuses one that cannot work.
    pub async fn connect() -> Result<Self> {
        let ask = |args: &[&str]| Program::new("docker").args(args).timeout(Duration::from_secs(15)).output();
        let (host, info) = tokio::join!(
            ask(&["context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]),
            ask(&["info", "--format", "{{json .}}"]),
        );
        if info.as_ref().is_err_and(program::is_missing) {
            bail!("Docker is not installed: install it from https://docs.docker.com/get-docker/ and run this again");
        }
        let info: Value = info.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let host = host.map(|host| host.trim().to_owned());
        if let Some(reason) = refusal(host.as_deref().unwrap_or(DEFAULT_HOST), &info) {
            bail!(reason);
        }
        let host = host.context("the Docker context is not usable: choose one from `docker context ls`")?;
        let arch = match info["Architecture"].as_str().unwrap_or_default() {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => other,
        };
        Ok(Self { host, arch: arch.into(), info })
    }

    /// Makes `DOCKER_HOST` name this engine, by starting the process anew if it does not.
    ///
    /// testcontainers reads that variable and knows nothing of contexts, and a running program with threads
    /// cannot safely change its own environment.
    pub fn export(&self) -> Result<()> {
        let current = std::env::var("DOCKER_HOST").ok().filter(|host| !host.is_empty());
        if current.as_deref().unwrap_or(DEFAULT_HOST) == self.host {
            return Ok(());
        }
        let mut again = std::process::Command::new(std::env::current_exe()?);
        again.args(std::env::args_os().skip(1)).env("DOCKER_HOST", &self.host).env_remove("DOCKER_CONTEXT");
        Err(anyhow!(again.exec()).context("could not start again with DOCKER_HOST set"))
    }

    pub fn docker(&self) -> Program {
        Program::new("docker").env("DOCKER_HOST", &self.host)
    }

    /// The ids of all containers, running or not, that carry a label.
    pub async fn labelled(&self, label: &str, value: &str) -> Result<Vec<String>> {
        let list = self.docker().args(["ps", "--all", "--quiet", "--no-trunc", "--filter"]);
        let ids = list.arg(format!("label={label}={value}")).timeout(Duration::from_secs(10)).output().await?;
        Ok(ids.lines().map(String::from).collect())
    }

    /// What `docker inspect` says of each container.
    pub async fn inspect(&self, containers: &[String]) -> Result<Vec<Value>> {
        if containers.is_empty() {
            return Ok(Vec::new());
        }
        let inspect = self.docker().args(["container", "inspect"]).args(containers);
        Ok(serde_json::from_str(&inspect.timeout(Duration::from_secs(10)).output().await?)?)
    }
}

/// Why this engine cannot be used, in one sentence that says what to do.
fn refusal(host: &str, info: &Value) -> Option<String> {
    let rootless = |option: &Value| option.as_str().is_some_and(|option| option.contains("name=rootless"));
    let local = ["unix://", "tcp://127.0.0.1:", "tcp://localhost:"].iter().any(|start| host.starts_with(start));
    Some(if !local {
        format!("the Docker engine at {host} is remote, so its nodes could not reach the harness: use a local one")
    } else if info.get("host").is_some() || host.contains("podman") {
        "Podman is not supported: point DOCKER_HOST, or the Docker context, at a Docker engine".into()
    } else if info["ServerVersion"].as_str().unwrap_or_default().is_empty() {
        format!("no Docker engine answers at {host}: start Docker, and check that `docker info` works for this user")
    } else if info["SecurityOptions"].as_array().is_some_and(|options| options.iter().any(rootless)) {
        "rootless Docker is not supported, as its nodes cannot reach the harness: use a rootful engine".into()
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_engine_that_cannot_work_is_refused_by_name() {
        let working = json!({"ServerVersion": "28.2.2", "SecurityOptions": ["name=seccomp,profile=builtin"]});
        let rootless = json!({"ServerVersion": "28.2.2", "SecurityOptions": ["name=rootless"]});
        assert_eq!(refusal(DEFAULT_HOST, &working), None);
        for (host, info, word) in [
            ("ssh://builder", &working, "remote"),
            ("tcp://builder:2376", &working, "remote"),
            ("unix:///run/podman/podman.sock", &working, "Podman"),
            (DEFAULT_HOST, &json!({"host": {"arch": "amd64"}}), "Podman"),
            (DEFAULT_HOST, &rootless, "rootless"),
            (DEFAULT_HOST, &Value::Null, "start Docker"),
        ] {
            assert!(refusal(host, info).unwrap().contains(word), "{host} {info}");
        }
    }
}
