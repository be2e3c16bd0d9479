//! What need not be among the objects: Kubernetes has it, or a controller makes it from one of them.

use super::{Dangling, Missing};
use crate::evidence::{Index, Object, ObjectRef};

/// The kinds from which a controller makes a Secret, and where each names it. It has their own name otherwise.
const SECRET_MAKERS: [(&str, &str, &str); 4] = [
    ("cert-manager.io", "Certificate", "/spec/secretName"),
    ("external-secrets.io", "ExternalSecret", "/spec/target/name"),
    ("bitnami.com", "SealedSecret", "/spec/template/metadata/name"),
    ("secrets-store.csi.x-k8s.io", "SecretProviderClass", "/spec/secretObjects/0/secretName"),
];

pub fn elsewhere(from: &Object, dangling: &Dangling, among: &Index) -> bool {
    match &dangling.missing {
        // A binding may let in an account of other software, such as Prometheus's, that is not installed here.
        Missing::Object(account) if from.kind().ends_with("RoleBinding") && account.kind == "ServiceAccount" => {
            let is_foreign = account.namespace != from.namespace()
                && (account.namespace == "kube-system"
                    || among.in_namespace("", "ServiceAccount", &account.namespace).next().is_none());
            is_built_in(account) || (is_foreign && dangling.near.is_none())
        }
        Missing::Object(secret) if secret.kind == "Secret" => asks_for_a_certificate(from) || is_made(secret, among),
        Missing::Object(object) => is_built_in(object),
        Missing::Key { of, .. } => {
            let holder = among.find("", &of.kind, &of.namespace, &of.name);
            holder.is_some_and(|holder| holder["type"] == "kubernetes.io/service-account-token")
        }
        _ => false,
    }
}

fn is_built_in(object: &ObjectRef) -> bool {
    let name = object.name.as_str();
    match object.kind.as_str() {
        "ServiceAccount" => name == "default",
        "ConfigMap" => name == "kube-root-ca.crt",
        "ClusterRole" => name.starts_with("system:") || ["cluster-admin", "admin", "edit", "view"].contains(&name),
        "Role" => object.namespace == "kube-system" && name == "extension-apiserver-authentication-reader",
        "PriorityClass" => ["system-cluster-critical", "system-node-critical"].contains(&name),
        "Service" => object.namespace == "default" && name == "kubernetes",
        _ => false,
    }
}

fn asks_for_a_certificate(ingress: &Object) -> bool {
    let mut annotations = ingress["metadata"]["annotations"].as_object().into_iter().flat_map(|all| all.keys());
    ingress.kind() == "Ingress"
        && annotations.any(|name| name.starts_with("cert-manager.io/") || name == "kubernetes.io/tls-acme")
}

fn is_made(secret: &ObjectRef, among: &Index) -> bool {
    SECRET_MAKERS.iter().any(|(group, kind, pointer)| {
        among.in_namespace(group, kind, &secret.namespace).any(|maker| match maker.text(pointer) {
            "" => maker.name() == secret.name,
            name => name == secret.name,
        })
    })
}
