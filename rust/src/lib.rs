#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![deny(unsafe_op_in_unsafe_fn)]

mod buffer;
mod call;
mod device;
mod dtype;
mod error;
mod fold;
mod lowering;
mod op;
mod options;
mod plan;
mod state;
pub mod sys;
mod view;

pub use buffer::{Buffer, Grouping};
pub use call::{Array, Launch, Request, ResultInfo};
pub use device::{Device, DeviceInfo};
pub use dtype::{Bf16, Complex, DType, E4m3fn, E5m2, Element, F16};
pub use error::{Error, ErrorKind, Result};
pub use fold::Fold;
pub use op::Op;
pub use options::{Axes, Method, Options, PerSlice, Scalar, Shard};
pub use plan::Plan;
pub use state::State;
pub use view::{View, ViewMut};

/// The C library's version, as "major.minor.patch".
pub fn version() -> String {
    // SAFETY: it gives a string that lives for ever.
    unsafe { error::text_at(sys::wf_version()) }
}

/// A struct of [`sys`] with its defaults.
fn zeroed<T: Copy>() -> T {
    // SAFETY: it is used for those structs alone, of which all zeros is a value.
    unsafe { std::mem::zeroed() }
}
