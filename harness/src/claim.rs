//! Ownership of what a run makes, written down before it is made.
//!
//! A claim is a private folder with a record and a lock. The lock is held while the run lives, so `unkind gc`
//! can tell a dead run's leftovers from a live run's things, and both from anyone else's.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, EngineContainer, OWNER_LABEL};
use crate::processes;

/// kind puts this on each node, with the cluster's name.
pub const CLUSTER_LABEL: &str = "io.x-k8s.kind.cluster";

const VERSION: u32 = 1;
const RECORD: &str = "claim.json";
/// How long the engine is given to finish making a container that must then be removed.
const LAST_CREATION: Duration = Duration::from_secs(7);

pub struct Claim {
    folder: PathBuf,
    record: Record,
    _lock: File,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// Labels the claim's containers and marks its processes.
    pub id: String,
    /// The socket of the engine that holds its containers.
    pub engine: String,
    pub made: Timestamp,
    /// When its run was last known to be inside `kind create`.
    pub creating_at: Option<Timestamp>,
    pub cluster: Option<String>,
    /// The cluster's container ids, once known. Another cluster may take the same name later.
    pub nodes: Vec<String>,
    pub kept: Option<Kept>,
}

/// Why a cluster outlives its run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kept {
    /// `--keep`
    ToInspect,
    /// `--reuse`, for the suite `suite` or any other that wants the cluster `recipe`.
    ToReuse { recipe: String, suite: String },
}

/// A short random name, of letters and digits that read apart.
pub fn unique() -> String {
    (0..8).filter_map(|_| fastrand::choice(b"bcdfghjkmnpqrstvwxz23456789")).map(|byte| char::from(*byte)).collect()
}

/// A word that the machine's other users cannot guess.
pub fn password() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

/// `unkind` under one of the user's XDG folders.
pub fn user_folder(variable: &str, default: &str) -> Result<PathBuf> {
    let given = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = given.or_else(|| Some(std::env::home_dir()?.join(default)));
    Ok(folder.with_context(|| format!("there is no home folder: set HOME or {variable}"))?.join("unkind"))
}

fn root() -> Result<PathBuf> {
    user_folder("XDG_STATE_HOME", ".local/state")
}

fn read(folder: &Path) -> Option<Record> {
    let record: Record = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    (record.version == VERSION).then_some(record)
}

/// All of this user's claims, held or not, on any engine.
pub fn records() -> Result<Vec<(PathBuf, Record)>> {
    let folders = fs::read_dir(root()?).into_iter().flatten().flatten().map(|entry| entry.path());
    Ok(folders.filter_map(|folder| read(&folder).map(|record| (folder, record))).collect())
}

impl Record {
    /// A cluster's name that nobody else can have chosen.
    fn own_name(&self) -> String {
        format!("unkind-{}", self.id)
    }

    fn shares_name_with(&self, other: &Self) -> bool {
        self.id != other.id && self.engine == other.engine && self.cluster == other.cluster
    }

    /// When the nodes of a run that ended inside `kind create` were made. A later claim to the name shows that
    /// none was left by then.
    fn creation_window(&self, others: &[Self]) -> std::ops::Range<Timestamp> {
        let later = others.iter().any(|other| self.shares_name_with(other) && other.made > self.made);
        // A second allows for rounding.
        let start = self.made - SignedDuration::from_secs(1);
        start..self.creating_at.filter(|_| !later).map_or(start, |last| last + LAST_CREATION)
    }
}

impl Claim {
    /// For a run's own containers and processes.
    pub fn new(engine: &Engine) -> Result<Self> {
        let id = unique();
        let folder = root()?.join(&id);
        let lock = (|| {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            File::open(&folder).and_then(|lock| lock.lock().map(|()| lock))
        })();
        let _lock = lock.with_context(|| format!("could not make {}: set XDG_STATE_HOME", folder.display()))?;
        let (engine, made) = (engine.host.clone(), Timestamp::now());
        let record =
            Record { version: VERSION, id, engine, made, creating_at: None, cluster: None, nodes: vec![], kept: None };
        let mut claim = Self { folder, record, _lock };
        claim.update(|_| {}).inspect_err(|_| drop(fs::remove_dir_all(&claim.folder)))?;
        Ok(claim)
    }

    /// For a cluster that does not exist yet. A name that is taken is refused, so that nothing can mistake that
    /// cluster for ours.
    pub async fn for_cluster(engine: &Engine, name: Option<&str>) -> Result<Self> {
        if let Some(name) = name {
            ensure!(
                engine.labelled(CLUSTER_LABEL, name).await?.is_empty(),
                "a kind cluster named {name} already exists, and this run did not make it: \
                 choose another `cluster.name`, or remove it with `kind delete cluster --name {name}`"
            );
        }
        let mut claim = Self::new(engine)?;
        let name = name.map_or_else(|| claim.record.own_name(), String::from);
        let named = claim.update(|record| record.cluster = Some(name.clone())).and_then(|()| {
            let held = |folder: &Path| File::open(folder).is_ok_and(|lock| lock.try_lock().is_err());
            ensure!(
                !records()?.iter().any(|(folder, other)| claim.record.shares_name_with(other) && held(folder)),
                "another run is making a cluster named {name}: wait for it, or choose another `cluster.name`"
            );
            Ok(())
        });
        named.inspect_err(|_| drop(fs::remove_dir_all(&claim.folder)))?;
        Ok(claim)
    }

