//! Two runs on one engine. One is killed; the other is treated roughly, and must notice nothing.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::Value;

use crate::project::{Project, Slot, binary};
use crate::relay::engine_host;
use crate::running::{ForeignCluster, Running, processes, run_command, state_folders, waiting_suite};

const UNRULY_STEPS: &str = r#"steps:
  - {name: reads, run: cat}
  - {name: holds-pipes, run: 'sleep 900 &'}
  - {name: floods, run: 'head -c 5000000000 < <(yes "$(seq -s " " 2000)")'}
  - {name: notes, run: 'echo "$KUBECONFIG" >kubeconfig-path'}"#;

#[test]
fn gc_removes_a_killed_run_and_spares_a_live_run_a_kept_cluster_and_a_foreign_one() {
    // One slot for both: two tests that each held one and waited for another could wait for ever.
    let (_slot, project, other) = (Slot::take(), Project::new(), Project::new());
    let foreign = ForeignCluster::new(&project);

    // The live run finds the engine by a context, has input that never ends and no standard output, and is hung up on.
    project.write("suite.yaml", waiting_suite("[]").replace("steps:", UNRULY_STEPS));
    let host = engine_host(&project);
    project.shell(&format!("docker --config docker context create mine --docker host={host}"));
    let mut command = project.command("nohup");
    command.args([&binary(), "run", "suite.yaml", "--keep"]).stdin(Stdio::piped());
    command.env("DOCKER_CONFIG", project.path("docker")).env("DOCKER_CONTEXT", "mine").env_remove("DOCKER_HOST");
    let mut live = Running::printing_to(&project, &mut command, Some(std::io::pipe().unwrap().1.into()));
    let cluster = live.until_in_step("baseline");
    project.shell(&format!("kill -HUP {}", live.pid()));
    assert_memory_stayed_small(&live);
    assert_kubeconfigs_are_private(&project);
    assert_proxies_are_closed_to_strangers(&project, &live, &cluster);

    other.write("suite.yaml", waiting_suite("[{name: killed}]")).write("go-baseline", "");
    let mut dead = Running::start(&other, &mut run_command(&other));
    let its_cluster = dead.until_in_step("killed");
    dead.signal(Signal::KILL);
    assert_eq!(dead.end().code, None);
    dead.assert_reports_of(&["baseline"]);

    // As if one user had started both.
    let moved = format!("mv {}/.local/state/unkind/* ~/.local/state/unkind/", other.home().display());
    let (own_folders, own_containers) = (state_folders(&project), live.containers());
    project.shell(&moved);
    let listed = project.unkind(&["gc", "--dry-run"]).stdout;
    assert!(listed.contains(&format!("would remove cluster {its_cluster}")) && listed.contains("process "), "{listed}");
    assert!(!listed.contains(&cluster) && !listed.contains(&foreign.name), "{listed}");
    assert!(dead.containers().len() == 2 && !processes(&other).is_empty(), "a dry run removes nothing");
    project.unkind(&["gc"]).assert_exit(0);
    dead.assert_nothing_left();
    assert_eq!(project.unkind(&["gc", "--all"]).stdout, "nothing to remove\n");
    assert_eq!((state_folders(&project).len(), live.containers()), (own_folders.len(), own_containers));

    project.write("go-baseline", "");
    let outcome = live.end();
    outcome.assert_exit(0);
    outcome.assert_verdict("waits", "baseline", "passed");
    live.assert_no_process_left();
    assert!(project.unkind(&["gc"]).stderr.contains(&format!("leaving the kept cluster {cluster}")));
    assert_eq!(live.containers(), [format!("{cluster}-control-plane")]);
    project.unkind(&["gc", "--all"]).assert_exit(0);
    live.assert_nothing_left();
    assert_eq!(project.shell("find ~ -name kubeconfig -o -name config"), "");
    foreign.assert_untouched();
}

fn assert_memory_stayed_small(run: &Running) {
    let status = fs::read_to_string(format!("/proc/{}/status", run.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let peak: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    eprintln!("peak memory after 5 GB of output: {} MiB", peak >> 10);
    assert!(peak < 400 << 10, "{peak} KiB");
}

fn assert_kubeconfigs_are_private(project: &Project) {
    let folders = state_folders(project);
    let admins = folders.iter().map(|folder| folder.join("kubeconfig")).find(|path| path.exists()).unwrap();
    for path in folders.into_iter().chain([admins, project.read("kubeconfig-path").trim().into()]) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

fn assert_proxies_are_closed_to_strangers(project: &Project, run: &Running, cluster: &str) {
    let node = format!("{cluster}-control-plane");
    let gateway = project.shell(&format!("docker inspect -f '{{{{.NetworkSettings.Networks.kind.Gateway}}}}' {node}"));
    let listening = project.shell(&format!("ss -Hltunp | awk '/pid={},/ {{print $5}}'", run.pid()));
    let mut hosts: Vec<_> = listening.lines().map(|address| address.rsplit_once(':').unwrap().0).collect();
    hosts.sort_by_key(|host| *host != "127.0.0.1");
    assert_eq!(hosts, ["127.0.0.1", gateway.trim(), gateway.trim()]);

    let elsewhere = TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let other = elsewhere.local_addr().unwrap();
    let curl = |options: &str| project.shell(&format!("curl -sk --noproxy '*' --max-time 60 {options} || true"));
    let mut api_proxies = 0;
    for address in listening.lines() {
        let secrets = format!("https://{address}/api/v1/secrets");
        if curl(&secrets).is_empty() {
            // The pull proxy, which hangs up on all but nodes.
            assert_eq!(curl(&format!("-i 'http://{address}/v2/app/manifests/1?ns={other}'")), "");
            continue;
        }
        api_proxies += 1;
        for options in [
            String::new(),
            "-H 'X-Remote-User: admin' -H 'X-Remote-Group: system:masters'".into(),
            format!("--http1.1 -H 'Host: {other}'"),
            format!("--http1.1 --request-target https://{other}/api/v1/secrets"),
        ] {
            let answer: Value = serde_json::from_str(&curl(&format!("{options} {secrets}"))).unwrap();
            assert!(answer["message"].as_str().unwrap().contains("\"system:anonymous\" cannot list"), "{answer}");
        }
    }
    assert_eq!(api_proxies, 2);
    assert!(elsewhere.accept().is_err(), "a proxy called the host that a request named");
}
