//! How each root error is worded: by Go, libc and the clients of other languages, and by Kubernetes and its installers.
//!
//! A pattern ignores case, and sees one statement: unfolded, unescaped, without double quotes, and with single spaces.
//! Take its words from the source of the tool that prints them. Of two root errors of one class, the first decides.

use super::fact::RootError::{self, *};

pub const OF_ANY_PROGRAM: &[(RootError, &[&str])] = &[
    (
        Refused,
        &[
            r"connection refused|\bECONNREFUSED\b|\bwas refused\b|max retries exceeded",
            r"no route to host|network is unreachable",
            r"(failed|unable|could ?n.?t|cannot|can.t) (to )?(connect to|reach) ",
        ],
    ),
    (
        BrokenOff,
        &[
            r"connection reset|\bECONNRESET\b|broken pipe|socket hang up",
            r"(: |unexpected )EOF\b",
            r"client connection lost|server sent GOAWAY|stream error: ",
        ],
    ),
    (Cancelled, &[r"context cancell?ed|request cancell?ed"]),
    (
        TimedOut,
        &[
            r"i/o timeout|handshake timeout|timeout exceeded|\bETIMEDOUT\b|TimeoutE(xception|rror)",
            r"\btimed out\b|^(error: )?timeout\b",
            r"deadline ?exceeded",
            r"failed timeout after",
        ],
    ),
    (
        NoSuchHost,
        &[
            r"no such host|lookup \S+( on \S+)? ?: .*(timeout|misbehaving|refused)|\b(read|write) udp \S+:53\b",
            r"failure in name resolution|name or service not known|name does not resolve|failed to lookup address",
            r"\bEAI_AGAIN\b|\bENOTFOUND\b|UnknownHostException",
            r"(could ?n.?t|cannot|can.t|unable to) (resolve|translate) (host|address|')",
            r"\bNXDOMAIN\b|no servers could be reached|\bbad address '|host not found in upstream",
            r"unknown (mysql server )?host '|plugin/loop: loop",
        ],
    ),
    (PlainHttp, &[r"server gave HTTP response to HTTPS client"]),
    (BadCertificate, &[r"x509: |CERTIFICATE_VERIFY_FAILED|PKIX path|tls: (bad|expired) certificate"]),
    (Unauthorized, &[r"\bunauthorized\b|(code|status|Exception)[:= (]+401\b|authentication required"]),
    (Forbidden, &[r"\bforbidden\b|(code|status|Exception)[:= (]+403\b|\bdenied\b"]),
    (NotFound, &[r"not ?found\b|(code|status|Exception)[:= (]+404\b"]),
    (TooLarge, &[r"entity ?too ?large|(code|status|Exception)[:= (]+413\b"]),
    (Unprocessable, &[r"unprocessable ?entity|(code|status|Exception)[:= (]+422\b"]),
    (TooManyRequests, &[r"too ?many ?requests|(code|status|Exception)[:= (]+429\b|rate limit\b"]),
    (
        ServerError,
        &[
            r"service ?unavailable|internal ?(server )?error|bad gateway|gateway time-?out|(code|status|Exception)[:= (]+50[0234]\b",
            r"currently unable to handle the request|stale GroupVersion discovery",
        ],
    ),
    (
        EtcdFailed,
        &[
            r"etcdserver: (request timed out|leader changed|no leader|too many requests|mvcc: database space)",
            r"etcd cluster is unavailable",
        ],
    ),
    (
        PortInUse,
        &[
            r"address (already )?in use|EADDRINUSE",
            r"port is already allocated|port \S+ (is|was) (already )?in use|cannot open hostport",
        ],
    ),
    (NoSpace, &[r"no space left on device", r"kubelet has disk pressure"]),
    (OutOfMemory, &[r"\bout of memory|\bOutOfMemory(Error|Exception)\b"]),
    (ForeignTool, &[r"\b(helm|\w+ctl|kind|kustomize|minikube|terraform|flux)[\w.-]*: cannot execute"]),
    // Rosetta's and QEMU's words.
    (NoLoader, &[r"(failed to open elf at|could not open) '?/lib\S*/ld-"]),
    // Go's runtime packs pointers as its own platform lays them out.
    (
        Emulated,
        &[
            r"qemu: uncaught target signal|rosetta error|fatal error: (lfstack\.push|taggedPointerPack)|runtime: \S+ invalid packing",
        ],
    ),
    (SystemCallMissing, &[r"(io_setup|inotify).{0,60}function not implemented|CONFIG_SECCOMP not compiled"]),
    // jemalloc's, glibc's and Go's words.
    (
        PageSize,
        &[
            r"unsupported (system )?page ?size|ELF load command \S+ not (page-|properly )aligned",
            r"(system|kernel|runtime) page size .{0,30}(larger than|mismatch|not (match|supported))",
        ],
    ),
    // TCMalloc's and LuaJIT's.
    (
        AddressSize,
        &[r"MmapAligned\(\) failed|internal tcmalloc data|\b48-bit virtual address|bad light userdata pointer"],
    ),
    (
        Instruction,
        &[
            r"illegal instruction|\bSIGILL\b|exit code:? 132\b",
            r"CPU (does not support|ISA level is lower)|requires (a CPU with|ARMv8)|processors with v\d microarch",
        ],
    ),
    (
        ExecFormat,
        &[
            r"exec format error|cannot execute binary file|wrong ELF class|can.t load .{0,20}\.so on a",
            r"unsupported (cpu )?(arch\w*|platform)\W+(linux\W)?(aarch64|arm64)",
        ],
    ),
    (ReadOnly, &[r"read-only file system"]),
    (NotPermitted, &[r"operation not permitted|permission denied"]),
    (OutOfWatches, &[r"(inotify|fsnotify|watcher).*too many open files"]),
    (Cgroups, &[r"failed to (mount|create|find|enable) .{0,30}cgroup|(requires|using) cgroup v[12]"]),
];