    /// The claims on this engine that no live run holds and that `wanted` picks, each now held by the caller.
    pub fn unheld(engine: &Engine, wanted: impl Fn(&Record) -> bool) -> Result<Vec<Self>> {
        let wanted = |record: &Record| record.engine == engine.host && wanted(record);
        let mut claims = Vec::new();
        for (folder, _) in records()?.into_iter().filter(|(_, record)| wanted(record)) {
            let Ok(lock) = File::open(&folder) else { continue };
            match lock.try_lock() {
                // Read again: its run may have changed it before letting go.
                Ok(()) => {
                    claims.extend(read(&folder).filter(wanted).map(|record| Self { folder, record, _lock: lock }))
                }
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(error)) => bail!("could not lock {}: {error}", folder.display()),
            }
        }
        claims.sort_by_key(|claim| claim.record.made);
        Ok(claims)
    }

    /// Private to the user, and removed with the claim.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Record)) -> Result<()> {
        change(&mut self.record);
        let (draft, path) = (self.folder.join("claim.new"), self.folder.join(RECORD));
        fs::write(&draft, serde_json::to_vec(&self.record)?)
            .and_then(|()| fs::rename(&draft, &path))
            .with_context(|| format!("could not write {}; free some space or set XDG_STATE_HOME", path.display()))
    }

    /// The containers that it owns.
    pub async fn containers(&self, engine: &Engine) -> Result<Vec<EngineContainer>> {
        let Record { id, cluster, nodes, .. } = &self.record;
        let Some(cluster) = cluster else { return engine.labelled(OWNER_LABEL, id).await };
        let mut named = engine.labelled(CLUSTER_LABEL, cluster).await?;
        if *cluster == self.record.own_name() {
            return Ok(named);
        }
        if nodes.is_empty() {
            let others: Vec<_> = records()?.into_iter().map(|(_, record)| record).collect();
            let window = self.record.creation_window(&others);
            named.retain(|node| window.contains(&node.created));
        } else {
            named.retain(|node| nodes.contains(&node.id));
        }
        Ok(named)
    }

    /// Fails if the name of its nodes' image now means another image.
    pub async fn check_node_image(&self, engine: &Engine) -> Result<()> {
        for node in &self.record.nodes {
            let (name, id) = engine.image_of(node).await?;
            ensure!(engine.image_id(&name).await? == id, "the node image {name} has changed");
        }
        Ok(())
    }

    /// Removes its processes, its containers with their volumes, and its folder. After an error the claim stays for `gc`.
    pub async fn release(&self, engine: &Engine) -> Result<()> {
        let _ = tokio::time::timeout(LAST_CREATION, self.stop_creating(engine)).await;
        processes::kill_marked(&self.record.id);
        let mut failure = None;
        for _ in 0..5 {
            let containers = self.containers(engine).await?;
            if containers.is_empty() {
                return remove_all(&self.folder).with_context(|| format!("could not remove {}", self.folder.display()));
            }
            failure = join_all(containers.iter().map(|container| engine.remove(container)))
                .await
                .into_iter()
                .find_map(Result::err);
            if failure.is_some() {
                // Most often, a removal that an interrupted call began is still going on.
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
        Err(failure.unwrap_or_else(|| anyhow::anyhow!("its containers keep coming back")))
    }

    /// Ends its processes, but lets the making of a container finish: killing `docker run` does not stop the
    /// engine, and the container would appear after the last look.
    async fn stop_creating(&self, engine: &Engine) {
        let Record { id, cluster, .. } = &self.record;
        processes::kill_marked_but(id, |pid| cluster.is_some() && processes::is_docker_run(pid));
        while processes::marked(id).into_iter().any(processes::is_docker_run) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        engine.settled().await;
    }
}

/// Removes a file, a link, or a folder with all in it, if it is there.
pub fn remove_all(path: &Path) -> std::io::Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    if !found.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| {
        // Steps make read-only folders in their home: Go's module cache, for one.
        let entries = walkdir::WalkDir::new(path).into_iter().flatten();
        for folder in entries.filter(|entry| entry.file_type().is_dir()) {
            fs::set_permissions(folder.path(), Permissions::from_mode(0o700))?;
        }
        fs::remove_dir_all(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_killed_while_creating_has_no_claim_to_a_later_cluster_of_the_same_name() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let record = |id: &str, made| Record {
            version: VERSION,
            id: id.into(),
            engine: "unix:///engine".into(),
            made: at(made),
            creating_at: Some(at(made + 5)),
            cluster: Some("ledger".into()),
            nodes: vec![],
            kept: None,
        };
        let killed = record("killed", 100);
        let alone = killed.creation_window(&[killed.clone(), record("earlier", 50)]);
        assert_eq!([90, 101, 106, 160].map(|second| alone.contains(&at(second))), [false, true, true, false]);
        assert!(!killed.creation_window(&[record("rerun", 106)]).contains(&at(107)));
    }
}
