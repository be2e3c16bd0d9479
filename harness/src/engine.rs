//! The Docker engine that holds the nodes and the registry.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bollard::Docker;
use bollard::models::{ContainerSummary, ContainerUpdateBody};
use bollard::query_parameters::{ListContainersOptionsBuilder, RemoveContainerOptionsBuilder};
use futures::StreamExt;
use ipnet::Ipv4Net;
use jiff::Timestamp;
use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use crate::program::{self, Program};

/// On each container that the harness starts itself. Its value names the claim that owns the container.
pub const OWNER_LABEL: &str = "io.unkind.owner";

const DEFAULT_HOST: &str = "unix:///var/run/docker.sock";
const TO_READ: Duration = Duration::from_secs(10);
const TO_CHANGE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Engine {
    /// The engine's socket, from `DOCKER_HOST` or the Docker context.
    pub host: String,
    /// `amd64` or `arm64`.
    pub arch: String,
    /// What `docker info` says.
    pub info: Value,
    api: Docker,
    under_way: TaskTracker,
}

#[derive(Debug, Clone)]
pub struct EngineContainer {
    pub id: String,
    pub name: String,
    /// Rounded down to a second.
    pub created: Timestamp,
    /// On the network that it was started with. `None` unless it is running.
    pub network: Option<Endpoint>,
}

#[derive(Debug, Clone, Copy)]
pub struct Endpoint {
    pub address: Ipv4Net,
    pub gateway: Ipv4Addr,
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
        // Each call sets its own bound: bollard's covers only the headers of an answer.
        let api = Docker::connect_with_host(&host)?.with_timeout(Duration::MAX);
        let under_way = TaskTracker::new();
        // A closed tracker still takes tasks, and only a closed one can be waited for.
        under_way.close();
        Ok(Self { host, arch: arch.into(), info, api, under_way })
    }

    /// False when it is in a virtual machine, whose limits and disk cannot be read from here.
    pub fn is_on_this_machine(&self) -> bool {
        self.info["KernelVersion"].as_str() == rustix::system::uname().release().to_str().ok()
            && self.info["OperatingSystem"] != "Docker Desktop"
    }

    /// Runs a request that makes a container, even if the caller is dropped. The engine finishes such a request
    /// whether or not anyone waits, and lists the container only then.
    pub fn create<T: Send + 'static>(&self, request: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        self.under_way.spawn(request)
    }

    /// Drops a container of testcontainers on another thread. Its destructor removes it, and blocks until the
    /// engine answers, which a frozen engine never does.
    pub fn discard(&self, container: impl Send + 'static) {
        self.under_way.spawn_blocking(move || drop(container));
    }

    /// Ends when no [`Engine::create`] or [`Engine::discard`] is under way.
    pub async fn settled(&self) {
        self.under_way.wait().await;
    }

    /// Makes `DOCKER_HOST` name this engine, by starting the process anew if it does not.
    ///
    /// testcontainers knows nothing of contexts and takes no client or address from its caller. It reads only
    /// that variable, which a running program cannot set without `unsafe`.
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

    /// All containers, running or not, that carry a label.
    pub async fn labelled(&self, label: &str, value: &str) -> Result<Vec<EngineContainer>> {
        let filters = HashMap::from([("label", vec![format!("{label}={value}")])]);
        let options = ListContainersOptionsBuilder::new().all(true).filters(&filters).build();
        let listed = call("list containers", TO_READ, self.api.list_containers(Some(options))).await?;
        Ok(listed.into_iter().map(EngineContainer::from).collect())
    }

    pub async fn image_id(&self, name: &str) -> Result<String> {
        Ok(call(&format!("find the image {name}"), TO_CHANGE, self.api.inspect_image(name))
            .await?
            .id
            .unwrap_or_default())
    }

    /// The name and the id that a container's image had when it was made.
    pub async fn image_of(&self, container: &str) -> Result<(String, String)> {
        let found = call("inspect a container", TO_READ, self.api.inspect_container(container, None)).await?;
        found.config.and_then(|config| config.image).zip(found.image).context("a container has no image")
    }

    /// In microseconds. A quota of -1 is no limit.
    pub async fn set_cpu_quota(&self, container: &str, period: i64, quota: i64) -> Result<()> {
        let update = ContainerUpdateBody { cpu_period: Some(period), cpu_quota: Some(quota), ..Default::default() };
        call(&format!("set the CPU quota of {container}"), TO_CHANGE, self.api.update_container(container, update))
            .await
    }

    /// Ends when the container stops, with its exit code.
    pub async fn wait(&self, container: &str) -> Result<i64> {
        match self.api.wait_container(container, None).next().await.context("the engine hung up")? {
            Err(bollard::errors::Error::DockerContainerWaitError { code, .. }) => Ok(code),
            answer => Ok(answer?.status_code),
        }
    }

    /// With its volumes, even if it is running.
    pub async fn remove(&self, container: &EngineContainer) -> Result<()> {
        let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
        call(&format!("remove {}", container.name), TO_CHANGE, self.api.remove_container(&container.id, Some(options)))
            .await
    }
}

async fn call<T>(
    what: &str,
    within: Duration,
    request: impl Future<Output = Result<T, bollard::errors::Error>>,
) -> Result<T> {
    let answer = tokio::time::timeout(within, request).await;
    answer
        .with_context(|| format!("Docker did not {what} in time"))?
        .with_context(|| format!("Docker could not {what}"))
}

impl From<ContainerSummary> for EngineContainer {
    fn from(listed: ContainerSummary) -> Self {
        let endpoint = || {
            let mode = listed.host_config?.network_mode?;
            let settings = listed.network_settings?.networks?.remove(&mode)?;
            let address = format!("{}/{}", settings.ip_address?, settings.ip_prefix_len?).parse().ok()?;
            Some(Endpoint { address, gateway: settings.gateway?.parse().ok()? })
        };
        Self {
            id: listed.id.unwrap_or_default(),
            name: listed.names.into_iter().flatten().next().unwrap_or_default().trim_start_matches('/').into(),
            created: listed.created.and_then(|second| Timestamp::from_second(second).ok()).unwrap_or_default(),
            network: endpoint(),
        }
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
            |host, info: &Value| check_address(host).and(check_kind(host, info)).err().map(|error| error.to_string());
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
