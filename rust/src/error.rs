use std::ffi::{CStr, CString};
use std::fmt;
use std::os::raw::c_char;

use crate::sys;

/// The result of any call.
pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, in a form that a program can match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is wrong.
    Invalid,
    /// The call is well formed, but this device or this build cannot do it.
    Unsupported,
    /// This machine has no such driver, device or compiler.
    Unavailable,
    /// On the host or on the device.
    OutOfMemory,
    /// The driver or the device failed.
    DeviceFault,
    /// A fold's source does not compile.
    Compile,
    /// The caller asked the call to stop.
    Interrupted,
}

/// A failed call. Its text names the argument, its value and what would be accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error { kind: ErrorKind::Invalid, message: message.into() })
}

pub(crate) fn out_of_memory(message: String) -> Error {
    Error { kind: ErrorKind::OutOfMemory, message }
}

pub(crate) fn check(status: sys::wf_status) -> Result<()> {
    let kind = match status {
        sys::WF_OK => return Ok(()),
        sys::WF_INVALID => ErrorKind::Invalid,
        sys::WF_UNSUPPORTED => ErrorKind::Unsupported,
        sys::WF_UNAVAILABLE => ErrorKind::Unavailable,
        sys::WF_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::WF_COMPILE_ERROR => ErrorKind::Compile,
        sys::WF_INTERRUPTED => ErrorKind::Interrupted,
        _ => ErrorKind::DeviceFault,
    };
    // SAFETY: the message is this thread's own, and is copied at once.
    Err(Error { kind, message: unsafe { text_at(sys::wf_last_error()) } })
}

/// `text` must be a C string.
pub(crate) unsafe fn text_at(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(crate) fn c_string(name: &str, text: &str) -> Result<CString> {
    CString::new(text).or_else(|_| invalid(format!("{name} holds a NUL")))
}
