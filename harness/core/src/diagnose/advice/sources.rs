//! Advice on getting a chart, a Git source or an operator.

use super::cause::Cause;
use crate::facts::RootError::*;
use crate::facts::{FailedOperation, Name};

pub fn chart(cause: Cause) -> Option<String> {
    let server = cause.name(Name::Server).unwrap_or("the repository");
    let is_git = cause.fact.operation == Some(FailedOperation::FetchSource);
    Some(match cause.fact.root {
        DependenciesMissing => {
            "run `helm dependency build` on the chart before you install it, and check that .helmignore leaves charts/ alone.".into()
        }
        LockOutOfSync => "run `helm dependency update` on the chart, and commit the lock file that it renews.".into(),
        RepositoryNotAdded => match cause.name(Name::Repository) {
            Some(url) if url.contains("://") => format!("add the repository first: `helm repo add NAME {url}`."),
            name => format!(
                "add the repository with `helm repo add {} URL`, and run `helm repo update`. For a local chart, give a path that exists and starts with ./",
                name.unwrap_or("NAME")
            ),
        },
        NotAChart if cause.mentions("Chart.yaml") => {
            "name the folder that holds Chart.yaml, and let no .helmignore hide it. If you meant a chart of a repository, a local folder of the same name was taken for it: run from another directory.".into()
        }
        NotAChart => "give the chart's own URL or path: what Helm got is no chart archive, but perhaps a web page, a values file or an image.".into(),
        NoSuchRevision => "set targetRevision to a branch, tag or commit that the repository has; `git ls-remote URL` lists them.".into(),
        NoSuchPath => "correct the path, or add it at the revision that is deployed: there is nothing there.".into(),
        UnknownHostKey => "put the Git server's present key into the known_hosts of the source's Secret: get it with `ssh-keyscan HOST`, and check it against the fingerprint that the server's owner publishes.".into(),
        SourceNotReady => {
            let command = match Name::FluxSource.parts(cause.message) {
                Some([kind, namespace, name]) => format!("kubectl describe {} {name} -n {namespace}", kind.to_lowercase()),
                None => "flux get sources all -A".into(),
            };
            format!("find out why Flux has not got the source, which `{command}` says; the release itself has not been tried.")
        }
        Unauthorized | Forbidden if is_git => {
            "give Flux or Argo CD a token or a deploy key that may read the repository, and check its URL.".into()
        }
        Unauthorized | Forbidden => format!(
            "check the chart's path, and log in to {server} with an account that may read it: `helm registry login` for an OCI chart, `helm repo add --username` for another, or the source's Secret in Flux or Argo CD."
        ),
        PlainHttp => format!("pass `--plain-http` to Helm, or set `insecure: true` on a Flux source: {server} has no TLS."),
        BadCertificate => format!("give the client the CA of {server}, as with Helm's `--ca-file`, or renew its certificate."),
        Refused | NoSuchHost | TimedOut => {
            format!("check the address of {server}, and that whoever fetches from it can reach it (DNS, proxy, firewall); retry a download that timed out.")
        }
        BrokenOff | ServerError | TooManyRequests | PullRateLimit => {
            format!("retry the download with a backoff, or keep a copy in a mirror: {server} did not serve it this time.")
        }
        _ if is_git => "check the source's URL, branch and credentials; `git ls-remote URL` shows whether they work.".into(),
        NoSuchChart | NotFound | NoSuchImage => {
            "correct the chart's name, version or repository URL. After `helm repo update`, `helm search repo NAME --versions --devel` lists what there is; for an OCI chart, try `helm show chart URL --version VERSION`.".into()
        }
        _ => return None,
    })
}

pub fn olm(cause: Cause) -> Option<String> {
    Some(match cause.fact.root {
        OrphanedOperator => format!(
            "delete the ClusterServiceVersion that an earlier install left with no Subscription (`kubectl delete csv {}`), so that OLM can install it again. Keep its CRDs: their objects would go with them.",
            cause.object().map_or("NAME", |(_, name)| name)
        ),
        NotInCatalog => "correct the Subscription's package, channel, startingCSV, source or sourceNamespace; `kubectl get packagemanifest PACKAGE -o yaml` shows what the catalog offers.".into(),
        NoOperatorGroup => "give the namespace exactly one OperatorGroup, whose targetNamespaces fit an install mode of the operator; `kubectl get operatorgroup` shows what it has.".into(),
        BundleNotUnpacked => "see why the unpack Job's pod, in the catalog's namespace, did not finish: mostly it cannot pull the bundle image. Then delete that Job and its ConfigMap, so that OLM tries again.".into(),
        Refused | TimedOut | NoSuchHost | BrokenOff => "mend or remove the CatalogSource that OLM cannot reach, as one broken catalog stops every Subscription that sees it; `kubectl get catalogsource,pods` in its namespace shows its pod.".into(),
        _ => return None,
    })
}
