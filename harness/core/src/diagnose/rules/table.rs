//! The rules: one entry for each class. A new wording is one more pattern here.
//!
//! docs/classes.md is written from this table; `UNKIND_BLESS=1 cargo test --lib diagnose` writes it again.

use super::Rule;
use crate::diagnose::Class::*;
use crate::diagnose::live::signs;

const CAUSE: Rule = Rule {
    class: Unknown,
    meaning: "",
    symptom: false,
    outranks: &[],
    status: None,
    says: &[],
    hints: &[],
    unless: &[],
    cleared_by: &[],
    in_log_of: |_| false,
    befalls_callers: false,
    subject: "A pod",
    summary: "",
    advice: "",
    advice_when: &[],
};

const SYMPTOM: Rule = Rule { symptom: true, ..CAUSE };

const PULLED: &[&str] = &[r"successfully pulled image|already present on machine|downloaded newer image"];

pub static RULES: &[Rule] = &[
    Rule {
        class: LoadBalancerPending,
        meaning: "A Service of type LoadBalancer was still without an address when time ran out.",
        status: Some(signs::no_address),
        says: &[
            r"(Sync|Creating|Create|Update)LoadBalancerFailed|error (syncing|creating) load ?balancer",
            r"failed to (ensure|provision|create|allocate) (an? |the )?load ?balancer",
            r"failed to (allocate|assign) (an? )?(ip|address) (for|to) (service )?\S+/|AllocationFailed|no available ips\b",
            r"does not have load ?balancer ingress|service was not allocated an ip|IPAMRequestSatisfied.*false",
            r"(timed? ?out|gave up|giving up|deadline|exceeded|failed|unable|could ?n.?t|never|error).*(wait\w* (for|on)|get|getting|obtain\w*|retriev\w+|determin\w+|find|acquir\w+|receiv\w+|got).{0,60}(load.?balancer|\b[en]?lb\b|(external|ingress|public)[ -]?(ip|address|hostname))",
            r"(load.?balancer|\b[en]?lb\b|external[ -]?(ip|address)|ingress (ip|address)).{0,80}(not (yet |been |be )*(assigned|allocated|provisioned)|never (got|came|became|assigned|received)|(still|stuck( in| at)?|remains?|stays?) <?pending|has no (ingress|address|ip|external|hostname))",
            r"service.{0,80}(has no|have an?|get an?|receive an?|assigned an?|without an?) (external|ingress|public|load.?balancer)[ -]?(ip|address|hostname)",
            r"no (external|ingress|load.?balancer)[ -]?(ips?|address(es)?|hostname|ingress)\b.{0,30}(assigned|allocated|after|yet|for|found)",
            r"(controller )?service address not (yet )?provisioned|\bPENDING_CREATE\b|\bFailedDeployModel\b",
            r"Failed(Build|Deploy)Model|failed (to )?(build|deploy) model|TooManyLoadBalancers|could not find any suitable subnets|failed to ensure (a )?(static|public) ip",
            r"ip allocation failed|no (address|ip) ?pools? (found|available|match)|pool \S+ (is )?(exhausted|out of)|no pool exists that can satisfy",
        ],
        hints: &[
            r"LoadBalancer \S+ <pending>|external-?ip:? ?(is |=)?<?pending",
            r"wait\w* (for|on|until).{0,60}(load.?balancer|\b[en]?lb\b|(external|ingress|public)[ -]?(ip|address|hostname))",
            r"wait\w* for.{0,40}(service|svc).{0,60}\b(address|ip)\b",
            r"status\.loadBalancer\.ingress|loadBalancer: ?\{ ?\}|EnsuringLoadBalancer|AddressNotAssigned",
            r"(load.?balancer|external[ -]?ip).{0,60}(pending|not (yet )?(ready|available|active)|is empty)",
            r"(timed out|deadline exceeded).* on services/",
            r"<pending> \d+(:\d+)?/(TCP|UDP)|\bensuring load balancer",
            r"(load.?balancer|\b[aen]?lb\b|ingress|gateway|service|svc).{0,80}(\bno\b|\bnot\b|n.t\b|without|never).{0,30}\b(ip|ips|address|hostname|external.?ip)\b( yet|.{0,20}(assigned|allocated|after|yet|within)|\W*$)",
            r"(load.?balancer|external[ -]?(ip|address)|\bELB\b|\bNLB\b).{0,60}(still (provisioning|being|waiting|empty)|not (yet )?(set|populated|up|created)|timed out|did ?n.?o?t (become|get|come|appear|receive))",
            r"no (load.?balancer|external[ -]?ip)|service.{0,40}(ip|address).{0,20}(is|still) pending|(timeout|timed out).{0,60}load.?balancer",
        ],
        unless: &[
            r"load-balancer-(controller|webhook)|external load balancer.*\.\.\.$",
            r"pod.{0,20}\bip\b|cluster ?ip\b.*not (yet )?(set|assigned)",
        ],
        cleared_by: &[r"EnsuredLoadBalancer|IPAllocated|assigned ip|LoadBalancer [\d.]+ [\da-z][\w.:-]+ \d+:"],
        subject: "A LoadBalancer Service",
        summary: "got no address in time",
        advice: "allow the address several minutes, as real load balancers need, and let no inner wait be shorter than the configured timeout.",
        advice_when: &[(
            r"no available ips|quota|AllocationFailed",
            "give the load balancer's address pool or cloud quota room for this Service.",
        )],
        ..CAUSE
    },
    Rule {
        class: ApiServerUnavailable,
        meaning: "The API server, or etcd behind it, failed, throttled, dropped or did not answer a request.",
        status: Some(signs::failed_request),
        says: &[
            r"etcdserver: |etcd (cluster )?is unavailable|\[-\]etcd\S* failed|mvcc: database space exceeded",
            r"the server is currently unable to handle the request|the server has received too many requests",
            r"the server was unable to return a response in the time allotted|the server responded with the status code (429|50[0234])",
            r"an error on the server \(.*\) has prevented the request|the server cannot complete the requested operation at this time",
            r"error from server \((InternalError|ServiceUnavailable|Timeout|ServerTimeout|TooManyRequests)\)",
            r"request did not complete within|storage is \(re\)initializing|too many requests, please try again later",
            r"api.?server (is )?(shutting down|not ready|unavailable|unreachable|not (reachable|responding|available)|overloaded|down\b)",
            r"the connection to the server \S+ was refused|unable to connect to the server|kubernetes cluster unreachable",
            r"(failed|unable|could ?n.?t|cannot|error) (to |while )?(connect\w*|reach\w*|contact\w*|talk\w*|communicat\w+)( to| with)? (the )?(kube(rnetes)?[ -]?|k8s )(api|cluster)",
            r"(failed|unable|could ?n.?t|cannot|error) (to |while )?(connect\w*|reach\w*|contact\w*)( to)? (the )?api.?server",
            r"(:6443|\b10\.96\.0\.1\b|\b(10\.(0|43|100)|172\.(20|30))\.0\.1(:|, port=)443|kubernetes\.default\b).*(refused|reset|timeout|timed out|\bEOF\b|deadline exceeded|no route to host|unreachable|broken pipe|max retries|connection lost|GOAWAY|hang up)",
            r"(ECONNREFUSED|ECONNRESET|ETIMEDOUT|refused|failed to connect|timed out).{0,60}(:6443|\b10\.96\.0\.1\b)",
            r"(https://\S+/(api|apis|version|openapi/v\d)(\?timeout\S*|:)|/api/v1/(watch/)?(namespaces|nodes|pods|services|endpoints|secrets|configmaps|events)\S*|/apis/[\w.-]+/v\d\S*|localhost:8080/(api|version)\S*) .*(refused|reset by peer|timeout\b|timed out|\bEOF\b|no route to host|unreachable|broken pipe|connection lost|GOAWAY|stream error|closed network|\b(429|50[0234]) [a-z])",
            r"http2: (client connection lost|server sent GOAWAY)|couldn.t get current server api group list",
            r"(ApiException|ApiError|KubernetesClientException|HttpOperationException|KubeException|Kubeclient::HttpError|K8s::Error).*(\b(429|50[0234])\b|too many requests|service ?unavailable|internal ?server ?error|gateway ?time|timeout|timed out|refused|reset)",
            r"reason: ?(ServiceUnavailable|TooManyRequests|ServerTimeout|InternalError|Timeout),.*code: ?(429|50\d)",
            r"(api.?server|kube(rnetes)?[ -]api|k8s api).{0,40}(returned|responded|answered|status|http).{0,15}\b(429|50[0234])\b",
            r"(\b(429|50[0234])\b|too many requests|service unavailable|max retries exceeded|timed out|ECONN\w+|socket hang up).{0,160}(/api/v1/(namespaces|nodes|pods|services|secrets|configmaps)|/apis/[\w.-]+/v\d|\b10\.(96|43|100|0)\.0\.1:443|kubernetes\.default)",
            r"not yet ready to handle request|unexpected error when reading response body|request has been made before all known http paths|api.?server is (re)?starting",
            r"wait\w* for (the )?(kube(rnetes)?[ -]?api|api.?server).{0,60}(deadline exceeded|timed out|timeout)|(timed out|timeout|gave up).{0,30}wait\w* for (the )?(kube(rnetes)?[ -]?api|api.?server)",
            r"etcd.{0,40}(leader changed|no leader|request timed out|too many requests)|rpctypes\.EtcdError|http: handler timeout|storage error: .*(timeout|unavailable)",
            r"(kube(rnetes)?[ -]?api|k8s api|api.?server).{0,50}(connection (refused|reset)|is (busy|throttling)|i/o timeout|tls handshake timeout|unavailable|unreachable)",
        ],
        hints: &[
            r"leader ?election lost|failed to renew lease|error retrieving (resource|lease) lock",
            r"net/http: TLS handshake timeout|internal error occurred: .*(timeout|deadline|timed out)",
            r"failed to get server groups|(unable|failed) to (get|retrieve) (the )?(kubernetes )?server version",
            r"HTTP-Code: (429|50[0234])",
            r"(Get|Post|Put|Patch|Delete) https://\S+/(api/v1/namespaces|apis/)\S+: context deadline exceeded",
            r"failed to (list|watch) \*\S+.*(timeout|refused|\bEOF\b|unavailable|too many)|failed to get API Group-Resources|ServiceUnavailable: |TooManyRequests:? \(?429",
            r"Operation: \[\w+\] for kind: .* failed|kubernetes\.client\.\S*ApiException: \(0\)",
        ],
        unless: &[
            r"x509: |the server has asked for the client to provide credentials|getting credentials|no configuration has been provided",
            r"context \S+ does not exist|couldn.t get resource list for|client rate limiter",
        ],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A client",
        summary: "got no good answer from the API server",
        advice: "retry API calls, those at start-up too, with a backoff for a minute or more; a busy API server fails some.",
        advice_when: &[(
            r"localhost:8080",
            "point the client at a cluster: localhost:8080 means that it found no kubeconfig.",
        )],
        ..CAUSE
    },
    Rule {
        class: HostPortConflict,
        meaning: "A port on a node, or a node port, was already taken, when a pod bound it or when the scheduler looked.",
        outranks: &[Unschedulable, NetworkNotReady, ClusterSetup, ApiServerUnavailable],
        says: &[
            r"address (already )?in use|EADDRINUSE|AddrInUse|only one usage of each socket address",
            r"(didn.t|did not) have free ports|PodFitsHostPorts|predicate (NodePorts|HostPorts) failed|\bNodePorts\b.*failed",
            r"port is already (allocated|in use)|port \S+ (is|was) (already )?(in use|taken|allocated|occupied|bound)|port \S+ already in use",
            r"cannot open hostport|failed to allocate (a )?nodeport|host ?port \S* ?conflict|port already in use",
            r"(host|node) ?ports?.{0,40}(already|in use|taken|conflict|not available|unavailable)|PortInUseException|BindException: address|address in use",
            r"(another|other) (process|program|instance) is (already )?(listening|using|bound)|ports? (is|are) not available|already listening on|port \d+ is (busy|not (free|available))",
        ],
        hints: &[
            r"(failed|unable|could ?n.?t|could not|cannot|can.t) (to )?bind (to )?(the )?(port|socket|address|\S*:\d+)",
        ],
        unless: &[
            r"failed to allocate ip|unable to listen on port|unable to create listener|listen unix",
            r"bind.*(permission denied|cannot assign requested)",
        ],
        cleared_by: &[r"successfully assigned"],
        // In a pod's own network nothing of the node's can be in the way.
        in_log_of: |pod| pod["spec"]["hostNetwork"] == true,
        summary: "needs a port on the node that is taken",
        advice: "declare the port as a hostPort, so that the scheduler keeps its users apart, and make it configurable or optional.",
        advice_when: &[
            (r"free ports", "update with maxSurge: 0, or run fewer replicas than there are nodes with the port free."),
            (r"nodeport", "leave nodePort unset, so that a free one is chosen, or pick one that no other Service has."),
        ],
        ..CAUSE
    },
    Rule {
        class: ImagePullSlow,
        meaning: "An image pull was rate-limited, was cancelled, timed out, or used up most of a deadline.",
        outranks: &[ImageUnavailable, ApiServerUnavailable, NetworkNotReady, WebhookUnavailable, ClusterSetup],
        status: Some(signs::slow_pull),
        says: &[
            r"toomanyrequests: |pull rate limit|pull qps exceeded|image pull (timed out|timeout|progress)|no progress .*pull",
            r"(\bpull(ing)?\b.*\bimage|ErrImagePull|PullImage|image ?pull|resolve reference|copying (blob|config|layer|system image)|(reading|fetching|writing) (blob|manifest)|pinging container registry|https://\S+/v2/).*(context cancell?ed|deadline ?exceeded|timeout\b|timed out|code = Cancell?ed|\b429\b|too many requests|rate.?(limit|exceeded)|request cancell?ed|unexpected EOF|reset by peer|throttl)",
            r"(timed out|timeout|deadline exceeded).{0,40}\bpull(ing)? (the |an? )?(container )?image|still pulling",
            r"cancel pulling image|because of no progress|unauthenticated pull rate|data limit exceeded|image ?pull.{0,30}(too long|deadline|is slow|stalled|stuck)",
            r"(docker pull|error response from daemon|registry|\bmanifests?/|\bblobs/).{0,160}(\b429 too many|client\.timeout exceeded|tls handshake timeout)",
            r"(failed to (copy|extract layer|read expected)|httpReadSeeker|downloading layer).*(context cancell?ed|deadline exceeded|timeout|unexpected EOF|429)",
        ],
        hints: &[
            r"successfully pulled image \S+ in (\d+h|\d+m\d|\d+m\b)",
            r"\bPulling (\d+h|[2-9]m|\d\dm)\S* .*pulling image|^(\d+h|[2-9]m|\d\dm)\S* Normal Pulling ",
            r"\(([2-9]m|\d\dm|\d+h)\S* including waiting\)|pulling image.{0,120}(for|took|after) (\d+ ?(minutes|min\b)|\d+m\d*s?\b)",
        ],
        unless: &[r"(error from server|reason:) ?\(?TooManyRequests|back-off pulling image \S+$"],
        cleared_by: &[r"successfully pulled image \S+ in [\d.]+m?s|already present on machine"],
        summary: "did not get its image in time",
        advice: "allow for a cold pull in every deadline, or make the image smaller, or pull it ahead of time.",
        advice_when: &[(
            r"\b429\b|toomanyrequests|rate limit",
            "pull with credentials or through a mirror, and allow time for the kubelet to retry a rate-limited pull.",
        )],
        ..CAUSE
    },
    Rule {
        class: ImageUnavailable,
        meaning: "The image does not exist under that name, its registry cannot be reached, or it needs credentials.",
        outranks: &[DnsFailure, NetworkNotReady, WebhookUnavailable, ApiServerUnavailable],
        says: &[
            r"InvalidImageName|ErrImageNeverPull|invalid reference format|couldn.t parse image (reference|name)",
            r"manifest unknown|manifest for \S+ not found|name unknown|pull access denied|repository (does not exist|\S+ not found)",
            r"requested access to the resource is denied|no basic auth credentials|is not present with pull policy of never",
            r"(\bpull(ing)?\b.*\bimage|ErrImagePull|PullImage|resolve reference|reading manifest|initializing source|pinging container registry).*(not ?found|\b40[134]\b|unauthori[sz]ed|denied|forbidden|authentication required|no such host|failed to authorize|insufficient_scope|x509|refused|bad gateway|server misbehaving|http response to https|invalid username|name resolution)",
            r"short-name \S+ did not resolve|short name mode is enforcing|image: \S+ not present locally|image can.t be pulled",
            r"\bimage \S+ (not found|does not exist|could not be (found|pulled))|no such image|image not known|tag \S+ not found|unknown: (artifact|repository|tag)",
            r"error response from daemon: .*(unauthorized|denied|not found: manifest|repository name must)|failed to apply default image tag|repository name must be lowercase",
            r"failed to (authorize|fetch (anonymous|oauth) token).*\b40[13]\b|schema ?1 .*(no longer supported|disabled|removed)|unable to fetch image",
        ],
        hints: &[
            r"ImagePullBackOff|ErrImagePull|RegistryUnavailable|ImageInspectError|back-off pulling image",
            r"(failed|unable|failing) to pull (and unpack )?(the )?image|error pulling image",
            r"FailedToRetrieveImagePullSecret|unable to retrieve some image pull secrets",
        ],
        unless: &[r"no space left on device|helm pull|\bchart\b.*oci://|failed to (download|perform FetchReference)"],
        cleared_by: PULLED,
        summary: "cannot get its image",
        advice: "check the image's registry, name and tag, and that it was pushed.",
        advice_when: &[
            (r"policy of never|NeverPull", "load the image onto the nodes first, or change imagePullPolicy."),
            (
                r"unauthori|denied|\b40[13]\b|credentials",
                "check the image's name, and give the pod an imagePullSecret that may read it.",
            ),
            (
                r"bad gateway|no such host|name resolution|connection refused",
                "check the image's name, and that its registry can be reached; list an image that is only local under `images`.",
            ),
        ],
        ..CAUSE
    },
    Rule {
        class: ArchMismatch,
        meaning: "The image has no variant for the node's platform, or holds a binary for another one.",
        outranks: &[ImageUnavailable, ImagePullSlow, ClusterSetup, NetworkNotReady, WebhookUnavailable],
        says: &[
            r"exec format error|no match for platform|no matching manifest for|no image found in (manifest list|image index)",
            r"cannot execute binary file|bad cpu type in executable|wrong ELF class|ENOEXEC|rosetta error",
            r"does not (match|provide) the (specified|expected) platform|image (operating system|platform) .*(cannot be used|does not match)",
            r"qemu-\w+(-static)?: could not open|ELF.{0,20} (not found|unexpected)$|no child with platform",
            r"(image|binary) .{0,80}(built )?for (linux/)?(amd64|arm64|x86.64|aarch64).{0,40}(but|not) .{0,40}(amd64|arm64|x86.64|aarch64)",
            r"no (manifest|image|variant|match).{0,40}for (the )?(platform|architecture|linux/|arm64|amd64)|platform \S+ (is )?not (found|supported|available)|architecture mismatch|(wrong|incompatible) (cpu )?(architecture|platform)",
            r"ld-(linux|musl)-(x86.64|aarch64)\S*.{0,5} no such file|syntax error: (word unexpected \(expecting \)\)|\( unexpected|unterminated quoted string).*ELF|can.t load \S+ \S*bit \.so on a",
        ],
        hints: &[
            r"requested image.s platform .* does not match|qemu: uncaught target signal|unsupported (architecture|platform)",
        ],
        in_log_of: |_| true,
        subject: "An image",
        summary: "is not built for the node's architecture",
        advice: "publish the image for this platform too, and check that each variant holds binaries built for it.",
        ..CAUSE
    },
    Rule {
        class: Unschedulable,
        meaning: "No node has the resources, or satisfies the taints, selectors and affinities, of a pod.",
        says: &[
            r"\binsufficient (cpu|memory|pods|ephemeral-storage|hugepages\S*|\S+\.\S+/\S+)|\btoo many pods\b|\bOutOf(cpu|memory|pods)\b",
            r"untolerated taint|had taints?\b.*didn.t tolerate|node\(s\) were unschedulable|no nodes available to schedule",
            r"didn.t (match|satisfy) (existing )?(pod.?s? |node )?(node |topology |anti-)?(affinity|selector|spread)",
            r"predicate NodeAffinity failed|node didn.t have enough resource|no instance type (satisfied|has enough)",
            r"no nodes are available that match|PodToleratesNodeTaints|MatchNodeSelector|MatchInterPodAffinity|failed to fit in any node|did not tolerate|incompatible with (nodepool|provisioner)",
            r"pod group is not ready|cannot allocate all claims|could not schedule pod|exceeds? (the )?(node.s )?allocatable",
        ],
        hints: &[
            r"FailedScheduling|\bUnschedulable\b|\b0/\d+ nodes are available|didn.t trigger scale-up",
            r"pod.{0,60}(cannot|could not|can.t|couldn.t) be scheduled|unable to schedule pod|NotTriggerScaleUp",
        ],
        unless: &[r"unschedulable: ?false|node\.kubernetes\.io/unschedulable:NoSchedule op"],
        cleared_by: &[r"successfully assigned"],
        summary: "fits on no node",
        advice: "lower the pod's requests, or change its tolerations, selectors or affinity, or add a node that fits.",
        ..CAUSE
    },
    Rule {
        class: VolumeUnavailable,
        meaning: "A claim was not bound, or a volume could not be attached or mounted.",
        outranks: &[Unschedulable],
        status: Some(signs::unbound_claim),
        says: &[
            r"unbound (immediate )?PersistentVolumeClaims|(persistentvolumeclaims?|\bpvc) \S+ (not found|is being deleted|is not bound|not bound)",
            r"ProvisioningFailed|failed to provision volume|no persistent volumes available|storageclass(es)?(\.storage\.k8s\.io)? \S+ not found",
            r"FailedAttachVolume|multi-attach error|AttachVolume\.\w+ failed|MountVolume\.(MountDevice|WaitForAttach|NewMounter)\w* .*failed|FailedMapVolume",
            r"volume node affinity conflict|didn.t find available persistent volumes|exceed max volume count|no available volume zone|PersistentVolume.s node affinity",
            r"not found in the list of registered csi drivers|hostpath type check failed|mount failed: exit status|mount\.nfs\d?: ",
            r"plugin VolumeBinding|did not have enough free storage|PersistentVolumeClaim is not bound",
            r"(failed|unable|could not|error) (to )?attach(ing)? (the |\w+ )?(volume|disk)|volume is already (exclusively )?attached|not been added to the list of VolumesInUse|volume \S+ is not ready for workloads",
            r"Node(Stage|Publish)Volume.*(fail|error)|ControllerPublishVolume.*(fail|error)|CreateVolume.*(fail|error)|SchedulerPredicates failed due to PersistentVolumeClaim|failed to bind volumes|no storage class is set",
            r"error processing PVC|volume \S+ already bound to a different claim|VolumeMismatch|ClaimLost|wrong fs type, bad option",
        ],
        hints: &[
            r"FailedMount|FailedBinding|MountVolume\.SetUp failed|unable to (attach or )?mount volumes",
            r"waiting for a volume to be created|(persistentvolumeclaim|\bpvc\b).{0,80}\b(pending|not ready|to be bound)",
            r"resource not ready.*kind: PersistentVolumeClaim|(timed out|deadline exceeded).* on persistentvolumeclaims/",
            r"wait\w* for volumes to attach|unmounted volumes=|ExternalProvisioning|(failed|unable) to mount (the )?volume",
            r"^\S+( \S+)? Pending (\S+ )?(<unset> )?\d+[smhd]\w*$",
        ],
        unless: &[r"failed to sync (configmap|secret) cache"],
        cleared_by: &[
            r"ProvisioningSucceeded|successfully provisioned volume|(started|created) container|container (started|created)",
        ],
        summary: "cannot get its volume",
        advice: "check that the claim's StorageClass exists and can provide its size and access mode, and that no other node holds the volume.",
        ..CAUSE
    },
    Rule {
        class: ConfigMissing,
        meaning: "A Secret, a ConfigMap, a key of one, or a ServiceAccount does not exist.",
        outranks: &[VolumeUnavailable, RbacDenied, AdmissionDenied, WebhookUnavailable],
        says: &[
            r"\b(secrets?|config ?maps?|service ?accounts?)[ /]\S+ (was |is )?(not found|does not exist|doesn.t exist|is missing)",
            r"couldn.t find key \S+ in|references non-existent (config|secret) key|error looking up service account",
            r"key \S+ (not found|does not exist|is missing) (in|from) (the )?(secret|config ?map)|(secret|config ?map) \S+ (has no|does not (contain|have)|is missing) (the |a )?key",
            r"(could not|couldn.t|cannot|unable to|failed to) find (the )?(secret|config ?map|service ?account)\b",
            r"(secrets?|config ?maps?|service ?accounts?) \S+ in (the )?namespace \S+ (was |is )?(not found|does not exist)|(no such|missing|nonexistent) (required )?(secret|config ?map|service ?account)\b",
            r"no api token found for service account|service account \S+ was not found|(could not resolve|failed to get) (Secret|ConfigMap) .*not found",
        ],
        hints: &[r"CreateContainerConfigError"],
        unless: &[r"sh\.helm\.release|image pull secret|runAsNonRoot|pull secrets"],
        cleared_by: &[r"SuccessfulCreate|(started|created) container|container (started|created)"],
        in_log_of: |_| true,
        summary: "needs configuration that does not exist",
        advice: "create it before what uses it, in the same namespace, or correct the name or key that is asked for.",
        ..CAUSE
    },
    Rule {
        class: WebhookUnavailable,
        meaning: "The API server could not call an admission or conversion webhook.",
        outranks: &[ApiServerUnavailable, DnsFailure, AdmissionDenied],
        says: &[
            r"failed (calling|to call) (admission )?webhook|conversion webhook for .* failed",
            r"no endpoints available for service \S*(webhook|admission)",
            r"webhook\S*\.svc(:\d+)?/\S* .*(refused|timeout|deadline|x509|\bEOF\b|no route)",
            r"webhook\S*\.svc(:\d+)?/\S* .*(not found|no endpoints|unreachable|unavailable|not allowed)|\.svc:\d+/(convert|mutate|validate|inject)\S* .*(refused|timeout|deadline|x509|not found|no endpoints|\bEOF\b)",
            r"webhook.{0,60}(is not (yet )?(ready|reachable|available|responding)|unreachable)|failed to (call|reach|invoke) .{0,30}webhook",
        ],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A request",
        summary: "needed a webhook that could not be called",
        advice: "wait until the webhook answers before creating what it checks, or retry; check its Service and CA bundle.",
        ..CAUSE
    },
    Rule {
        class: CrdMissing,
        meaning: "The cluster does not serve a kind or an API version.",
        says: &[
            r"no matches for (kind|\S+, (resource|kind)=)|resource mapping not found|ensure CRDs are installed|NoKindMatch|NoResourceMatch",
            r"the server doesn.t have a resource type|the server could not find the requested resource",
            r"customresourcedefinitions?(\.apiextensions\.k8s\.io)? \S+ not found|\bCRDs?\b.{0,60}\b(not (found|installed|established|present|registered)|missing|must be installed)",
            r"removed kubernetes api|could not find \S+/\S+ for requested resource|apiVersion \S+ in \S+ is not available",
            r"failed to find exact match for \S+ by|no matches found for .*(kind|api_version)|api did not recognize GroupVersionKind|no \S+ CRD",
            r"if kind is a CRD, it should be installed|(missing|install the) (required )?(\S+ )?CRDs?\b",
            r"is the CRD installed|unable to recognize \S*:|no resource (type|mapping) |ResourceNotFoundError: no matches|\bCRDs? .{0,40}(does not|doesn.t|do not) exist",
            r"(kind|resource type|api ?version|api group|custom resource( definition)?) \S+ (is |was )?(not (served|installed|available|supported by)|no longer (served|available))",
            r"failed to (get|find) (the )?(restmapping|api group)|could not find (api|resource) (group|version)|unable to retrieve the complete list of server APIs.*(no matches|could not find)",
            r"/apis/[\w-]+(\.[\w-]+)+/v\d\S* .*404 page not found|cannot select exact GV|failed to determine (resource )?GVK|not serve the requested",
        ],
        unless: &[r"requested resource \(get (pods|services|nodes)", r"unable to recognize \S+ (Get|Unauthorized)"],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A request",
        summary: "used a kind that the cluster does not serve",
        advice: "install the CRD first and wait until it is Established, or use an API version that this Kubernetes serves.",
        ..CAUSE
    },
    Rule {
        class: ImmutableField,
        meaning: "An update changes a field that is fixed once the object exists.",
        outranks: &[AdmissionDenied, RbacDenied],
        says: &[
            r"\b(is|are) immutable|immutable (field|after)|may not change once set|cannot change roleRef",
            r"updates to statefulset spec for fields other than|pod updates may not (change|add or remove)",
            r"forbidden: updates to \S+ are forbidden|field can ?not be less than (previous value|status\.capacity)",
            r"(invalid value|forbidden): .*(may not|cannot|can.t|can not|must not) (be )?(changed?|updated|modified|unset|mutated)",
            r"only dynamically provisioned pvc can be resized|(cannot|can.t|may not) be (changed|updated|modified) (after|once)",
            r"\bimmutable\b.{0,30}(field|selector|change|updat)|(change|updat|modif)\w* .{0,40}\bimmutable|updates to \S+ are forbidden|primary clusterIP can not be unset",
            r"may not be (changed|updated) in an update|cannot (change|update) (the )?(selector|type|storage ?class)|must appear in spec\.versions",
            r"is invalid: spec\.template: invalid value: core\.PodTemplateSpec",
        ],
        unless: &[
            r"\.(java|py|rs|kt|ts):\d+.*immutable (object|variable|borrow)|(tag|artifact|repository|release) \S* ?is immutable",
        ],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "An update",
        summary: "changes a field that cannot change",
        advice: "keep the field as the earlier release had it, or replace the object: give it a new name, or delete it first.",
        ..CAUSE
    },
    Rule {
        class: RbacDenied,
        meaning: "RBAC does not allow the caller what it asked for.",
        outranks: &[ApiServerUnavailable],
        says: &[
            r"\buser \S+ cannot \w+ |cannot (get|list|watch|create|update|patch|delete|deletecollection|impersonate|bind|escalate|approve) (resource|path) ",
            r"attempt(ing)? to grant (rbac permissions|extra privileges)|RBAC: (access denied|(cluster)?role\S* \S+ not found)",
            r"cannot set (blockOwnerDeletion|an ownerRef)|forbidden \(user=\S+ verb=|requires one of \[.*\] permission",
            r"(user|serviceaccount|service account) .{0,120} cannot (get|list|watch|create|update|patch|delete|proxy|impersonate|use) ",
            r"(missing|insufficient|lacks?|lacking) (required )?rbac|rbac.{0,30}(denied|forbidden|not (allowed|permitted))|no RBAC policy matched|does not have access to the resource in azure",
            r"is forbidden: .*(not allowed to|unable to get|no relationship found between node|can only (access|modify))",
        ],
        hints: &[
            r"(ApiException|ApiError|KubernetesClientException|HttpOperationException|KubeException).*(\b403\b|forbidden)",
            r"error from server \(forbidden\)|service account doesn.t have access|HTTP-Code: 403",
        ],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A caller",
        summary: "lacks a permission",
        advice: "grant that verb on that resource in a Role or ClusterRole, and bind it to the caller before it starts.",
        ..CAUSE
    },
    Rule {
        class: AdmissionDenied,
        meaning: "A webhook, an admission policy, Pod Security, a quota or a limit range refused a request.",
        outranks: &[ApiServerUnavailable],
        says: &[
            r"admission webhook \S+ denied|denied the request|ValidatingAdmissionPolicy .*denied|\bviolates PodSecurity",
            r"exceeded quota|failed quota|insufficient quota to (match|consume)|(maximum|minimum) \S+ usage per \w+ is|limit to request ratio per",
            r"unable to validate against any (security context constraint|pod security policy)|PodSecurityPolicy: unable to admit",
            r"blocked due to the following policies|\[denied by \S+\]|image policy webhook backend denied|denied by (\S+ )?(policy|admission)",
            r"forbidden: (no PriorityClass|pod rejected: RuntimeClass|unable to create new content in namespace|pod node label selector conflicts)",
            r"is forbidden: .*(quota|LimitRange|PodSecurity|policy|must specify (limits|requests|cpu|memory)|disallowed|is being terminated|not permitted)",
            r"(rejected|denied|blocked|refused) by .{0,40}(webhook|kyverno|gatekeeper|admission|\bOPA\b)|resource ?quota.{0,40}exceed|failed policy check",
        ],
        unless: &[r"would violate PodSecurity"],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A request",
        summary: "was refused at admission",
        advice: "change the object to meet the policy or quota that the message names, or have the policy exempt it.",
        ..CAUSE
    },
    Rule {
        class: ReleaseConflict,
        meaning: "Helm's own records are in the way: an operation is pending, or a name or an object belongs to another release.",
        says: &[
            r"another operation \(install/upgrade/rollback\) is in progress|cannot re-?use a name that is still in use",
            r"invalid ownership metadata|cannot be imported into the current release|contains? a (new )?resource that already exists",
            r"has no deployed releases|release: already exists|a release named \S+ already exists|existing resource conflict",
            r"sh\.helm\.release\.\S+ already exists|release \S+ (is )?(stuck|locked) in|no \w+ with the name \S+ found",
            r"(install|upgrade|installation) failed: .*(conflict occurred while applying|apply failed with \d+ conflicts?)",
            r"another operation .{0,40}in progress|release \S+ (already exists|is (already )?(in use|pending))|(name|release).{0,30} is still in use|meta\.helm\.sh/release-name(space)? must (equal|be set)",
            r"(missing|has) key (app\.kubernetes\.io/managed-by|meta\.helm\.sh/\S+)|failed to (create|update) release.*already exists|release is in (a )?(pending|failed) state",
        ],
        hints: &[r"\bpending-(install|upgrade|rollback)\b|(install|upgrade|installation) failed: .*already exists"],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "Helm",
        summary: "found an earlier release in the way",
        advice: "roll back or uninstall the release that is stuck or holds the name, then run `helm upgrade --install`.",
        advice_when: &[(
            r"ownership|imported|resource that already exists",
            "delete the object, or let the release adopt it with `--take-ownership`.",
        )],
        ..CAUSE
    },
    Rule {
        class: OomKilled,
        meaning: "A container ran out of memory.",
        outranks: &[WebhookUnavailable, NetworkNotReady],
        status: Some(signs::out_of_memory),
        says: &[
            r"\bOOM[ -]?Kill(ed|ing)\b|\boom-kill:|invoked oom-killer|out of memory|OutOfMemory(Error|Exception)|\bSystemOOM\b",
            r"low on resource: memory|\bMemoryError\b|memory allocation of \d+ bytes failed|exceeded (its )?memory limit",
            r"\bOOM (event|kill|error|detected)|(killed|terminated) .{0,30}(due to|by|for) .{0,15}(\bOOM\b|memory)|memory limit (exceeded|reached)|allowed memory size of \d+|MemoryPressure (true|\])",
        ],
        unless: &[r"OOMKilled: ?false|[+-](Exit|Crash|HeapDump)?OnOutOfMemoryError", r"(CUDA|GPU|HIP) out of memory"],
        in_log_of: |_| true,
        subject: "A container",
        summary: "ran out of memory",
        advice: "raise the container's memory limit, or size its heap and caches to fit within it.",
        ..CAUSE
    },
    Rule {
        class: DnsFailure,
        meaning: "A name did not resolve inside the cluster.",
        outranks: &[ApiServerUnavailable],
        says: &[
            r"no such host|lookup \S+( on \S+)? ?: .*(timeout|misbehaving|refused|try again)|\b(read|write|dial) udp \S+:53\b",
            r"temporary failure (in name resolution|resolving)|name or service not known|name does not resolve|nodename nor servname|no address associated with hostname",
            r"\bEAI_(AGAIN|NONAME)\b|\bENOTFOUND\b|UnknownHostException|UnresolvedAddressException|NameResolutionError|gaierror|getaddrinfo.*(fail|error)",
            r"(could not|couldn.t|cannot|can.t|unable to|failed to) (resolve|translate) (the )?(host|address|dns|name\b|server|'|\S+\.(svc|local)\b)",
            r"\bNXDOMAIN\b|\bSERVFAIL\b|no servers could be reached|\bbad address '|host not found in upstream|failed to lookup address",
            r"dns (resolution|lookup|query) (failed|error|timed out)|dns error|plugin/loop: loop|name resolver error|unknown (mysql server )?host '|no resolvable bootstrap",
            r"(resolving (host|\S+\.\S+)|name resolution|\bdns (lookup|query|request|resol\w+)).{0,60}(timed out|timeout\b|failed|failure)|\S+\.\S+ could not be resolved|DNS_PROBE|Resolv::ResolvError|\bENODATA\b|EAI_FAIL",
            r"plugin/errors: .*(timeout|refused|unreachable)|unknown host|host \S+ not found|UnknownHost|nslookup: .*(refused|timed out)|produced zero addresses",
        ],
        unless: &[
            r"on 127\.0\.0\.53:53|^npm |^fatal: unable to access|^go: |^(E|W|Err):|(pypi|npmjs|golang|crates|rubygems|maven|debian|ubuntu)\.(org|io|com)|resolve host:? \S*github",
            r"dependenc|\bmodule\b|\bimport\b|symbol|\bpackage\b|artifact|placeholder|resolve (reference|image|source)|unknown host key|\bA+ IN \S+ (udp|tcp) |HINFO",
        ],
        in_log_of: |_| true,
        befalls_callers: true,
        subject: "A client",
        summary: "could not resolve a name",
        advice: "check the name and its namespace, that CoreDNS is ready and that no NetworkPolicy blocks port 53; retry lookups at start-up.",
        advice_when: &[(
            r"uses the node.s resolver",
            "for names in the cluster, set dnsPolicy: ClusterFirstWithHostNet on a hostNetwork pod, and ClusterFirst on any other.",
        )],
        ..CAUSE
    },
    Rule {
        class: NetworkNotReady,
        meaning: "The pod network is not up, or a pod's sandbox got no network.",
        outranks: &[Unschedulable, ApiServerUnavailable, DnsFailure, RbacDenied, WebhookUnavailable],
        says: &[
            r"NetworkPluginNotReady|NetworkNotReady|NetworkReady=false|network (plugin )?is not ready|container runtime network not ready",
            r"cni (plugin not initialized|config uninitialized)|no (cni configuration file|networks? (config )?found) in",
            r"failed to (set ?up|create) (pod )?(network (for )?sandbox|sandbox container \S+ network)|networkPlugin \S+ failed|error adding (pod|container) .*to (cni )?network",
            r"plugin type=\S+.* failed \(add\)|failed to find plugin \S+ in path|no ip addresses available in range|failed to assign an ip address to (container|pod)",
            r"/run/flannel/subnet\.env: no such file|/var/lib/calico/nodename: no such file|unable to connect to cilium (daemon|agent)|pod cidr not assigned",
            r"failed to (get|destroy|find) (pod )?network (status |info )?for sandbox|netplugin failed|failed to delegate add|cni (add|request|plugin).{0,40}(fail|error|timed out)|NetworkUnavailable true",
            r"unable to update cni config|no valid networks found|missing cni default network|failed to set bridge addr|InsufficientFreeAddresses|error getting ClusterInformation",
            r"(pod|cluster) network.{0,30}not (yet )?(ready|up|available)|\bcni\b.{0,30}not (yet )?(ready|installed|initiali[sz]ed)|failed to (allocate|assign) .{0,30}\bip\b.{0,30}(pod|container|range)",
        ],
        hints: &[r"FailedCreatePodSandBox|failed to create pod sandbox"],
        cleared_by: &[
            r"(started|created) container|container (started|created)|pulling image|\bNodeReady\b|AddedInterface",
        ],
        summary: "has no pod network",
        advice: "install the CNI and wait until every node is Ready before starting pods; check that it has addresses left.",
        ..CAUSE
    },
    Rule {
        class: ClusterSetup,
        meaning: "kind, kubeadm, the container engine or the machine failed.",
        outranks: &[ApiServerUnavailable, Unschedulable, NetworkNotReady, DnsFailure],
        says: &[
            r"failed to create cluster|failed to (init|join) node with kubeadm|error execution phase|couldn.t initialize a kubernetes cluster",
            r"could not find a log line that matches|node\(s\) already exist for a cluster|\[ERROR [\w-]+\]:|kubelet (is not|isn.t) (running|healthy)",
            r"cannot connect to the docker daemon|docker daemon socket|is the docker daemon running|failed to connect to the docker api|cannot connect to podman",
            r"no space left on device|\bENOSPC\b|not enough space on the disk|running out of disk space|DiskPressure ?(true|\])|node\.kubernetes\.io/disk-pressure|low on resource: ephemeral",
            r"(inotify|fsnotify|watcher).*(too many open files|limit)|failed to (create|allocate) (control group inotify|manager) object",
            r"failed to (mount|create|find|initialize|enable|write).{0,60}cgroup|cgroups? ?v[12].{0,60}(not supported|unsupported|required|disabled)|not run on a host using cgroup|requires (cgroup v2|setting systemd property)",
            r"failed to start (ContainerManager|kubelet)|failed to run kubelet|error: failed to load image|failed to detect containerd snapshotter",
            r"runner has received a shutdown signal|runner.* lost communication with the server|exiting due to (GUEST|DRV|RSRC|K8S|PROVIDER|HOST)_|cluster creation failed",
            r"failed to load kubelet config|kubelet\.service: (failed|main process exited)|running with swap on is not supported|container runtime is (not running|down)|failed to validate kubelet flags",
            r"(failed|unable|error) (to )?(create|creating|start|starting|bootstrap) (the |a )?(kind|k3d|k3s|minikube|kubernetes) (cluster|node)|failed cluster (start|preparation|creation)|failed to (get|list) (docker info|nodes|clusters): command",
            r"failed to ensure docker network|could not find an available, non-overlapping|failed to (apply overlay network|remove control plane taint|generate kubeadm config|export logs)|error: failed to (load|pull) image.*command",
            r"docker: (command )?not found|exec: (docker|kind): executable file not found|failed to start (the )?(docker|containerd)|iptables.*(table does not exist|can.t initialize)|disk quota exceeded",
            r"cgroups?: .*(not found|does not exist)|missing (required )?cgroups?|cgroup driver.{0,40}(different|mismatch)|inotify.{0,20}(no space|exhausted)|ctr: content digest \S+ not found",
        ],
        hints: &[
            r"too many open files|\[kubelet-check\] initial timeout|no nodes found for cluster|no kind clusters found",
        ],
        subject: "The cluster",
        summary: "could not be set up or kept running",
        advice: "check the engine with `unkind doctor`, and read the node's logs; the software under test is not at fault.",
        advice_when: &[
            (
                r"(inotify|fsnotify).*(limit|no space|exhausted)|too many open files",
                "raise the host's limits: `sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288`.",
            ),
            (
                r"no space left|ENOSPC|disk.?pressure[^ ]|disk space|ephemeral",
                "free disk space where the engine keeps its data; `docker system df` shows what uses it.",
            ),
            (
                r"toomanyrequests|rate limit\b|429 too many",
                "log in to the registry or use a mirror: it is rate-limiting this machine's pulls.",
            ),
            (
                r"((failed|unable) to (mount|create|find|initialize|enable|write)|missing|requires|not run).{0,80}cgroup|cgroups? ?v1.{0,60}(support|disabled)",
                "use a host with cgroup v2 (delegated, for a rootless engine), or a node image before Kubernetes 1.35.",
            ),
            (
                r"docker daemon|docker api|podman",
                "start the container engine, and check that this user may reach its socket.",
            ),
            (
                r"already exist for a cluster",
                "delete the old cluster with `kind delete cluster --name NAME`, or use another name.",
            ),
            (r"already (allocated|in use)", "free the host port that the kind config maps, or map another."),
            (
                r"^error: .*(invalid value|unmarshal|unknown field)|failed to generate kubeadm config",
                "correct the kind config: kubeadm refuses what it says.",
            ),
        ],
        ..CAUSE
    },
    Rule {
        class: FieldManagerConflict,
        meaning: "Server-side apply met a field that another manager owns.",
        subject: "An apply",
        summary: "sets a field that another manager owns",
        advice: "leave the field out of the manifest if the other manager should keep it; use `--force-conflicts` only if yours should win.",
        ..CAUSE
    },
    Rule {
        class: WriteConflict,
        meaning: "An update got a 409, \"the object has been modified\", and nobody retried it.",
        subject: "An update",
        summary: "lost to another writer and was not retried",
        advice: "on a 409, read the object again and retry, or use a patch that carries no resourceVersion.",
        ..CAUSE
    },
    Rule {
        class: ObjectTooLarge,
        meaning: "A release, an annotation or a request is over a size limit.",
        subject: "A request",
        summary: "is over a size limit",
        advice: "make the object smaller: keep large files out of the chart with .helmignore, or move large data to a volume.",
        ..CAUSE
    },
    Rule {
        class: ChartUnavailable,
        meaning: "A chart or its repository cannot be fetched.",
        subject: "Helm",
        summary: "could not fetch a chart",
        advice: "check the chart's name, version and repository, and the credentials for it; retry a download that broke off.",
        ..CAUSE
    },
    Rule {
        class: CrdStoredVersion,
        meaning: "A CRD drops a version that is still stored.",
        subject: "An update",
        summary: "drops a version of a CRD that is still stored",
        advice: "keep the old version in the CRD until every object is rewritten in the new one, then take it out of status.storedVersions. Keep the CRD itself: its objects would go with it.",
        ..CAUSE
    },
    Rule {
        class: InvalidManifest,
        meaning: "A chart does not render, or an object does not parse or validate.",
        subject: "A tool",
        summary: "met a manifest that is not valid",
        advice: "correct the template, value or field that the message names; `helm template` and `kubectl apply --dry-run=server` check it.",
        ..CAUSE
    },
    Rule {
        class: StuckTerminating,
        meaning: "A namespace or an object is still being deleted, or a finalizer holds it.",
        subject: "A request",
        summary: "met something that is still being deleted",
        advice: "wait until it is gone before making it again, and keep the controller that owns its finalizer running until then.",
        ..CAUSE
    },
    Rule {
        class: EvictionBlocked,
        meaning: "A PodDisruptionBudget refuses an eviction.",
        subject: "A drain",
        summary: "was refused an eviction by a disruption budget",
        advice: "let the budget allow one disruption: run more replicas than minAvailable, or set maxUnavailable: 1.",
        ..CAUSE
    },
    Rule {
        class: PodEvicted,
        meaning: "The kubelet evicted a pod for disk, memory or the pod's own limit.",
        subject: "A pod",
        summary: "was evicted",
        advice: "request the memory and ephemeral-storage that the pod really uses, or make it use less.",
        ..CAUSE
    },
    Rule {
        class: SecurityContext,
        meaning: "A container cannot start as its security context asks, as with runAsNonRoot.",
        subject: "A container",
        summary: "cannot start with its security context",
        advice: "make the image and the securityContext agree: for runAsNonRoot, set a numeric runAsUser other than 0.",
        ..CAUSE
    },
    Rule {
        class: ApiserviceUnavailable,
        meaning: "One aggregated API is down, and the API server is not.",
        subject: "A request",
        summary: "needed an aggregated API that is down",
        advice: "find it with `kubectl get apiservices`, and fix or wait for the pods behind its Service.",
        ..CAUSE
    },
    Rule {
        class: ClusterAccess,
        meaning: "The client has no kubeconfig, or its credentials are refused.",
        subject: "A client",
        summary: "has no working kubeconfig or credentials",
        advice: "check KUBECONFIG, the context and its credentials with `kubectl auth whoami`; retrying will not help.",
        ..CAUSE
    },
    Rule {
        class: WaitedTooEarly,
        meaning: "A wait or a call came before its object existed.",
        subject: "A command",
        summary: "asked for an object that did not exist yet",
        advice: "wait for the object to exist first (`kubectl wait --for=create`), or wait on its workload with `kubectl rollout status`; check the name and selector too.",
        ..CAUSE
    },
    Rule {
        class: ServiceUnreachable,
        meaning: "A Service leads nowhere: it has no endpoints or a wrong port, or is not routed yet.",
        subject: "A client",
        summary: "could not reach a Service",
        advice: "check that the Service's selector and targetPort match its pods, and retry connections while they start.",
        ..CAUSE
    },
    Rule {
        class: Downtime,
        meaning: "A Service failed to answer for longer than a step's `max_downtime`.",
        subject: "A Service",
        summary: "was down for too long",
        advice: "run two or more replicas with a readiness probe and maxUnavailable: 0, and keep serving for a few seconds after SIGTERM (a preStop sleep).",
        ..CAUSE
    },
    Rule {
        class: NotIdempotent,
        meaning: "A step with `no_changes` changed an object or replaced a pod.",
        subject: "A step",
        summary: "changed what should have stayed the same",
        advice: "render the same manifests from the same values: keep generated passwords and certificates with `lookup`, and leave out timestamps.",
        ..CAUSE
    },
    Rule {
        class: DataAtRisk,
        meaning: "A workload lost a PVC that it had, or two of its revisions ran at once on one ReadWriteOnce PVC.",
        subject: "A workload",
        summary: "puts its data at risk",
        advice: "keep each PVC's name, mount path and subPath across releases, and use strategy Recreate or a StatefulSet for a single writer.",
        ..CAUSE
    },
    Rule {
        class: Leftovers,
        meaning: "Objects are still there after a step with `no_leftovers`.",
        subject: "An uninstall",
        summary: "left objects behind",
        advice: "give each an ownerReference or a hook-delete-policy, or mark it `helm.sh/resource-policy: keep` if it should stay.",
        ..CAUSE
    },
    Rule {
        class: StaleConfig,
        meaning: "A pod still runs with the old value of a ConfigMap or Secret that it reads only at its start.",
        subject: "A pod",
        summary: "still runs with old configuration",
        advice: "put a checksum of the ConfigMap or Secret in the pod template's annotations, so that a change replaces the pods.",
        ..CAUSE
    },
    Rule {
        class: CrashLoop,
        meaning: "A container keeps exiting by itself, with any exit code.",
        status: Some(signs::crashing),
        says: &[
            r"Crash ?Loop(BackOff|ing)?\b|back-?off (\S+ )?restarting failed container|RunContainerError|keeps (crashing|restarting)",
        ],
        hints: &[
            r"container \S+ (has )?restarted \d+ times|\b0/\d+ (Error|Init:Error) [1-9]",
            r"\b(restarted|crashed) ([3-9]|\d\d+) times|container .{0,60}(crash(ed|es|ing)|restarting repeatedly)|container \S+ (terminated|exited) with (exit )?code [1-9].*restart",
        ],
        subject: "A container",
        summary: "keeps exiting",
        advice: "read the log of the container's previous run, and fix what makes it exit; a server must stay in the foreground.",
        ..SYMPTOM
    },
    Rule {
        class: ProbeFailing,
        meaning: "A probe keeps failing, or restarts its container. With no restart, a missed progress deadline wins over a readiness probe.",
        status: Some(signs::failing_probe),
        says: &[
            r"failed (its )?(liveness|startup) probe|(liveness|startup) probe (has )?(failed|errored|failing).*(restart|kill)",
        ],
        hints: &[
            r"(readiness|liveness|startup) ?probe (has |is )?(failed|errored|failing|error)|probe failed|failed (its )?readiness probe",
            r"\bWarning Unhealthy\b|reason: Unhealthy|(fail\w+|not passing) .{0,20}(readiness|liveness|startup) (probe|check)|(readiness|liveness) check.{0,20}fail",
        ],
        subject: "A container",
        summary: "keeps failing a probe",
        advice: "check the probe's port and path, and give a slow starter a startupProbe with room to spare.",
        ..SYMPTOM
    },
    Rule {
        class: FailedPodsLeft,
        meaning: "A Job failed, or a pod ended in failure and is still there, even if its Job succeeded later.",
        status: Some(signs::ended_in_failure),
        says: &[
            r"BackoffLimitExceeded|reached the specified backoff limit|job was active longer than specified deadline|PodFailurePolicy",
            r"\bjob(\.batch)?[ /](\S+ )?(has )?failed\b|\bpod[ /]\S+ failed$|\bpod \S+ failed\b|kind: (Job|Pod), status: Failed|\b(Job|Pod)/\S+ .*status: '?Failed",
            r"\b\d+/\d+ (Error|Failed|Init:Error|Evicted|ContainerStatusUnknown|DeadlineExceeded|StartError) 0\b",
            r"pods? .{0,40}\bin (an? |the )?'?(error|failed)'? (state|phase|status)|\bphase[:=] ?Failed|\b[1-9]\d* failed pods?\b",
            r"\b\d+/\d+ (ContainerStatusUnknown|Evicted|NodeShutdown|UnexpectedAdmissionError) \d|\bjob \S+ is in (a )?failed state|FailureTarget|MaxFailedIndexesExceeded|^\S+ Failed 0/\d+ \d",
            r"(hook|test) (pod|job) .{0,60}failed|\bpods? .{0,60}(ended|finished|terminated|completed) (in|with) (an? )?(error|failure|status failed)|\bjob .{0,60}exceeded .{0,20}backoff",
        ],
        hints: &[r"^status: Failed$|pods statuses: .*[1-9]\d* failed"],
        unless: &[
            r"^error: job failed( \(system failure\))?: (exit (code|status)|command terminated|execution took|prepare)",
            r"^error: job failed: *$",
        ],
        subject: "A pod or Job",
        summary: "ended in failure",
        advice: "read the failed pod's log; make it wait for what it needs instead of failing and being run again.",
        ..SYMPTOM
    },
    Rule {
        class: RolloutStalled,
        meaning: "A progress deadline, or a wait for something to become ready, ran out.",
        status: Some(signs::not_ready),
        says: &[r"Progress ?Deadline ?Exceeded|exceeded its progress deadline|has timed out progressing"],
        hints: &[
            r"timed out waiting for (the )?(condition|rollout|resources?|pods?|deployment|statefulset|daemonset|job|app)",
            r"(install|installation|upgrade|rollback|uninstall|release \S+|hooks?|(pre|post)-\w+) (has )?failed.*(deadline exceeded|timed out|timeout)",
            r"^error: context deadline exceeded|client rate limiter wait returned an error|rate: wait\(n=\d+\) would exceed",
            r"resource (\S+ )?not ready|resources? (are )?not ready after|timeout waiting for: \[|health check failed after",
            r"(timed? ?out|deadline exceeded|gave up|giving up).{0,80}(to (be|become|get) (ready|available|healthy|running)|rollout|roll out|readiness|replicas)",
            r"(wait\w* for|rollout).{0,100}(ready|available|rollout|roll out|replicas|deployment|statefulset|daemonset).{0,60}(timed out|timeout (reached|exceeded|expired)|deadline exceeded)",
            r"(did not|didn.t|never|failed to) (become|became|get|reach) (ready|available|healthy)|not (ready|available|healthy) (after|within) \d|failed to stabilize|could not stabilize",
            r"waiting for (\S+ \S+ )?(rollout|roll out) to finish|(deployment|statefulset|daemonset) is not ready: |MinimumReplicasUnavailable|timed out waiting to be ready",
            r"failed to roll ?out|rollout.{0,40}(failed|stalled|stuck|timed out|did not (finish|complete))|wait for resources failed|(deployment|statefulset|daemonset)s?\b.{0,80}(timed out|not (yet )?(ready|available) (after|within|in time))",
            r"(timed out|timeout|deadline exceeded).{0,30}wait\w* (for|on) .{0,80}(\bpods?\b|deployment|statefulset|daemonset|ready|helmrelease|kustomization|operator)",
            r"does not have minimum availability|\b\d+ (out )?of \d+ (updated |new |expected )?(replicas|pods) (are|have been) (available|ready|updated)|waiting for \d+ pods? to be ready",
            r"resources failed to become ready|cluster operators? .{0,80} (is|are) (not available|still updating)|failed early due to stalled resources",
        ],
        // One request timed out, or Helm saw a Job fail and stopped waiting: nobody's wait ran out.
        unless: &[r"etcdserver: request timed out\W*$|failed calling webhook|message: Job Failed\. failed: \d+/\d+$"],
        cleared_by: &[r"successfully rolled out"],
        subject: "A workload",
        summary: "was not ready in time",
        advice: "give the deadline room for a slow machine; if more time does not help, look at the pods that were not ready.",
        advice_when: &[(
            r"progress ?deadline",
            "raise progressDeadlineSeconds to what a slow, busy node needs; the default is 600.",
        )],
        ..SYMPTOM
    },
    // These wordings mark a failure with a reason of its own, which the state of the cluster does not explain.
    Rule {
        class: Unknown,
        meaning: "Nothing above fits: a failed assertion, a template error, a compile error.",
        says: &[
            r"template: \S+:\d+|(parse|execution) error (at|in) \(|yaml parse error|error converting yaml to json|yaml: line \d+|nil pointer evaluating",
            r"values don.t meet the specifications|error validating (data|\S+: error validating data)|strict decoding error|\d chart\(s\) failed",
            r"found in chart\.yaml, but missing|chart\.yaml file is missing|chart requires kubeVersion|failed to download \S+|repo \S+ not found",
            r"unknown (flag|shorthand flag|command)\b|: command not found|syntax error|unbound variable|the path \S+ does not exist",
            r"^error(\[E\d+\]|: could not compile)|\.go:\d+:\d+: |error TS\d+|compilation (failed|error)|\[build failed\]",
            r"golangci|running error: context loading|timeout exceeded: try increasing",
        ],
        hints: &[
            r"assert(ion)?(error| failed|failed)|^E? ?assert |\bnot equal:|\bexpected\b.{0,100}\b(got|but|actual|found|received)\b|\bgot\b.{0,100}\bwant(ed)?\b",
            r"^to (equal|be|contain|match|have)\b|\bis invalid: ",
            r"mismatch \(-want|^expected:|\.to(Be|Equal|Match)\w*\(",
        ],
        subject: "The job",
        summary: "failed for a reason that is none of the known classes",
        advice: "read the lines quoted; nothing ties the failure to the state of the cluster.",
        ..SYMPTOM
    },
];
