use std::fmt;

use crate::buffer::{zeros, Memory};
use crate::error::{check, invalid, Result};
use crate::lowering::{Lowering, Slices};
use crate::{
    sys, zeroed, Array, Axes, DType, Device, Element, Launch, Op, Options, ResultInfo, View,
    ViewMut,
};

/// The unfinished result of a shard. States merge, travel as bytes, and finish into the result of
/// the whole.
pub struct State<'d> {
    raw: sys::wf_state,
    payload: Memory<'d>,
}

// SAFETY: `raw` points only to the payload.
unsafe impl Send for State<'_> {}
unsafe impl Sync for State<'_> {}

impl fmt::Debug for State<'_> {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.debug_tuple("State").field(&self.info()).finish()
    }
}

impl<'d> State<'d> {
    fn blank(device: &'d Device, bytes: usize) -> Result<Self> {
        let payload = Memory::new(device, bytes)?;
        Ok(State {
            raw: sys::wf_state { payload: payload.data, payload_bytes: bytes as u64, ..zeroed() },
            payload,
        })
    }

    pub(crate) fn on(&self, device: &Device) -> Result<*const sys::wf_state> {
        if self.payload.device.raw != device.raw {
            return invalid("a state belongs to another device; move it with to_bytes");
        }
        Ok(&self.raw)
    }

    /// Reduces one shard, which lies where [`Options::shard`] says. `dtype` is the result's type,
    /// if not the default.
    pub fn partial(
        device: &'d Device,
        op: Op,
        input: &View,
        axes: impl Into<Axes>,
        dtype: Option<DType>,
        options: &Options,
    ) -> Result<Self> {
        let (axes, shard, options) =
            (axes.into(), options.shard, &Options { shard: None, ..options.clone() });
        let info = device.query(op, input, axes.clone(), dtype, options)?;
        let mut state = State::blank(device, info.payload_bytes)?;
        let (mut call, rank) = (Lowering::new(device, Slices::Copied), input.0.shape.len());
        let (axes, input) = (axes.bits(rank)?, call.input(input)?);
        let (options, shard) = (call.options(options, rank)?, call.shard(shard, rank)?);
        let (dtype, launch) =
            (dtype.map_or(sys::WF_NO_DTYPE, |dtype| dtype as u32), call.launch(&Launch::default()));
        call.finish(unsafe {
            sys::wf_partial(
                device.raw,
                op as u32,
                input,
                axes,
                dtype,
                options,
                shard,
                &mut state.raw,
                &launch,
            )
        })?;
        Ok(state)
    }

    /// Merges states of one device, in order. `options` gives a fold, or a tensor of scales.
    pub fn merge(states: &[&State<'d>], options: &Options) -> Result<Self> {
        let first = states.first().map_or_else(|| invalid("there are no states to merge"), Ok)?;
        let device = first.payload.device;
        let all = states
            .iter()
            .map(|state| state.on(device).map(|_| state.raw))
            .collect::<Result<Vec<_>>>()?;
        let mut merged = State::blank(device, first.payload.bytes)?;
        let mut call = Lowering::new(device, Slices::Copied);
        let (options, launch) = (call.options(options, 0)?, call.launch(&Launch::default()));
        let count = all.len().try_into().or_else(|_| invalid("there are too many states"))?;
        call.finish(unsafe {
            sys::wf_merge(device.raw, all.as_ptr(), count, options, &mut merged.raw, &launch)
        })?;
        Ok(merged)
    }

    /// What it finishes into.
    pub fn info(&self) -> Result<ResultInfo> {
        ResultInfo::read(|info| unsafe { sys::wf_state_query(&self.raw, &mut 0, info) })
    }

    /// Writes the result. `options` gives the same as for a merge, `labels`, and a tensor of sinks.
    pub fn finish_into(&self, outputs: &mut [ViewMut], options: &Options) -> Result<()> {
        let device = self.payload.device;
        let mut call = Lowering::new(device, Slices::Copied);
        let outputs =
            call.outputs(outputs.iter().map(|view| &view.0), self.info()?.dtypes.len())?;
        let (options, launch) = (call.options(options, 0)?, call.launch(&Launch::default()));
        call.finish(unsafe { sys::wf_finish(device.raw, &self.raw, options, outputs, &launch) })
    }

    /// The result, in a new array.
    pub fn finish<T: Element>(&self, options: &Options) -> Result<Array<T>> {
        let mut result = Array::zeros(&self.info()?.shape)?;
        self.finish_into(&mut [result.view_mut()?], options)?;
        Ok(result)
    }

    /// As checksummed bytes, which any device and any later release can read.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut payload = zeros::<u64>(self.payload.bytes / 8 + 1)?;
        let on_host = sys::wf_state { payload: payload.as_mut_ptr().cast(), ..self.raw };
        unsafe { self.payload.read(on_host.payload) }?;
        let mut bytes = zeros::<u8>(unsafe { sys::wf_state_saved_size(&on_host) })?;
        check(unsafe { sys::wf_state_save(&on_host, bytes.as_mut_ptr().cast(), bytes.len()) })?;
        Ok(bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, here or in C or Python.
    pub fn from_bytes(device: &'d Device, bytes: &[u8]) -> Result<Self> {
        let mut loaded: sys::wf_state = zeroed();
        check(unsafe { sys::wf_state_load(bytes.as_ptr().cast(), bytes.len(), &mut loaded) })?;
        let mut state = State::blank(device, loaded.payload_bytes as usize)?;
        state.raw.header = loaded.header;
        unsafe {
            state
                .payload
                .write(loaded.payload.cast::<u8>().add(loaded.payload_offset as usize).cast())
        }?;
        Ok(state)
    }
}
