//! `env`, and `${NAME}` in the keys that take it.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::env::VarError;

use super::Host;
use super::matrix::MatrixVariant;
use crate::format::yaml::{MapEntry, Value, YamlNode};
use crate::format::{Field, limits, nearest, quoted};

/// The harness sets these for each step, and a suite that changed them could reach another cluster.
const HARNESS_OWN: &[&str] = &[
    "HOME",
    "KUBECONFIG",
    "KIND_CLUSTER_NAME",
    "UNKIND_ARCH",
    "UNKIND_SCENARIO",
    "UNKIND_ATTEMPT",
    "UNKIND_REAL_HOME",
];

/// The shell and the tools in a step depend on these, so a matrix key does not set them by accident.
const SYSTEM: &str = "ALL_PROXY CDPATH CI EDITOR ENV EUID GROUPS HOSTNAME HTTPS_PROXY HTTP_PROXY IFS LANG LANGUAGE \
    LINENO LOGNAME NO_PROXY OLDPWD PAGER PATH PPID PWD RANDOM SECONDS SHELL SHELLOPTS SHLVL TEMP TERM TMP TMPDIR TZ UID \
    USER";
const SYSTEM_PREFIXES: &str = "BASH DOCKER_ GITHUB_ HELM_ KIND_ LC_ LD_ RUNNER_ SSH_ UNKIND_ XDG_";

fn is_system(name: &str) -> bool {
    HARNESS_OWN.contains(&name)
        || SYSTEM.split(' ').any(|system| system == name)
        || SYSTEM_PREFIXES.split(' ').any(|prefix| name.starts_with(prefix))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn upper(key: &str) -> String {
    key.to_ascii_uppercase().replace('-', "_")
}

pub fn check_matrix_key(key: &str) -> Result<(), &'static str> {
    if !is_name(&upper(key)) || key.starts_with('-') {
        return Err("cannot name a variable; use letters, digits, _ and -, and start with a letter");
    }
    if is_system(key) { Err("would replace a variable that steps depend on; write it in lower case") } else { Ok(()) }
}

/// The variables of one variant.
pub struct Variables<'a> {
    /// `None` for one whose definition is at fault, so that its uses are not blamed as well.
    known: BTreeMap<String, Option<String>>,
    /// Entries of `env` below the one being read.
    later: HashSet<&'a str>,
    /// Bytes left to [`Self::spend`], over all variants.
    room: &'a Cell<usize>,
    host: &'a dyn Host,
}

impl<'a> Variables<'a> {
    pub fn read(top: Field<'a>, variant: &MatrixVariant<'_>, room: &'a Cell<usize>, host: &'a dyn Host) -> Self {
        let mut known = BTreeMap::new();
        for (key, value) in &variant.0 {
            let names = [format!("UNKIND_MATRIX_{}", upper(key)), (*key).to_owned()];
            let shouted = Some(upper(key)).filter(|name| !is_system(name));
            known.extend(names.into_iter().chain(shouted).map(|name| (name, value.map(str::to_owned))));
        }
        let env = top.get("env").entries().unwrap_or_default();
        let mut variables = Self { known, later: env.iter().map(|field| field.key).collect(), room, host };
        let matrix_keys: HashSet<_> = variant.0.iter().map(|(key, _)| *key).collect();
        for field in env {
            let objection = match field.key {
                name if !is_name(name) => Some("cannot name a variable; use letters, digits and _"),
                name if HARNESS_OWN.contains(&name) => Some("is set by unkind for each step; remove it"),
                name if matrix_keys.contains(name) => Some("is also a matrix key; rename one of them"),
                _ => None,
            };
            if let Some(objection) = objection {
                field.source.flag(field.key_at, format_args!("env: {} {objection}", quoted(field.key)));
            }
            variables.later.remove(field.key);
            let value = if field.is_null() { Some(String::new()) } else { variables.fill(field) };
            variables.known.insert(field.key.to_owned(), value);
        }
        variables
    }

    pub fn into_env(self) -> BTreeMap<String, String> {
        self.known.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// A copy of a value, or of a mapping of values, with the variables filled in.
    pub fn filled(&self, field: Field<'_>) -> YamlNode {
        let value = match field.node.value {
            Value::Text(_) => self.fill(field).map_or(Value::Absent, Value::Text),
            Value::Map(_) => {
                let fields = field.entries().into_iter().flatten().filter(|field| !field.key.starts_with("x-"));
                Value::Map(
                    fields
                        .map(|field| MapEntry { key: field.key.into(), at: field.key_at, node: self.filled(field) })
                        .collect(),
                )
            }
            _ => field.node.value.clone(),
        };
        YamlNode { at: field.node.at, value }
    }

    /// The field's text with each `${NAME}` replaced. `$${` stands for `${`. Values are not searched again.
    fn fill(&self, field: Field<'_>) -> Option<String> {
        let text = field.text()?;
        let mut rest = text.as_str();
        let (mut filled, mut complete) = (String::new(), true);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                filled.extend([before, "${"]);
                rest = after;
                continue;
            }
            let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(&upper(name))) else {
                return field.refuse("write a variable as ${NAME}, and a literal ${ as $${");
            };
            let value = self.value(name, field);
            complete &= value.is_some();
            filled.extend([before, &value.unwrap_or_default()]);
            rest = after;
            if filled.len() + rest.len() > limits::VALUE_BYTES {
                let limit = limits::VALUE_BYTES >> 10;
                return field.refuse(format_args!("with its variables filled in, past the limit of {limit} KiB"));
            }
        }
        filled.push_str(rest);
        self.spend(filled.len(), field)?;
        complete.then_some(filled)
    }

    /// Counts memory that this variant takes beyond its copy of the suite.
    pub fn spend(&self, bytes: usize, field: Field<'_>) -> Option<()> {
        let limit = limits::ALL_VARIANTS_BYTES >> 20;
        let room = self.room.get().checked_sub(bytes);
        self.room.set(
            room.or_else(|| field.refuse(format_args!("past the limit of {limit} MiB for all variants of a suite")))?,
        );
        Some(())
    }

    fn value(&self, name: &str, field: Field<'_>) -> Option<String> {
        if self.later.contains(name) {
            return field.refuse(format_args!("${{{name}}} is defined further down in env; move it above this line"));
        }
        if let Some(value) = self.known.get(name) {
            return value.clone();
        }
        match self.host.variable(name) {
            Ok(value) => Some(value),
            Err(VarError::NotUnicode(_)) => field.refuse(format_args!("${{{name}}} is not UTF-8 text")),
            Err(VarError::NotPresent) => {
                let known: Vec<_> = self.known.keys().take(limits::ITEMS).map(String::as_str).collect();
                let advice = match nearest(name, &known) {
                    Some(near) => format!("did you mean ${{{near}}}?"),
                    None => "export it, or define it under env".to_owned(),
                };
                field.refuse(format_args!("${{{name}}} is not set; {advice}"))
            }
        }
    }
}
