//! The commands that the manual shows: unkind's are parsed as the binary parses them, and the others must exist.

use std::fs;

use clap::error::ErrorKind;
use pulldown_cmark::{Event, Parser};

use super::{captured, pages, root};

/// Programs from elsewhere, which no test here can vouch for.
const OTHERS: [&str; 8] = ["cargo", "cd", "docker", "gh", "git", "helm", "kubectl", "source"];

/// `whole` is false for a mention in a sentence, which may leave out what the command requires.
fn check(command: &str, whole: bool) -> Result<(), String> {
    let command = command.replace("$CI_NODE_INDEX/$CI_NODE_TOTAL", "1/2");
    let words = shlex::split(&command).ok_or("a shell cannot read it")?;
    let words: Vec<_> = words.iter().map(String::as_str).take_while(|word| *word != ">").collect();
    let is_variable = |word: &&&str| word.split_once('=').is_some_and(|(name, _)| name == name.to_uppercase());
    match &words[words.iter().take_while(is_variable).count()..] {
        ["unkind" | "target/debug/unkind", arguments @ ..] | ["cargo", "run", "--", arguments @ ..] => {
            let omissions = [ErrorKind::MissingRequiredArgument, ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand];
            match unkind::cli::command().no_binary_name(true).try_get_matches_from(arguments) {
                Err(error) if error.use_stderr() && (whole || !omissions.contains(&error.kind())) => {
                    Err(error.to_string())
                }
                _ => Ok(()),
            }
        }
        ["make", targets @ ..] => {
            let known = captured(r"(?m)^([\w.-]+):", &fs::read_to_string(root().join("Makefile")).unwrap());
            let unknown =
                targets.iter().find(|word| !word.contains('=') && !known.iter().any(|target| target == *word));
            unknown.map_or(Ok(()), |target| Err(format!("the Makefile has no target {target}")))
        }
        ["tests/lab/exec", inner @ ..] if inner.len() > 1 => check(&shlex::try_join(inner.to_vec()).unwrap(), whole),
        [path, ..] if ["tests/", "harness/", ".ci/"].iter().any(|folder| path.starts_with(folder)) => {
            let exists = path.contains("NAME") || root().join(path).exists();
            exists.then_some(()).ok_or(format!("there is no {path}"))
        }
        [program, ..] if whole && !OTHERS.contains(program) => Err(format!("{program} is not a known program")),
        _ => Ok(()),
    }
}

#[test]
fn every_command_in_the_manual_is_one_that_exists() {
    let (mut checked, mut wrong) = (0, Vec::new());
    for page in pages() {
        // The examples in `--help` are indented, and some have a remark after a gap.
        let examples = page.blocks("text").into_iter().filter(|_| page.path.ends_with("commands.md"));
        let examples = examples.flat_map(|help| captured(r"(?m)^  ((?:.* \| )?unkind .*?)(?:  .*)?$", &help));
        let scripts = page.blocks("sh").concat();
        let lines = scripts.lines().map(str::to_owned).chain(examples);
        let shown =
            lines.flat_map(|line| line.split(['|', '&']).map(|part| (part.to_owned(), true)).collect::<Vec<_>>());
        let mentioned = Parser::new(&page.text).filter_map(|event| match event {
            Event::Code(code) if shlex::split(&code).is_some() => Some((code.to_string(), false)),
            _ => None,
        });
        for (command, whole) in shown.chain(mentioned) {
            checked += usize::from(whole);
            wrong.extend(check(&command, whole).err().map(|why| format!("{}: {command}: {why}", page.path.display())));
        }
    }
    assert!(checked > 20 && wrong.is_empty(), "of {checked}:\n{}", wrong.join("\n"));
}

#[test]
fn the_check_refuses_what_does_not_exist() {
    for command in ["unkind run", "A=1 unkind gc --everything", "make nothing", "tests/nothing", "unkidn run a.yaml"] {
        assert!(check(command, true).is_err(), "{command}");
    }
    assert!(check("unkind run", false).is_ok() && check("unkind walk", false).is_err());
}
