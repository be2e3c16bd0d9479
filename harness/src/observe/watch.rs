//! One watch for each type that the cluster serves, kept in step as CRDs and aggregated APIs come and go.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::{join_all, try_join_all};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Api, DynamicObject, ListParams, TypeMeta};
use kube::runtime::watcher::{self, Event};
use kube::{Client, Resource as _};
use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{Resource, Store};
use unkind_core::evidence::{Object, Problem, is_api_failure};

/// A slowed control plane answers late, but it answers.
const PATIENCE: Duration = Duration::from_secs(60);
/// For types that the software under test serves or converts, which may be broken for good.
const EXTENSION_PATIENCE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(250);
/// Each list takes a socket, beside the one that each watch holds.
const AT_ONCE: usize = 16;

pub struct Observer {
    watches: Arc<Watches>,
    _follower: AbortOnDropHandle<()>,
}

struct Watches {
    client: Client,
    store: Store,
    running: Mutex<RunningWatches>,
}

#[derive(Default)]
struct RunningWatches {
    /// What each APIService serves, by its uid.
    discovered: HashMap<String, Vec<Resource>>,
    watches: HashMap<(String, String), Watch>,
}

struct Watch {
    resource: Arc<Resource>,
    source: ServedBy,
    _task: AbortOnDropHandle<()>,
}

/// Who answers for a type, and so whose fault it is when nobody does.
#[derive(Clone, Copy, PartialEq)]
enum ServedBy {
    BuiltIn,
    /// The API server, by a definition that it may be unable to follow.
    Crd,
    /// An aggregated API, or a CRD with a conversion webhook.
    Extension,
}

impl Observer {
    /// Returns once the store holds every object.
    pub async fn start(client: Client) -> Result<Self> {
        let watches = Arc::new(Watches { client, store: Store::default(), running: Mutex::default() });
        let (_, mut changes) = watches.store.subscribe();
        let follower = watches.clone();
        let follower = tokio::spawn(async move {
            while let Some(change) = changes.recv().await {
                if matches!(change.object.kind(), "CustomResourceDefinition" | "APIService") {
                    // One refresh reads the store, so it serves all that are queued.
                    while changes.try_recv().is_ok() {}
                    follower.refresh().await;
                }
            }
        });
        let observer = Self { watches, _follower: AbortOnDropHandle::new(follower) };
        observer.watches.refresh().await;
        observer.sync().await?;
        Ok(observer)
    }

    pub fn store(&self) -> &Store {
        &self.watches.store
    }

    /// Waits until the store shows all that had happened when this was called.
    ///
    /// A watch lags by a moment, and in that moment an upgraded Deployment still looks rolled out.
    /// A type that the software under test has broken is no error: it is in [`Store::unreadable`].
    pub async fn sync(&self) -> Result<()> {
        let watches = &self.watches;
        try_join_all(catalogues().iter().map(|resource| watches.catch_up(resource, PATIENCE))).await?;
        let syncs = stream::iter(watches.refresh().await).map(|(resource, source)| watches.sync(resource, source));
        let unreadable: Vec<_> = syncs.buffer_unordered(AT_ONCE).boxed().try_collect().await?;
        watches.store.set_unreadable(unreadable.into_iter().flatten().collect());
        Ok(())
    }

    /// The same for the workloads alone. Each type has its own watch, so a pod can arrive before what made it.
    pub async fn sync_workloads(&self) -> Result<()> {
        let resources = self.watches.refresh().await;
        let workloads = resources.iter().filter(|(resource, _)| matches!(&*resource.api.group, "apps" | "batch"));
        try_join_all(workloads.map(|(resource, _)| self.watches.catch_up(resource, PATIENCE))).await.map(drop)
    }
}

/// The two types that say which other types there are.
fn catalogues() -> [Resource; 2] {
    [
        Resource::new("apiregistration.k8s.io", "v1", "APIService", "apiservices"),
        Resource::new("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions"),
    ]
}

impl Watches {
    /// Starts and stops watches to match the store's APIServices and CRDs. Gives each type.
    async fn refresh(&self) -> Vec<(Arc<Resource>, ServedBy)> {
        let mut running = self.running.lock().await;
        let mut services = self.store.of_kind("apiregistration.k8s.io", "APIService");
        services.sort_by_key(|service| service.number("/spec/versionPriority"));
        running.discovered.retain(|uid, _| self.store.get(uid).is_some());
        let unknown = services.iter().filter(|service| !running.discovered.contains_key(service.uid()));
        let found = join_all(unknown.map(|service| self.discover(service))).await;
        running.discovered.extend(found.into_iter().flatten());

        let served = services.iter().flat_map(|service| {
            let resources = running.discovered.get(service.uid()).into_iter().flatten();
            let source = if is_built_in(service) { ServedBy::BuiltIn } else { ServedBy::Extension };
            resources.map(move |resource| (resource.clone(), source))
        });
        let crds = self.store.of_kind("apiextensions.k8s.io", "CustomResourceDefinition");
        let defined = crds.iter().filter_map(|crd| {
            let source =
                if crd.text("/spec/conversion/strategy") == "Webhook" { ServedBy::Extension } else { ServedBy::Crd };
            Some((Resource::of_crd(crd)?, source))
        });
        let wanted: HashMap<_, _> = served
            .chain(defined)
            .chain(catalogues().map(|resource| (resource, ServedBy::BuiltIn)))
            .map(|entry| (entry.0.key(), entry))
            .collect();

        for (_, gone) in running.watches.extract_if(|key, _| !wanted.contains_key(key)) {
            self.store.close(&gone.resource);
        }
        for (key, (resource, source)) in wanted {
            if running.watches.get(&key).is_none_or(|watch| *watch.resource != resource || watch.source != source) {
                let resource = Arc::new(resource);
                self.store.open(&resource);
                let task = tokio::spawn(watch(resource.client(&self.client, ""), resource.clone(), self.store.clone()));
                running.watches.insert(key, Watch { resource, source, _task: AbortOnDropHandle::new(task) });
            }
        }
        running.watches.values().map(|watch| (watch.resource.clone(), watch.source)).collect()
    }

