//! One entry for each class. docs/classes.md is written from it, by `UNKIND_BLESS=1 cargo test -p unkind-core class`.

use super::Class::{self, *};
use super::{ClassEntry, Depth, ShownBy};

const CAUSE: ClassEntry = ClassEntry {
    meaning: "",
    depth: Depth::Cause,
    shown_by: ShownBy::Objects,
    outranks: &[],
    subject: "A pod",
    summary: "",
    advice: "",
};

pub const fn entry(class: Class) -> ClassEntry {
    match class {
        LoadBalancerPending => ClassEntry {
            meaning: "A Service of type LoadBalancer was still without an address when time ran out.",
            subject: "A LoadBalancer Service",
            summary: "got no address in time",
            advice: "see in `kubectl describe service NAME` whether a controller works on it. If one does, allow the address several minutes, as real load balancers need; if none does, install one, or use another type of Service.",
            ..CAUSE
        },
        ApiServerUnavailable => ClassEntry {
            meaning: "The API server, or etcd behind it, failed, throttled, dropped or did not answer a request.",
            shown_by: ShownBy::Callers,
            subject: "A client",
            summary: "got no good answer from the API server",
            advice: "retry API calls, those at start-up too, with a backoff for a minute or more; a busy API server fails some.",
            ..CAUSE
        },
        HostPortConflict => ClassEntry {
            meaning: "A port on a node, or a node port, was already taken.",
            shown_by: ShownBy::Containers,
            outranks: &[Unschedulable, NetworkNotReady, ClusterSetup, ApiServerUnavailable, InvalidManifest],
            summary: "needs a port on the node that is taken",
            advice: "declare the port as a hostPort, so that the scheduler keeps its users apart, and make it configurable or optional.",
            ..CAUSE
        },
        ImagePullSlow => ClassEntry {
            meaning: "An image pull was rate-limited, broke off, timed out, or used up most of a deadline.",
            outranks: &[ImageUnavailable, ApiServerUnavailable, NetworkNotReady, WebhookUnavailable, ClusterSetup],
            summary: "did not get its image in time",
            advice: "allow for a cold pull in every deadline, or make the image smaller, or pull it ahead of time.",
            ..CAUSE
        },
        ImageUnavailable => ClassEntry {
            meaning: "The image does not exist under that name, its registry cannot be reached, or it needs credentials.",
            outranks: &[DnsFailure, NetworkNotReady, WebhookUnavailable, ApiServerUnavailable, ClusterSetup],
            summary: "cannot get its image",
            advice: "check the image's registry, name and tag, and that it was pushed.",
            ..CAUSE
        },
        ArchMismatch => ClassEntry {
            meaning: "The image has no variant for the node's platform, or holds a binary for another architecture, CPU, page size or address size.",
            shown_by: ShownBy::Containers,
            outranks: &[ImageUnavailable, ImagePullSlow, ClusterSetup, NetworkNotReady, WebhookUnavailable, OomKilled],
            subject: "An image",
            summary: "is not built for the node's architecture",
            advice: "publish the image for this platform too, and check that each variant holds binaries built for it.",
            ..CAUSE
        },
        Unschedulable => ClassEntry {
            meaning: "No node has the resources, or satisfies the taints, selectors and affinities, of a pod.",
            summary: "fits on no node",
            advice: "read the pod's FailedScheduling event in `kubectl describe pod`, which says what rules out each node, and change that or add a node that fits.",
            ..CAUSE
        },
        VolumeUnavailable => ClassEntry {
            meaning: "A claim was not bound, or a volume could not be attached or mounted.",
            outranks: &[Unschedulable],
            summary: "cannot get its volume",
            advice: "read the events of the claim with `kubectl describe pvc`: they say whether its StorageClass is missing, cannot provide its size or access mode, or has no provisioner at work.",
            ..CAUSE
        },
        ConfigMissing => ClassEntry {
            meaning: "A Secret, a ConfigMap, a key of one, or a ServiceAccount does not exist.",
            shown_by: ShownBy::Containers,
            outranks: &[VolumeUnavailable, RbacDenied, AdmissionDenied, WebhookUnavailable, InvalidManifest],
            subject: "A pod or a program",
            summary: "needs configuration that does not exist",
            advice: "create it before what uses it, in the same namespace, or correct the name or key that is asked for.",
            ..CAUSE
        },
        WebhookUnavailable => ClassEntry {
            meaning: "The API server could not call an admission or conversion webhook.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable, DnsFailure, AdmissionDenied, ClusterAccess, CrdMissing],
            subject: "A request",
            summary: "needed a webhook that could not be called",
            advice: "see whether the webhook's Service exists and has a ready pod, with `kubectl get endpointslices -A`. If it has, retry, and check its port, path and CA bundle; if its software was uninstalled, delete the webhook configuration that it left.",
            ..CAUSE
        },
        CrdMissing => ClassEntry {
            meaning: "The cluster does not serve a kind or an API version.",
            shown_by: ShownBy::Callers,
            subject: "A request",
            summary: "used a kind that the cluster does not serve",
            advice: "look for the kind in `kubectl api-resources`. If it has another version there, use that one; if it is not there, install its CRD and wait until that is Established.",
            ..CAUSE
        },
        ImmutableField => ClassEntry {
            meaning: "An update changes a field that is fixed once the object exists.",
            shown_by: ShownBy::Callers,
            outranks: &[AdmissionDenied, RbacDenied, InvalidManifest],
            subject: "An update",
            summary: "changes a field that cannot change",
            advice: "keep the field as the earlier release had it, or give the object a new name. Before you replace one, check what goes with it: a PVC's data, a CRD's objects.",
            ..CAUSE
        },
        RbacDenied => ClassEntry {
            meaning: "RBAC does not allow the caller what it asked for.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable],
            subject: "A caller",
            summary: "lacks a permission",
            advice: "grant that verb on that resource in a Role or ClusterRole, and bind it to the caller before it starts.",
            ..CAUSE
        },
        AdmissionDenied => ClassEntry {
            meaning: "A webhook, an admission policy, Pod Security, a quota or a limit range refused a request.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable],
            subject: "A request",
            summary: "was refused at admission",
            advice: "change the object to meet the policy or quota that the message names, or have the policy exempt it.",
            ..CAUSE
        },
        ReleaseConflict => ClassEntry {
            meaning: "The installer's own records are in the way: an operation is pending, an earlier hook is left, or a name or an object belongs to another release.",
            shown_by: ShownBy::Callers,
            subject: "The installer",
            summary: "found an earlier release in the way",
            advice: "when no other Helm run is under way, look at `helm history RELEASE`. Roll back to the last good revision, if there is one; a first install, which has none, must be uninstalled.",
            ..CAUSE
        },
        OomKilled => ClassEntry {
            meaning: "A container ran out of memory.",
            shown_by: ShownBy::Containers,
            outranks: &[WebhookUnavailable, NetworkNotReady],
            subject: "A container",
            summary: "ran out of memory",
            advice: "raise the container's memory limit, or size its heap and caches to fit within it.",
            ..CAUSE
        },
        DnsFailure => ClassEntry {
            meaning: "A name did not resolve inside the cluster.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable],
            subject: "A client",
            summary: "could not resolve a name",
            advice: "check the name and its namespace, that CoreDNS is ready and that no NetworkPolicy blocks port 53; retry lookups at start-up.",
            ..CAUSE
        },
        NetworkNotReady => ClassEntry {
            meaning: "The pod network is not up, or a pod's sandbox got no network.",
            outranks: &[Unschedulable, ApiServerUnavailable, DnsFailure, RbacDenied, WebhookUnavailable, ClusterAccess],
            summary: "has no pod network",
            advice: "install the CNI and wait until every node is Ready before starting pods; if it is installed, read the log of its pod on that node.",
            ..CAUSE
        },
        ClusterSetup => ClassEntry {
            meaning: "kind, kubeadm, the container engine or the machine failed.",
            outranks: &[ApiServerUnavailable, Unschedulable, NetworkNotReady, DnsFailure, ClusterAccess, VersionSkew],
            subject: "The cluster",
            summary: "could not be set up or kept running",
            advice: "check the engine with `unkind doctor`, and read the node's logs; the software under test is not at fault.",
            ..CAUSE
        },
        FieldManagerConflict => ClassEntry {
            meaning: "Server-side apply met a field that another manager owns.",
            shown_by: ShownBy::Callers,
            outranks: &[ReleaseConflict, WriteConflict],
            subject: "An apply",
            summary: "sets a field that another manager owns",
            advice: "leave the field out of the manifest if the other manager should keep it; use `--force-conflicts` only if yours should win.",
            ..CAUSE
        },
        WriteConflict => ClassEntry {
            meaning: "An update got a 409, \"the object has been modified\", and nobody retried it; or a controller created an object twice from a stale cache.",
            shown_by: ShownBy::Callers,
            subject: "An update",
            summary: "lost to another writer and was not retried",
            advice: "on a 409, read the object again and retry, or use a patch that carries no resourceVersion.",
            ..CAUSE
        },
        ObjectTooLarge => ClassEntry {
            meaning: "A release, an annotation or a request is over a size limit.",
            shown_by: ShownBy::Callers,
            outranks: &[CrdMissing, ApiServerUnavailable, InvalidManifest],
            subject: "A request",
            summary: "is over a size limit",
            advice: "make the object smaller: keep large files out of the chart with .helmignore, or move large data to a volume.",
            ..CAUSE
        },
        ChartUnavailable => ClassEntry {
            meaning: "A chart, its dependencies, its repository or a Git source of manifests cannot be fetched.",
            shown_by: ShownBy::Callers,
            outranks: &[ImageUnavailable, ImagePullSlow, DnsFailure, InvalidManifest],
            subject: "The installer",
            summary: "could not fetch a chart",
            advice: "fetch it alone, with `helm show chart CHART --version VERSION --debug`, which says whether its name, its version, the address or a login is at fault.",
            ..CAUSE
        },
        CrdStoredVersion => ClassEntry {
            meaning: "A CRD drops a version that is still stored.",
            shown_by: ShownBy::Callers,
            outranks: &[ImmutableField, InvalidManifest, CrdMissing],
            subject: "An update",
            summary: "drops a version of a CRD that is still stored",
            advice: "keep the old version in the CRD until every object is rewritten in the new one, then take it out of status.storedVersions. Keep the CRD itself: its objects would go with it.",
            ..CAUSE
        },
        InvalidManifest => ClassEntry {
            meaning: "A chart does not render, or an object does not parse or validate.",
            shown_by: ShownBy::Callers,
            outranks: &[CrdMissing],
            subject: "A tool",
            summary: "met a manifest that is not valid",
            advice: "correct what the message names, in the manifest or in the value that it comes from; `helm template --debug` or `kustomize build` shows what is rendered, and `kubectl apply --dry-run=server` checks that.",
            ..CAUSE
        },
        StuckTerminating => ClassEntry {
            meaning: "A namespace or an object is still being deleted, or a finalizer holds it.",
            shown_by: ShownBy::Callers,
            outranks: &[AdmissionDenied, ReleaseConflict, VolumeUnavailable, RbacDenied],
            subject: "A request",
            summary: "met something that is still being deleted",
            advice: "wait until it is gone before making it again, and keep the controller that owns its finalizer running until then.",
            ..CAUSE
        },
        EvictionBlocked => ClassEntry {
            meaning: "A PodDisruptionBudget refuses an eviction.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable],
            subject: "A drain",
            summary: "was refused an eviction by a disruption budget",
            advice: "see in `kubectl get pdb -A` which budget allows no disruption. If some of its pods are not ready, mend those; if all are, give it maxUnavailable: 1, or run more replicas where they share no ReadWriteOnce volume.",
            ..CAUSE
        },
        PodEvicted => ClassEntry {
            meaning: "The kubelet evicted a pod for disk, memory or the pod's own limit.",
            outranks: &[OomKilled, ClusterSetup, Unschedulable],
            subject: "A pod",
            summary: "was evicted",
            advice: "request the memory and ephemeral-storage that the pod really uses, or make it use less.",
            ..CAUSE
        },
        SecurityContext => ClassEntry {
            meaning: "A container cannot start as its security context asks, as with runAsNonRoot.",
            shown_by: ShownBy::Containers,
            outranks: &[ConfigMissing],
            subject: "A container",
            summary: "cannot start with its security context",
            advice: "make the image and the securityContext agree: for runAsNonRoot, set a numeric runAsUser other than 0.",
            ..CAUSE
        },
        ApiserviceUnavailable => ClassEntry {
            meaning: "One aggregated API is down, and the API server is not.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable, CrdMissing, StuckTerminating],
            subject: "A request",
            summary: "needed an aggregated API that is down",
            advice: "find it with `kubectl get apiservices`, and fix or wait for the pods behind its Service. If their software was uninstalled, delete that APIService.",
            ..CAUSE
        },
        ClusterAccess => ClassEntry {
            meaning: "The client has no kubeconfig, or its credentials are refused.",
            shown_by: ShownBy::Callers,
            outranks: &[ApiServerUnavailable, RbacDenied, CrdMissing],
            subject: "A client",
            summary: "has no working kubeconfig or credentials",
            advice: "check KUBECONFIG, the context and its credentials with `kubectl auth whoami`; retrying will not help.",
            ..CAUSE
        },
        NamespaceMissing => ClassEntry {
            meaning: "The namespace to install into does not exist.",
            shown_by: ShownBy::Callers,
            outranks: &[ConfigMissing, RbacDenied, AdmissionDenied, InvalidManifest],
            subject: "A request",
            summary: "named a namespace that does not exist",
            advice: "create the namespace first, or pass `--create-namespace` to Helm.",
            ..CAUSE
        },
        VersionSkew => ClassEntry {
            meaning: "The cluster is too old or too new for the chart, or fails its `kubeVersion`.",
            shown_by: ShownBy::Callers,
            outranks: &[InvalidManifest, CrdMissing],
            subject: "The software",
            summary: "does not accept this version of Kubernetes",
            advice: "use a release of the software that supports the cluster's version, or a cluster of a version that it supports.",
            ..CAUSE
        },
        OlmUnresolved => ClassEntry {
            meaning: "OLM cannot resolve or start a Subscription.",
            depth: Depth::Effect,
            shown_by: ShownBy::Callers,
            outranks: &[ServiceUnreachable, WaitedTooEarly],
            subject: "OLM",
            summary: "cannot resolve or start a Subscription",
            advice: "read the Subscription's conditions with `kubectl describe subscription`, and check its package, channel and catalog against `kubectl get packagemanifests`.",
        },
        DanglingReference => ClassEntry {
            meaning: "An object names or selects another that is not there.",
            depth: Depth::Effect,
            subject: "An object",
            summary: "names or selects another that is not there",
            advice: "correct the name or the selector, or create what it points to, in the same namespace.",
            ..CAUSE
        },
        ValueIgnored => ClassEntry {
            meaning: "A value that the chart declares can never have an effect, or not the one given.",
            subject: "A value",
            summary: "does not have the effect that it promises",
            advice: "read the value in the template that it is meant for, under the path that values.yaml gives it, or take it out of values.yaml.",
            ..CAUSE
        },
        WaitedTooEarly => ClassEntry {
            meaning: "A wait or a call came before its object existed.",
            depth: Depth::Effect,
            shown_by: ShownBy::Callers,
            subject: "A command",
            summary: "came before what it asked for was there",
            advice: "wait for the object to exist first (`kubectl wait --for=create`), or wait on its workload with `kubectl rollout status`; check the name and selector too.",
            ..CAUSE
        },
        ServiceUnreachable => ClassEntry {
            meaning: "A Service leads nowhere: it has no endpoints or a wrong port, or is not routed yet.",
            depth: Depth::Effect,
            shown_by: ShownBy::Callers,
            subject: "A client",
            summary: "could not reach a Service",
            advice: "check that the Service's selector and targetPort match its pods, and retry connections while they start.",
            ..CAUSE
        },
        Downtime => ClassEntry {
            meaning: "A Service failed to answer for longer than a step's `max_downtime`.",
            subject: "A Service",
            summary: "was down for too long",
            advice: "give the pods a readiness probe and a preStop sleep, and start the new one before the old one stops. Pods that write to one ReadWriteOnce volume must not overlap, and for those a gap is the price.",
            ..CAUSE
        },
        NotIdempotent => ClassEntry {
            meaning: "A step or an operator changed what should have stayed the same, or an operator rewrites an object without end.",
            subject: "A step",
            summary: "changed what should have stayed the same",
            advice: "render the same manifests from the same values: keep generated passwords and certificates with `lookup`, and leave out timestamps.",
            ..CAUSE
        },
        DataAtRisk => ClassEntry {
            meaning: "A workload lost a PVC that it had, or two of its revisions ran at once on one ReadWriteOnce PVC.",
            subject: "A workload",
            summary: "puts its data at risk",
            advice: "keep each PVC's name, mount path and subPath across releases, and use strategy Recreate or a StatefulSet for a single writer.",
            ..CAUSE
        },
        Leftovers => ClassEntry {
            meaning: "Objects are still there after a step with `no_leftovers`.",
            subject: "An uninstall",
            summary: "left objects behind",
            advice: "give each an ownerReference or a hook-delete-policy, or mark it `helm.sh/resource-policy: keep` if it should stay.",
            ..CAUSE
        },
        StaleConfig => ClassEntry {
            meaning: "A pod still runs with the old value of a ConfigMap or Secret that it reads only at its start.",
            subject: "A pod",
            summary: "still runs with old configuration",
            advice: "put a checksum of the ConfigMap or Secret in the pod template's annotations, so that a change replaces the pods.",
            ..CAUSE
        },
        CrashLoop => ClassEntry {
            meaning: "A container keeps exiting by itself, with any exit code.",
            depth: Depth::Symptom(0),
            subject: "A container",
            summary: "keeps exiting",
            advice: "read why the container exits in the log of its previous run, `kubectl logs POD --previous`, and fix that.",
            ..CAUSE
        },
        ProbeFailing => ClassEntry {
            meaning: "A probe keeps failing, or restarts its container.",
            depth: Depth::Symptom(1),
            subject: "A container",
            summary: "keeps failing a probe",
            advice: "read the probe's error in `kubectl describe pod`, beside the container's log. If the program was still starting, give it a startupProbe with room to spare; if not, correct the probe or what it reports.",
            ..CAUSE
        },
        FailedPodsLeft => ClassEntry {
            meaning: "A Job failed, or a pod ended in failure and is still there, even if its Job succeeded later.",
            depth: Depth::Symptom(2),
            subject: "A pod or Job",
            summary: "ended in failure",
            advice: "fix what the failed pod's log reports. If what it needed came a moment later, let it wait for that instead of failing.",
            ..CAUSE
        },
        StateDiverged => ClassEntry {
            meaning: "Under a fault, the software never got to where it did in the baseline.",
            depth: Depth::Symptom(3),
            subject: "The software",
            summary: "never got to where it did without the fault",
            advice: "find what makes the object in the baseline, and let it try again until it succeeds, from what the cluster holds and not from what it remembers.",
            ..CAUSE
        },
        RolloutStalled => ClassEntry {
            meaning: "A progress deadline, or a wait for something to become ready, ran out.",
            depth: Depth::Stall,
            subject: "A workload",
            summary: "was not ready in time",
            advice: "see what was not ready with `kubectl get pods,pvc,services`, and why with `kubectl describe`. Give the deadline more room only if it became ready by itself.",
            ..CAUSE
        },
        Unknown => ClassEntry {
            meaning: "No cause above was recognised, as with a failed assertion, a compile error or a lint rule.",
            depth: Depth::Unknown,
            subject: "The log",
            summary: "ends in an error of no cause that was recognised",
            advice: "start from the lines quoted. No cause was recognised, which rules none out.",
            ..CAUSE
        },
    }
}
