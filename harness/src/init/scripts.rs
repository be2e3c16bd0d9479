//! The shell scripts of the steps. They use only what Helm 3 and Helm 4 share.

use super::Release;
use super::package::Kind;

/// Helm's own default, spelt out so that it is plain where to change it.
const TIMEOUT: &str = "--timeout 5m";

pub struct Script {
    pub run: String,
    pub retry: Option<String>,
}

/// One word for a shell, on one line.
pub fn word(text: &str) -> String {
    let text = text.replace(char::is_control, "\u{fffd}");
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

pub fn install(name: &str, release: &Release) -> Script {
    let deploy = deploy(name, release);
    if release.kind == Kind::Chart {
        // A failed record goes too, or Helm would upgrade the release and never run its install hooks.
        let retry = format!("{}\n{deploy}", forget(name, "pending-install,failed"));
        return Script { run: deploy, retry: Some(retry) };
    }
    let wait = format!(r#"[ "$strategy" = OnDelete ] || {}"#, rollout_status());
    let wait = if release.contents.has_on_delete { wait } else { rollout_status() };
    Script { run: format!("{deploy}\n{}", each_workload(name, release, &wait)), retry: None }
}

/// `changes` says that the release may replace pods by itself. Those are left alone, since a second restart would
/// hide what went wrong in the first.
pub fn upgrade(name: &str, release: &Release, changes: bool) -> Script {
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
    body.push(rollout_status());
    lines.extend([deploy(name, release), each_workload(name, release, &body.join("\n"))]);
    let run = lines.join("\n");
    let retry = (release.kind == Kind::Chart).then(|| format!("{}\n{run}", forget(name, "pending-upgrade")));
    Script { run, retry }
}

const DELETE_PODS: &str = r#"if [ "$strategy" = OnDelete ]; then
  labels=$(kubectl get -n "$namespace" "$kind/$name" \
    -o go-template='{{range $key, $value := .spec.selector.matchLabels}}{{$key}}={{$value}},{{end}}')
  [ -z "$labels" ] || kubectl delete pods -n "$namespace" -l "${labels%,}"
  continue
fi"#;

fn rollout_status() -> String {
    format!(r#"kubectl rollout status -n "$namespace" "$kind/$name" {TIMEOUT}"#)
}

/// Drops Helm's record of an operation that did not end, and leaves the objects as they are.
fn forget(name: &str, statuses: &str) -> String {
    format!("kubectl delete secrets -l 'owner=helm,name={name},status in ({statuses})'")
}

fn deploy(name: &str, Release { kind, arguments, contents }: &Release) -> String {
    if *kind == Kind::Chart {
        return format!("helm upgrade --install {name} {arguments} --wait {TIMEOUT}");
    }
    // kubectl applies files in the order of their names. Under its own field manager, this takes no label away.
    let create = |namespace: &String| {
        let namespace = word(namespace);
        format!(
            "kubectl create namespace {namespace} --dry-run=client -o yaml |\n  kubectl apply --server-side --field-manager unkind -f -"
        )
    };
    let mut lines: Vec<_> = contents.namespaces.iter().map(create).collect();
    let apply = format!("kubectl apply --server-side {arguments}");
    if !contents.used_crds.is_empty() {
        let crds: Vec<_> = contents.used_crds.iter().map(|crd| word(&format!("crd/{crd}"))).collect();
        lines.push(
            "# The first pass cannot create the custom resources, as their definitions are still new.".to_owned(),
        );
        lines.push(format!("{apply} || true"));
        lines.push(format!("kubectl wait --for condition=Established {} {TIMEOUT}", crds.join(" ")));
    }
    lines.push(apply);
    lines.join("\n")
}

/// Finds the workloads when the step runs, so that the suite stays right when values or manifests change.
fn each_workload(name: &str, release: &Release, body: &str) -> String {
    let get = match release.kind {
        Kind::Chart => format!("helm get manifest {name} | kubectl get -f -"),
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
