//! What a caller kept asking the API server for.

use super::tracked::Tracked;
use crate::evidence::{ApiClient, ApiRequest};

/// How often the caller read this object, or its collection, after the last thing that it wrote.
pub fn polls(client: &ApiClient, tracked: &Tracked) -> usize {
    // Helm's own records do not count as writing.
    let latest = client.recent.iter().rev().filter(|request| !request.path.contains("/secrets"));
    latest.take_while(|request| is_read(request)).filter(|request| is_about(&request.path, tracked)).count()
}

/// When the caller last read this object, if its last act was to ask for it again. A watch has no last look.
pub fn last_look(client: &ApiClient, tracked: &Tracked) -> Option<f64> {
    let last = client.recent.last().filter(|last| last.verb != "watch" && is_about(&last.path, tracked))?;
    (polls(client, tracked) > 1).then_some(last.at)
}

pub fn is_read(request: &ApiRequest) -> bool {
    ["get", "list", "watch"].contains(&request.verb.to_lowercase().as_str())
}

/// Whether `path` is that of the object or of its collection.
pub fn is_about(path: &str, tracked: &Tracked) -> bool {
    let kind = tracked.name.kind.to_lowercase();
    let path = path.strip_suffix(&format!("/{}", tracked.name.name)).unwrap_or(path);
    let (scope, resource) = path.rsplit_once('/').unwrap_or_default();
    let in_scope = !scope.contains("/namespaces/") || scope.ends_with(&format!("/{}", tracked.name.namespace));
    let ending = resource.strip_prefix(kind.trim_end_matches('y'));
    in_scope && ending.is_some_and(|plural| ["s", "es", "ies", "ys"].contains(&plural))
}

/// Whether the caller's last act was to ask for the same thing again and again.
pub fn ends_polling(client: &ApiClient) -> bool {
    let Some(last) = client.recent.last() else { return false };
    client.recent.iter().rev().take(12).filter(|request| request.path == last.path).count() > 2
}
