//! The harness's scripts on a node that is in no cluster, which takes seconds to start.

use crate::project::{Project, repository};

/// `on_node ARGUMENT...` runs its standard input as the harness runs a script.
const NODE: &str = r#"
node=unkind-test-$$-$RANDOM
trap 'docker rm --force --volumes $node >/dev/null; docker network rm $node >/dev/null' EXIT
docker network create $node >/dev/null
docker run --detach --tty --name $node --network $node --privileged --cgroupns private \
  --tmpfs /tmp --tmpfs /run --volume /var "$UNKIND_NODE_IMAGE" >/dev/null
on_node() { docker exec --interactive $node bash -euo pipefail -s -- "$@"; }
booted() { on_node <<<'for _ in {1..600}; do ! systemctl is-active --quiet containerd 2>/dev/null || exit 0; sleep 0.2; done; exit 1'; }
booted"#;

fn with_node(script: &str) -> String {
    Project::new().shell(&format!("cd '{}'\n{NODE}\n{script}", repository("harness/src/cluster/scripts")))
}

/// The node's own address stands for Docker Desktop's host, which is not the gateway.
#[test]
fn the_redirect_leads_past_the_gateway_outlives_a_restart_and_is_undone() {
    let script = r#"
read -r address gateway <<<"$(docker inspect --format '{{range .NetworkSettings.Networks}}{{.IPAddress}} {{.Gateway}}{{end}}' $node)"
on_node 10.96.0.1 "$address/32" "$gateway" "$address" 7001 7002 "" "$(cat relay.pl)" false <redirect.sh
docker restart $node >/dev/null
booted
on_node "$gateway" <<'END'
systemd-run --quiet --socket-property ListenStream=7001 --socket-property ListenStream=7002 sleep infinity
timeout 5 bash -c ': >/dev/tcp/10.96.0.1/443' && echo calls
timeout 5 bash -c ": >/dev/tcp/$1/7002" && echo pulls
END
on_node <undo-redirect.sh
on_node <<<'nft list tables; ss --tcp --listening --processes; find /etc' | grep -E 'unkind|perl' || echo undone"#;
    assert_eq!(with_node(script), "calls\npulls\nundone\n");
}

/// The rule in `forward` does what a network plugin does for a NetworkPolicy.
#[test]
fn without_tproxy_a_call_that_a_policy_drops_is_noticed_once() {
    let script = r#"
gateway=$(docker inspect --format '{{range .NetworkSettings.Networks}}{{.Gateway}}{{end}}' $node)
on_node <<<'echo 1 >/proc/sys/net/ipv4/ip_forward'
on_node 10.96.0.1 "$gateway/32" "$gateway" "$gateway" 7001 7002 "" "$(cat relay.pl)" true <redirect.sh
call() { sed 's/--retry 3/--max-time 0.5/' prove-api.sh | on_node https://10.96.0.1 >/dev/null; }
call
on_node <dropped-calls.sh
on_node <<<'nft "add table ip plugin; add chain ip plugin c { type filter hook forward priority 0; policy drop; }"'
call
on_node <dropped-calls.sh | tr 2-9 1
on_node <dropped-calls.sh"#;
    assert_eq!(with_node(script), "0\n1\n0\n");
}

#[test]
fn a_node_without_nft_is_told_the_oldest_image_that_has_it() {
    let said = with_node(r#"on_node <<<'rm "$(command -v nft)"'; ! on_node 1 2 3 4 5 6 7 8 9 <redirect.sh 2>&1"#);
    assert!(said.contains("kind 0.23 or later"), "{said}");
}

/// `sleep` never collects its child.
#[test]
fn a_deleted_pods_process_is_gone_once_it_is_a_zombie_on_cgroup_v2() {
    let script = r#"
on_node <<'END'
mount -t cgroup2 cgroup /mnt
pod=/mnt/pod00000000-0000-0000-0000-000000000000
mkdir $pod
systemd-run --quiet bash -c "sleep 600 & echo \$! >$pod/cgroup.procs; exec sleep 600"
for _ in {1..600}; do ! grep -q . $pod/cgroup.procs || break; sleep 0.1; done
END
on_node "" <sweep.sh
on_node <<<'echo "zombies: $(grep -sl pod00000000 /proc/[0-9]*/cgroup | wc -l)"'"#;
    let said = with_node(script);
    assert!(said.contains("processes of deleted pods: 0\n") && said.ends_with("zombies: 1\n"), "{said}");
}
