//! Blobs and manifests of other registries, kept between runs.
//!
//! A file appears under its digest by one rename, after it has been checked, so runs can share the folder with no lock.
//! The cache only ever saves time: when it cannot be read or written, the pull goes on without it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use http::header::{CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::reply::{CONTENT_DIGEST, Chunks, Reply};
use crate::images::digest::{self, Digest};

pub const LIMIT: u64 = 10 << 30;
const CHUNK: u64 = 256 << 10;
const PARTIAL: &str = "partial-";
/// A partial file that nobody has written to for this long belongs to a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder: folder.join("v1"), limit }
    }

    /// `None` when the blob is not here, or the range is of a kind best left to the registry.
    pub fn serve(&self, method: &Method, digest: &Digest, range: Option<&HeaderValue>) -> Option<Reply> {
        let path = self.folder.join(digest.digest());
        let file = File::open(&path).ok()?;
        let size = file.metadata().ok()?.len();
        file.set_modified(SystemTime::now()).ok();
        let mut reply = http::Response::builder().header(CONTENT_TYPE, "application/octet-stream");
        let mut span = 0..size;
        if let Some(range) = range {
            span = parse_range(range.to_str().ok()?, size)?;
            let described = format!("bytes {}-{}/{size}", span.start, span.end - 1);
            reply = reply.status(StatusCode::PARTIAL_CONTENT).header(CONTENT_RANGE, described);
        }
        reply = reply.header(CONTENT_LENGTH, span.end - span.start).header(CONTENT_DIGEST, digest.to_string());

        let (sender, mut chunks) = mpsc::channel(4);
        if method == Method::GET {
            let expected = (span == (0..size)).then(|| digest.clone());
            spawn_blocking(move || {
                if let Err(error) = read(file, span, expected, &sender) {
                    fs::remove_file(path).ok();
                    sender.blocking_send(Err(error)).ok();
                }
            });
        }
        reply.body(stream::poll_fn(move |context| chunks.poll_recv(context)).boxed()).ok()
    }

    /// Passes `blob` through, and keeps it if all of it goes by and it has this digest.
    pub fn keep(&self, digest: Digest, blob: Chunks) -> Chunks {
        let (copy, chunks) = mpsc::channel(16);
        let cache = self.clone();
        spawn_blocking(move || cache.write(&digest, chunks).ok());
        let copied = blob.and_then(move |chunk| {
            let copy = copy.clone();
            async move {
                copy.send(chunk.clone()).await.ok();
                Ok(chunk)
            }
        });
        copied.boxed()
    }

    /// All of a small file, unchecked.
    pub fn get(&self, key: &Digest) -> Option<Vec<u8>> {
        let path = self.folder.join(key.digest());
        File::open(&path).ok()?.set_modified(SystemTime::now()).ok();
        fs::read(path).ok()
    }

    pub fn put(&self, key: &Digest, content: &[u8]) {
        let write = || {
            let mut file = self.draft()?;
            file.write_all(content)?;
            file.persist(self.folder.join(key.digest()))?;
            trim(&self.folder, self.limit)
        };
        write().ok();
    }

    fn draft(&self) -> io::Result<tempfile::NamedTempFile> {
        // Private images end up here too.
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        tempfile::Builder::new().prefix(PARTIAL).tempfile_in(&self.folder)
    }

    fn write(&self, digest: &Digest, mut chunks: mpsc::Receiver<Bytes>) -> io::Result<()> {
        let mut file = self.draft()?;
        let (mut hasher, mut size) = (Sha256::new(), 0);
        while let Some(chunk) = chunks.blocking_recv() {
            size += chunk.len() as u64;
            if size > self.limit {
                return Ok(());
            }
            hasher.update(&chunk);
            file.write_all(&chunk)?;
        }
        if digest::finish(hasher) == *digest {
            file.persist(self.folder.join(digest.digest()))?;
        }
        trim(&self.folder, self.limit)
    }
}

/// Fails, in place of the last chunk, if the file no longer has the `expected` digest.
fn read(
    mut file: File,
    span: Range<u64>,
    expected: Option<Digest>,
    out: &mpsc::Sender<io::Result<Bytes>>,
) -> io::Result<()> {
    file.seek(SeekFrom::Start(span.start))?;
    let (mut hasher, mut left) = (Sha256::new(), span.end - span.start);
    loop {
        let mut chunk = vec![0; left.min(CHUNK) as usize];
        file.read_exact(&mut chunk)?;
        hasher.update(&chunk);
        left -= chunk.len() as u64;
        if left == 0 && expected.as_ref().is_some_and(|digest| digest::finish(hasher.clone()) != *digest) {
            return Err(io::Error::other("a cached blob is damaged"));
        }
        if out.blocking_send(Ok(chunk.into())).is_err() || left == 0 {
            return Ok(());
        }
    }
}

/// `bytes=FIRST-LAST` or `bytes=FIRST-`.
fn parse_range(header: &str, size: u64) -> Option<Range<u64>> {
    let (first, last) = header.strip_prefix("bytes=")?.split_once('-')?;
    let end = if last.is_empty() { size } else { last.parse::<u64>().ok()?.saturating_add(1).min(size) };
    Some(first.parse().ok()?..end).filter(|span| !span.is_empty())
}

/// Removes the blobs that were used longest ago, until the rest fit.
fn trim(folder: &Path, limit: u64) -> io::Result<()> {
    let mut blobs = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        // Another run may be trimming too.
        let Ok(metadata) = entry.metadata() else { continue };
        let (name, used) = (entry.file_name().to_string_lossy().into_owned(), metadata.modified()?);
        if digest::from_hex(&name).is_some() {
            blobs.push((used, metadata.len(), entry.path()));
        } else if name.starts_with(PARTIAL) && used.elapsed().is_ok_and(|age| age > ABANDONED) {
            fs::remove_file(entry.path()).ok();
        }
    }
    blobs.sort();
    let mut total = 0;
    for (_, size, path) in blobs.into_iter().rev() {
        total += size;
        if total > limit {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_removes_the_least_recently_used_and_the_abandoned() {
        let folder = tempfile::tempdir().unwrap();
        let (old, middle, new) = ("a".repeat(64), "b".repeat(64), "c".repeat(64));
        for (name, age) in
            [(&*old, 30), (&middle, 20), (&new, 10), ("partial-dead", 7200), ("partial-live", 0), ("notes", 7200)]
        {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(100).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        trim(folder.path(), 250).unwrap();
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, [&*middle, &new, "notes", "partial-live"]);
    }
}
