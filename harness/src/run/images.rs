//! The suite's images, on offer to the nodes.

use std::time::Duration;

use anyhow::Result;

use crate::engine::Engine;
use crate::images::{Catalog, Registry};
use unkind_core::suite::Image;

const REGISTRY_POLL: Duration = Duration::from_secs(2);

/// The registry, and what was last published to it.
#[derive(Default)]
pub struct Images {
    registry: Option<Registry>,
    published: Option<(Vec<Image>, Catalog)>,
}

impl Images {
    pub async fn publish(&mut self, engine: &Engine, owner: &str, images: &[Image]) -> Result<Catalog> {
        if !self.is_alive().await {
            *self = Self::default();
        }
        if let Some((_, catalog)) = self.published.as_ref().filter(|(published, _)| published == images) {
            return Ok(catalog.clone());
        }
        if images.is_empty() {
            return Ok(Catalog::default());
        }
        let registry = match &mut self.registry {
            Some(registry) => registry,
            none => none.insert(Registry::start(engine, owner).await?),
        };
        let catalog = registry.publish(images).await?;
        self.published = Some((images.to_vec(), catalog.clone()));
        Ok(catalog)
    }

    pub async fn is_alive(&self) -> bool {
        match &self.registry {
            Some(registry) => registry.alive().await,
            None => true,
        }
    }

    /// Ends when the registry no longer answers.
    pub async fn lost(&self) {
        while self.is_alive().await {
            tokio::time::sleep(REGISTRY_POLL).await;
        }
    }
}
