use std::ptr::null_mut;

use crate::buffer::Memory;
use crate::error::{check, invalid, text_at, Result};
use crate::lowering::{Lowering, Slices};
use crate::{sys, Axes, Device, Launch, Request, View};

/// A call that is planned and compiled once, with its workspace.
#[derive(Debug)]
pub struct Plan<'d> {
    raw: Handle,
    workspace: Memory<'d>,
    count: usize,
}

#[derive(Debug)]
struct Handle(*mut sys::wf_plan);

// SAFETY: a plan does not change once it is made.
unsafe impl Send for Handle {}
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe { sys::wf_plan_destroy(self.0) }
    }
}

impl<'d> Plan<'d> {
    /// Takes the arguments of [`Device::reduce_many`], of which it reads and writes no data.
    pub fn new(
        device: &'d Device,
        input: &View,
        axes: impl Into<Axes>,
        requests: &[Request],
    ) -> Result<Self> {
        let (mut call, rank) = (Lowering::new(device, Slices::Unread), input.0.shape.len());
        let (axes, input, results) =
            (axes.into().bits(rank)?, call.input(input)?, call.results(requests, rank)?);
        let (mut raw, count) = (null_mut(), results.len());
        check(unsafe {
            sys::wf_plan_create(device.raw, input, axes, results.as_ptr(), count as i32, &mut raw)
        })?;
        let raw = Handle(raw);
        let workspace = Memory::new(device, unsafe { sys::wf_plan_workspace_size(raw.0) })?;
        Ok(Plan { raw, workspace, count })
    }

    /// Runs it to its end. Only the data, and numbers such as `seed`, may differ from those that
    /// it was made with.
    pub fn run(&mut self, input: &View, requests: &mut [Request]) -> Result<()> {
        let mut call = Lowering::new(self.workspace.device, Slices::Copied);
        let status = unsafe { self.start(&mut call, input, requests, Launch::default()) }?;
        call.finish(status)
    }

    /// Enqueues it on the caller's stream. It takes no device memory, and never compiles or waits.
    ///
    /// # Safety
    /// As for [`Device::enqueue`], and the plan must live as long. Runs that may overlap in time
    /// each need a workspace of their own.
    pub unsafe fn enqueue(
        &self,
        input: &View,
        requests: &mut [Request],
        launch: &Launch,
    ) -> Result<()> {
        let mut call = Lowering::new(self.workspace.device, Slices::Refused);
        check(unsafe { self.start(&mut call, input, requests, *launch) }?)
    }

    unsafe fn start(
        &self,
        call: &mut Lowering,
        input: &View,
        requests: &[Request],
        mut launch: Launch,
    ) -> Result<sys::wf_status> {
        if requests.len() != self.count {
            return invalid(format!(
                "{} results are given, but the plan has {}",
                requests.len(),
                self.count
            ));
        }
        if launch.workspace.is_null() {
            (launch.workspace, launch.workspace_offset) = (self.workspace.data, 0);
            launch.workspace_bytes = self.workspace.bytes;
        }
        let (results, input) = (call.results(requests, input.0.shape.len())?, call.input(input)?);
        Ok(unsafe { sys::wf_plan_run(self.raw.0, input, results.as_ptr(), &call.launch(&launch)) })
    }

    /// The scratch that a run needs.
    pub fn workspace_bytes(&self) -> usize {
        self.workspace.bytes
    }

    /// What it does, as lines of text.
    pub fn describe(&self) -> String {
        unsafe { text_at(sys::wf_plan_describe(self.raw.0)) }
    }
}