pub const OF_KUBERNETES: &[(RootError, &[&str])] = &[
    (
        NoAnswer,
        &[
            r"the server (is currently unable to handle|has received too many requests|was unable to return a response)",
            r"an error on the server (\(.*\) )?has prevented the request",
            r"request did not complete within|storage is \(re\)initializing|\[-\]etcd failed",
        ],
    ),
    (
        NoKubeconfig,
        &[
            r"no configuration has been provided|current-context is not set|error loading config file \S+: ",
            r"context \S+ does not exist|no context exists with the name|context was not found for specified context",
            r"unable to load in-cluster configuration|invalid kube-config file|service host/port is not set",
            r"serviceaccount/(token|ca\.crt): no such file",
            r"cannot create REST client|unable to load root certificates|missing or incomplete configuration info",
            r"invalid configuration: \[?(unable to read|no server found|cluster has no server)",
            r"(kube/config|kubeconfig|k3s\.yaml): (no such file|permission denied)|cluster unreachable$",
        ],
    ),
    (
        CredentialsRefused,
        &[
            r"asked for the client to provide credentials|must be logged in to the server",
            r"getting credentials: |exec plugin: invalid apiVersion",
            r"user system:anonymous cannot",
            r"auth plugin has been removed|no auth provider found for name",
        ],
    ),
    (
        NoPermission,
        &[
            r"forbidden: user \S+|\buser \S+ cannot \w+ (resource|path) \S+",
            r"attempt(ing)? to grant (rbac permissions|extra privileges)",
            r"cannot set (blockOwnerDeletion|an ownerRef)|forbidden \(user=\S+ verb=",
            // A watch is not told why it got its 403.
            r"failed to watch \*\S+: unknown \(get ",
        ],
    ),
    (
        PodSecurity,
        &[r"\bviolates PodSecurity|unable to validate against any (security context constraint|pod security policy)"],
    ),
    (
        OverQuota,
        &[r"(exceeded|failed) quota: |(maximum|minimum) \S+ usage per \w+ is|insufficient quota to match these scopes"],
    ),
    (AdmissionRefused, &[r"\bdenied (the )?request\b|admission webhook \S+ does not support dry"]),
    (OtherwiseForbidden, &[r"(?-i:\b[a-z.\d]+s) \S+ is forbidden: \S"]),
    (
        StoredKindNotServed,
        &[r"(current release manifest|objects for delete).*(no matches for|mapping not found|removed kubernetes api)"],
    ),
    (
        KindNotServed,
        &[
            r"no matches for (kind|\S+, (resource|kind)=)|expected to find kind '|resource mapping not found",
            r"the server (doesn.t have a resource type|could not find the requested resource)",
            r"customresourcedefinitions?(\.apiextensions\.k8s\.io)? \S+ not found",
            r"\bCRDs? (\S+ )?(is |are |may )?(not (be )?(found|installed|established)|missing)|missing (the |required )*CRDs?\b",
            r"could not find \S+/\S+ for requested resource",
            r"Kind=\w+ not found on the cluster|apiVersion \S+ in \S+ is not available",
            r"isn.t valid for cluster, check the APIVersion|cannot select exact GV",
            r"failed to find API group|failed to find exact match for \S+ by",
        ],
    ),
    (
        Immutable,
        &[
            r"field is immutable|(invalid value|forbidden): .*\bimmutable\b",
            r"denied the request: .*((is|are) immutable|immutable (field|param|after|once))",
            r"may not change once set|cannot change roleRef",
            r"updates to \S+ (spec for fields other than|are forbidden)|pod updates may not",
            r"field can ?not be less than|only dynamically provisioned pvc can be resized",
            r"(invalid value|forbidden|denied the request): .*(\w+ not|cannot|can.t) be (changed|updated|modified)",
            // The reason follows the whole template, and is often cut off.
            r"job\S* \S+ is invalid: spec\.template: invalid value: ",
        ],
    ),
    (SelectorChanged, &[r"(cannot patch|upgrade failed|applying patch).*selector. does not match template"]),
    (
        StoredVersionDropped,
        &[
            r"status\.storedVersions\[\d+\]: invalid",
            r"listed as a stored version|convert CR from an invalid group/version",
        ],
    ),
    (
        UnknownField,
        &[
            r"(ValidationError\S+|decoding error:) unknown field|\bunknown field (spec|metadata)\.|field not declared in schema",
        ],
    ),
    (ChartRefuses, &[r"execution error at \("]),
    (
        Invalid,
        &[
            r"(?-i:\b[A-Z]\w+)(\.[\w.-]+)? \S* ?is invalid:( (\* |\[+)?[\w<\[][^ ]*: (\w+ value|forbidden|not found|too \w+)|$)",
            r"\b(spec|metadata)\.\S+: \w+ value",
            r"the namespace (of|from) the provided object \S* ?does not match|resource name may not be empty|is invalid: patch: invalid value|quantities must match the regular",
            r"cannot unmarshal \w+ into Go struct field \S*\b(spec|metadata|data)\b",
        ],
    ),
    (AnnotationsTooLong, &[r"metadata\.annotations: too long"]),
    (
        OverSizeLimit,
        &[
            r"too long: (must have at most|may not be more than) \d{6,}",
            r"decompressed chart .*is larger than the maximum",
            r"etcdserver: request is too large|annotations size \d+ is larger than limit",
        ],
    ),
    (OverGrpcLimit, &[r"message larger than max \("]),
    (FieldOwned, &[r"apply failed with \d+ conflicts?"]),
    (Modified, &[r"the object has been modified", r"operation cannot be fulfilled on .*precondition failed"]),
    (HookLeft, &[r"\b(hook|(pre|post)-\w+)[ :].*[:*] (?-i:[a-z.\d]+s(\.[a-z.\d]+)?) \S+ already exists"]),
    (AlreadyExists, &[r"(: |\* )(?-i:[a-z.\d]+s(\.[a-z.\d]+)?) \S+ already exists"]),
    (
        BeingDeleted,
        &[
            r"because it is being terminated|object is being deleted|persistentvolumeclaim \S+ is being deleted|custom resource definition is terminating",
            r"finalizers remaining|some resources are remaining",
            r"still exists with finalizers|ensuring all content is removed from this namespace",
        ],
    ),
    (
        DisruptionBudget,
        &[
            r"violate the pod.s disruption budget|more than one PodDisruptionBudget|PodEvictionFailure",
            r"\bpdb \S+ prevents pod eviction",
            r"when evicting pods?\b.*global timeout reached",
        ],
    ),
    (NodePortTaken, &[r"nodePort: invalid value: \d+: provided port is already allocated"]),
    (NoFreePorts, &[r"didn.t have free ports|predicate NodePorts failed"]),
    (NoRoom, &[r"\binsufficient cpu\b|\b\d+ (insufficient \S+|too many pods)"]),
    (NoNodeMatches, &[r"node\(s\) didn.t (match|satisfy)"]),
    (NodeNotReady, &[r"taint \{node\.kubernetes\.io/not-ready"]),
    (Tainted, &[r"node\(s\) had (untolerated )?taint"]),
    (OutOfPodAddresses, &[r"failed to assign an ip address to (container|pod)|no ip addresses available in range"]),
    (NoEndpoints, &[r"no endpoints (available for service|for target port)|does not have any active endpoint"]),
    (
        ApiServiceDown,
        &[r"failing or missing response from|server APIs: .*empty response for|\bmetrics api not available"],
    ),
    (
        ConfigNotFound,
        &[
            r"\b(secrets?|config ?maps?|service ?accounts?)[ /]\S+ (was |is )?(not found|does not exist)",
            r"couldn.t find key \S+ in|references non-existent (config|secret) key",
            r"(secret|config ?map) \S+ does not (contain|have) (the |a )?key",
        ],
    ),
    (NamespaceNotFound, &[r"(\bnamespaces|: namespace) \S+ (not found|does not exist)"]),
    (
        ObjectNotFound,
        &[
            r"error from server \(NotFound\): \S+ \S+ not found",
            r"message:(pods|deployments\.apps) \S+ not found,reason:NotFound",
        ],
    ),
    (NothingMatches, &[r"no matching resources found|\.status\S* accessor error"]),
    (VolumeElsewhere, &[r"multi-attach error|volume node affinity conflict"]),
    (
        NoVolume,
        &[
            r"unbound (immediate )?PersistentVolumeClaims|PersistentVolumeClaim is not bound|no persistent volumes available",
            r"(persistentvolumeclaims?|storageclass(\.storage\.k8s\.io)?) \S+ not found",
            r"didn.t find available persistent volumes|exceed max volume count",
            r"failed to prepare subPath",
        ],
    ),
    (
        NoAddress,
        &[
            r"does not have load ?balancer ingress|service was not allocated an ip",
            r"load balancer is not ready yet",
            // Only a LoadBalancer keeps a Service in progress.
            r"\bService/\S+ (not ready\. )?status: '?InProgress|kind: Service, status: InProgress",
        ],
    ),
    (
        NoSuchImage,
        &[
            r"manifest unknown|manifest for \S+ not found|pull access denied",
            r"daemon: (reference does not exist|no such image)|image: \S+ not present locally",
            r"couldn.t parse image (reference|name)",
        ],
    ),
    (NeverPulled, &[r"is not present with pull policy of never"]),
    (PullTooSlow, &[r"pull qps exceeded|failed commit on ref .*(size validation|unexpected commit size)"]),
    (PullRateLimit, &[r"pull rate limit"]),
    (
        WrongPlatform,
        &[
            r"no match for platform|no matching manifest for|does not (match|provide) the specified platform|no image found in (manifest list|image index)",
        ],
    ),
    (RunsAsRoot, &[r"container has runAsNonRoot and|runAsUser breaks non-root policy"]),
    (NotOnThisNode, &[r"cannot load seccomp profile|apparmor profile not found|cannot enforce AppArmor"]),
    (OomKilled, &[r"memory cgroup out of memory|\boom-kill(er)?[: ]"]),
    (OverStorageLimit, &[r"ephemeral local storage usage exceeds|usage of emptydir volume"]),
    (Evicted, &[r"the node (was low on resource|had condition)"]),
    (
        Restarting,
        &[
            r"back-?off (\S+ )?restarting failed container|is backing off waiting to restart",
            r"\bcontainer \S+ terminated with exit code [1-9]",
        ],
    ),
    (
        EndedInFailure,
        &[
            r"reached the specified backoff limit|job was active longer than specified deadline",
            r"\bjob (\S+ )?failed: (BackoffLimit|Deadline)Exceeded|\bpod \S+ failed$",
            r"kind: (Job|Pod), status: Failed|\b(Job|Pod)/\S+ .*status: '?Failed",
        ],
    ),
    (ReleaseBusy, &[r"another operation \(install/upgrade/rollback\) is in progress"]),
    (SyncBusy, &[r"another operation is already in progress"]),
    (NeverDeployed, &[r"has no deployed releases"]),
    (
        NameInUse,
        &[r"cannot re-?use a name that is still in use|release: already exists|a release named \S+ already exists"],
    ),
    // kapp's and Argo CD's words.
    (ClaimedByTwoApps, &[r"already associated with a different|is part of (applications|a different application)"]),
    (
        KubeVersion,
        &[
            r"requires kubeVersion: |requirement not met: minKubeVersion",
            r"(kubernetes|k8s) (server |cluster )?version .{0,50}(not (compatible|supported|match)|too (old|new|low)|unsupported)",
            r"unsupported (kubernetes|k8s) (server )?version|(requires|needs) (at least )?(kubernetes|k8s) (version )?[>= v]*1\.\d",
        ],
    ),
    (ProgressDeadline, &[r"exceeded its progress deadline|has timed out progressing"]),
    (WatchClosed, &[r"watch closed before \w+ timeout"]),
    (
        OwnedByAnother,
        &[
            r"invalid ownership metadata|contains? a (new )?resource that already exists",
            r"failed: no \w+ with the name \S+ found",
        ],
    ),
    (
        WaitRanOut,
        &[
            r"timed out waiting for the condition",
            r"client rate limiter wait returned an error",
            r"resource (\S+ )?not ready[,.]|resources not ready after|health check failed after|timeout waiting for: \[|failed early due to stalled",
            r"could not stabilize within|timed out \(\S+\) waiting for app",
            r"timed out waiting after \S+ for resources|\binstall timeout\b",
        ],
    ),
    (EngineDown, &[r"cannot connect to the docker daemon|docker daemon socket|failed to connect to the docker api"]),
    (ClusterExists, &[r"node\(s\) already exist for a cluster"]),
    (KindConfig, &[r"failed to generate kubeadm config|^error: (networking|apiServer)\.\S+: invalid value"]),
    (NoSuchCluster, &[r"no nodes found for cluster"]),
    (KindTooOld, &[r"failed to detect containerd|unknown containerd config version"]),
    (ImageIncomplete, &[r"ctr: .*content digest \S+ not found"]),
];

