use std::mem::size_of;
use std::os::raw::c_void;
use std::ptr::null_mut;

use crate::buffer::zeros;
use crate::error::{check, invalid, Result};
use crate::lowering::{output_count, Lowering, Slices};
use crate::{sys, zeroed, Axes, DType, Device, Element, Op, Options, View, ViewMut};

/// One result of a call: an operation, its options, and where it goes.
///
/// An output's type is the result's type. Its shape is the input's without the reduced axes, or
/// with length 1 on them. Softmaxes, norms, gradients and scans keep the whole shape.
#[derive(Debug)]
pub struct Request<'a> {
    pub(crate) op: Op,
    pub(crate) outputs: Vec<ViewMut<'a>>,
    pub(crate) options: &'a Options<'a>,
    pub(crate) rstd: Option<ViewMut<'a>>,
    pub(crate) mean: Option<ViewMut<'a>>,
    pub(crate) weight_gradient: Option<ViewMut<'a>>,
    pub(crate) bias_gradient: Option<ViewMut<'a>>,
}

impl<'a> Request<'a> {
    /// With one output.
    pub fn new(op: Op, output: ViewMut<'a>, options: &'a Options<'a>) -> Self {
        Request {
            op,
            outputs: vec![output],
            options,
            rstd: None,
            mean: None,
            weight_gradient: None,
            bias_gradient: None,
        }
    }

    /// With a further one: top_k's indices, a norm's total, a log-probability, or a fold's next.
    pub fn and(mut self, output: ViewMut<'a>) -> Self {
        self.outputs.push(output);
        self
    }

    /// rms_norm, layer_norm: also writes the reciprocal of each slice's divisor.
    pub fn with_rstd(mut self, rstd: ViewMut<'a>) -> Self {
        self.rstd = Some(rstd);
        self
    }

    /// layer_norm: also writes each slice's mean.
    pub fn with_mean(mut self, mean: ViewMut<'a>) -> Self {
        self.mean = Some(mean);
        self
    }

    /// The backward operations of rms_norm and layer_norm: also write the gradient of `weight`.
    pub fn with_weight_gradient(mut self, gradient: ViewMut<'a>) -> Self {
        self.weight_gradient = Some(gradient);
        self
    }

    /// layer_norm_backward: also writes the gradient of `bias`.
    pub fn with_bias_gradient(mut self, gradient: ViewMut<'a>) -> Self {
        self.bias_gradient = Some(gradient);
        self
    }
}

/// A result on the host, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<T> {
    /// The elements.
    pub data: Vec<T>,
    /// The length of each axis.
    pub shape: Vec<usize>,
}

impl<T: Element> Array<T> {
    pub(crate) fn zeros(shape: &[usize]) -> Result<Self> {
        Ok(Array { data: zeros(shape.iter().product())?, shape: shape.to_vec() })
    }

    /// As the input of a further call.
    pub fn view(&self) -> Result<View<'_>> {
        View::new(&self.data, &self.shape)
    }

    /// As the output of a further call.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        ViewMut::new(&mut self.data, &self.shape)
    }
}

/// A fold's result that is an array has one more axis than the query's `shape`.
fn zeros_for<T: Element>(
    op: Op,
    shape: &[usize],
    options: &Options,
    output: usize,
) -> Result<Array<T>> {
    let length =
        options.fold.filter(|_| op == Op::Fold).and_then(|fold| fold.result_length(output));
    Array::zeros(&shape.iter().copied().chain(length).collect::<Vec<_>>())
}

/// What a call would give.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ResultInfo {
    /// The type of each output.
    pub dtypes: Vec<DType>,
    /// The shape of each, without the reduced axes unless the operation keeps them.
    pub shape: Vec<usize>,
    pub(crate) payload_bytes: usize,
}

impl ResultInfo {
    pub(crate) fn read(
        fill: impl FnOnce(&mut sys::wf_result_info) -> sys::wf_status,
    ) -> Result<Self> {
        let mut info = sys::wf_result_info { size: size_of::<sys::wf_result_info>(), ..zeroed() };
        check(fill(&mut info))?;
        let dtypes = &info.output_dtypes[..info.output_count as usize];
        Ok(ResultInfo {
            dtypes: dtypes.iter().filter_map(|&code| DType::from_code(code)).collect(),
            shape: info.shape[..info.rank as usize].iter().map(|&length| length as usize).collect(),
            payload_bytes: info.payload_bytes as usize,
        })
    }
}

/// Where enqueued work runs. Start from `Launch::default()`, the device's own stream.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// A `CUstream`, a `cl_command_queue` or an `id<MTLCommandBuffer>`.
    pub stream: *mut c_void,
    /// Metal: an open `id<MTLComputeCommandEncoder>` to encode into.
    pub encoder: *mut c_void,
    /// Scratch on the device, 16-byte aligned. If it is null, the device or the plan has its own.
    pub workspace: *mut c_void,
    /// The bytes from there to its start.
    pub workspace_offset: usize,
    /// Its size.
    pub workspace_bytes: usize,
}

impl Default for Launch {
    fn default() -> Self {
        let none = null_mut();
        Launch {
            stream: none,
            encoder: none,
            workspace: none,
            workspace_offset: 0,
            workspace_bytes: 0,
        }
    }
}

