//! How an error says what was being done, and to whom. In each table the first entry that matches decides.

use super::fact::{FailedOperation, Peer};

/// The outer links of an error chain.
pub const OPERATIONS: &[(FailedOperation, &[&str])] = &[
    (
        FailedOperation::Build,
        &[
            r"^npm (ERR!|error) |^fatal: unable to access|^go: |^(E|W|Err):\d* ",
            r"failed to solve|(error|failed) (to )?push",
            r"^#\d+ (ERROR|\d+\.\d+ )|/blobs/uploads/|failed to run '\S*git (fetch|clone)",
        ],
    ),
    (
        FailedOperation::FetchChart,
        &[
            r"not a valid chart repository|unable to get an update from the|failed to update the following repositories",
            r"failed to download (\S+ (at version|\(hint)|[\w.-]+/[\w.-]+$)",
            r"(could not|failed to) (download|fetch) (oci://|\S+(\.tgz|/index\.yaml))",
            r"\b(failed|unable|error|could not|cannot) (to )?(download|fetch|pull|locat)\w* (the |helm |remote |OCI )*(chart|repository index)\b",
            r"helm\d? (pull|fetch|repo add|registry login|dependency \w+)\b.{0,300}failed",
            r"failed to perform FetchReference|^error: (\w+ failed: )?[\w-]+\.[\w.:-]+/\S+:\S+: not found$",
            r"^error: failed to (authorize|do request): |could not find protocol handler for",
            r"failed to (determine (the )?artifact|pull artifact from|get chart version for)",
        ],
    ),
    (
        FailedOperation::FetchSource,
        &[
            r"failed to checkout and determine revision|failed to clone repository|repository not accessible",
            r"(load target state|generate manifest).*(list refs|git fetch|authentication required|repository not found)",
        ],
    ),
    (
        FailedOperation::ResolveOperator,
        &[
            r"constraints not satisfiable|failed to list bundles|error using catalogsource|install plan is not available for",
        ],
    ),
    (
        FailedOperation::CallWebhook,
        &[r"failed (calling (admission )?webhook \S+\.\S+|to call webhook):", r"conversion webhook for .* failed"],
    ),
    (
        FailedOperation::PullImage,
        &[
            r"\b(failed|unable|failing|error|back-off|cancel) (to |while )?pull(ing)? (and unpack )?(the |an? )?(\S+ )?image",
            r"\bPullImage\b.* failed|failed to resolve reference",
            r"(image (\S+ )?|waiting to start: \S+ )(can.t|cannot|could not) be pulled",
            r"pinging container registry|reading manifest \S+ in",
        ],
    ),
    (
        FailedOperation::SetUpPodNetwork,
        &[
            r"network (plugin )?is not ready|container runtime network not ready|cni (plugin not initialized|config uninitialized)",
            r"failed to (set ?up|create|destroy) (pod )?(network (for )?sandbox|sandbox container \S+ network)",
            r"plugin type=\S+.* failed \(add\)",
            r"no (valid )?networks? (config )?found in",
            r"pod cidr not assigned|no cni configuration file|networkPlugin \S+ failed",
            r"/run/flannel/subnet\.env|failed to find plugin \S+ in path",
        ],
    ),
    (
        FailedOperation::ProbeLiveness,
        &[r"(liveness|startup) probe (has )?(failed|errored)", r"failed (liveness|startup) probe"],
    ),
    (FailedOperation::ProbeReadiness, &[r"readiness probe (has )?(failed|errored)|\bwarning unhealthy\b"]),
    (
        FailedOperation::RunContainer,
        &[r"OCI runtime (create|start) failed|no runtime for", r"failed to reserve sandbox name"],
    ),
    (
        FailedOperation::Schedule,
        &[
            r"\b0/\d+ nodes (are )?available|no nodes (are )?available (to schedule|that match)",
            r"didn.t trigger scale-up|reason: Unschedulable",
        ],
    ),
    (
        FailedOperation::ProvideVolume,
        &[
            r"\b(Mount|Attach)Volume\.\w+ failed",
            r"unable to (attach or )?mount volumes|waiting for volumes to attach|\b(Node(Stage|Publish)|Create)Volume\b.{0,60}(failed|error)",
            r"failed to provision volume|waiting for a volume to be created",
            r"(not ready.*kind: PersistentVolumeClaim|PersistentVolumeClaim/\S+ (not ready|status: 'InProgress)|condition on persistentvolumeclaims/)",
            r"waiting for state to become 'Bound'",
        ],
    ),
    (
        FailedOperation::ProvideLoadBalancer,
        &[r"failed to ensure load ?balancer|error syncing load ?balancer: ", r"failed to allocate ip for \S+/"],
    ),
    (
        FailedOperation::CreateCluster,
        &[
            r"^\W*error: (failed to|could not) (create|list) clusters?\b",
            r"error execution phase|failed to (init|join) node with kubeadm|kubelet is ?n.t (running|healthy)|failed to run kubelet",
            r"exiting due to (?-i:[A-Z\d]+)_",
            r"^error: failed to load image|cluster creation failed",
            r"runner has received a shutdown signal|runner.* lost communication with the server",
        ],
    ),
    (FailedOperation::Discover, &[r"couldn.t get resource list for"]),
    (
        FailedOperation::Render,
        &[
            r"templates/\S+\.\w+:\d+",
            r"(yaml|json) parse error|error converting yaml to json",
            r"values don.t meet the specifications",
            r"error validating (data|\S*): ",
            r"cannot be handled as a \w+:",
            r"unable to build kubernetes objects|error while running post render",
            r"kustomize build\b.{0,200}failed|accumulating resources|failed to find unique target for patch",
            r"failed to parse \S*values\S*:|cannot load (values|chart)\.yaml",
            r"failed to create typed patch object",
            r"unable to decode \S*:|^error: error parsing \S+: |object 'Kind' is missing",
            r"validation: chart\.metadata|multiple times with different content",
            r"helm template\b.{0,400}failed",
            r"interface \{\}\(nil\): yaml: |MalformedYAMLError",
            r"variable substitution failed",
            r"unable to find api field in struct|\bno template \S+ associated with|unable to convert unstructured object",
            r"manifest configuration incompatible with resource schema",
            r"invalid version/constraint format|the order in patch list|does not contain declared merge key",
            r"\bparse error (at|in) \(|failed parsing --set\S* data|unable to find one of 'kustomization",
        ],
    ),
    // Helm's clean-up after a failure may fail as well.
    (FailedOperation::Release, &[r"original (install|upgrade) error"]),
    (
        FailedOperation::WaitForDeletion,
        &[
            r"wait\w* for .{0,60}(deletion|to be (deleted|removed|terminated))|uninstallation completed with \d+ error|resource still exists",
        ],
    ),
    (
        FailedOperation::WaitForAddress,
        &[
            r"wait\w* (for|on|until) .{0,60}(load.?balancer\b(?:[^-]|$)|(external|ingress|public)[ -]?(ip|address|hostname))",
            r"the condition on (services|ingresses)/",
            r"wait\w* for .{0,40}ingress.{0,30}(address|\bip\b)",
        ],
    ),
    (
        FailedOperation::Release,
        &[
            r"\b(install(ation)?|upgrade|rollback|release \S+|hooks?|(pre|post)-\w+) (has )?failed|failed (pre|post)-\w+:",
            r"^(error:|✗) context deadline exceeded$",
        ],
    ),
];

