use super::*;
use crate::diagnose::read_dump;

/// A Deployment, and a Service that leads to it.
const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, ports: [{name: http, containerPort: 8080}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {app: web}}
spec: {selector: {app: web}, ports: [{name: front, port: 80, targetPort: http}]}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {pin: '1'}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
";

fn found(documents: &[String]) -> Vec<Dangling> {
    in_release(&read_dump(&format!("{WEB}---\n{}", documents.join("\n---\n"))).unwrap(), "shop")
}

fn said(documents: &[String]) -> String {
    found(documents).iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

fn object(version: &str, kind: &str, rest: &str) -> String {
    format!("{{apiVersion: {version}, kind: {kind}, metadata: {{name: x}}, {rest}}}")
}

fn cron_job(pod: &str) -> String {
    object("batch/v1", "CronJob", &format!("spec: {{jobTemplate: {{spec: {{template: {{spec: {{{pod}}}}}}}}}}}"))
}

/// `rest` has a `%` where the name goes.
#[track_caller]
fn assert_tells_apart(version: &str, kind: &str, rest: &str, [right, wrong]: [&str; 2], words: &str) {
    assert_eq!(said(&[object(version, kind, &rest.replace('%', right))]), "");
    let said = said(&[object(version, kind, &rest.replace('%', wrong))]);
    assert!(said.contains(words) && said.lines().count() == 1, "{said}");
}

#[test]
fn a_pod_template_cannot_start_without_what_it_reads_or_mounts() {
    let mounted = "containers: [{volumeMounts: [{name: v}]}], volumes";
    for (pod, missing) in [
        ("serviceAccountName: other".to_owned(), "ServiceAccount shop/other"),
        ("priorityClassName: high".into(), "PriorityClass high"),
        ("containers: [{envFrom: [{configMapRef: {name: env}}]}]".into(), "ConfigMap shop/env"),
        ("initContainers: [{env: [{valueFrom: {secretKeyRef: {name: login, key: user}}}]}]".into(), "the key user"),
        ("volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]".into(), "PersistentVolumeClaim shop/data"),
        (format!("{mounted}: [{{name: v, secret: {{secretName: login, items: [{{key: user}}]}}}}]"), "the key user"),
        (format!("{mounted}: [{{name: v, projected: {{sources: [{{secret: {{name: tls}}}}]}}}}]"), "Secret shop/tls"),
    ] {
        let [only] = &found(&[cron_job(&pod)])[..] else { panic!("{pod}") };
        assert!(only.reference.stops_pods && only.to_string().contains(missing), "{only}");
    }
}

#[test]
fn a_pull_secret_an_unmounted_volume_and_a_probes_port_dangle_and_stop_no_pod() {
    for pod in [
        "imagePullSecrets: [{name: registry}]",
        "volumes: [{name: v, secret: {secretName: tls}}]",
        "containers: [{ports: [{name: http}], livenessProbe: {httpGet: {port: web}}}]",
    ] {
        let [only] = &found(&[cron_job(pod)])[..] else { panic!("{pod}") };
        assert!(!only.reference.stops_pods, "{only}");
    }
}

#[test]
fn what_is_optional_built_in_or_made_by_a_controller_does_not_dangle() {
    let reads = |secret: &str| cron_job(&format!("containers: [{{envFrom: [{{secretRef: {secret}}}]}}]"));
    let hook = "spec: {template: {spec: {containers: [{args: [--secret-name=tls]}]}}}";
    for documents in [
        vec![reads("{name: tls, optional: true}")],
        vec![reads("{name: tls}"), object("cert-manager.io/v1", "Certificate", "spec: {secretName: tls}")],
        vec![reads("{name: x}"), object("external-secrets.io/v1", "ExternalSecret", "spec: {}")],
        vec![reads("{name: tls}"), object("batch/v1", "Job", hook)],
        vec![cron_job("serviceAccountName: default, priorityClassName: system-node-critical")],
        vec![cron_job("volumes: [{name: v, configMap: {name: kube-root-ca.crt}}]")],
    ] {
        assert_eq!(said(&documents), "");
    }
}

#[test]
fn a_name_leads_to_its_object_and_port_or_is_reported() {
    let ingress = "spec: {rules: [{http: {paths: [{backend: {service: %}}]}}]}";
    let sound = "{name: web, port: {number: 80}}";
    let words = "names Service shop/api in spec.rules[0].http.paths[0].backend.service, which does not exist";
    assert_tells_apart("networking.k8s.io/v1", "Ingress", ingress, [sound, "{name: api, port: {number: 80}}"], words);
    let by_name = ["{name: web, port: {name: front}}", "{name: web, port: {name: http}}"];
    assert_tells_apart("networking.k8s.io/v1", "Ingress", ingress, by_name, "which Service shop/web does not have");
    let route = "spec: {rules: [{backendRefs: [{name: web, port: %}]}]}";
    assert_tells_apart("gateway.networking.k8s.io/v1", "HTTPRoute", route, ["80", "8080"], "the port 8080");
    let webhook = "webhooks: [{clientConfig: {service: {name: web, namespace: shop%}}}]";
    let (version, kind) = ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration");
    assert_tells_apart(version, kind, webhook, [", port: 80", ""], "the port 443");
    assert_tells_apart("apps/v1", "StatefulSet", "spec: {serviceName: %}", ["web", "db"], "Service shop/db");
    let scaler = "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: %, name: web}}";
    let kinds = ["Deployment", "deployment"];
    assert_tells_apart("autoscaling/v2", "HorizontalPodAutoscaler", scaler, kinds, "there is a Deployment shop/web");
}

#[test]
fn a_binding_needs_its_role_and_its_account_unless_that_is_another_softwares() {
    let (version, kind) = ("rbac.authorization.k8s.io/v1", "ClusterRoleBinding");
    assert_tells_apart(version, kind, "roleRef: {kind: ClusterRole, name: %}", ["view", "web"], "ClusterRole web");
    let subject = "subjects: [{kind: ServiceAccount, %}]";
    let names = ["name: prometheus, namespace: monitoring", "name: web, namespace: default"];
    assert_tells_apart(version, kind, subject, names, "there is a ServiceAccount shop/web");
    let names = ["name: web, namespace: shop", "name: api, namespace: shop"];
    assert_tells_apart(version, kind, subject, names, "ServiceAccount shop/api");
}

#[test]
fn a_namespace_on_an_object_at_cluster_scope_is_dropped() {
    let version = "rbac.authorization.k8s.io/v1";
    let role = format!("{{apiVersion: {version}, kind: ClusterRole, metadata: {{name: r, namespace: shop}}}}");
    assert_eq!(said(&[role, object(version, "RoleBinding", "roleRef: {kind: ClusterRole, name: r}")]), "");
}

#[test]
fn a_selector_needs_a_pod_or_a_template_and_a_named_port_among_them() {
    let service = "spec: {selector: {app: %}, ports: [{targetPort: http}]}";
    assert_tells_apart("v1", "Service", service, ["web", "wbe"], "selects no pod: none has the labels app=wbe");
    let service = "spec: {selector: {app: web}, ports: [{targetPort: http, protocol: %}]}";
    assert_tells_apart("v1", "Service", service, ["TCP", "UDP"], "the port http in spec.ports[0].targetPort");
    let budget = "spec: {selector: {matchExpressions: [{key: app, operator: %, values: [web, api]}]}}";
    assert_tells_apart("policy/v1", "PodDisruptionBudget", budget, ["In", "NotIn"], "app notin (web,api)");
    let monitor = "spec: {selector: {matchLabels: {app: web}}, endpoints: [{port: %}]}";
    assert_tells_apart("monitoring.coreos.com/v1", "ServiceMonitor", monitor, ["front", "http"], "its Services");
}

#[test]
fn pods_that_an_operator_will_make_cannot_be_seen_in_a_release() {
    let service = object("v1", "Service", "spec: {selector: {app: db}}");
    assert_eq!(said(&[service, object("example.test/v1", "Database", "spec: {}")]), "");
}

#[test]
fn fields_of_the_wrong_type_are_passed_over() {
    let odd = [cron_job("volumes: 3, containers: [7, {env: {a: b}}]"), object("v1", "Service", "spec: {selector: a}")];
    assert_eq!(said(&odd), "");
}
