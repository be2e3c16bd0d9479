//! From the bytes of a log to what its programs said: no colour, timestamps, escapes or folds.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::excerpt::{Block, NO_BREAK_SPACE};

/// Of an excerpt, only this many lines from the end are read.
const MOST_LINES: usize = 20_000;
/// A longer line is read in overlapping pieces, so that words far apart are not taken for one message.
const PIECE: usize = 2400;
const OVERLAP: usize = 400;
const MOST_FOLDS: usize = 12;
const LONGEST_HEADING: usize = 400;

/// One message, which may have been folded over several lines.
#[derive(Debug, Clone)]
pub struct Statement {
    pub line: u64,
    pub text: String,
    /// Its lines joined with nothing between them, which is right when they were cut at a column.
    pub glued: Option<String>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn statements(blocks: &[Block]) -> Vec<Statement> {
    let mut all: Vec<Statement> = Vec::new();
    let (mut previous, mut indent, mut folds) = (String::new(), 0, 0);
    let mut heading: Option<String> = None;
    for (line, text) in lines(blocks) {
        let is_item = ["* ", "- "].iter().any(|bullet| text.trim_start().starts_with(bullet));
        // Each item of a list of errors is read with its heading, which says what was being done.
        let opened = all.pop_if(|last| is_item && heading.is_none() && opens_a_list(&last.text));
        let line = opened.as_ref().map_or(line, |opened| opened.line);
        heading = opened.map(|opened| opened.text).or(heading);
        match all.last_mut() {
            Some(open) if folds < MOST_FOLDS && continues(&previous, &text, indent) => {
                let glued = open.glued.get_or_insert_with(|| previous.clone());
                glued.push_str(if indent_of(&text) > 1 { text.trim_start() } else { &text });
                open.text = format!("{} {}", open.text.trim_end_matches('\\'), text.trim().trim_start_matches("\\ "));
                folds += 1;
            }
            _ if text.trim().is_empty() => {}
            _ => {
                (indent, folds) = (indent_of(&text), 0);
                heading = heading.filter(|_| is_item);
                let whole = heading.as_ref().map(|heading| format!("{heading} {}", text.trim()));
                let cut = |piece: &str| Statement { line, text: piece.trim().to_owned(), glued: None };
                all.extend(pieces(whole.as_ref().unwrap_or(&text)).into_iter().map(cut));
            }
        }
        previous = text;
    }
    all
}

fn opens_a_list(text: &str) -> bool {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u:\b(errors?|invalid)\b).*:$"));
    text.len() <= LONGEST_HEADING && HEADING.is_match(text)
}

fn indent_of(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

/// Whether `next` reads as the rest of `previous`, whose statement began at `indent`.
fn continues(previous: &str, next: &str, indent: usize) -> bool {
    static NEW_RECORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?-u)^\s*([-*+$>#] |[{}\[]|##|#\d+ |[IWEF]\d{4} |\d+[-/:]\d\d[-/:]\d\d|(time|level|ts)=|at |make\b|"\w+": "#,
            r"|(?u:[✔✓√✗✘×►◎]) ",
            r"|(?i:error|warn|warning|info|debug|fatal|normal|panic)[: ]|\d\w* +(Normal|Warning) |\w+\.go:\d|[\w.]+/[\w.-]+ (created|configured|unchanged|condition))",
        ))
    });
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*[A-Za-z][A-Za-z ]{0,24}:( |$)"));
    static COLUMNS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^ ] {3,}[^ ]"));
    if !(30..=260).contains(&previous.len()) || next.len() > 260 || next.trim().is_empty() || NEW_RECORD.is_match(next)
    {
        return false;
    }
    let is_command = ["$ ", "+ ", "++ ", "% "].iter().any(|prompt| previous.starts_with(prompt));
    if is_command && !previous.ends_with('\\') {
        return false;
    }
    if previous.ends_with(" created") || previous.ends_with(" configured") || previous.ends_with(" unchanged") {
        return false;
    }
    if indent_of(next) > indent + 1 {
        return !COLUMNS.is_match(next);
    }
    let at_a_column = [60, 72, 76, 80, 100, 120, 132].contains(&previous.chars().count());
    let mid_sentence = !next.trim_start().starts_with(char::is_uppercase) && !previous.ends_with(['.', '}']);
    let sibling_key = indent > 0 && KEY.is_match(next);
    indent_of(next) >= indent && (at_a_column || mid_sentence) && !sibling_key && !COLUMNS.is_match(next)
}

fn pieces(text: &str) -> Vec<&str> {
    let starts = (0..text.len().saturating_sub(OVERLAP).max(1)).step_by(PIECE - OVERLAP);
    starts.map(|at| &text[text.floor_char_boundary(at)..text.floor_char_boundary(at + PIECE)]).collect()
}