/// By address, by URL, or by the client that speaks: kubectl, client-go, and those for Python, Java and Node.
pub const PEERS: &[(Peer, &[&str])] = &[
    (
        Peer::NoCluster,
        &[
            r"http://localhost(:8080)?/(api[?:]|apis[/?]|version[?:]|openapi/v|api/v1/(namespaces|nodes|pods)\b)",
            r"connection to the server localhost:8080|connect to the server: dial tcp (\[::1\]|127\.0\.0\.1):8080",
            r"host='localhost', port=80\).* url: /(apis/|api/v1/|version)",
        ],
    ),
    (Peer::Kubelet, &[r"error dialing backend|:10250/", r"error executing command in container"]),
    (
        Peer::ClusterDns,
        &[r"\b(10|172)\.\d+\.\d+\.10:53\b", r"plugin/(errors|loop): |(resolve|lookup) '?kubernetes\.default\b"],
    ),
    (
        Peer::AggregatedApi,
        &[
            r"complete list of server APIs",
            r"metrics\.k8s\.io\b",
            // Only an aggregated group's own discovery is passed on to another server.
            r"\b503\b.*/apis/[\w-]+\.[\w.-]+/v\d\w*/?['?) ]",
        ],
    ),
    (Peer::Webhook, &[r"(webhook|admission)\S*\.svc(:\d+)?/"]),
    (Peer::ChartRepository, &[r"/index\.yaml\b|oci://|(/v2/|repository%3A)\S*(\b|%2F)(charts?|helm)(/|%2F)"]),
    (
        Peer::Registry,
        &[
            r"/v2/\S+/(manifests|blobs|tags)/|error response from daemon: (get|head) https?://",
            r"failed to fetch (anonymous|oauth) token",
        ],
    ),
    (
        Peer::ApiServer,
        &[
            r"error from server\b|unable to connect to the server|the connection to the server \S+ was|cluster unreachable",
            r"internal error occurred: |the server responded with the status code|get server version|unable to recognize \S*: ",
            r"/api/v1/(watch/)?(namespaces|nodes|pods|configmaps|\w+\?(watch|limit=500|resourceVersion))|/apis/[\w.-]+/v\d",
            r"/(apis?|version|openapi/v\d)\?timeout=",
            r"failed to query with labels|could not get information about the resource",
            r":6443\b|\b(10\.(0|43|96|100)|172\.(20|30))\.0\.1\]?(:|', port=)443|kubernetes\.default\b",
            r"failed to (list|watch) \*\w+\.|server (api )?group|error retrieving (resource|lease) lock",
            r"kubernetes[\w.]*\.ApiException|^ApiException: \(\d+\)|KubernetesClientException|@kubernetes/client-node",
            r"\b(kube-?)?apiserver\b|\b(kubernetes|k8s) api\b",
        ],
    ),
    (Peer::Service, &[r"\.svc\b"]),
    (Peer::Etcd, &[r":2379\b|etcd-endpoints:"]),
    (Peer::Loopback, &[r"\blocalhost\b|\b127\.0\.0\.\d+\b"]),
    (
        Peer::Internet,
        &[r"(://|host:? |lookup |ENOTFOUND |EAI_AGAIN |Exception: |host=')'?[\w.-]+\.(com|org|io|net|dev|test)\b"],
    ),
    (
        Peer::LikelyService,
        &[
            r"\b(10\.(43|9[6-9]|10\d|11[01])|172\.[23]0)\.\d+\.\d+(:|\)| port )",
            r"(https?://|connect to |dial tcp )[a-z][a-z\d-]*(:\d+|/| port \d)",
        ],
    ),
];

