//! The administrator's way into a cluster, and the harness's own calls to it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use kube::api::{Api, DeleteParams, DynamicObject, Patch, PatchParams, PostParams};
use kube::config::Kubeconfig;
use kube::{Client, Config};
use rustls::pki_types::CertificateDer;
use serde_json::{Value, json};

use crate::observe::Store;
use unkind_core::evidence::Object;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Access {
    /// Straight to the API server: no fault reaches it.
    pub client: Client,
    /// The same, but it hands on a 429, which from the Eviction API is an answer.
    pub client_without_retries: Client,
    pub server: http::Uri,
    pub authority: CertificateDer<'static>,
    kubeconfig: String,
}

impl Access {
    /// Reads the kubeconfig that kind wrote.
    pub async fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))?;
        let mut config = Config::from_custom_kubeconfig(Kubeconfig::from_yaml(&text)?, &Default::default()).await?;
        // kube takes it from HTTPS_PROXY, and the cluster is on this machine.
        config.proxy_url = None;
        let authority = config.root_cert.iter().flatten().next().context("kind's kubeconfig names no authority")?;
        let (server, authority) = (config.cluster_url.clone(), authority.clone().into());
        let client = Client::try_from(config.clone())?;
        config.default_retry = false;
        Ok(Self { client, client_without_retries: Client::try_from(config)?, server, authority, kubeconfig: text })
    }

    /// The same kubeconfig, leading to another server. It keeps kind's layout, which scripts read with grep and sed.
    pub fn kubeconfig_for(&self, server: &str) -> String {
        // The certificate names 127.0.0.1 only when kind's `apiServerAddress` does.
        let name = if self.server.host() == Some("127.0.0.1") { "" } else { "\n    tls-server-name: localhost" };
        self.kubeconfig.replace(self.server.to_string().trim_end_matches('/'), &format!("{server}{name}"))
    }

    /// For changing one object.
    pub fn edit<'a>(&self, store: &Store, object: &'a Object) -> Result<Edit<'a>> {
        let resource = store.resource_of(object).with_context(|| format!("{} is not served", object.kind()))?;
        Ok(Edit { api: resource.client(&self.client, object.namespace()), object })
    }
}

/// The API server's answer to an [`Edit`] that it would not make.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refused {
    pub code: u16,
    message: String,
}

/// Each call has a bound. To all but `create`, an object that is gone is no error.
pub struct Edit<'a> {
    api: Api<DynamicObject>,
    object: &'a Object,
}

impl Edit<'_> {
    pub async fn patch(&self, merge: Value) -> Result<()> {
        self.call("patch", self.api.patch(self.object.name(), &PatchParams::default(), &Patch::Merge(merge))).await
    }

    pub async fn patch_status(&self, status: Value) -> Result<()> {
        // The uid keeps the patch off a successor of the same name.
        let patch = Patch::Merge(json!({"metadata": {"uid": self.object.uid()}, "status": status}));
        self.call("patch", self.api.patch_status(self.object.name(), &PatchParams::default(), &patch)).await
    }

    /// Replaces the whole status, whether or not it is a subresource.
    pub async fn set_status(&self, status: Value) -> Result<()> {
        let change = if status.is_null() {
            json!({"op": "remove", "path": "/status"})
        } else {
            json!({"op": "add", "path": "/status", "value": status})
        };
        let patch = Patch::<()>::Json(serde_json::from_value(json!([change]))?);
        let (name, options) = (self.object.name(), PatchParams::default());
        self.call("restore the status of", async {
            match self.api.patch_status(name, &options, &patch).await {
                Err(kube::Error::Api(status)) if status.is_not_found() => self.api.patch(name, &options, &patch).await,
                outcome => outcome,
            }
        })
        .await
    }

    /// At once: with no grace, and without waiting for dependents.
    pub async fn delete(&self) -> Result<()> {
        self.call("delete", self.api.delete(self.object.name(), &DeleteParams::background().grace_period(0))).await
    }

    pub async fn replace(&self, with: Value) -> Result<()> {
        let with = serde_json::from_value(with)?;
        self.call("replace", self.api.replace(self.object.name(), &PostParams::default(), &with)).await
    }

    pub async fn create(&self, content: Value) -> Result<()> {
        let content = serde_json::from_value(content)?;
        let created = tokio::time::timeout(PATIENCE, self.api.create(&PostParams::default(), &content)).await;
        created?.map(drop).with_context(|| format!("could not create {}", self.object.reference()))
    }

    /// Lets a terminating namespace go.
    pub async fn finalize(&self) -> Result<()> {
        let name = self.object.name();
        let bare: DynamicObject = serde_json::from_value(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}, "spec": {}}),
        )?;
        self.call("finalize", self.api.replace_subresource("finalize", name, &PostParams::default(), &bare)).await
    }

    async fn call<T>(&self, verb: &str, call: impl Future<Output = kube::Result<T>>) -> Result<()> {
        let failed = || format!("could not {verb} {}", self.object.reference());
        match tokio::time::timeout(PATIENCE, call).await.with_context(failed)? {
            Ok(_) => Ok(()),
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            Err(kube::Error::Api(status)) => {
                Err(Refused { code: status.code, message: status.message }).with_context(failed)
            }
            Err(error) => Err(error).with_context(failed),
        }
    }
}
