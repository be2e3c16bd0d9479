//! Logs as CI systems hand them out: plain, in UTF-16, gzipped, or zipped by job.

use std::io::{self, Cursor, Read};

use anyhow::{Context, Result, bail};
use flate2::read::{DeflateDecoder, MultiGzDecoder};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use unkind_core::diagnose::JobLog;

const MOST_UNPACKED: u64 = 1 << 30;
const TOO_LARGE: &str = "it unpacks to more than 1 GiB: unpack it yourself, and name the log of the job that failed";
/// So much is looked at to tell text from anything else.
const START: u64 = 8 << 10;

type Text<'a> = Box<dyn Read + 'a>;

pub enum Unpacked<'a> {
    /// In UTF-8, but for stray bytes.
    Text(Text<'a>),
    Jobs(Vec<JobLog>),
}

pub fn unpack<'a>(input: impl Read + 'a) -> Result<Unpacked<'a>> {
    let (start, input) = peek(input)?;
    let text = match start.as_slice() {
        [0x1f, 0x8b, ..] => as_text(Limited { inner: MultiGzDecoder::new(input), left: MOST_UNPACKED })?,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Ok(Unpacked::Jobs(jobs(input)?)),
        _ => as_text(input)?,
    };
    text.map(Unpacked::Text).context("it is binary; `explain` reads text, gzipped text, and a .zip of logs")
}

/// The start of the input, and all of it.
fn peek<R: Read>(mut input: R) -> io::Result<(Vec<u8>, impl Read + use<R>)> {
    let mut start = Vec::new();
    input.by_ref().take(START).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(input)))
}

fn as_text<'a>(input: impl Read + 'a) -> io::Result<Option<Text<'a>>> {
    let (start, input) = peek(input)?;
    Ok(match start.as_slice() {
        // Windows PowerShell's `>` writes UTF-16.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Box::new(encoding_rs_io::DecodeReaderBytes::new(input))),
        start if is_binary(start) => None,
        _ => Some(Box::new(input)),
    })
}

/// A log may hold stray bytes, or be in another encoding, and is still text.
fn is_binary(start: &[u8]) -> bool {
    // These begin with much that reads as text.
    let is_known = start.starts_with(b"%PDF-") || start.get(257..262) == Some(b"ustar");
    let controls = start.iter().filter(|byte| byte.is_ascii_control() && !b"\t\n\r\x08\x0c\x1b".contains(byte)).count();
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    is_known || (controls * 30 > start.len() && (controls + invalid) * 4 > start.len())
}

fn jobs(input: impl Read) -> Result<Vec<JobLog>> {
    // A zip's directory is at its end, and a pipe cannot be read from there.
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    io::copy(&mut Limited { inner: input, left: MOST_UNPACKED }, &mut file)?;
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(file, &mut buffer).context("the .zip is damaged or cut short")?;
    let (mut entries, mut files) = (archive.entries(&mut buffer), Vec::new());
    while let Some(entry) = entries.next_entry()? {
        let name = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
        files.extend((!entry.is_dir()).then(|| (name, entry.compression_method(), entry.wayfinder())));
    }
    // GitHub has each job's log at the top, as `0_build.txt`, and again step by step in a folder.
    let is_job =
        |name: &str| name.starts_with(|c: char| c.is_ascii_digit()) && name.ends_with(".txt") && !name.contains('/');
    if files.iter().any(|(name, ..)| is_job(name)) {
        files.retain(|(name, ..)| is_job(name));
    }
    if files.iter().map(|(.., place)| u128::from(place.uncompressed_size_hint())).sum::<u128>() > MOST_UNPACKED.into() {
        bail!(TOO_LARGE);
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    let mut jobs = Vec::new();
    for (name, method, place) in files {
        let entry = archive.get_entry(place)?;
        let unpacked: Text = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            _ => bail!("{name:?} in it is packed by a method other than deflate: unpack it yourself"),
        };
        // The limit holds only if no file is larger than the directory says.
        let unpacked = entry.verifying_reader(unpacked).take(place.uncompressed_size_hint());
        let job = as_text(unpacked).and_then(|text| text.map(|text| JobLog::read(&name, text)).transpose());
        jobs.extend(job.with_context(|| format!("{name:?} in it is damaged"))?);
    }
    if jobs.is_empty() {
        bail!("the .zip holds no text file");
    }
    Ok(jobs)
}

/// Fails, where `Read::take` would end in silence.
struct Limited<R> {
    inner: R,
    left: u64,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| io::Error::other(TOO_LARGE))?;
        Ok(count)
    }
}