/// Safe calls return when their work is done. On a GPU they copy host slices there and back, which
/// views of a [`Buffer`](crate::Buffer) avoid.
impl Device {
    /// Computes any operation into `output`.
    pub fn reduce(
        &self,
        op: Op,
        input: &View,
        axes: impl Into<Axes>,
        output: ViewMut,
        options: &Options,
    ) -> Result<()> {
        self.reduce_many(input, axes, &mut [Request::new(op, output, options)])
    }

    /// Computes several results, in one read of the input where their options allow it.
    pub fn reduce_many(
        &self,
        input: &View,
        axes: impl Into<Axes>,
        requests: &mut [Request],
    ) -> Result<()> {
        let mut call = Lowering::new(self, Slices::Copied);
        let status =
            unsafe { self.start(&mut call, input, axes.into(), requests, &Launch::default()) }?;
        call.finish(status)
    }

    /// Replaces `values` by their softmax, norm or scan.
    pub fn reduce_in_place(
        &self,
        op: Op,
        values: ViewMut,
        axes: impl Into<Axes>,
        options: &Options,
    ) -> Result<()> {
        let (mut call, rank) = (Lowering::new(self, Slices::Copied), values.0.shape.len());
        let both = call.outputs([&values.0].into_iter(), output_count(op, options))?;
        let (axes, options) = (axes.into().bits(rank)?, call.options(options, rank)?);
        let launch = call.launch(&Launch::default());
        call.finish(unsafe {
            sys::wf_reduce(self.raw, op as u32, both, axes, both, options, &launch)
        })
    }

    /// As [`reduce_many`](Self::reduce_many), but on the caller's stream, and on a GPU it returns
    /// once the work is enqueued.
    ///
    /// # Safety
    /// The launch's handles must belong to this device. Until the work is done, the device and all
    /// memory that the call names must live, and stay borrowed as their views are.
    pub unsafe fn enqueue(
        &self,
        input: &View,
        axes: impl Into<Axes>,
        requests: &mut [Request],
        launch: &Launch,
    ) -> Result<()> {
        let mut call = Lowering::new(self, Slices::Refused);
        check(unsafe { self.start(&mut call, input, axes.into(), requests, launch) }?)
    }

    unsafe fn start(
        &self,
        call: &mut Lowering,
        input: &View,
        axes: Axes,
        requests: &[Request],
        launch: &Launch,
    ) -> Result<sys::wf_status> {
        let rank = input.0.shape.len();
        let (axes, input, results) =
            (axes.bits(rank)?, call.input(input)?, call.results(requests, rank)?);
        let (count, launch) = (results.len() as i32, call.launch(launch));
        Ok(unsafe { sys::wf_reduce_many(self.raw, input, axes, results.as_ptr(), count, &launch) })
    }

    /// The types and the shape that a call would give, without reading any data. `dtype` is the
    /// result's type, if not the default.
    pub fn query(
        &self,
        op: Op,
        input: &View,
        axes: impl Into<Axes>,
        dtype: Option<DType>,
        options: &Options,
    ) -> Result<ResultInfo> {
        let (mut call, rank) = (Lowering::new(self, Slices::Unread), input.0.shape.len());
        let (axes, input, options) =
            (axes.into().bits(rank)?, call.input(input)?, call.options(options, rank)?);
        let dtype = dtype.map_or(sys::WF_NO_DTYPE, |dtype| dtype as u32);
        ResultInfo::read(|info| unsafe {
            sys::wf_query(self.raw, op as u32, input, axes, dtype, options, info)
        })
    }

    /// Computes an operation of one output into a new array, whose type is the result's.
    pub fn compute<T: Element>(
        &self,
        op: Op,
        input: &View,
        axes: impl Into<Axes>,
        options: &Options,
    ) -> Result<Array<T>> {
        let axes = axes.into();
        let shape = self.query(op, input, axes.clone(), Some(T::DTYPE), options)?.shape;
        let mut result = zeros_for(op, &shape, options, 0)?;
        self.reduce(op, input, axes, result.view_mut()?, options)?;
        Ok(result)
    }

    /// The same for two outputs.
    pub fn compute_two<T: Element, U: Element>(
        &self,
        op: Op,
        input: &View,
        axes: impl Into<Axes>,
        options: &Options,
    ) -> Result<(Array<T>, Array<U>)> {
        let axes = axes.into();
        let shape = self.query(op, input, axes.clone(), Some(T::DTYPE), options)?.shape;
        let (mut first, mut second) =
            (zeros_for(op, &shape, options, 0)?, zeros_for(op, &shape, options, 1)?);
        let request = Request::new(op, first.view_mut()?, options).and(second.view_mut()?);
        self.reduce_many(input, axes, &mut [request])?;
        Ok((first, second))
    }

    /// The `k` greatest values of each slice, best first, and their indices.
    pub fn top_k<T: Element>(
        &self,
        input: &View,
        k: usize,
        axes: impl Into<Axes>,
        options: &Options,
    ) -> Result<(Array<T>, Array<i64>)> {
        if options.k.map_or(false, |other| other != k) {
            return invalid(format!("k is {k}, but the options have another"));
        }
        self.compute_two(Op::TopK, input, axes, &Options { k: Some(k), ..options.clone() })
    }
}
