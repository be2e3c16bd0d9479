//! Lists a layer as it streams by, and keeps only the first bytes of each program.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endian, Endianness};
use tar::EntryType;

use super::zstd::MultiZstdDecoder;
use unkind_core::platform::image::{Elf, File, Layer};

const MAX_UNPACKED: u64 = 16 << 30;
const MAX_ENTRIES: usize = 1_000_000;
const MAX_NAMES: usize = 256 << 20;
/// Linux's limit.
const MAX_PATH: usize = 4096;
/// What may stand between two files: long names and extended attributes, which the `tar` crate holds in memory.
const MAX_HEADERS: u64 = 1 << 20;
/// It holds an ELF file's program headers, or a `#!` line.
const HEAD: u64 = 4096;
/// As much as Linux reads of a `#!` line.
const FIRST_LINE: usize = 254;
const ASK_EVERY: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // The second is a frame to be skipped, with which some builders begin.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::None,
        }
    }
}

/// Reads to the end of the tar file, or until what it has listed `is_enough`.
pub fn list(mut blob: impl BufRead, is_enough: impl Fn(&Layer) -> bool) -> Result<Layer> {
    match Compression::of(blob.fill_buf()?) {
        Compression::None => list_tar(&mut blob, &is_enough),
        Compression::Gzip => list_tar(&mut MultiGzDecoder::new(blob), &is_enough),
        Compression::Zstd => list_tar(&mut MultiZstdDecoder::new(blob), &is_enough),
    }
}

fn list_tar(tar: &mut dyn Read, is_enough: &dyn Fn(&Layer) -> bool) -> Result<Layer> {
    let allowance = Cell::new(MAX_HEADERS);
    let mut archive = tar::Archive::new(Allowed { tar, allowance: &allowance });
    let (mut layer, mut names, mut asked_at) = (Layer::default(), 0, 0);
    let mut skipped = vec![0; 128 << 10];
    for entry in archive.entries()? {
        // The cause would quote the bytes that should have been a header.
        let mut entry = entry.ok().context("it is not a whole tar file, plain or in gzip or zstd")?;
        let end = entry.raw_file_position().saturating_add(entry.size());
        ensure!(end <= MAX_UNPACKED, "it unpacks to more than the limit of {} GiB", MAX_UNPACKED >> 30);
        allowance.set(entry.size());

        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        ensure!(path.len().max(target.len()) <= MAX_PATH, "a path in it passes the limit of {MAX_PATH} bytes");
        let file = match entry.header().entry_type() {
            EntryType::Directory => File::Folder,
            EntryType::Symlink => File::Symlink(target.as_str().into()),
            EntryType::Link => layer.get(&target).cloned().unwrap_or(File::Program),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let is_executable = entry.header().mode()? & 0o111 != 0;
                describe(&mut entry, is_executable)?
            }
            _ => File::Data,
        };
        names += layer.add(&path, file) + target.len();
        ensure!(layer.entries() <= MAX_ENTRIES, "it has more than the limit of {MAX_ENTRIES} files");
        ensure!(names <= MAX_NAMES, "its names pass the limit of {} MiB", MAX_NAMES >> 20);

        if end - asked_at >= ASK_EVERY {
            if is_enough(&layer) {
                return Ok(layer);
            }
            asked_at = end;
        }
        while entry.read(&mut skipped)? > 0 {}
        allowance.set(MAX_HEADERS);
    }
    layer.is_whole = true;
    Ok(layer)
}

struct Allowed<'a> {
    tar: &'a mut dyn Read,
    allowance: &'a Cell<u64>,
}

impl Read for Allowed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.tar.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.allowance.set(left);
        Ok(count)
    }
}

fn describe(content: &mut dyn Read, is_executable: bool) -> io::Result<File> {
    let mut head = Vec::with_capacity(HEAD as usize);
    content.take(HEAD).read_to_end(&mut head)?;
    let binary = match (FileHeader64::parse(&*head), FileHeader32::parse(&*head)) {
        (Ok(header), _) => binary(header, &head, content)?,
        (_, Ok(header)) => binary(header, &head, content)?,
        _ => None,
    };
    Ok(match (binary, head.strip_prefix(b"#!")) {
        (Some(elf), _) => File::Elf(Elf { is_executable, ..elf }.into()),
        _ if !is_executable => File::Data,
        (_, Some(rest)) => {
            let text = String::from_utf8_lossy(&rest[..rest.len().min(FIRST_LINE)]);
            File::Script(text.lines().next().unwrap_or_default().into())
        }
        _ => File::Program,
    })
}

/// `None` for what no node would start or load, such as an object file, firmware or BPF. `rest` follows `head`.
fn binary<H: FileHeader<Endian = Endianness>>(header: &H, head: &[u8], rest: &mut dyn Read) -> io::Result<Option<Elf>> {
    let Ok(endian) = header.endian() else { return Ok(None) };
    let arch = match (header.e_machine(endian), header.is_class_64(), endian.is_little_endian()) {
        _ if ![elf::ET_EXEC, elf::ET_DYN].contains(&header.e_type(endian)) => return Ok(None),
        (elf::EM_X86_64, ..) => "amd64",
        (elf::EM_386, ..) => "386",
        (elf::EM_AARCH64, ..) => "arm64",
        (elf::EM_ARM, ..) => "arm",
        (elf::EM_PPC64, _, true) => "ppc64le",
        (elf::EM_PPC64, _, false) => "ppc64",
        (elf::EM_S390, true, _) => "s390x",
        (elf::EM_RISCV, true, _) => "riscv64",
        (elf::EM_LOONGARCH, true, _) => "loong64",
        (elf::EM_MIPS, true, true) => "mips64le",
        _ => return Ok(None),
    };
    let segments = header.program_headers(endian, head).unwrap_or_default();
    let of_type = |wanted| segments.iter().filter(move |segment| segment.p_type(endian) == wanted);
    let alignment = of_type(elf::PT_LOAD).map(|segment| segment.p_align(endian).into()).min();

    let mut interpreter = Vec::new();
    if let Some((offset, size)) = of_type(elf::PT_INTERP).next().map(|segment| segment.file_range(endian)) {
        // Tools that rewrite it, such as patchelf, move it far into the file.
        let mut whole = head.chain(rest);
        io::copy(&mut whole.by_ref().take(offset), &mut io::sink())?;
        whole.take(size.min(FIRST_LINE as u64)).read_to_end(&mut interpreter)?;
    }
    let interpreter = std::ffi::CStr::from_bytes_until_nul(&interpreter).ok().map(|name| name.to_string_lossy().into());
    Ok(Some(Elf { arch: arch.into(), is_executable: false, interpreter, alignment }))
}
