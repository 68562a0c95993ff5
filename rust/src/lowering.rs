//! Turns views and options into the C structs of one call, and keeps what those point to.
use std::any::Any;
use std::mem::size_of;
use std::ptr::null;
use std::rc::Rc;

use crate::buffer::Memory;
use crate::error::{check, invalid, Result};
use crate::view::{lengths_of, Layout, Place};
use crate::{sys, zeroed, Device, Launch, Op, Options, PerSlice, Request, Scalar, Shard, View};

/// What a call does with slices that its device cannot reach.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slices {
    Copied,
    /// The call does not wait, so nothing could be copied back.
    Refused,
    /// Only their shapes count.
    Unread,
}

pub(crate) struct Lowering<'d> {
    device: &'d Device,
    slices: Slices,
    kept: Vec<Rc<dyn Any>>,
    /// Results share one read of the input only if their options point to the same structs.
    inputs: Vec<(Layout, *const sys::wf_tensor)>,
    copies: Vec<(Memory<'d>, Option<*mut std::os::raw::c_void>)>,
}

impl<'d> Lowering<'d> {
    pub fn new(device: &'d Device, slices: Slices) -> Self {
        Lowering { device, slices, kept: Vec::new(), inputs: Vec::new(), copies: Vec::new() }
    }

    fn keep<T: 'static>(&mut self, values: Vec<T>) -> *const T {
        let values = Rc::new(values);
        let address = values.as_ptr();
        self.kept.push(values);
        address
    }

    fn place(&mut self, view: &Layout, is_written: bool) -> Result<*mut std::os::raw::c_void> {
        match view.place {
            Place::Device(owner) if owner != self.device.raw => {
                invalid("a buffer or a state belongs to another device")
            }
            Place::Host if !self.device.is_cpu && self.slices == Slices::Refused => {
                invalid("a call that does not wait cannot take host slices on a GPU; use a Buffer")
            }
            Place::Host if !self.device.is_cpu && self.slices == Slices::Copied => {
                // An output goes there too, since its strides may leave gaps.
                let mut copy = Memory::new(self.device, view.capacity * view.dtype.size())?;
                unsafe { copy.write(view.data) }?;
                let data = copy.data;
                self.copies.push((copy, is_written.then_some(view.data)));
                Ok(data)
            }
            _ => Ok(view.data),
        }
    }

    pub fn tensor(&mut self, view: &Layout, is_written: bool) -> Result<sys::wf_tensor> {
        Ok(sys::wf_tensor {
            data: self.place(view, is_written)?,
            byte_offset: (view.offset * view.dtype.size()) as u64,
            dtype: view.dtype as u32,
            rank: view.shape.len().try_into().unwrap_or(i32::MAX),
            shape: self.keep(view.shape.clone()),
            strides: self.keep(view.strides.clone()),
        })
    }

    pub fn input(&mut self, view: &View) -> Result<*const sys::wf_tensor> {
        if let Some((_, tensor)) = self.inputs.iter().find(|(seen, _)| *seen == view.0) {
            return Ok(*tensor);
        }
        let tensor = self.tensor(&view.0, false)?;
        let tensor = self.keep(vec![tensor]);
        self.inputs.push((view.0.clone(), tensor));
        Ok(tensor)
    }

    fn optional(&mut self, view: &Option<View>) -> Result<*const sys::wf_tensor> {
        view.as_ref().map_or(Ok(null()), |view| self.input(view))
    }

    fn per_slice(
        &mut self,
        given: &Option<PerSlice>,
    ) -> Result<(sys::wf_scalar, *const sys::wf_tensor)> {
        Ok(match given {
            Some(PerSlice::Tensor(view)) => (zeroed(), self.input(view)?),
            Some(PerSlice::Number(number)) => (Scalar::raw(Some(*number)), null()),
            None => (zeroed(), null()),
        })
    }

    pub fn shard(&mut self, shard: Option<Shard>, rank: usize) -> Result<*const sys::wf_shard> {
        let mut list = |name, entries: &[usize]| {
            if entries.len() != rank {
                return invalid(format!(
                    "the shard's {name} is {entries:?}, but input has rank {rank}"
                ));
            }
            Ok(self.keep(lengths_of(entries)?))
        };
        let raw = match shard {
            None => return Ok(null()),
            Some(Shard { start, whole }) => sys::wf_shard {
                start: list("start", start)?,
                whole: whole.map_or(Ok(null()), |whole| list("whole", whole))?,
            },
        };
        Ok(self.keep(vec![raw]))
    }

    /// `rank` is the input's.
    pub fn options(&mut self, given: &Options, rank: usize) -> Result<*const sys::wf_options> {
        let raw = self.raw_options(given, rank)?;
        Ok(self.keep(vec![raw]))
    }

    fn raw_options(&mut self, given: &Options, rank: usize) -> Result<sys::wf_options> {
        // In C a 0 means the default.
        let not_zero = |name, number: Option<f64>| match number {
            _ if number == Some(0.0) => invalid(format!("{name} is 0, but must be positive")),
            _ => Ok(number.unwrap_or(0.0)),
        };
        let (scale, scales) = match &given.scale {
            Some(PerSlice::Tensor(view)) => (None, self.input(view)?),
            Some(PerSlice::Number(number)) => (Some(number.real("scale")?), null()),
            None => (None, null()),
        };
        let mut raw = sys::wf_options {
            size: size_of::<sys::wf_options>(),
            r#where: self.optional(&given.mask)?,
            skip_nan: given.skip_nan,
            exact: given.exact,
            last: given.last,
            correction: given.correction,
            softcap: given.softcap,
            label_smoothing: given.label_smoothing,
            weight_offset: given.weight_offset,
            smallest: given.smallest,
            return_log_prob: given.return_log_prob,
            scan: given.scan,
            exclusive: given.exclusive,
            reverse: given.reverse,
            bias: self.optional(&given.bias)?,
            labels: self.optional(&given.labels)?,
            q_logits: self.optional(&given.q_logits)?,
            result_gradient: self.optional(&given.result_gradient)?,
            weight: self.optional(&given.weight)?,
            weights: self.optional(&given.weights)?,
            by_weights: given.by_weights,
            saved_rstd: self.optional(&given.saved_rstd)?,
            residual: self.optional(&given.residual)?,
            second: self.optional(&given.second)?,
            third: self.optional(&given.third)?,
            offsets: self.optional(&given.offsets)?,
            keys: self.optional(&given.keys)?,
            initial: Scalar::raw(given.initial),
            empty: Scalar::raw(given.empty),
            ignore_index: Scalar::raw(given.ignore_index),
            eps: Scalar::raw(given.eps),
            k: Scalar::raw(given.k),
            groups: Scalar::raw(given.groups),
            ord: not_zero("ord", given.ord)?,
            scale: not_zero("scale", scale)?,
            scales,
            method: given.method as u32,
            shard: self.shard(given.shard, rank)?,
            ..zeroed()
        };
        (raw.sink, raw.sinks) = self.per_slice(&given.sink)?;
        (raw.bias_scale, raw.bias_scales) = self.per_slice(&given.bias_scale)?;
        (raw.q, raw.qs) = self.per_slice(&given.q)?;
        (raw.seed, raw.seeds) = self.per_slice(&given.seed)?;
        (raw.step, raw.steps) = self.per_slice(&given.step)?;
        (raw.temperature, raw.temperatures) = self.per_slice(&given.temperature)?;
        (raw.top_k, raw.top_ks) = self.per_slice(&given.top_k)?;
        (raw.top_p, raw.top_ps) = self.per_slice(&given.top_p)?;
        (raw.min_p, raw.min_ps) = self.per_slice(&given.min_p)?;
        if let Some(grouping) = given.grouping {
            if given.groups.map_or(false, |groups| groups != grouping.groups) {
                return invalid(format!("groups differs from the grouping's {}", grouping.groups));
            }
            raw.grouping = self.input(&grouping.order.view())?;
            raw.groups = Scalar::raw(Some(grouping.groups));
        }
        if let Some(state) = given.state {
            raw.state = state.on(self.device)?;
        }
        match given.fold {
            Some(fold) => {
                raw.fold = fold.raw;
                let words = fold.aligned(given.params)?;
                raw.params = if words.is_empty() { null() } else { self.keep(words).cast() };
            }
            None if !given.params.is_empty() => return invalid("params is given, but no fold"),
            None => {}
        }
        Ok(raw)
    }

    /// The library takes a pointer with no count, so there is room for the most that it may read.
    pub fn outputs<'v>(
        &mut self,
        views: impl Iterator<Item = &'v Layout>,
        wanted: usize,
    ) -> Result<*const sys::wf_tensor> {
        let mut tensors = views.map(|view| self.tensor(view, true)).collect::<Result<Vec<_>>>()?;
        if tensors.len() != wanted {
            return invalid(format!(
                "{} outputs are given, but the call has {wanted}",
                tensors.len()
            ));
        }
        tensors.resize(sys::WF_MAX_FOLD_OUTPUTS, zeroed());
        Ok(self.keep(tensors))
    }

    pub fn results(&mut self, requests: &[Request], rank: usize) -> Result<Vec<sys::wf_result>> {
        if requests.len() > sys::WF_MAX_RESULTS {
            return invalid(format!("a call has at most {} results", sys::WF_MAX_RESULTS));
        }
        let lower = |request: &Request| {
            let views = request.outputs.iter().map(|view| &view.0);
            let mut options = self.raw_options(request.options, rank)?;
            for (field, view) in [
                (&mut options.rstd, &request.rstd),
                (&mut options.mean, &request.mean),
                (&mut options.weight_gradient, &request.weight_gradient),
                (&mut options.bias_gradient, &request.bias_gradient),
            ] {
                if let Some(view) = view {
                    let tensor = self.tensor(&view.0, true)?;
                    *field = self.keep(vec![tensor]);
                }
            }
            Ok(sys::wf_result {
                op: request.op as u32,
                output: self.outputs(views, output_count(request.op, request.options))?,
                options: self.keep(vec![options]),
            })
        };
        requests.iter().map(lower).collect()
    }

    pub fn launch(&self, launch: &Launch) -> sys::wf_launch {
        sys::wf_launch {
            size: size_of::<sys::wf_launch>(),
            stream: launch.stream,
            encoder: launch.encoder,
            workspace: launch.workspace,
            workspace_offset: launch.workspace_offset as u64,
            workspace_bytes: launch.workspace_bytes,
            threads: self.device.threads,
            ..zeroed()
        }
    }

    /// Ends a call on the device's own stream. It waits even after a failure, since the memory is
    /// about to be given back.
    pub fn finish(self, status: sys::wf_status) -> Result<()> {
        let called = check(status);
        let waited = unsafe { self.device.wait(std::ptr::null_mut()) };
        called.and(waited)?;
        for (copy, slice) in &self.copies {
            slice.map_or(Ok(()), |slice| unsafe { copy.read(slice) })?;
        }
        Ok(())
    }
}

pub(crate) fn output_count(op: Op, options: &Options) -> usize {
    match (op, options.fold) {
        (Op::Fold, Some(fold)) => fold.result_names().len(),
        (Op::TopK, _) => 2,
        (Op::Sample, _) => 1 + usize::from(options.return_log_prob),
        (Op::RmsNorm | Op::LayerNorm, _) => 1 + usize::from(options.residual.is_some()),
        _ => 1,
    }
}