/// Helm's, Flux's, Argo CD's and OLM's words for what they could not get.
pub const OF_SOURCES: &[(RootError, &[&str])] = &[
    (DependenciesMissing, &[r"found in \w+\.yaml, but missing"]),
    (LockOutOfSync, &[r"\.lock\)? is out of sync with (the dependencies|requirements)"]),
    (
        RepositoryNotAdded,
        &[
            r"(error|failed): repo \S+ not found|no cached repo|no repository definition for|form of repo_name/path_to_chart",
        ],
    ),
    (
        NoSuchChart,
        &[
            r"\bchart (\S+ )?((version|matching) \S* ?)?not found|no chart (name|version) found|chart with version matching",
            r"can.t get a valid version for|unable to locate any tags",
        ],
    ),
    (
        NotAChart,
        &[
            r"chart\.yaml file is missing|does not appear to be a (gzipped archive|valid chart)| with mediatype application/vnd\.cncf\.helm",
        ],
    ),
    (NoSuchRevision, &[r"unable to resolve \S+ to a commit SHA"]),
    (NoSuchPath, &[r"(error|failed): path \S+ not found|app path does not exist|kustomization path not found"]),
    (UnknownHostKey, &[r"knownhosts: key"]),
    (
        SourceNotReady,
        &[
            r"\b(HelmChart|(Helm|Git|OCI)Repository) '\S+ is not ready|no artifact available for",
            r"\bsource (is not ready, |not ready: )?artifact not found|source\.toolkit\.fluxcd\.io \S+ not found",
        ],
    ),
    (OrphanedOperator, &[r"exists and is not referenced by a subscription"]),
    (NotInCatalog, &[r"no (operators found (in|from|matching|with)|bundles found for package)"]),
    (NoOperatorGroup, &[r"\b(no|multiple|more than one) operator ?group|InstallModeType not supported"]),
    (BundleNotUnpacked, &[r"bundle unpacking failed"]),
];