/// Clean lines with their numbers. A bare CR or an escaped newline starts a line and keeps the number.
fn lines(blocks: &[Block]) -> Vec<(u64, String)> {
    let mut raw: Vec<(u64, Vec<u8>)> = Vec::new();
    for block in blocks.iter().rev() {
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', &block.bytes).chain([block.bytes.len()]).collect();
        for (index, &end) in ends.iter().enumerate().rev() {
            let start = if index == 0 { 0 } else { ends[index - 1] + 1 };
            let (number, bytes) = (block.first_line + index as u64, &block.bytes[start..end]);
            match raw.last_mut() {
                Some((later, rest)) if *later == number => *rest = [bytes, rest].concat(),
                _ if bytes.is_empty() => {}
                _ => raw.push((number, bytes.to_vec())),
            }
        }
    }
    let (mut lines, mut in_script) = (Vec::new(), false);
    for (number, bytes) in raw.iter().rev() {
        let text = clean(&String::from_utf8_lossy(bytes).replace(NO_BREAK_SPACE, " "));
        // GitHub prints a step's script and variables before running it, error messages and all.
        if text.contains("##[group]Run ") {
            in_script = true;
            lines.push((*number, STEP_BEGINS.to_owned()));
        } else if in_script {
            in_script = !text.contains("##[endgroup]") && !text.contains("##[error]");
        } else {
            let parts = text.split(['\r', '\n']).filter(|part| !part.is_empty());
            lines.extend(parts.map(|part| (*number, without_prefix(part).to_owned())));
        }
    }
    lines.split_off(lines.len().saturating_sub(MOST_LINES))
}

/// Stands for the header of a step of a GitHub job.
pub const STEP_BEGINS: &str = "##[group]Run";

fn clean(line: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\+(u[0-9a-fA-F]{4}|["nrt/])"#));
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u{200b}\u{feff}\u{fffd}]+"));
    static CURLY_QUOTE: LazyLock<Regex> = LazyLock::new(|| pattern("[“”]"));
    let line = json_message(line).unwrap_or_else(|| line.to_owned());
    let unescaped = ESCAPE.replace_all(&line, |escape: &Captures| match &escape[1] {
        "n" | "r" => "\n".to_owned(),
        "t" => " ".to_owned(),
        code if code.len() == 5 => {
            u32::from_str_radix(&code[1..], 16).ok().and_then(char::from_u32).map(String::from).unwrap_or_default()
        }
        other => other.to_owned(),
    });
    let plain = without_colour(unescaped);
    CURLY_QUOTE.replace_all(&NOISE.replace_all(&plain, ""), "\"").into_owned()
}

fn without_colour(line: Cow<str>) -> Cow<str> {
    // `gh run view` spells the escape character out.
    static SPELLED_OUT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\x1b|\^\[|␛)\["));
    static STRETCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b[\[\]][^\t\r\n]*"));
    if !SPELLED_OUT.is_match(&line) && !STRETCH.is_match(&line) {
        return line;
    }
    // Stripping also takes tabs and CRs, so it gets only what lies between them.
    let strip = |stretch: &Captures| strip_ansi_escapes::strip_str(&stretch[0]);
    STRETCH.replace_all(&SPELLED_OUT.replace_all(&line, "\x1b["), strip).into_owned().into()
}

/// What a JSON line says, in the order of a plain one: level, message, error, and the other fields.
fn json_message(line: &str) -> Option<String> {
    let json = without_prefix(line);
    let mut fields: serde_json::Map<String, serde_json::Value> =
        json.starts_with('{').then(|| serde_json::from_str(json).ok())??;
    let mut take = |keys: &[&str]| -> Vec<String> {
        let found = keys.iter().filter_map(|key| Some((*key, fields.get(*key)?.as_str()?.trim_end().to_owned())));
        let (keys, values): (Vec<_>, Vec<_>) = found.unzip();
        fields.retain(|key, _| !keys.contains(&key.as_str()));
        values
    };
    // Docker, and `go test -json`, wrap lines that are complete in themselves.
    if let Some(wrapped) = take(&["log", "Output"]).pop() {
        return Some(wrapped);
    }
    take(&["time", "ts", "timestamp", "@timestamp", "stream", "stacktrace"]);
    let level = take(&["level", "severity"]).pop().filter(|level| !level.eq_ignore_ascii_case("info"));
    let said: Vec<String> = level.into_iter().chain(take(&["msg", "message", "error", "err"])).collect();
    let rest = if fields.is_empty() { String::new() } else { format!(" {}", serde_json::Value::Object(fields)) };
    Some(said.join(": ") + &rest)
}

/// Without what CI systems, container runtimes and Terraform put in front of every line.
fn without_prefix(line: &str) -> &str {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^([^\t]+\t[^\t]+\t)??(\[?([0-9]{4}-[0-9]{2}-[0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?(Z|[+-][0-9:]{4,5})?\]?( |$))+",
            r"(std(out|err) [FP] )?([│╷╵] ?)?|^[│╷╵] ?",
        ))
    });
    PREFIX.find(line).map_or(line, |prefix| &line[prefix.end()..])
}
