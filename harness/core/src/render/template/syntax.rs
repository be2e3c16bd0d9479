//! The grammar of Go's text/template, as far as is needed to see which values a template reads.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

const MAX_NESTING: usize = 100;

#[derive(Debug)]
pub enum TemplateNode {
    /// Trimmed, and never blank.
    Text(String),
    Print(Pipeline),
    Block {
        keyword: Keyword,
        head: Pipeline,
        body: Vec<TemplateNode>,
        otherwise: Vec<TemplateNode>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    If,
    With,
    Range,
}

#[derive(Debug, Default)]
pub struct Pipeline {
    pub line: u32,
    pub variables: Vec<String>,
    /// `:=`, not `=`.
    pub declares: bool,
    pub commands: Vec<Vec<Operand>>,
}

#[derive(Debug)]
pub struct Operand {
    pub term: Term,
    pub fields: Vec<String>,
}

#[derive(Debug)]
pub enum Term {
    Dot,
    Variable(String),
    Function(String),
    Literal(Value),
    Group(Pipeline),
}

#[derive(Debug, Default)]
pub struct ParsedTemplate {
    pub body: Arc<Vec<TemplateNode>>,
    pub defines: HashMap<String, Arc<Vec<TemplateNode>>>,
}

/// None for text that Go would not parse either, or that is nested without reason.
pub fn parse(source: &str) -> Option<ParsedTemplate> {
    let mut parser = Parser { rest: source, line: 1, tokens: Vec::new(), defines: HashMap::new(), depth: 0 };
    let (body, ending) = parser.nodes()?;
    (ending == BlockEnd::File).then(|| ParsedTemplate { body: Arc::new(body), defines: parser.defines })
}

#[derive(PartialEq)]
enum BlockEnd {
    File,
    End,
    Else,
}

struct Parser<'a> {
    rest: &'a str,
    line: u32,
    /// What is left of the current action, the next token last.
    tokens: Vec<Token<'a>>,
    defines: HashMap<String, Arc<Vec<TemplateNode>>>,
    depth: usize,
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    follows_space: bool,
    line: u32,
}

