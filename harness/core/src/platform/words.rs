//! The words by which names, paths and scripts speak of an architecture.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// Each group is named after Go's word for it. `x64` must stand alone, as it is also in `0x64` and `64x64`.
const ARCHITECTURE: &str = r"(?<amd64>amd64|x86[-_]64|(?-u:\b|_)x(?:64|86)(?-u:\b|_))|(?<arm64>arm64(?:v8)?|aarch64)|(?<arm>armhf|armv[67]l?)|(?<ppc64le>ppc64le|powerpc64le)|(?<s390x>s390x)|(?<riscv64>riscv64)";

static MENTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("(?i-u){ARCHITECTURE}")).expect("it is valid"));
static PLATFORM_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?i-u){ARCHITECTURE}|windows|linux|\b(?:arm|win)\b|[-_./]")).expect("it is valid")
});

pub fn architectures_in(text: &str) -> BTreeSet<&'static str> {
    let matched = |found: regex::Captures| MENTION.capture_names().flatten().find(|name| found.name(name).is_some());
    MENTION.captures_iter(text).filter_map(matched).collect()
}

/// The architecture that `text` names, if it does not name `arch` as well.
pub fn other_architecture(text: &str, arch: &str) -> Option<&'static str> {
    let named = architectures_in(text);
    named.first().copied().filter(|_| !named.contains(arch))
}

/// What `agent-amd64`, `agent.arm64` and `agent` have in common.
pub fn without_platform(name: &str) -> String {
    PLATFORM_WORD.replace_all(name, "").into_owned()
}
