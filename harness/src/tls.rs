//! The one choice of cryptography.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// ring, which needs no C++ toolchain and builds statically for both architectures.
///
/// The first call also makes it the default, which kube and reqwest look for.
#[expect(deprecated, reason = "it lacks post-quantum algorithms, which a test cluster can do without")]
pub fn provider() -> Arc<CryptoProvider> {
    let _ = rustls::crypto::ring::default_provider().install_default();
    CryptoProvider::get_default().expect("one was just installed").clone()
}
