//! Images from another registry, from an archive, and loaded beforehand.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::sync::LazyLock;

use crate::project::{Outcome, Project, binary};

const START_REGISTRY: &str = r#"
docker image inspect registry:2 busybox:1.37 curlimages/curl:8.11.1 >/dev/null ||
  for image in registry:2 busybox:1.37 curlimages/curl:8.11.1; do docker pull $image; done >&2
docker save curlimages/curl:8.11.1 -o curl.tar
unpacked=$(docker create busybox:1.37 true)
docker export "$unpacked" | docker import --change 'ENV PATH=/bin:/usr/bin' - example.test/loaded:1 >&2
docker rm "$unpacked" >&2
head -c 400M /dev/zero >filler
tar -c filler | docker import - example.test/large:1 >&2
docker save example.test/large:1 -o large.tar
docker rmi example.test/large:1 >&2
docker run --detach --publish 127.0.0.1::5000 registry:2 >container
address=$(docker port "$(cat container)" 5000)
curl --silent --fail --retry 30 --retry-all-errors --retry-delay 1 "http://$address/v2/" >/dev/null
for tag in baseline delayed too-narrow freed rate-limited no-login after-endless; do
  docker tag busybox:1.37 "$address/app:$tag"
  docker push "$address/app:$tag" >&2
  docker rmi "$address/app:$tag" >&2
done
docker tag curlimages/curl:8.11.1 "$address/endless:1"
docker push "$address/endless:1" >&2
docker rmi "$address/endless:1" >&2
echo "${address#*:}""#;

struct Registry<'a>(&'a Project);

impl Drop for Registry<'_> {
    fn drop(&mut self) {
        let remove = "docker rm --force --volumes $(cat container); docker rmi example.test/loaded:1";
        let _ = self.0.command("bash").args(["-c", remove]).output();
    }
}

/// With what the other registry's front served.
static RUN: LazyLock<(Outcome, String)> = LazyLock::new(|| {
    let project = Project::new();
    let _registry = Registry(project.copy_suites("images"));
    let port = project.shell(START_REGISTRY);
    let mut front = project.command("python3");
    let mut front =
        front.args(["token_registry.py", port.trim()]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut said, mut port, mut served) = (BufReader::new(front.stdout.take().unwrap()), String::new(), String::new());
    said.read_line(&mut port).unwrap();
    let mut run = project.command(&binary());
    let outcome = project.on_shared_cluster(
        run.args(["run", ".", "--no-recovery"]).env("OTHER_REGISTRY", format!("localhost:{}", port.trim())),
    );
    front.kill().unwrap();
    front.wait().unwrap();
    said.read_to_string(&mut served).unwrap();
    (outcome, served)
});

#[test]
fn a_429_that_no_fault_caused_is_an_error() {
    let attempt = RUN.0.assert_verdict("other-registry", "overloaded", "error harness");
    assert!(attempt["message"].as_str().unwrap().contains("got a 429"), "{attempt:#}");
}

#[test]
fn another_registrys_images_come_through_its_token_and_its_redirects_and_blobs_are_fetched_once() {
    RUN.0.assert_verdict("other-registry", "baseline", "passed");
    RUN.0.assert_verdict("other-registry", "no-login", "failed image-unavailable");
    let (tokens, blobs) = (RUN.1.matches("token").count(), RUN.1.matches("blob").count());
    assert!(0 < blobs && blobs <= tokens, "{}", RUN.1);
}

#[test]
fn pull_faults_reach_another_registrys_images() {
    for (scenario, verdict) in [
        ("delayed", "passed"),
        ("freed", "passed"),
        ("too-narrow", "failed image-pull-slow"),
        ("rate-limited", "failed image-pull-slow"),
    ] {
        let attempt = RUN.0.assert_verdict("other-registry", scenario, verdict);
        let hit: Vec<_> = attempt["faults"][0]["by_workload"].as_object().unwrap().keys().collect();
        assert_eq!(hit, ["pod/default/app"], "{scenario}:\n{attempt:#}");
    }
}

#[test]
fn archived_preloaded_and_kind_loaded_images_run() {
    RUN.0.assert_verdict("loaded", "baseline", "passed");
}

#[test]
fn localhost_in_an_images_name_is_the_node_when_a_registry_listens_there() {
    RUN.0.assert_verdict("on-the-node", "baseline", "passed");
}

#[test]
fn a_pull_fault_that_misses_names_the_images_that_were_loaded_beforehand() {
    let message = RUN.0.assert_verdict("loaded", "never-pulled", "inconclusive fault-not-hit")["message"].to_string();
    assert!(message.contains("busybox:1.37") && message.contains("example.test/loaded:1"), "{message}");
}

#[test]
fn a_pull_that_outlives_its_attempt_leaves_no_image_for_the_next() {
    RUN.0.assert_verdict("abandoned", "next", "passed");
}

#[test]
fn a_pull_that_does_not_end_costs_the_next_pull_fault_a_new_cluster() {
    RUN.0.assert_verdict("other-registry", "after-endless", "passed");
    let recreations: Vec<_> = RUN.0.stderr.lines().filter(|line| line.contains("recreating the cluster")).collect();
    assert!(matches!(recreations[..], [why] if why.ends_with("the deleted pod/default/app")), "{}", RUN.0.stderr);
}
