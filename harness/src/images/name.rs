//! Image names, short and in full.

/// The name under which a node pulls `name`: `nginx` is `docker.io/library/nginx:latest`.
///
/// A digest replaces a tag beside it, as it does in containerd.
pub fn full_name(name: &str) -> String {
    let (repository, version) = split(name);
    let (registry, path) = match repository.split_once('/') {
        Some(("index.docker.io", path)) => ("docker.io", path),
        Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (host, path),
        _ => ("docker.io", repository),
    };
    let library = if registry == "docker.io" && !path.contains('/') { "library/" } else { "" };
    format!("{registry}/{library}{path}{}", if version.is_empty() { ":latest" } else { version })
}

/// The repository, and the `:tag` or `@digest` after it.
pub fn split(name: &str) -> (&str, &str) {
    let (tagged, digest) = name.split_at(name.find('@').unwrap_or(name.len()));
    let colon = tagged.rfind(':').filter(|&colon| !tagged[colon..].contains('/'));
    let (repository, tag) = tagged.split_at(colon.unwrap_or(tagged.len()));
    (repository, if digest.is_empty() { tag } else { digest })
}

/// Every way in which a fault's `images` may spell a full name: with and without its registry and its tag.
pub fn spellings(full: &str) -> Vec<&str> {
    let without_registry = full.split_once('/').map(|(_, path)| path);
    [Some(full), without_registry, full.strip_prefix("docker.io/library/")]
        .into_iter()
        .flatten()
        .flat_map(|name| [name, split(name).0])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed_as_a_node_completes_them() {
        for (name, full) in [
            ("nginx", "docker.io/library/nginx:latest"),
            ("nginx:1.27", "docker.io/library/nginx:1.27"),
            ("docker.io/nginx", "docker.io/library/nginx:latest"),
            ("index.docker.io/team/app:1", "docker.io/team/app:1"),
            ("team/app", "docker.io/team/app:latest"),
            ("localhost/app", "localhost/app:latest"),
            ("registry:5000/app", "registry:5000/app:latest"),
            ("example.test/a/b:1.0", "example.test/a/b:1.0"),
            ("nginx:1.27@sha256:ab", "docker.io/library/nginx@sha256:ab"),
        ] {
            assert_eq!(full_name(name), full);
            assert_eq!(full_name(full), full);
        }
    }

    #[test]
    fn a_name_is_spelt_with_and_without_registry_and_tag() {
        assert_eq!(
            spellings("example.test:5000/app:1"),
            ["example.test:5000/app:1", "example.test:5000/app", "app:1", "app"]
        );
        assert!(spellings("docker.io/library/nginx:1.27").ends_with(&["nginx:1.27", "nginx"]));
    }
}
