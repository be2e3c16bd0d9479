//! Where a text comes from, and what it speaks of.

use std::sync::LazyLock;

use super::TextSource;
use super::classify::Circumstances;
use super::fact::TextSetting;
use super::page::Page;
use super::wording::{Wording, any_of};

const OF_KUBERNETES: &[&str] = &[
    // Tools and kinds.
    r"kube|k8s|\bk3[sd]\b|openshift|\bhelm([^e]|$)|\bflux\b|\bargo|skaffold|kustomiz",
    r"\bpods?\b|statefulset|daemonset|configmap|deployment(\.apps|/)",
    r"\bapiVersion\b|\.svc\b|\bnamespaces\b",
    // What kubectl, Helm and controllers print.
    r"error from server|timed out waiting for the condition|reconciler error|last ?state:|\b\d+/\d+ [a-z:]+ \d+ [(\d]|^NAME .* AGE\b",
    r"(?-i:(UPGRADE|INSTALLATION|ROLLBACK) FAILED)|(pre|post)-(install|upgrade|delete)( hooks|:)|create: failed to create",
    // What the kubelet says.
    r"CrashLoop|ImagePull|reason: (OOMKilled|Evicted)|(?-i:\bWarning (Failed|BackOff|Unhealthy))",
];

const OF_SOMETHING_ELSE: &[&str] = &[
    r"_test\b|\btest_\w+|node_modules|(^|[^.\w])tests?[/:]|\bnpm|\byarn\b|gradle|maven|\bcargo\b|\bpip3? ",
    r"docker.compose|\bdocker (build|pull|run|stack|service|inspect)|^docker: |docker executor|incorrect username or password|testcontainers|\bgit (clone|fetch|pull|push)\b",
    r"\b(aws|google|azurerm)_\w+\.|arn:aws|when calling the \w+ operation|\bvault\b|\betcdctl\b",
    // Compose numbers its containers, and puts the name before each line.
    r"^[\w-]+[-_]\d+ (\| |exited with code)|\bcontainer [\w-]+-\d+ (starting|started|created)$",
    // The ports on which a developer's own servers listen.
    r"(EADDRINUSE|listen tcp).{0,40}:(3000|4200|5000|5173|8000|8080)\b",
];

/// Words that Kubernetes shares with Docker, clouds and programming languages.
const PERHAPS_OF_KUBERNETES: &[&str] =
    &[r"namespace|ingress|containerd|\bendpoints\b|\brollout\b|\breplicas\b|minimum availability"];

const OF_HELM: &[&str] = &[r"\bhelm\b|helm_release"];
const OF_WAITING: &[&str] = &[r"\bwait(ing)?[ _]|rollout status|kubectl .*\b(logs|exec|port-forward) "];
/// Only settings that restrict: every pod's YAML has a `securityContext`.
const OF_SECURITY_CONTEXT: &[&str] = &[r"(readOnlyRootFilesystem|runAsNonRoot)\W+true|runAsUser\W+[1-9]"];
const OF_A_PODS_OUTPUT: &[&str] = &[r"\b(kubectl|oc|k) (\S+ )*(logs|exec|run) |CrashLoop|^\[?pod/"];
const OF_THE_MACHINE: &[&str] = &[r"kubelet|containerd|docker|runner|\bkind (create|load)|minikube|\bk3[sd]\b"];

/// What holds for a whole text.
fn of_whole_text(page: &Page, source: TextSource) -> Circumstances {
    static SETTINGS: LazyLock<[(TextSetting, Wording); 3]> = LazyLock::new(|| {
        [
            (TextSetting::Kubernetes, any_of(OF_KUBERNETES)),
            (TextSetting::Elsewhere, any_of(OF_SOMETHING_ELSE)),
            (TextSetting::Kubernetes, any_of(PERHAPS_OF_KUBERNETES)),
        ]
    });
    static TOPICS: LazyLock<[Wording; 5]> =
        LazyLock::new(|| [OF_HELM, OF_WAITING, OF_SECURITY_CONTEXT, OF_A_PODS_OUTPUT, OF_THE_MACHINE].map(any_of));
    let setting = match source {
        TextSource::Container { .. } | TextSource::Status { .. } | TextSource::Refusal { .. } => TextSetting::InCluster,
        TextSource::Step { .. } | TextSource::Node => TextSetting::Kubernetes,
        TextSource::Log => {
            SETTINGS.iter().find(|(_, words)| page.has(words)).map_or(TextSetting::Unclear, |found| found.0)
        }
    };
    let script = if let TextSource::Step { command } = source { command } else { "" };
    let [helm, waiting, security_context, pods_output, machine] = &*TOPICS;
    let in_text_or_script = |topic: &Wording| page.has(topic) || topic.is_match(script.as_bytes());
    Circumstances {
        operation: None,
        peer: None,
        is_helms_own: false,
        setting,
        of_helm: in_text_or_script(helm),
        of_waiting: in_text_or_script(waiting),
        of_security_context: page.has(security_context) || source == TextSource::Container { read_only_root: true },
        of_a_pods_output: in_text_or_script(pods_output),
        of_the_machine: page.has(machine) || source == TextSource::Node,
        may_blame_the_machine: matches!(source, TextSource::Log | TextSource::Node),
    }
}

/// Terraform names the resource within this many statements of its error.
const LONGEST_HEADLINE: usize = 4;

/// The circumstances of each statement. One Terraform run talks to a cloud and to a cluster, and says under each
/// error which resource met it.
pub fn circumstances(page: &Page, source: TextSource) -> Vec<Circumstances> {
    static LINES: LazyLock<[Wording; 3]> = LazyLock::new(|| {
        [
            r"^error: ",
            r"\bwith (\S+\.)?(aws|google|azurerm|azuread|digitalocean|oci|cloudflare|github|vault)_\w+\.\S+,",
            r"\bwith (\S+\.)?(kubernetes|kubectl)_\w+\.\S+,",
        ]
        .map(|pattern| any_of(&[pattern]))
    });
    let [errors, cloud, object] = &*LINES;
    let (errors, around) = (page.marks(errors), of_whole_text(page, source));
    let mut all = vec![around; page.statements()];
    let of_a_cloud = Circumstances { setting: TextSetting::Elsewhere, of_helm: false, ..around };
    for (resource, circumstances) in [(cloud, of_a_cloud), (object, Circumstances { of_helm: false, ..around })] {
        for (index, _) in page.find(resource) {
            if let Some(error) = (index.saturating_sub(LONGEST_HEADLINE)..=index).rfind(|&at| errors[at]) {
                all[error..=index].fill(circumstances);
            }
        }
    }
    all
}
