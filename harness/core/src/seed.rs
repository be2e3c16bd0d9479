//! Seeds that follow from `--seed`, the same under any release of Rust.

use sha2::{Digest, Sha256};

/// The seed of whatever `names` tell apart.
pub fn derive(seed: u64, names: &[&str]) -> u64 {
    let mut hash = Sha256::new_with_prefix(seed.to_be_bytes());
    for name in names {
        hash.update(name);
        hash.update([0]);
    }
    u64::from_be_bytes(*hash.finalize().first_chunk().expect("a digest is longer than a seed"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A rerun line from an earlier build depends on these very numbers, and so on fastrand's generator too.
    #[test]
    fn a_seed_always_gives_the_same_choices() {
        let seed = derive(7, &["shop", "busy", "1"]);
        assert_eq!(seed, 15273487670142010729);
        assert_eq!(fastrand::Rng::with_seed(seed).f64(), 0.3007792584905594);
        assert_ne!(derive(7, &["shopbusy", "", "1"]), seed);
    }
}
