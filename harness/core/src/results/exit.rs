//! Exit codes. People script against them.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// Everything went as the suite expects.
    Ok = 0,
    /// The software under test failed.
    Failed = 1,
    /// Bad arguments or an invalid suite. Nothing was started.
    Usage = 2,
    /// The harness or the machine failed, or a fault never hit.
    NoVerdict = 3,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// A failure of the software under test wins over a missing verdict.
    pub fn worst(exits: impl IntoIterator<Item = Self>) -> Self {
        exits.into_iter().max_by_key(|&exit| (exit == Self::Failed, exit == Self::NoVerdict)).unwrap_or(Self::Ok)
    }
}