impl<'a> Parser<'a> {
    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += memchr::memchr_iter(b'\n', taken.as_bytes()).count() as u32;
        self.rest = rest;
        taken
    }

    /// Reads the action that starts here into `tokens`.
    fn action(&mut self) -> Option<()> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let quoted = r#""(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.)*'"#;
            let number = r"[-+]?\.?[0-9][\w.]*(?:[-+][0-9]+)?";
            Regex::new(&format!(r"(?s)^(?:-?\}}\}}|/\*.*?\*/|{quoted}|{number}|[.$]\w*|\w+|:=|[=|(),])")).unwrap()
        });
        let has_trim_mark = self.rest[2..].strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_whitespace));
        self.advance(if has_trim_mark { 3 } else { 2 });
        self.tokens.clear();
        loop {
            let follows_space = !self.advance(self.rest.len() - self.rest.trim_start().len()).is_empty();
            let line = self.line;
            let text = self.advance(TOKEN.find(self.rest)?.end());
            match text {
                "}}" | "-}}" => break,
                comment if comment.starts_with("/*") => {}
                _ => self.tokens.push(Token { text, follows_space, line }),
            }
        }
        self.tokens.reverse();
        Some(())
    }

    fn peek(&self) -> &'a str {
        self.tokens.last().map_or("", |token| token.text)
    }

    fn take(&mut self, text: &str) -> bool {
        self.tokens.pop_if(|token| token.text == text).is_some()
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth > MAX_NESTING { None } else { read(self) };
        self.depth -= 1;
        result
    }

    fn nodes(&mut self) -> Option<(Vec<TemplateNode>, BlockEnd)> {
        let mut nodes = Vec::new();
        loop {
            let text = self.advance(self.rest.find("{{").unwrap_or(self.rest.len())).trim();
            if !text.is_empty() {
                nodes.push(TemplateNode::Text(text.chars().take(80).collect()));
            }
            if self.rest.is_empty() {
                return Some((nodes, BlockEnd::File));
            }
            self.action()?;
            match self.peek() {
                "" | "break" | "continue" => {}
                "end" => return Some((nodes, BlockEnd::End)),
                "else" => return self.take("else").then_some((nodes, BlockEnd::Else)),
                "if" | "with" | "range" => nodes.push(self.nested(Self::block)?),
                "define" => drop(self.define()?),
                "block" => nodes.push(TemplateNode::Print(self.define()?)),
                "template" => nodes.push(TemplateNode::Print(self.call()?.1)),
                _ => nodes.push(TemplateNode::Print(self.pipeline()?)),
            }
        }
    }

    fn block(&mut self) -> Option<TemplateNode> {
        let keyword = match self.tokens.pop()?.text {
            "if" => Keyword::If,
            "with" => Keyword::With,
            _ => Keyword::Range,
        };
        let head = self.pipeline()?;
        let (body, ending) = self.nodes()?;
        let otherwise = match ending {
            BlockEnd::File => return None,
            BlockEnd::End => Vec::new(),
            BlockEnd::Else if self.tokens.is_empty() => self.nodes().filter(|(_, ending)| *ending == BlockEnd::End)?.0,
            BlockEnd::Else => vec![self.nested(Self::block)?],
        };
        Some(TemplateNode::Block { keyword, head, body, otherwise })
    }

    /// `template "name" x`, as the `include` that means the same.
    fn call(&mut self) -> Option<(String, Pipeline)> {
        let line = self.tokens.pop()?.line;
        let name = literal(self.tokens.pop()?.text)?;
        let terms = [Term::Function("include".into()), Term::Literal(name.clone()), Term::Group(self.pipeline()?)];
        let command = terms.into_iter().map(|term| Operand { term, fields: Vec::new() }).collect();
        Some((name.as_str()?.into(), Pipeline { line, commands: vec![command], ..Pipeline::default() }))
    }

    fn define(&mut self) -> Option<Pipeline> {
        let (name, call) = self.call()?;
        let (body, _) = self.nested(Self::nodes).filter(|(_, ending)| *ending == BlockEnd::End)?;
        self.defines.insert(name, Arc::new(body));
        Some(call)
    }

    fn pipeline(&mut self) -> Option<Pipeline> {
        let line = self.tokens.last().map_or(self.line, |token| token.line);
        let mut pipeline = Pipeline { line, ..Pipeline::default() };
        let mut ahead = self.tokens.iter().rev().map(|token| token.text);
        if let Some(sign @ (":=" | "=")) = ahead.find(|text| !text.starts_with('$') && *text != ",") {
            pipeline.declares = sign == ":=";
            while !self.take(sign) {
                pipeline.variables.extend(self.tokens.pop().map(|token| token.text.into()).filter(|name| name != ","));
            }
        }
        while !matches!(self.peek(), "" | ")") {
            let mut command = Vec::new();
            while !matches!(self.peek(), "" | ")") && !self.take("|") {
                command.push(self.operand()?);
            }
            pipeline.commands.push(command);
        }
        Some(pipeline)
    }

    fn operand(&mut self) -> Option<Operand> {
        let text = self.tokens.pop()?.text;
        let mut fields = Vec::new();
        let term = if text == "(" {
            let group = self.nested(Self::pipeline)?;
            self.take(")").then_some(Term::Group(group))?
        } else if let Some(value) = literal(text) {
            Term::Literal(value)
        } else if let Some(field) = text.strip_prefix('.') {
            fields.extend((!field.is_empty()).then(|| field.to_owned()));
            Term::Dot
        } else if text.starts_with('$') {
            Term::Variable(text.into())
        } else {
            Term::Function(text.into())
        };
        while let Some(token) = self.tokens.pop_if(|token| token.text.starts_with('.') && !token.follows_space) {
            fields.push(token.text[1..].into());
        }
        Some(Operand { term, fields })
    }
}

fn literal(text: &str) -> Option<Value> {
    match text.chars().next()? {
        '"' | '`' | '\'' => {
            Some(serde_json::from_str(text).unwrap_or_else(|_| Value::String(text[1..text.len() - 1].into())))
        }
        _ if text == "nil" => Some(Value::Null),
        _ if text == "true" || text == "false" => Some(Value::Bool(text == "true")),
        first if first.is_alphabetic() => None,
        _ => text.parse::<i64>().map(Value::from).or_else(|_| text.parse::<f64>().map(Value::from)).ok(),
    }
}