    /// `None` for a CRD's group, whose types the CRDs give sooner, and for a service that does not answer yet.
    async fn discover(&self, service: &Object) -> Option<(String, Vec<Resource>)> {
        let available = service.condition("Available").is_some_and(|condition| condition["status"] == "True");
        let patience = match is_built_in(service) {
            true => PATIENCE,
            false if available && service["spec"]["service"].is_object() => EXTENSION_PATIENCE,
            false => return None,
        };
        let list = async {
            match (service.text("/spec/group"), service.text("/spec/version")) {
                ("", version) => self.client.list_core_api_resources(version).await,
                (group, version) => self.client.list_api_group_resources(&format!("{group}/{version}")).await,
            }
        };
        Some((service.uid().into(), Resource::of_list(timeout(patience, list).await.ok()?.ok()?)))
    }

    /// Gives a problem for a custom type that cannot be read, and an error when the cluster or the machine is at fault.
    async fn sync(&self, resource: Arc<Resource>, source: ServedBy) -> Result<Option<Problem>> {
        let patience = if source == ServedBy::Extension { EXTENSION_PATIENCE } else { PATIENCE };
        let mut outcome = self.catch_up(&resource, patience).await;
        if source == ServedBy::Extension && outcome.as_ref().is_err_and(|error| error.is::<Behind>()) {
            // An aggregated API need not keep to the API server's resource versions, but its list is true.
            outcome = self.copy(&resource).await;
        }
        let Err(error) = outcome else { return Ok(None) };
        let why = match (source, error.downcast_ref::<kube::Error>()) {
            (ServedBy::BuiltIn, _) => return Err(error),
            (_, Some(kube::Error::Api(status))) if is_api_failure(Some(status.code)) => status.message.clone(),
            // Its definition is only just there or only just gone, or it is not meant to be listed.
            (_, Some(kube::Error::Api(_))) => return Ok(None),
            (ServedBy::Extension, None | Some(kube::Error::SerdeError(_))) => "no usable answer came".into(),
            _ => return Err(error),
        };
        let message = format!("{}.{} cannot be listed: {why}", resource.api.plural, resource.api.group);
        Ok(Some(Problem::without_object(message)))
    }

    async fn catch_up(&self, resource: &Resource, patience: Duration) -> Result<()> {
        let plural = &resource.api.plural;
        let request = kube::core::Request::new(DynamicObject::url_path(&resource.api, None));
        let list = self.client.request::<Listing>(request.list_metadata(&ListParams::default())?);
        let list = timeout(patience, list).await.with_context(|| format!("the API server did not list {plural}"))?;
        let list = list.with_context(|| format!("could not list {plural}"))?;
        let items = list.items.into_iter().flatten().map(|item| item.metadata);
        let listed = items.filter(|item| !item.uid.is_empty()).map(|item| (item.uid.clone(), item.version())).collect();
        let done = || self.store.has_caught_up(resource, list.metadata.version(), &listed);
        ensure!(self.store.until(patience, done).await, Behind(plural.clone()));
        Ok(())
    }

    async fn copy(&self, resource: &Resource) -> Result<()> {
        let list =
            timeout(EXTENSION_PATIENCE, resource.client(&self.client, "").list(&ListParams::default())).await??;
        self.store.replace(resource, list.into_iter().filter_map(|object| typed(resource, object)).collect());
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the watch of {0} has fallen behind the API server")]
struct Behind(String);

/// The items of a list come without their type.
fn typed(resource: &Resource, mut object: DynamicObject) -> Option<Object> {
    object.types = Some(TypeMeta { api_version: resource.api.api_version.clone(), kind: resource.api.kind.clone() });
    serde_json::to_value(object).ok().map(Object::from).filter(|object| !object.uid().is_empty())
}

fn is_built_in(service: &Object) -> bool {
    service["metadata"]["labels"]["kube-aggregator.kubernetes.io/automanaged"] == "onstart"
}

async fn watch(api: Api<DynamicObject>, resource: Arc<Resource>, store: Store) {
    let plain = |object| typed(&resource, object);
    let mut events = std::pin::pin!(watcher::watcher(api, watcher::Config::default()));
    let mut listed = Vec::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(object)) => listed.extend(plain(object)),
            Ok(Event::InitDone) => store.replace(&resource, std::mem::take(&mut listed)),
            Ok(Event::Apply(object)) => {
                plain(object).into_iter().for_each(|object| store.put(&resource, object, false))
            }
            Ok(Event::Delete(object)) => {
                plain(object).into_iter().for_each(|object| store.put(&resource, object, true))
            }
            // The watcher resumes by itself. A watch that stays broken shows in `sync`.
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

/// The little that `catch_up` reads of a list.
#[derive(Deserialize)]
struct Listing {
    metadata: Stamp,
    items: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct Item {
    metadata: Stamp,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stamp {
    uid: String,
    resource_version: String,
}

impl Stamp {
    fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or_default()
    }
}
