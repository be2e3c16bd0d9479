//! Ownership of what a run makes, written down before it is made.
//!
//! A claim is a private folder with a record and a lock. The lock is held while the run lives, so `unkind gc`
//! can tell a dead run's leftovers from a live run's things, and both from anyone else's.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::engine::{Engine, OWNER_LABEL};
use crate::processes;

/// kind puts this on each node, with the cluster's name.
pub const CLUSTER_LABEL: &str = "io.x-k8s.kind.cluster";

const VERSION: u32 = 1;
const RECORD: &str = "claim.json";
/// The longest that `kind create` may take.
pub const CREATION: Duration = Duration::from_secs(600);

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

/// `unkind` under one of the user's XDG folders.
pub fn user_folder(variable: &str, default: &str) -> Result<PathBuf> {
    let given = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = given.or_else(|| Some(std::env::home_dir()?.join(default)));
    Ok(folder.with_context(|| format!("there is no home folder: set HOME or {variable}"))?.join("unkind"))
}

fn root() -> Result<PathBuf> {
    user_folder("XDG_STATE_HOME", ".local/state")
}

impl Claim {
    pub fn new(engine: &Engine, cluster: Option<&str>) -> Result<Self> {
        let id = unique();
        let folder = root()?.join(&id);
        let lock = (|| {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            File::open(&folder).and_then(|lock| lock.lock().map(|()| lock))
        })();
        let _lock = lock.with_context(|| format!("could not make {}: set XDG_STATE_HOME", folder.display()))?;
        let (engine, cluster) = (engine.host.clone(), cluster.map(String::from));
        let record =
            Record { version: VERSION, id, engine, made: Timestamp::now(), cluster, nodes: vec![], kept: None };
        let mut claim = Self { folder, record, _lock };
        claim.update(|_| {}).inspect_err(|_| drop(fs::remove_dir_all(&claim.folder)))?;
        Ok(claim)
    }

    /// The claims on this engine that no live run holds and that `wanted` picks, each now held by the caller.
    pub fn unheld(engine: &Engine, wanted: impl Fn(&Record) -> bool) -> Result<Vec<Self>> {
        let read = |folder: &Path| {
            let record: Record = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
            (record.version == VERSION && record.engine == engine.host && wanted(&record)).then_some(record)
        };
        let mut claims = Vec::new();
        for folder in fs::read_dir(root()?).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Some(lock) = read(&folder).and_then(|_| File::open(&folder).ok()) else { continue };
            match lock.try_lock() {
                // Read again: its run may have changed it before letting go.
                Ok(()) => claims.extend(read(&folder).map(|record| Self { folder, record, _lock: lock })),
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
            .with_context(|| format!("could not write {}", path.display()))
    }

    /// The ids of the containers that it owns.
    pub async fn containers(&self, engine: &Engine) -> Result<Vec<String>> {
        let Record { id, cluster, nodes, made, .. } = &self.record;
        let Some(cluster) = cluster else { return engine.labelled(OWNER_LABEL, id).await };
        let mut named = engine.labelled(CLUSTER_LABEL, cluster).await?;
        if nodes.is_empty() {
            // The run ended inside `kind create`, so its nodes are those from that time. A second allows for rounding.
            let window = *made - SignedDuration::from_secs(1)..*made + CREATION;
            let found = engine.inspect(&named).await?;
            let created = found.iter().map(|node| node["Created"].as_str().and_then(|time| time.parse().ok()));
            let ours =
                named.into_iter().zip(created).filter(|(_, time)| time.is_some_and(|time| window.contains(&time)));
            return Ok(ours.map(|(id, _)| id).collect());
        }
        named.retain(|id| nodes.contains(id));
        Ok(named)
    }

    /// Removes its processes, its containers with their volumes, and its folder. After an error the claim stays for `gc`.
    pub async fn release(&self, engine: &Engine) -> Result<()> {
        processes::kill_marked(&self.record.id);
        // A container that was being created when its run was stopped may appear after the first look.
        let mut failure = None;
        for _ in 0..5 {
            let containers = self.containers(engine).await;
            if containers.as_ref().is_ok_and(Vec::is_empty) {
                return fs::remove_dir_all(&self.folder)
                    .with_context(|| format!("could not remove {}", self.folder.display()));
            }
            let remove = engine.docker().args(["rm", "--force", "--volumes"]).args(containers?);
            failure = remove.output().await.err();
        }
        Err(failure.unwrap_or_else(|| anyhow::anyhow!("its containers keep coming back")))
    }
}
