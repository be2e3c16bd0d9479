//! The types of object that a cluster serves.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};

use unkind_core::evidence::{Object, ResourceType};

#[derive(Debug, Clone, PartialEq)]
pub struct Resource {
    pub api: ApiResource,
    short_names: Vec<String>,
}

impl Resource {
    pub fn new(group: &str, version: &str, kind: &str, plural: &str) -> Self {
        let api = ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural);
        Self { api, short_names: Vec::new() }
    }

    /// What an established CRD serves. The stored version comes first: reading it needs no conversion webhook.
    pub(super) fn of_crd(crd: &Object) -> Option<Self> {
        crd.condition("Established").filter(|condition| condition["status"] == "True")?;
        let served = crd.list("/spec/versions").iter().filter(|version| version["served"] == true);
        let version = served.max_by_key(|version| version["storage"] == true)?["name"].as_str()?;
        let names = crd.list("/spec/names/shortNames").iter().filter_map(|name| Some(name.as_str()?.into()));
        let (kind, plural) = (crd.text("/spec/names/kind"), crd.text("/spec/names/plural"));
        Some(Self { short_names: names.collect(), ..Self::new(crd.text("/spec/group"), version, kind, plural) })
    }

    /// Those in a discovery document that can be watched.
    pub(super) fn of_list(list: APIResourceList) -> Vec<Self> {
        let (group, version) = list.group_version.split_once('/').unwrap_or(("", &list.group_version));
        // This group is a second view of the core group's Events.
        let wanted = |verbs: &[String]| group != "events.k8s.io" && verbs.iter().any(|verb| verb == "watch");
        list.resources
            .into_iter()
            .filter(|found| !found.name.contains('/') && wanted(&found.verbs))
            .map(|found| Self {
                short_names: found.short_names.unwrap_or_default(),
                ..Self::new(group, version, &found.kind, &found.name)
            })
            .collect()
    }

    pub(super) fn key(&self) -> (String, String) {
        (self.api.group.clone(), self.api.kind.clone())
    }

    pub fn names(&self) -> ResourceType {
        let ApiResource { group, version, kind, plural, .. } = self.api.clone();
        ResourceType { group, version, kind, plural, short_names: self.short_names.clone() }
    }

    /// An empty namespace is all of them, or the cluster's scope.
    pub fn client(&self, client: &Client, namespace: &str) -> Api<DynamicObject> {
        match namespace {
            "" => Api::all_with(client.clone(), &self.api),
            _ => Api::namespaced_with(client.clone(), namespace, &self.api),
        }
    }
}
