//! The one place where a release's operations become shell text. It uses only what Helm 3 and Helm 4 share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::release::{Chart, Input, Manifests, Operation, Place, Release, Sample, Source};
use super::values::Setting;
use crate::evidence::without_url_passwords;
use crate::span;
use crate::suite::Step;

/// What a step uses for a secret whose variable is not set.
const PLACEHOLDER: &str = "CHANGE-ME-PLEASE";

/// Where and how the scripts will run.
#[derive(Debug, Clone, Copy)]
pub struct ScriptWriter<'a> {
    /// The suite's: absolute, with its links resolved.
    pub folder: &'a Path,
    /// For Helm and kubectl.
    pub timeout: Duration,
    /// The scripts run now, and so can use a chart's temporary copy. Otherwise they need [`ScriptWriter::setup`].
    pub uses_copies: bool,
}

impl ScriptWriter<'_> {
    pub fn step(&self, name: &str, operation: Operation, release: &Release) -> Step {
        match &release.source {
            Source::Chart(chart) => {
                let run = self.helm(operation, release, chart);
                Step { retry: retry(operation, release, &run), ..Step::new(name, &run) }
            }
            Source::Manifests(manifests) => Step::new(name, &self.kubectl(operation, release, manifests)),
            Source::Sample(sample) => Step::new(name, &self.sample(operation, sample)),
        }
    }

    /// Does the same to several releases of a chart at once, and fails if it fails for any.
    pub fn step_for_all(&self, name: &str, operation: Operation, releases: &[Release]) -> Step {
        let start = |release| format!("{} &\nstarted+=($!)\n", self.step(name, operation, release).run);
        let starts: String = releases.iter().map(start).collect();
        Step::new(name, &format!(r#"{starts}for process in "${{started[@]}}"; do wait "$process"; done"#))
    }

    /// The commands that fetch a chart's dependencies. `build` keeps to Chart.lock, and wants its repositories added.
    pub fn setup(&self, release: &Release) -> Vec<String> {
        let Some(Chart { place, repositories: Some(urls), .. }) = release.chart() else { return Vec::new() };
        let add =
            |(url, number): (&String, u32)| format!("helm repo add --force-update dependency-{number} {}", word(url));
        urls.iter().zip(1..).map(add).chain([format!("helm dependency build {}", self.place(place))]).collect()
    }

    /// The chart, the namespace and the values, as `helm template` and `helm upgrade` take them after the name.
    pub fn chart_and_values(&self, release: &Release, chart: &Chart) -> String {
        let values = &release.values;
        let variant = values.starts_with_variant.then(|| r#" --values "$values""#.to_owned());
        let files = values.files.iter().map(|file| format!(" --values {}", self.path(file)));
        let flags: String = variant.into_iter().chain(files).chain(values.settings.iter().map(flag)).collect();
        format!("{}{}{flags}", self.chart(chart), namespace_flag(release))
    }

    fn helm(&self, operation: Operation, release: &Release, chart: &Chart) -> String {
        let (name, namespace, timeout) = (&release.name, namespace_flag(release), self.timeout_flag());
        match operation {
            Operation::Install | Operation::Upgrade | Operation::Replace => {
                let create = if release.namespace.is_some() { " --create-namespace" } else { "" };
                let what = self.chart_and_values(release, chart);
                format!("helm upgrade --install {name} {what}{create} --wait {timeout}")
            }
            Operation::UpgradeReusingValues => {
                format!("helm upgrade {name} {}{namespace} --reuse-values --wait {timeout}", self.chart(chart))
            }
            Operation::Rollback => format!("helm rollback {name}{namespace} --wait {timeout}"),
            Operation::Uninstall => format!("helm uninstall {name}{namespace} --wait {timeout}"),
            Operation::Test => format!("helm test {name}{namespace} {timeout}"),
        }
    }

    fn kubectl(&self, operation: Operation, release: &Release, manifests: &Manifests) -> String {
        let inputs = manifests.inputs.iter().map(|input| self.input(input)).collect::<Vec<_>>().join(" ");
        let timeout = self.timeout_flag();
        if operation == Operation::Uninstall {
            return format!("kubectl delete {inputs} --ignore-not-found {timeout}");
        }
        let mut lines = Vec::new();
        if release.namespace.is_some() {
            // For the objects that name no namespace. kubectl's own flag would refuse all the others.
            lines.push(format!("kubectl config set-context --current{}", namespace_flag(release)));
        }
        // kubectl applies files in the order of their names.
        lines.extend(manifests.namespaces.iter().chain(&release.namespace).map(|name| create_namespace(name)));
        let apply = format!("kubectl apply --server-side {inputs}");
        if !manifests.used_crds.is_empty() {
            let crds: Vec<_> = manifests.used_crds.iter().map(|crd| word(&format!("crd/{crd}"))).collect();
            lines.push("# The first pass cannot create the custom resources, as their definitions are new.".into());
            lines.push(format!("{apply} || true"));
            lines.push(format!("kubectl wait --for condition=Established {} {timeout}", crds.join(" ")));
        }
        lines.push(apply);
        for (workload, namespace) in &manifests.rollouts {
            let namespace = namespace.as_ref().map(|name| format!(" --namespace {}", word(name))).unwrap_or_default();
            lines.push(format!("kubectl rollout status{namespace} {} {timeout}", word(workload)));
        }
        lines.join("\n")
    }

    /// With plain `kubectl apply`, as an operator's users would, so that no field of the operator's is in conflict.
    fn sample(&self, operation: Operation, sample: &Sample) -> String {
        let delete = |(resource, namespace): &(String, String)| {
            format!("kubectl delete --namespace {} {} {}", word(namespace), word(resource), self.timeout_flag())
        };
        let apply = |(input, namespace): &(Input, Option<String>)| {
            let namespace = namespace.as_ref().map(|name| format!(" --namespace {}", word(name))).unwrap_or_default();
            format!("kubectl apply{namespace} {}", self.input(input))
        };
        let (deletions, applies) = (sample.resources.iter().rev().map(delete), sample.inputs.iter().map(apply));
        let lines: Vec<String> = match operation {
            Operation::Uninstall => deletions.collect(),
            Operation::Replace => deletions.chain(applies).collect(),
            _ => sample.namespaces.iter().map(|name| create_namespace(name)).chain(applies).collect(),
        };
        lines.join("\n")
    }

    fn chart(&self, chart: &Chart) -> String {
        match &chart.copy {
            Some(copy) if self.uses_copies => self.path(copy),
            _ => self.place(&chart.place),
        }
    }

    fn input(&self, input: &Input) -> String {
        match input {
            Input::Kustomization(place) => format!("-k {}", self.place(place)),
            Input::File(place) => format!("-f {}", self.place(place)),
            Input::Folder(path) => format!("--recursive -f {}", self.path(path)),
            Input::Text(object) => format!("-f - <<<{}", word(object)),
        }
    }

    fn place(&self, place: &Place) -> String {
        let (reference, version) = match place {
            Place::Path(path) => return self.path(path),
            Place::Remote { reference, version } => (reference.as_str(), version),
        };
        // A script that does not run now is written to a file.
        let reference = if self.uses_copies { reference.into() } else { without_url_passwords(reference) };
        let version = version.as_ref().map(|version| format!(" --version {}", word(version))).unwrap_or_default();
        format!("{}{version}", word(&reference))
    }

    fn path(&self, path: &Path) -> String {
        word(&relative(path, self.folder))
    }

    fn timeout_flag(&self) -> String {
        format!("--timeout {}", span::exact(self.timeout))
    }
}

/// Helm refuses a release that is pending, and would upgrade one that failed without running its install hooks. So
/// recovery first drops those records.
fn retry(operation: Operation, release: &Release, run: &str) -> Option<String> {
    let statuses = match operation {
        Operation::Install => "pending-install,failed",
        Operation::Upgrade => "pending-upgrade",
        _ => return None,
    };
    let (name, namespace) = (&release.name, namespace_flag(release));
    Some(format!("kubectl delete secrets{namespace} -l 'owner=helm,name={name},status in ({statuses})'\n{run}"))
}

/// Under its own field manager, this takes no label away from one that is there.
fn create_namespace(name: &str) -> String {
    let create = format!("kubectl create namespace {} --dry-run=client -o yaml", word(name));
    format!("{create} |\n  kubectl apply --server-side --field-manager unkind -f -")
}

fn namespace_flag(release: &Release) -> String {
    release.namespace.as_ref().map(|name| format!(" --namespace {name}")).unwrap_or_default()
}

fn flag(setting: &Setting) -> String {
    let Some((before, secret, after)) = setting.around_secret() else {
        return format!(" {} {}", setting.flag, word(&setting.assignment()));
    };
    let (before, after) =
        (word(&format!("{}={before}", setting.key)), if after.is_empty() { "" } else { &word(after) });
    format!(r#" {} {before}"${{{}:-{PLACEHOLDER}}}"{after}"#, setting.flag, secret.variable)
}

/// One argument for a shell, on one line.
pub fn word(text: &str) -> String {
    let text = text.replace(char::is_control, "\u{fffd}");
    // shlex would quote KEY=VALUE, which is special only as a command's first word.
    let is_plain =
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "=-_./".contains(letter));
    if is_plain { text } else { shlex::try_quote(&text).unwrap_or_default().into_owned() }
}

/// Always starts with a dot, because helm takes `charts/app` for a chart in a repository when it is missing.
pub fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.iter().zip(folder).take_while(|(one, other)| one == other).count();
    let mut relative: PathBuf = folder.iter().skip(shared).map(|_| "..").collect();
    if relative.as_os_str().is_empty() {
        relative.push(".");
    }
    relative.extend(path.iter().skip(shared));
    relative.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_of_a_remote_release_is_in_no_script_that_is_saved() {
        let place = Place::Remote { reference: "https://me:hunter2@example.test/app.yaml".into(), version: None };
        let shell = |uses_copies| ScriptWriter { folder: Path::new("/"), timeout: Duration::ZERO, uses_copies };
        assert_eq!([true, false].map(|runs_now| shell(runs_now).place(&place).contains("hunter2")), [true, false]);
    }
}
