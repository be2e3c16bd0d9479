//! What the engine's machine has to offer a node: inotify, disk, memory and cgroups.

use regex::Regex;

use super::{DoctorCheck, DoctorStatus};
use crate::engine::Engine;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

/// Linux's default of 128 instances is used up by a few nodes.
const INOTIFY_INSTANCES: u64 = 256;
const INOTIFY_WATCHES: u64 = 65_536;
/// Under the first no node starts, and under the second few suites finish.
const DISK: (u64, u64) = (128 * MIB, 4 * GIB);
const MEMORY: (u64, u64) = (512 * MIB, 2 * GIB);

/// `needs_v2` is `None` when the nodes' Kubernetes version is not known.
pub fn all(engine: &Engine, needs_v2: Option<bool>) -> [DoctorCheck; 4] {
    let (info, here) = (&engine.info, engine.is_on_this_machine());
    let read = |path: &str| std::fs::read_to_string(path).ok().filter(|_| here);
    let limit = |name: &str| read(&format!("/proc/sys/fs/inotify/max_user_{name}"))?.trim().parse().ok();
    let folder = info["DockerRootDir"].as_str().unwrap_or_default();
    let free = here.then(|| rustix::fs::statvfs(folder).ok()).flatten();
    let available = read("/proc/meminfo").and_then(|text| {
        let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
    });
    [
        inotify(limit("instances").zip(limit("watches"))),
        disk(folder, free.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))),
        memory(info["MemTotal"].as_u64().filter(|total| *total > 0), available),
        cgroups(info["CgroupVersion"].as_str(), needs_v2),
    ]
}

/// From a tag such as `v1.35.0`.
pub fn image_needs_cgroup_v2(image: &str) -> Option<bool> {
    Some(version(r":v(\d+)\.(\d+)\.\d+[^/]*$", image)? >= (1, 35))
}

/// From what `kind version` says: 0.31 is the first whose own image has Kubernetes 1.35.
pub fn default_image_needs_cgroup_v2(kind: &str) -> Option<bool> {
    Some(version(r"v(\d+)\.(\d+)", kind)? >= (0, 31))
}

pub fn version(pattern: &str, text: &str) -> Option<(u32, u32)> {
    let (_, [major, minor]) = Regex::new(pattern).expect("the pattern is valid").captures(text)?.extract();
    major.parse().ok().zip(minor.parse().ok())
}

fn inotify(limits: Option<(u64, u64)>) -> DoctorCheck {
    let Some((instances, watches)) = limits else {
        return DoctorCheck::skipped("inotify", "the limits of the engine's machine cannot be read from here");
    };
    let raises: Vec<_> = [
        (instances < INOTIFY_INSTANCES).then_some("fs.inotify.max_user_instances=512"),
        (watches < INOTIFY_WATCHES).then_some("fs.inotify.max_user_watches=524288"),
    ]
    .into_iter()
    .flatten()
    .collect();
    let (status, risk) = if raises.is_empty() {
        (DoctorStatus::Ok, "")
    } else {
        (DoctorStatus::Warning, ", which several nodes can use up")
    };
    let detail = format!("inotify allows {instances} instances and {watches} watches{risk}");
    DoctorCheck::new("inotify", status, detail, &format!("run `sudo sysctl {}`", raises.join(" ")))
}

fn disk(folder: &str, free: Option<u64>) -> DoctorCheck {
    let Some(free) = free else { return DoctorCheck::skipped("disk", "the engine's disk cannot be read from here") };
    let detail = format!("the engine has {} free in {folder}", size(free));
    let fix = "see what takes the space with `docker system df`, and free some with `docker system prune`";
    DoctorCheck::new("disk", grade(free, DISK), detail, fix)
}

fn memory(total: Option<u64>, available: Option<u64>) -> DoctorCheck {
    let Some(total) = total else { return DoctorCheck::skipped("memory", "the engine does not say how much it has") };
    let mut status = grade(total, MEMORY);
    let mut detail = format!("the engine has {} of memory", size(total));
    if let Some(available) = available {
        detail += &format!(", with {} available", size(available));
        if available < GIB && status == DoctorStatus::Ok {
            status = DoctorStatus::Warning;
        }
    }
    let fix = "allow 1 GiB a node, by removing kept clusters with `unkind gc --all` or giving the engine more";
    DoctorCheck::new("memory", status, detail, fix)
}

fn cgroups(version: Option<&str>, needs_v2: Option<bool>) -> DoctorCheck {
    let (status, detail) = match (version, needs_v2) {
        (Some("2"), _) => (DoctorStatus::Ok, "cgroup v2"),
        (Some("1"), Some(false)) => (DoctorStatus::Ok, "cgroup v1, which serves Kubernetes up to 1.34"),
        (Some("1"), Some(true)) => (
            DoctorStatus::Failed,
            "the nodes have Kubernetes 1.35 or later, which does not start on this engine's cgroup v1",
        ),
        (Some("1"), None) => {
            (DoctorStatus::Warning, "Kubernetes 1.35 and later do not start on this engine's cgroup v1")
        }
        _ => return DoctorCheck::skipped("cgroups", "the engine does not say which version it uses"),
    };
    let fix = "pass `--node-image kindest/node:v1.34.3`, or boot with `systemd.unified_cgroup_hierarchy=1`";
    DoctorCheck::new("cgroups", status, detail, fix)
}

fn grade(amount: u64, (least, enough): (u64, u64)) -> DoctorStatus {
    match amount {
        _ if amount < least => DoctorStatus::Failed,
        _ if amount < enough => DoctorStatus::Warning,
        _ => DoctorStatus::Ok,
    }
}

fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cgroup_v1_is_refused_only_for_nodes_known_to_need_v2() {
        for (version, image, status) in [
            ("1", "kindest/node:v1.35.0@sha256:452d", DoctorStatus::Failed),
            ("1", "localhost:5000/node:v1.36.1-custom", DoctorStatus::Failed),
            ("1", "kindest/node:v1.34.3", DoctorStatus::Ok),
            ("1", "kindest/node:latest", DoctorStatus::Warning),
            ("2", "kindest/node:v1.35.0", DoctorStatus::Ok),
        ] {
            assert_eq!(cgroups(Some(version), image_needs_cgroup_v2(image)).status, status, "{image}");
        }
        assert_eq!(default_image_needs_cgroup_v2("kind v0.31.0 go1.26.1 linux/amd64"), Some(true));
        assert_eq!(default_image_needs_cgroup_v2("kind v0.30.0 go1.24.6 linux/amd64"), Some(false));
    }

    #[test]
    fn the_fix_for_inotify_lowers_no_limit() {
        let fix = inotify(Some((128, 1_000_000))).fix;
        assert_eq!(fix.as_deref(), Some("run `sudo sysctl fs.inotify.max_user_instances=512`"));
        assert_eq!(inotify(Some((512, 524_288))).fix, None);
    }

    #[test]
    fn little_room_is_a_warning_and_none_is_a_failure() {
        let statuses = [Some(0), Some(GIB), Some(20 * GIB), None].map(|free| disk("/", free).status);
        assert_eq!(statuses, [DoctorStatus::Failed, DoctorStatus::Warning, DoctorStatus::Ok, DoctorStatus::Skipped]);
        assert_eq!(memory(Some(256 * MIB), None).status, DoctorStatus::Failed);
        assert_eq!(memory(Some(8 * GIB), Some(100 * MIB)).status, DoctorStatus::Warning);
        assert_eq!(memory(Some(8 * GIB), None).status, DoctorStatus::Ok);
    }
}
