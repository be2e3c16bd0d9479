//! The shell scripts of the steps. They use only what Helm 3 and Helm 4 share.

use super::package::Kind;
use super::release::Release;

/// What the commands of every release are told.
pub struct Target {
    /// Of the suite, and of Helm's release.
    pub name: String,
    pub namespace: Option<String>,
    /// Helm's flags for values, each after a space.
    pub values: String,
    pub timeout: String,
}

impl Target {
    fn in_namespace(&self) -> String {
        self.namespace.as_ref().map_or(String::new(), |name| format!(" --namespace {name}"))
    }

    /// A line after which kubectl takes the namespace for objects that name none. Its flag would refuse all others.
    fn enter_namespace(&self) -> String {
        let line = |_| format!("kubectl config set-context --current{}\n", self.in_namespace());
        self.namespace.as_ref().map_or(String::new(), line)
    }
}

pub struct Script {
    pub run: String,
    pub retry: Option<String>,
}

/// One word for a shell, on one line.
pub fn word(text: &str) -> String {
    let text = text.replace(char::is_control, "\u{fffd}");
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

pub fn install(target: &Target, release: &Release) -> Script {
    let deploy = deploy(target, release);
    if release.kind == Kind::Chart {
        // A failed record goes too, or Helm would upgrade the release and never run its install hooks.
        let retry = format!("{}\n{deploy}", forget(target, "pending-install,failed"));
        return Script { run: deploy, retry: Some(retry) };
    }
    let wait = format!(r#"[ "$strategy" = OnDelete ] || {}"#, rollout_status(target));
    let wait = if release.contents.has_on_delete { wait } else { rollout_status(target) };
    Script { run: format!("{deploy}\n{}", each_workload(target, release, &wait)), retry: None }
}

/// `changes` says that the release may replace pods by itself. Those are left alone, since a second restart would
/// hide what went wrong in the first.
pub fn upgrade(target: &Target, release: &Release, changes: bool) -> Script {
    const TEMPLATE: &str = "{.metadata.uid}{.spec.template}";
    let restart = r#"kubectl rollout restart -n "$namespace" "$kind/$name""#;
    let mut lines = Vec::new();
    let mut body = Vec::new();
    if release.contents.has_on_delete {
        body.push(DELETE_PODS.to_owned());
    }
    if changes {
        lines.push(format!(
            "before=$(kubectl get deployments,statefulsets,daemonsets -A \\\n  -o jsonpath='{{range .items[*]}}{TEMPLATE}{{end}}')"
        ));
        body.push(format!(r#"after=$(kubectl get -n "$namespace" "$kind/$name" -o jsonpath='{TEMPLATE}')"#));
        body.push(format!(r#"[[ $before != *"$after"* ]] || {restart}"#));
    } else {
        body.push(restart.to_owned());
    }
    body.push(rollout_status(target));
    lines.extend([deploy(target, release), each_workload(target, release, &body.join("\n"))]);
    let run = lines.join("\n");
    let retry = (release.kind == Kind::Chart).then(|| format!("{}\n{run}", forget(target, "pending-upgrade")));
    Script { run, retry }
}

const DELETE_PODS: &str = r#"if [ "$strategy" = OnDelete ]; then
  labels=$(kubectl get -n "$namespace" "$kind/$name" \
    -o go-template='{{range $key, $value := .spec.selector.matchLabels}}{{$key}}={{$value}},{{end}}')
  [ -z "$labels" ] || kubectl delete pods -n "$namespace" -l "${labels%,}"
  continue
fi"#;

fn rollout_status(Target { timeout, .. }: &Target) -> String {
    format!(r#"kubectl rollout status -n "$namespace" "$kind/$name" {timeout}"#)
}

/// Drops Helm's record of an operation that did not end, and leaves the objects as they are.
fn forget(target: &Target, statuses: &str) -> String {
    let (name, namespace) = (&target.name, target.in_namespace());
    format!("kubectl delete secrets{namespace} -l 'owner=helm,name={name},status in ({statuses})'")
}

pub fn test(target: &Target) -> String {
    format!("helm test {}{}", target.name, target.in_namespace())
}

fn deploy(target: &Target, Release { kind, arguments, contents, .. }: &Release) -> String {
    let Target { name, namespace, values, timeout } = target;
    if *kind == Kind::Chart {
        let place = target.in_namespace() + if namespace.is_some() { " --create-namespace" } else { "" };
        return format!("helm upgrade --install {name} {arguments}{place}{values} --wait {timeout}");
    }
    // kubectl applies files in the order of their names. Under its own field manager, this takes no label away.
    let create = |namespace: &String| {
        let namespace = word(namespace);
        format!(
            "kubectl create namespace {namespace} --dry-run=client -o yaml |\n  kubectl apply --server-side --field-manager unkind -f -"
        )
    };
    let mut lines: Vec<_> = contents.namespaces.iter().chain(namespace).map(create).collect();
    let apply = format!("kubectl apply --server-side {arguments}");
    if !contents.used_crds.is_empty() {
        let crds: Vec<_> = contents.used_crds.iter().map(|crd| word(&format!("crd/{crd}"))).collect();
        lines.push(
            "# The first pass cannot create the custom resources, as their definitions are still new.".to_owned(),
        );
        lines.push(format!("{apply} || true"));
        lines.push(format!("kubectl wait --for condition=Established {} {timeout}", crds.join(" ")));
    }
    lines.push(apply);
    target.enter_namespace() + &lines.join("\n")
}

/// Finds the workloads when the step runs, so that the suite stays right when values or manifests change.
fn each_workload(target: &Target, release: &Release, body: &str) -> String {
    let get = match release.kind {
        Kind::Chart => format!("{}helm get manifest {} | kubectl get -f -", target.enter_namespace(), target.name),
        _ => format!("kubectl get {}", release.arguments),
    };
    let (column, variable) =
        if release.contents.has_on_delete { (",:spec.updateStrategy.type", " strategy") } else { ("", "") };
    let body = body.replace('\n', "\n    ");
    format!(
        "{get} --no-headers \\
  -o custom-columns=:kind,:metadata.namespace,:metadata.name{column} |
  while read -r kind namespace name{variable}; do
    [[ $kind =~ ^(Deployment|StatefulSet|DaemonSet)$ ]] || continue
    {body}
  done"
    )
}