pub const LOOSE: &[(RootError, &[&str])] = &[
    (
        SaysNoAddress,
        &[
            r"(load.?balancer|external[ -]?(ip|address)|ingress (ip|address))\b.{0,60}\b(not|never|no|hasn.t) .{0,30}\b(assigned|allocated|provisioned|given|ip|address|hostname)\b",
            r"(load.?balancer|external[ -]?ip)\b.{0,40}\b(still|stuck( in)?|remains?) <?pending",
            r"\bno (external|ingress|load.?balancer)[ -]?(ip|address|hostname)",
        ],
    ),
    (
        SaysNotReady,
        &[
            r"(timed? ?out|deadline exceeded|g[ai]v\w+ up)\b.{0,80}\b(pods?|deployments?|statefulsets?|daemonsets?|rollout|replicas)\b",
            r"\b(pods?|deployments?|statefulsets?|daemonsets?|csv|operator)\b.{0,80}(timed out|deadline exceeded|(did ?n.?t|never|failed to) (become|became|reach) |not (ready|available) (after|within))",
            r"waiting for (\S+ \S+ )?roll ?out to finish|(deployment|statefulset|daemonset) is not ready: |does not have minimum availability",
            r"minimum number of (live )?pods",
            r"(timed? ?out|deadline)\b.{0,40}waiting for .{0,120} to be(come)? ready",
        ],
    ),
    (
        SaysNotStarted,
        &[
            r"is waiting to start: (ContainerCreating|PodInitializing)",
            r"because pod is not running|unable to upgrade connection: container not found",
            r"no running pods found",
            r"array index out of bounds: index 0, length 0",
        ],
    ),
    (
        SaysTerminating,
        &[
            r"\b(stuck|still|remains) (in )?(the )?terminating|^(status|phase): terminating\b|^deletion ?timestamp: .?\d",
            r"(kubernetes_\w+|kubectl_manifest|helm_release)\.\S+: still destroying",
            r"\bpending deletion\b",
        ],
    ),
    (SaysUnauthorized, &[r"(^error|failed\b.*): unauthorized$"]),
    (SaysMalformed, &[r"yaml: (line \d+|unmarshal errors)|json: (cannot unmarshal|unknown field)"]),
    (SaysLongPull, &[r"successfully pulled image \S+ in (\d+h|([2-9]|\d\d)m\d)"]),
    (SaysReleasePending, &[r"\bpending-(install|upgrade|rollback)\b"]),
    (
        SaysNoBackend,
        &[
            r"\bservice \S+ has no (ready |active )?endpoints|no healthy upstream|upstream connect error|^endpoints: <none>$",
            r"service does not target any pods",
        ],
    ),
    (SaysLeaseLost, &[r"leader ?election lost|failed to renew lease"]),
    (
        BadProgram,
        &[
            r"unknown ((shorthand )?flag|command)\b|: command not found|syntax error|unbound variable|the path \S+ does not exist",
            r"^error(\[E\d+\]|: could not compile)|^\S+\.go:\d+:\d+: |error TS\d+|compilation (failed|error)",
            r"running error: context loading",
        ],
    ),
    (
        FailedAssertion,
        &[
            r"assert(ion)?(error| failed|failed)|^E? ?assert |\bnot equal:|\bexpected\b.{0,100}\b(got|but|actual|received)\b|\bgot\b.{0,100}\bwant(ed)?\b",
            r"^to (equal|be|contain|match|have)\b|mismatch \(-want|: expected value: ",
        ],
    ),
];

