//! Follows a container's start as the runtime and the kernel do: `PATH`, links, `#!` lines and ELF interpreters.

use std::collections::BTreeMap;

use super::files::{Elf, File, ImageFiles, Layer, Lookup, Unread};
use super::manifest::Process;

/// What containerd uses when the image sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// A script's interpreter may be a script, but not for ever.
const MAX_PROGRAMS: usize = 10;

/// What a pod says of how a container starts. The default leaves all to the image.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Start {
    pub command: Vec<String>,
    pub args: Vec<String>,
    /// The pod's own `PATH`.
    pub path: Option<String>,
    pub working_dir: Option<String>,
    /// Where volumes hide the image's files, without outer slashes.
    pub mounts: Vec<String>,
    /// What follows `#!` in the scripts that those volumes are known to hold, by path.
    pub scripts: BTreeMap<String, String>,
}

/// One program that has to load, or that is not there.
pub(super) struct Link<'a> {
    /// `its entry point /app`, or `/bin/sh, which runs its entry point /start.sh,`.
    pub role: String,
    pub name: String,
    pub is_interpreter: bool,
    /// `None` if it is absent.
    pub elf: Option<&'a Elf>,
}

struct StartingContainer<'a, 'b> {
    files: &'b ImageFiles<&'a Layer>,
    start: &'b Start,
    path: &'b str,
    working_dir: &'b str,
}

/// Gives each program in turn to `is_sound`, until that refuses one or no more can be told.
pub(super) fn follow<'a>(
    files: &ImageFiles<&'a Layer>,
    process: &Process,
    start: &Start,
    mut is_sound: impl FnMut(Link<'a>) -> bool,
) -> Result<(), Unread> {
    let images_path = process.env.iter().flatten().rev().find_map(|variable| variable.strip_prefix("PATH="));
    let container = StartingContainer {
        files,
        start,
        path: start.path.as_deref().or(images_path).unwrap_or(DEFAULT_PATH),
        working_dir: start.working_dir.as_ref().or(process.working_dir.as_ref()).map_or("", String::as_str),
    };
    let mut words = command_line(process, start);
    let noun = if start.command.is_empty() { "entry point" } else { "command" };
    // The script that the next program interprets.
    let mut script: Option<String> = None;
    for _ in 0..MAX_PROGRAMS {
        let Some(name) = words.first().cloned() else { break };
        let (subject, role) = match &script {
            Some(script) => (script.clone(), format!("{name}, which runs {script},")),
            None => (format!("its {noun} {name}"), format!("its {noun} {name}")),
        };
        let is_interpreter = script.is_some();
        let elf = match container.locate(&name)? {
            Lookup::Found(File::Elf(elf)) => elf,
            Lookup::Absent => {
                is_sound(Link { role, name, is_interpreter, elf: None });
                break;
            }
            other => {
                let Some(line) = container.first_line(&other) else { break };
                (words, script) = (line.split_whitespace().map(String::from).collect(), Some(subject));
                continue;
            }
        };
        if !is_sound(Link { role, name: name.clone(), is_interpreter, elf: Some(elf) }) {
            break;
        }
        if let Some(loader) = &elf.interpreter {
            let found = match container.at(loader)? {
                Lookup::Found(File::Elf(elf)) => Some(&**elf),
                Lookup::Absent => None,
                _ => break,
            };
            let role = format!("{loader}, which loads {},", if is_interpreter { &name } else { &subject });
            if !is_sound(Link { role, name: loader.clone(), is_interpreter: true, elf: found }) {
                break;
            }
        }
        words = handed_over(&words).unwrap_or_default();
    }
    Ok(())
}

fn command_line(process: &Process, start: &Start) -> Vec<String> {
    if !start.command.is_empty() {
        return [start.command.as_slice(), &start.args].concat();
    }
    let entrypoint = process.entrypoint.as_deref().filter(|words| *words != [""]).unwrap_or_default();
    let args = if start.args.is_empty() { process.cmd.as_deref().unwrap_or_default() } else { &start.args };
    [entrypoint, args].concat()
}

/// The command that `env`, an init or `sh -c` is sure to start. Any option that could change it ends the search.
fn handed_over(words: &[String]) -> Option<Vec<String>> {
    let (program, args) = words.split_first()?;
    let after = |is_passed_over: fn(&str) -> bool| -> Vec<String> {
        args.iter().skip_while(|word| is_passed_over(word)).cloned().collect()
    };
    let command = match program.rsplit('/').next()? {
        "env" => after(|word| word == "-S" || (word.contains('=') && !word.starts_with("PATH="))),
        "tini" | "tini-static" | "dumb-init" | "catatonit" => after(|word| matches!(word, "--" | "-g" | "-s")),
        "sh" | "bash" | "dash" | "ash" => {
            let options: Vec<_> = args.iter().take_while(|word| word.starts_with('-')).collect();
            let takes_text = options.iter().any(|option| !option.starts_with("--") && option.contains('c'));
            let text = args.get(options.len()).filter(|_| takes_text)?.trim().replace("\\\n", " ");
            if text.contains([';', '&', '|', '(', '`', '\n']) {
                return None;
            }
            let command: Vec<_> = shlex::split(&text)?.into_iter().skip_while(|word| word == "exec").collect();
            command
        }
        _ => return None,
    };
    let first = command.first()?;
    (!first.starts_with('-') && !first.contains(['=', '$'])).then_some(command)
}

impl<'a> StartingContainer<'a, '_> {
    fn at(&self, path: &str) -> Result<Lookup<'a>, Unread> {
        let from = if path.starts_with('/') { "" } else { self.working_dir };
        self.files.find(&format!("{from}/{path}"), &self.start.mounts)
    }

    fn locate(&self, program: &str) -> Result<Lookup<'a>, Unread> {
        let places: Vec<String> = match program.contains('/') {
            true => vec![program.to_owned()],
            false => self.path.split(':').map(|folder| format!("{folder}/{program}")).collect(),
        };
        for place in places {
            match self.at(&place)? {
                Lookup::Absent | Lookup::Found(File::Data | File::Folder) => {}
                Lookup::Found(File::Elf(elf)) if !elf.is_executable => {}
                found => return Ok(found),
            }
        }
        Ok(Lookup::Absent)
    }

    fn first_line(&self, script: &Lookup<'a>) -> Option<&str> {
        match script {
            Lookup::Found(File::Script(line)) => Some(line),
            Lookup::Mounted(path) => self.start.scripts.get(path).map(String::as_str),
            _ => None,
        }
    }
}
