//! Whether an image can run on the nodes: by what it says of itself, and by the program that it starts.

use serde::Deserialize;

use super::files::{self, File, Layer};
use crate::engine::go_arch;

/// What containerd uses when the image sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// A script's interpreter may be a script, but not for ever.
const MAX_INTERPRETERS: usize = 5;

/// ELF's `e_machine`, and Go's name for it.
const MACHINES: [(u16, &str); 8] = [
    (3, "386"),
    (21, "ppc64le"),
    (22, "s390x"),
    (40, "arm"),
    (62, "amd64"),
    (183, "arm64"),
    (243, "riscv64"),
    (258, "loong64"),
];

/// An image that the nodes cannot run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mismatch {
    pub image: String,
    /// A whole sentence, which names the image.
    pub message: String,
}

/// The part of an image's config that matters here.
#[derive(Debug, Deserialize)]
pub struct Config {
    #[serde(default)]
    os: String,
    #[serde(default)]
    architecture: String,
    config: Option<Process>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Process {
    entrypoint: Option<Vec<String>>,
    cmd: Option<Vec<String>>,
    env: Option<Vec<String>>,
    working_dir: Option<String>,
}

#[derive(Debug)]
pub struct Platform {
    os: String,
    arch: String,
    binary: Option<Binary>,
}

#[derive(Debug)]
struct Binary {
    /// `its entry point /app`, or `/bin/sh, which runs its entry point /start.sh,`.
    role: String,
    arch: &'static str,
}

impl Platform {
    /// `layers` is lowest first, and `None` when one of them could not be read.
    pub fn new(config: Config, layers: Option<&[&Layer]>) -> Self {
        let binary = config.config.as_ref().zip(layers).and_then(|(process, layers)| process.binary(layers));
        Self { arch: go_arch(&config.architecture).to_owned(), os: config.os, binary }
    }

    pub fn is(&self, arch: &str) -> bool {
        self.os == "linux" && self.arch == arch
    }

    pub fn mismatch(&self, image: &str, nodes: &str) -> Option<Mismatch> {
        let Self { os, arch, binary } = self;
        let message = if !matches!(os.as_str(), "" | "linux") || !(arch.is_empty() || runs_on(arch, nodes)) {
            format!("Image {image} is for {os}/{arch}, and the nodes are linux/{nodes}.")
        } else {
            let Binary { role, arch } = binary.as_ref().filter(|binary| !runs_on(binary.arch, nodes))?;
            format!("Image {image} passes for {nodes}, as the nodes are, but {role} is built for {arch}.")
        };
        Some(Mismatch { image: image.to_owned(), message })
    }
}

fn runs_on(program: &str, nodes: &str) -> bool {
    program == nodes || (program, nodes) == ("386", "amd64")
}

impl Process {
    fn binary(&self, layers: &[&Layer]) -> Option<Binary> {
        let entry = self.entrypoint.iter().chain(&self.cmd).flatten().next()?;
        let mut program = entry.as_str();
        for _ in 0..MAX_INTERPRETERS {
            match self.locate(layers, program)? {
                File::Elf(machine) => {
                    let role = if program == entry {
                        format!("its entry point {entry}")
                    } else {
                        format!("{program}, which runs its entry point {entry},")
                    };
                    return MACHINES
                        .iter()
                        .find(|(number, _)| number == machine)
                        .map(|&(_, arch)| Binary { role, arch });
                }
                File::Script(line) => program = interpreter(line)?,
                _ => return None,
            }
        }
        None
    }

    fn locate<'a>(&self, layers: &[&'a Layer], program: &str) -> Option<&'a File> {
        let at = |path: &str| {
            let from = self.working_dir.as_deref().filter(|_| !path.starts_with('/')).unwrap_or_default();
            files::find(layers, &format!("{from}/{path}")).filter(|file| !matches!(file, File::Data | File::Folder))
        };
        if program.contains('/') {
            return at(program);
        }
        let path = self.env.iter().flatten().rev().find_map(|variable| variable.strip_prefix("PATH="));
        path.unwrap_or(DEFAULT_PATH).split(':').find_map(|folder| at(&format!("{folder}/{program}")))
    }
}

/// The program of a `#!` line, looking past `env` and its options.
fn interpreter(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let first = words.next()?;
    if first.ends_with("/env") { words.find(|word| !word.starts_with('-') && !word.contains('=')) } else { Some(first) }
}
