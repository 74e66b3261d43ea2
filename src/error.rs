//! What went wrong, as a status for programs and a text for people.

use std::fmt;
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Argument,
    State,
    Mpi,
    Mismatch,
    TooSmall,
    Memory,
    Setting,
    Deadlock,
    Timeout,
    Unreceived,
    Request,
    Refused,
}

/// One pointer wide, so that results stay in registers.
#[derive(Clone, Debug)]
pub struct Error(Box<(Status, String)>);

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    #[cold]
    pub fn new(status: Status, text: impl Into<String>) -> Self {
        Self(Box::new((status, text.into())))
    }

    /// Keeps a text's arguments off the stack of the hot path.
    #[cold]
    #[inline(never)]
    pub fn lazily(status: Status, text: impl FnOnce() -> String) -> Self {
        Self::new(status, text())
    }

    pub fn status(&self) -> Status {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// An error with the named `Status` and a formatted text.
macro_rules! error {
    ($status:ident, $($text:tt)+) => {
        $crate::error::Error::lazily($crate::error::Status::$status, move || format!($($text)+))
    };
}

/// Returns such an error.
macro_rules! bail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

/// Prints to standard error in one write, so that the reports of ranks do not interleave.
pub fn print_report(text: impl fmt::Display) {
    // A closed standard error must not take the job down.
    let _ = std::io::stderr().write_all(format!("ferry: {text}\n").as_bytes());
}
