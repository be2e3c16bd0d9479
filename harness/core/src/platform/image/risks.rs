//! What in an image may fail on a platform, though its program starts.

use std::collections::HashSet;

use super::files::{Elf, Lookup};
use super::{ImageVariant, Launch, runs_on};
use crate::platform::{DefectKind, ImageDefect, Platform, words};

/// The largest that arm64 kernels are built with.
const LARGEST_PAGE: u64 = 64 << 10;

pub fn of(image: &ImageVariant, launch: &Launch, platform: &Platform) -> Vec<ImageDefect> {
    let arch = platform.arch.as_str();
    let binaries = image.files.borrowed().binaries();
    let is_32_bit = arch == "arm64" && (*launch == Launch::Loads("arm".into()) || image.config.platform.arch == "arm");
    let narrow =
        is_32_bit.then(|| DefectKind::Arm32.because("is for 32-bit ARM, which many arm64 servers cannot run".into()));
    let files = if is_32_bit { None } else { foreign_files(&binaries, arch) };
    [narrow, files, small_pages(&binaries, arch), foreign_path(image, arch)].into_iter().flatten().collect()
}

fn foreign_files(binaries: &[(&str, &Elf)], arch: &str) -> Option<ImageDefect> {
    let is_native = |elf: &Elf| runs_on(&elf.arch, arch) && (elf.arch == arch || elf.arch != "arm");
    // Many packages bring a build for each architecture, and choose as they run.
    let natives = binaries.iter().filter(|(_, elf)| is_native(elf));
    let also_native: HashSet<_> = natives.map(|(path, _)| words::without_platform(path)).collect();
    let mut foreign =
        binaries.iter().filter(|(path, elf)| !is_native(elf) && !also_native.contains(&words::without_platform(path)));
    let (path, elf) = foreign.next()?;
    let clause =
        format!("holds /{path}, which is built for {} and not for {arch}{}", elf.arch, and_more(foreign.count()));
    Some(DefectKind::ForeignFiles.because(clause))
}

fn small_pages(binaries: &[(&str, &Elf)], arch: &str) -> Option<ImageDefect> {
    let native = binaries.iter().filter(|(_, elf)| arch == "arm64" && elf.arch == arch);
    let mut tight = native.filter_map(|(path, elf)| Some((path, elf.alignment.filter(|bytes| *bytes < LARGEST_PAGE)?)));
    let (path, alignment) = tight.next()?;
    Some(DefectKind::PageSize.because(format!(
        "holds /{path}, which is aligned to {} KB{}; a kernel with 64 KB pages cannot load that",
        alignment >> 10,
        and_more(tight.count())
    )))
}

fn foreign_path(image: &ImageVariant, arch: &str) -> Option<ImageDefect> {
    let files = image.files.borrowed();
    let variables = image.config.process.iter().flat_map(|process| process.env.iter().flatten());
    variables.filter_map(|variable| variable.split_once('=')).find_map(|(name, value)| {
        let other = words::other_architecture(value, arch)?;
        let path = value.split(':').find(|path| path.starts_with('/') && !words::architectures_in(path).is_empty())?;
        let is_there = matches!(files.find(path, &[]), Ok(Lookup::Found(_)));
        let clause = format!("sets {name} to {path}, a path of {other}, also on {arch}");
        (!is_there).then(|| DefectKind::ForeignPath.because(clause))
    })
}

fn and_more(count: usize) -> String {
    if count == 0 { String::new() } else { format!(", and {count} more like it") }
}
