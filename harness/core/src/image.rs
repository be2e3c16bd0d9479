//! Image names, short and in full.

use oci_spec::distribution::{ParseError, Reference};

/// Reads a name as a node does: `nginx` is `docker.io/library/nginx:latest`, and a digest replaces a tag beside it.
pub fn parse(name: &str) -> Result<Reference, ParseError> {
    // oci-spec's grammar lacks the IPv6 hosts that containerd's has.
    let ipv6 = name.split_once('/').filter(|(host, _)| host.starts_with('[') && host.contains(']'));
    let read: Reference = ipv6.map_or(name.into(), |(_, path)| format!("localhost/{path}")).parse()?;
    let (registry, path) = (ipv6.map_or(read.registry(), |(host, _)| host).into(), read.repository().into());
    Ok(match read.digest() {
        Some(digest) => Reference::with_digest(registry, path, digest.into()),
        None => Reference::with_tag(registry, path, read.tag().unwrap_or_default().into()),
    })
}

/// The name under which a node pulls `name`. What is no image's name stays as it is.
pub fn full_name(name: &str) -> String {
    parse(name).map_or_else(|_| name.into(), String::from)
}

/// A full name less its tag or digest.
pub fn repository(image: &Reference) -> String {
    format!("{}/{}", image.registry(), image.repository())
}

/// Every way in which a fault's `images` may spell a full name: with and without its registry and its tag.
pub fn spellings(full: &str) -> Vec<String> {
    let Ok(image) = parse(full) else { return vec![full.into()] };
    let prefixes = ["", &format!("{}/", image.registry()), "docker.io/library/"];
    let names = [full, &repository(&image)];
    prefixes.iter().flat_map(|prefix| names.map(|name| name.strip_prefix(prefix))).flatten().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed_as_a_node_completes_them() {
        let digest = format!("@sha256:{}", "ab".repeat(32));
        for (name, full) in [
            ("nginx", "docker.io/library/nginx:latest"),
            ("nginx:1.27", "docker.io/library/nginx:1.27"),
            ("docker.io/nginx", "docker.io/library/nginx:latest"),
            ("index.docker.io/team/app:1", "docker.io/team/app:1"),
            ("team/app", "docker.io/team/app:latest"),
            ("localhost/app", "localhost/app:latest"),
            ("registry:5000/app", "registry:5000/app:latest"),
            ("[fd00::1]:5000/app", "[fd00::1]:5000/app:latest"),
            ("example.test/a/b:1.0", "example.test/a/b:1.0"),
            (&format!("nginx:1.27{digest}"), &format!("docker.io/library/nginx{digest}")),
        ] {
            assert_eq!(full_name(name), full);
            assert_eq!(full_name(full), full);
        }
    }

    #[test]
    fn what_a_node_would_not_pull_is_no_name() {
        for name in ["", "App", "app:", "app:1 0", "a//b", "app@sha256:ab", "${IMAGE}"] {
            assert!(parse(name).is_err(), "{name}");
        }
    }

    #[test]
    fn a_name_is_spelt_with_and_without_registry_and_tag() {
        assert_eq!(
            spellings("example.test:5000/app:1"),
            ["example.test:5000/app:1", "example.test:5000/app", "app:1", "app"]
        );
        assert_eq!(spellings("docker.io/library/nginx:1.27")[4..], ["nginx:1.27", "nginx"]);
    }
}
