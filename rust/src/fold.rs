use std::mem::size_of;
use std::ptr::{null, null_mut};

use crate::error::{c_string, check, invalid, text_at, Result};
use crate::{sys, Op};

/// A reduction of the caller's own, in the dialect that every back end compiles.
#[derive(Debug)]
pub struct Fold {
    pub(crate) raw: *mut sys::wf_fold,
}

// SAFETY: a fold does not change once it is made.
unsafe impl Send for Fold {}
unsafe impl Sync for Fold {}

impl Fold {
    /// Reads a fold of 1 to 3 `inputs`, whose `constants` are names with source text. It is
    /// compiled on first use, on the CPU by the system's C compiler. `name` appears in errors.
    ///
    /// # Safety
    /// The text is C, and runs in this process. It must have no undefined behaviour on any input.
    pub unsafe fn new(
        name: &str,
        text: &str,
        inputs: u8,
        constants: &[(&str, &str)],
    ) -> Result<Fold> {
        let (name, text) = (c_string("the fold's name", name)?, c_string("the fold's text", text)?);
        let strings = constants
            .iter()
            .map(|(name, value)| Ok((c_string("a constant", name)?, c_string(name, value)?)));
        let strings = strings.collect::<Result<Vec<_>>>()?;
        let constants: Vec<_> = strings
            .iter()
            .map(|(name, value)| sys::wf_constant { name: name.as_ptr(), value: value.as_ptr() })
            .collect();
        let source = sys::wf_fold_source {
            size: size_of::<sys::wf_fold_source>(),
            name: name.as_ptr(),
            text: text.as_ptr(),
            constants: constants.as_ptr(),
            constant_count: constants.len() as i32,
            inputs: inputs.into(),
            precompiled: null(),
        };
        let mut raw = null_mut();
        check(unsafe { sys::wf_fold_create(&source, &mut raw) })?;
        Ok(Fold { raw })
    }

    /// The names of its outputs.
    pub fn result_names(&self) -> Vec<String> {
        let names = (0..).map(|index| unsafe { sys::wf_fold_result_name(self.raw, index) });
        names.take_while(|name| !name.is_null()).map(|name| unsafe { text_at(name) }).collect()
    }

    /// The length of a result that is an array, whose output has one more axis, last.
    pub fn result_length(&self, index: usize) -> Option<usize> {
        let length = unsafe { sys::wf_fold_result_length(self.raw, index.try_into().ok()?) };
        (length > 0).then_some(length as usize)
    }

    /// The operation that runs it.
    pub fn op(&self) -> Op {
        match unsafe { sys::wf_fold_op(self.raw) } {
            sys::WF_FOLD_MAP => Op::FoldMap,
            _ => Op::Fold,
        }
    }

    /// A copy of `params` that is aligned, and padded as a C struct is.
    pub(crate) fn aligned(&self, params: &[u8]) -> Result<Vec<u128>> {
        let (mut dtype, mut offset, mut index) = (sys::WF_NO_DTYPE, 0, 0);
        while !unsafe { sys::wf_fold_parameter(self.raw, index, &mut dtype, &mut offset) }.is_null()
        {
            index += 1;
        }
        let (needed, given) = (offset + unsafe { sys::wf_dtype_size(dtype) }, params.len());
        if given < needed || given >= needed + 8 {
            return invalid(format!("params has {given} bytes, but the fold's take {needed}"));
        }
        let word = |chunk: &[u8]| {
            let mut bytes = [0; 16];
            bytes[..chunk.len()].copy_from_slice(chunk);
            u128::from_ne_bytes(bytes)
        };
        Ok(params.chunks(16).map(word).collect())
    }
}

impl Drop for Fold {
    fn drop(&mut self) {
        // SAFETY: plans that use it keep it alive.
        unsafe { sys::wf_fold_destroy(self.raw) }
    }
}
