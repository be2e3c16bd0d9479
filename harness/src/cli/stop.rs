//! A command that ends with an error message.

use unkind_core::results::Exit;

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

    /// For a command that would have ended with `exit`, had its reports been written.
    pub fn unwritten(exit: Exit, error: anyhow::Error) -> Self {
        Self { exit: Exit::worst([exit, Exit::NoVerdict]), error }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self { exit: Exit::NoVerdict, error: error.into() }
    }
}
