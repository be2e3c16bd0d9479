//! The Docker engine that holds the nodes and the registry.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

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
    creations: TaskTracker,
}

/// Why an engine cannot be used, and what to do.
#[derive(Debug, thiserror::Error)]
#[error("{why}: {fix}")]
pub struct Unusable {
    pub why: String,
    pub fix: &'static str,
}

impl Engine {
    /// Finds the engine that the `docker` command uses, and refuses one that cannot work.
    pub async fn connect() -> Result<Self> {
        let ask = async |args: &[&str]| match Program::new("docker")
            .args(args)
            .timeout(Duration::from_secs(15))
            .output()
            .await
        {
            Err(error) if program::is_missing(&error) => Err(Unusable {
                why: "Docker is not installed".into(),
                fix: "install it from https://docs.docker.com/get-docker/ and run this again",
            }),
            answer => Ok(answer.ok()),
        };
        // Settled before the engine is asked anything, so that a remote one is refused without a connection.
        let host = match std::env::var("DOCKER_HOST").ok().filter(|host| !host.is_empty()) {
            Some(host) => Some(host),
            None => ask(&["context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]).await?,
        };
        let why = "the Docker context is not usable".into();
        let host = host.ok_or(Unusable { why, fix: "choose one from `docker context ls`" })?.trim().to_owned();
        check_address(&host)?;
        let info = ask(&["info", "--format", "{{json .}}"]).await?;
        let info: Value = info.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        check_kind(&host, &info)?;
        let arch = go_arch(info["Architecture"].as_str().unwrap_or_default());
        let creations = TaskTracker::new();
        // A closed tracker still takes tasks, and only a closed one can be waited for.
        creations.close();
        Ok(Self { host, arch: arch.into(), info, creations })
    }

    /// False when it is in a virtual machine, whose limits and disk cannot be read from here.
    pub fn is_on_this_machine(&self) -> bool {
        self.info["KernelVersion"].as_str() == rustix::system::uname().release().to_str().ok()
            && self.info["OperatingSystem"] != "Docker Desktop"
    }

    /// Runs a request that makes a container, even if the caller is dropped. The engine finishes such a request
    /// whether or not anyone waits, and lists the container only then.
    pub fn create<T: Send + 'static>(&self, request: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.creations.spawn(request)
    }

    /// Ends when no [`Engine::create`] is under way.
    pub async fn created(&self) {
        self.creations.wait().await;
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

/// An engine, and some images, give the kernel's name for an architecture. Nodes give Go's.
pub fn go_arch(name: &str) -> &str {
    match name {
        "x86_64" | "x86-64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

const USE_ANOTHER: &str = "choose a local, rootful Docker engine with `docker context use NAME` or DOCKER_HOST";

fn check_address(host: &str) -> Result<(), Unusable> {
    if ["unix://", "tcp://127.0.0.1:", "tcp://localhost:"].iter().any(|start| host.starts_with(start)) {
        return Ok(());
    }
    let why = format!("the Docker engine at {host} is remote, so its nodes could not reach the harness");
    Err(Unusable { why, fix: USE_ANOTHER })
}

fn check_kind(host: &str, info: &Value) -> Result<(), Unusable> {
    let rootless = |option: &Value| option.as_str().is_some_and(|option| option.contains("name=rootless"));
    let (why, fix) = if info.get("host").is_some() || host.contains("podman") {
        ("Podman is not supported".into(), USE_ANOTHER)
    } else if info["ServerVersion"].as_str().unwrap_or_default().is_empty() {
        let fix = "start Docker (`sudo systemctl start docker`), and check that `docker info` works for this user";
        (format!("no Docker engine answers at {host}"), fix)
    } else if info["SecurityOptions"].as_array().is_some_and(|options| options.iter().any(rootless)) {
        ("rootless Docker is not supported, as its nodes cannot reach the harness".into(), USE_ANOTHER)
    } else {
        return Ok(());
    };
    Err(Unusable { why, fix })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_architecture_gets_the_name_that_nodes_give_it() {
        assert_eq!(["x86_64", "x86-64", "aarch64", "s390x"].map(go_arch), ["amd64", "amd64", "arm64", "s390x"]);
    }

    #[test]
    fn an_engine_that_cannot_work_is_refused_by_name() {
        let working = json!({"ServerVersion": "28.2.2", "SecurityOptions": ["name=seccomp,profile=builtin"]});
        let rootless = json!({"ServerVersion": "28.2.2", "SecurityOptions": ["name=rootless"]});
        let refusal =
            |host, info: &Value| check_address(host).and(check_kind(host, info)).err().map(|it| it.to_string());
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
