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
    /// This code, unless the reports could not be written. A failure of the software outranks that.
    pub fn unless(self, written: anyhow::Result<()>) -> Result<Self, Stop> {
        let exit = if self == Self::Failed { self } else { Self::NoVerdict };
        written.map(|()| self).map_err(|error| Stop { exit, error })
    }
}

/// Why a command stopped early. Any error converts, as a failure of the harness or the machine.
#[derive(Debug)]
pub struct Stop {
    pub exit: Exit,
    pub error: anyhow::Error,
}

impl Stop {
    pub fn usage(error: impl Into<anyhow::Error>) -> Self {
        Self { exit: Exit::Usage, error: error.into() }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self { exit: Exit::NoVerdict, error: error.into() }
    }
}
