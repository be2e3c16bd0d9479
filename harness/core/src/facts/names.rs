//! The user's own names in a message: of the image, the object, the field. Advice repeats them.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::wording::{Wording, any_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    /// Its group and its version.
    AggregatedApi,
    ApiVersion,
    Field,
    /// Its kind, namespace and name.
    FluxSource,
    Host,
    Image,
    Key,
    Kind,
    /// Who owns a field.
    Manager,
    Namespace,
    /// Its kind or resource, and its name.
    Object,
    /// The release or app that an object belongs to.
    Owner,
    Path,
    /// The user, the verb, the resource and its group.
    Permission,
    Pod,
    Port,
    Release,
    Repository,
    /// What a node has too little of.
    Resource,
    /// The host of a URL.
    Server,
    /// Its name and its namespace.
    Service,
    Taint,
    Template,
    Value,
    Webhook,
}

/// The groups that take part in a match are the name's parts. These patterns see quotes.
const NAMES: &[(Name, &[&str])] = &[
    (Name::AggregatedApi, &[r"(?:APIs:|list for) ([\w.-]+)/(v\d\w*)"]),
    (Name::ApiVersion, &[r"in version (\S+)"]),
    (
        Name::Field,
        &[r"(\S+): (?:\w+ value:?|forbidden:|field not declared)", r"unknown field (\S+)|conflicts? with .*: (\.\S+)"],
    ),
    (Name::FluxSource, &[r"(\w+) '([\w-]+)/(\S+)' is not ready"]),
    (Name::Host, &[r"(?:lookup|resolve host:|ENOTFOUND|bad address|UnknownHostException:) (\S+)"]),
    (Name::Image, &[r"\b(?:pull|pulling|pulled|unpack|container|error:) image:? (\S+)"]),
    (Name::Key, &[r"(?:find key|(?:config|secret) key:|the key) (\S+)"]),
    (Name::Kind, &[r#"(?:for kind "?|Kind=|ValidationError\(|handled as a )(\w+)"#]),
    (Name::Manager, &[r"conflicts? with (\S+)"]),
    (Name::Namespace, &[r"\b(?:in (?:the )?namespace|namespace:|namespaces) (\S+)"]),
    (
        Name::Object,
        &[
            r#"\b([a-z][\w.]*) ("\S+") (?:is invalid|already exists|not found|does not|in namespace \S+ exists)"#,
            r"(?:fulfilled on|key \S+ in) (\S+) (\S+)",
            r"(clusterserviceversion) (\S+) exists",
        ],
    ),
    (Name::Owner, &[r"(?:release-name\S* must equal \S+ current value is|different app) (\S+)"]),
    (Name::Path, &[r"(\S*/\S+): (?:exec format|cannot execute|read-only file|permission denied|operation not)"]),
    (Name::Permission, &[r"user (\S+) cannot (\w+) resource (\S+) in API group (\S+)"]),
    (Name::Pod, &[r"\bpod/([\w.-]+)", r"([\w.-]+) +\d+/\d+ +[a-z:]+ +\d"]),
    (Name::Port, &[r"(?::|port |value: )(\d{2,5}):? (?:bind|failed|is in use|provided port)"]),
    (Name::Release, &[r"(\S+) has no deployed releases"]),
    (Name::Repository, &[r"(?:: repo|repository definition for) (\S+)"]),
    (Name::Resource, &[r"insufficient (\S+)"]),
    (Name::Server, &[r"(?:https?|oci|ssh)://(?:\S+@)?([\w.:-]+)"]),
    (Name::Service, &[r"([\w-]+)\.([\w-]+)\.svc\b"]),
    (Name::Taint, &[r"taint \{([\w./-]+)"]),
    (Name::Template, &[r"([\w./-]*templates/[\w./-]+(?::\d+)?)"]),
    (Name::Value, &[r"at <\$?\.Values\.(\S+)>"]),
    (Name::Webhook, &[r"webhook (\S+\.\S+)"]),
];

impl Name {
    pub fn within(self, message: &str) -> Option<&str> {
        self.parts(message).map(|[name]| name).filter(|name| !name.is_empty())
    }

    /// A part may be empty, as the core group's name is.
    pub fn parts<const COUNT: usize>(self, message: &str) -> Option<[&str; COUNT]> {
        static PATTERNS: LazyLock<HashMap<Name, Wording>> =
            LazyLock::new(|| NAMES.iter().map(|(name, patterns)| (*name, any_of(patterns))).collect());
        let groups = PATTERNS[&self].captures(message.as_bytes())?;
        let parts = groups.iter().skip(1).flatten().map(|group| as_name(message.get(group.range())?));
        parts.collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

/// Advice puts names into commands that people paste, so a word that a shell would do more with is no name.
fn as_name(word: &str) -> Option<&str> {
    let name = word.trim_start_matches(['"', '\'', '\\']).trim_end_matches(['"', '\'', '\\', ',', ':', ';', '.', ')']);
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-/:@+[]".contains(letter));
    (is_plain && !name.starts_with(['-', '[']) && name.len() <= 253).then_some(name)
}