/// A statement that has one of these does not have that root error, whatever else it says.
pub const EXCEPTIONS: &[(RootError, &[&str])] = &[
    (OomKilled, &[r"OOMKilled: ?false"]),
    (PortInUse, &[r"unable to (listen on port|create listener)|listen unix"]),
    (OutOfMemory, &[r"(CUDA|GPU) out of memory"]),
    (ConfigNotFound, &[r"sh\.helm\.release|pull secret|\bsecret (value|key|name|file) (is )?not found"]),
    // A pod's row, where a PVC's has no READY column.
    (NoVolume, &[r"^(\S+ ){1,2}\d+/\d+ Pending \d"]),
    (KindNotServed, &[r"requested resource \(get (pods|services|nodes)"]),
    (NoAnswer, &[r"resource list for"]),
    // Flux says this of an object with no namespace, whether or not its kind is served.
    (KindNotServed, &[r"namespace not specified"]),
    // With no kind named, it is the address that is wrong.
    (
        KindNotServed,
        &[r"(^error from server \(NotFound\)|group list): the server could not find the requested resource$"],
    ),
    // Helm opens with the same words when it could not even look.
    (OwnedByAnother, &[r"could not get information about the resource"]),
    (AlreadyExists, &[r"^error from server"]),
    // The API server answers 500 to a patch that does not fit.
    (ServerError, &[r"jsonpatch \w+ operation does not apply"]),
    // Chainsaw words a failed assertion as the API server words a refusal.
    (Invalid, &[r": expected value: "]),
    // What Gomega expected to be nil is an error, and that is the reason.
    (FailedAssertion, &[r"^to be nil"]),
    // Candidates for a lease race for it.
    (Modified, &[r"failed to update lock"]),
    (SaysNotReady, &[r"caches? to (be )?sync"]),
    (SaysMalformed, &[r"config(uration)? file"]),
    // Helm saw a Job fail, and stopped waiting.
    (WaitRanOut, &[r"message: Job Failed\. failed: \d+/\d+$"]),
];
