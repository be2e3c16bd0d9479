//! The registry container that holds a suite's `images`.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bollard::models::PortBinding;
use testcontainers::core::IntoContainerPort;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerAsync, GenericImage, ImageExt};
use tokio::time::{sleep, timeout};

use super::catalog::Catalog;
use super::publish::{Publisher, obtain};
use super::store::ImageStore;
use crate::engine::{Engine, OWNER_LABEL};
use unkind_core::{span, suite};

const IMAGE: &str = "registry";
const TAG: &str = "2";
const PORT: u16 = 5000;
const START: Duration = Duration::from_secs(60);
const PROBE: Duration = Duration::from_secs(5);

/// Dropping it removes the container. After a SIGKILL, `gc` finds that by [`OWNER_LABEL`].
pub struct Registry {
    engine: Engine,
    container: Option<ContainerAsync<GenericImage>>,
    store: ImageStore,
    publisher: Publisher,
}

impl Registry {
    pub async fn start(engine: &Engine, owner: &str) -> Result<Self> {
        let started = async {
            // By the CLI, which knows the user's logins and credential helpers.
            obtain(engine, &format!("{IMAGE}:{TAG}")).await?;
            let (copy, owner) = (engine.clone(), owner.to_owned());
            let launched = engine.create(timeout(START, Self::launch(copy, owner)));
            // Bounded here too: a launch that is given up may block in the container's destructor.
            let late = || format!("it did not answer within {}", span::show(START));
            timeout(START, launched).await.with_context(late)??.with_context(late)?
        };
        started.await.with_context(|| format!("could not start the image registry ({IMAGE}:{TAG})"))
    }

    async fn launch(engine: Engine, owner: String) -> Result<Self> {
        // Any local user can connect, so it answers only under a path that they do not know.
        let prefix = format!("/{}/", crate::claim::password());
        let container = GenericImage::new(IMAGE, TAG)
            .with_exposed_port(PORT.tcp())
            .with_platform(format!("linux/{}", engine.arch))
            .with_env_var("REGISTRY_HTTP_PREFIX", &prefix)
            .with_label(OWNER_LABEL, owner)
            .with_host_config_modifier(|config| {
                let loopback = PortBinding { host_ip: Some(Ipv4Addr::LOCALHOST.to_string()), host_port: None };
                config.publish_all_ports = Some(false);
                config.port_bindings = Some(HashMap::from([(format!("{PORT}/tcp"), Some(vec![loopback]))]));
            })
            .start()
            .await?;
        let store = ImageStore::at((Ipv4Addr::LOCALHOST, container.get_host_port_ipv4(PORT).await?).into(), &prefix)?;
        // Its log says that it listens before Docker Desktop forwards the port.
        while !store.answers(PROBE).await {
            if !container.is_running().await? {
                bail!("it exited: {}", String::from_utf8_lossy(&container.stderr_to_vec().await?).trim());
            }
            sleep(Duration::from_millis(25)).await;
        }
        let publisher = Publisher::new(engine.clone(), store.clone());
        Ok(Self { engine, container: Some(container), store, publisher })
    }

    /// Copies in those of `images` that it does not hold yet. The engine's own tags are left as they are.
    pub async fn publish(&self, images: &[suite::Image]) -> Result<Catalog> {
        self.publisher.publish(images).await
    }

    pub async fn alive(&self) -> bool {
        // On a task of its own: while another job's evidence is written, the caller is not polled, and would time out.
        let store = self.store.clone();
        tokio::spawn(async move { store.answers(PROBE).await }).await.unwrap_or(false)
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.engine.discard(self.container.take());
    }
}
