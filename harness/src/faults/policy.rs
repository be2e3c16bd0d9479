//! An admission policy by which a fault keeps one of Kubernetes' own components from a write.

use std::time::Duration;

use anyhow::{Context, Result};
use kube::api::{Api, DeleteParams, DynamicObject, PostParams};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::observe::Resource;
use unkind_core::evidence::Object;

const GROUP: &str = "admissionregistration.k8s.io";
const PREFIX: &str = "unkind-fault-";
/// The API server takes up a new policy about once a second.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(100);

pub struct Policy {
    name: String,
    apis: [Api<DynamicObject>; 2],
}

/// Whether a fault made this object, which is then no part of what the steps did.
pub fn is_a_faults_own(object: &Object) -> bool {
    object.group() == GROUP && object.name().starts_with(PREFIX)
}

impl Policy {
    /// Refuses the updates of a resource for which a CEL `condition` holds. It is in force when this returns.
    pub async fn refuse(cluster: &Cluster, group: &str, resource: &str, condition: &str) -> Result<Self> {
        let name = format!("{PREFIX}{}", crate::claim::unique());
        let api = |resource: Resource| resource.client(&cluster.access.client, "");
        let policies = api(Resource::new(GROUP, "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies"));
        let bindings =
            api(Resource::new(GROUP, "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"));
        let object = |spec: Value| serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec}));
        let rule = |group, resource, operation| json!({"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": [operation]});
        // It also refuses a namespace of its own name, which shows when it has taken effect.
        let refused = format!("request.operation == 'CREATE' ? request.name == '{name}' : ({condition})");
        let policy = json!({
            "matchConstraints": {"resourceRules": [rule(group, resource, "UPDATE"), rule("", "namespaces", "CREATE")]},
            "validations": [{"expression": format!("!({refused})"), "message": "held back by unkind"}],
        });
        let post = PostParams::default();
        policies.create(&post, &object(policy)?).await.context("it needs Kubernetes 1.30 or later")?;
        bindings.create(&post, &object(json!({"policyName": name, "validationActions": ["Deny"]}))?).await?;

        let namespaces = api(Resource::new("", "v1", "Namespace", "namespaces"));
        let (trial, dry_run) = (object(json!({}))?, PostParams { dry_run: true, ..post });
        let in_force = async {
            while namespaces.create(&dry_run, &trial).await.is_ok() {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::time::timeout(PATIENCE, in_force).await.context("the API server does not apply admission policies")?;
        Ok(Self { name, apis: [bindings, policies] })
    }

    pub async fn remove(self) -> Result<()> {
        for api in &self.apis {
            api.delete(&self.name, &DeleteParams::default()).await?;
        }
        Ok(())
    }
}