/// A command that a shell echoed. An error just after it that tells nothing by itself is of its operation.
pub const COMMANDS: &[(FailedOperation, &[&str])] = &[
    (FailedOperation::Release, &[r"\bhelm (install|upgrade) [^&;|]*$|does not exist\. installing it now"]),
    (FailedOperation::FetchChart, &[r"\bhelm (pull|fetch|repo \w+|registry login|dep\w* \w+)\b[^&;|]*$"]),
    (FailedOperation::Render, &[r"\b(kustomize build|kubectl kustomize|helm template)\b[^&;|]*$"]),
    (
        FailedOperation::CreateCluster,
        &[r"\b(kind create cluster|k3d cluster create|minikube start|kubeadm (init|join))\b[^&;|]*$"],
    ),
    (FailedOperation::WaitForDeletion, &[r"\b(kubectl .*(delete |--for[= ]delete)|helm (uninstall|delete) )[^&;|]*$"]),
    (FailedOperation::WaitForObject, &[r"\bkubectl .*\bwait .*--for[= ](condition|jsonpath)[^&;|]*$"]),
];
pub const PROMPT: &[&str] = &[r"^(\++|\$|%|❯) "];
pub const ERROR: &[&str] = &[r"^\W*error\b"];

/// A line that goes on with the error before it, and so has the same operation and peer.
pub const CONTINUATION: &[&str] = &[r"^caused by: |^(reason|statusCode|code|errno): "];
