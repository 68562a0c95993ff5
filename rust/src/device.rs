use std::mem::size_of;
use std::os::raw::c_void;
use std::ptr::null_mut;

use crate::error::{c_string, check, text_at, Result};
use crate::{sys, zeroed};

/// The CPU or a GPU. It caches plans and kernels, so open it once. Threads may share it.
#[derive(Debug)]
pub struct Device {
    pub(crate) raw: *mut sys::wf_device,
    pub(crate) is_cpu: bool,
    pub(crate) threads: i32,
}

// SAFETY: every function of the library may be called from any thread.
unsafe impl Send for Device {}
unsafe impl Sync for Device {}

/// What a device is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What [`Device::open`] takes, such as "cuda:0".
    pub name: String,
    /// The hardware, and the instruction set or driver in use.
    pub description: String,
    /// What a user should know before relying on it, or nothing.
    pub caveat: String,
    /// Its memory.
    pub memory_bytes: u64,
    /// CPU threads, or GPU multiprocessors.
    pub processors: usize,
    /// Whether it takes `f64` and `Complex<f64>`.
    pub has_f64: bool,
}

fn describe(fill: impl FnOnce(&mut sys::wf_device_info) -> sys::wf_status) -> Result<DeviceInfo> {
    let mut info = sys::wf_device_info { size: size_of::<sys::wf_device_info>(), ..zeroed() };
    check(fill(&mut info))?;
    // SAFETY: the library ends each with a NUL.
    let [name, description, caveat] = [&info.name[..], &info.description, &info.caveat]
        .map(|text| unsafe { text_at(text.as_ptr()) });
    let (memory_bytes, has_f64) = (info.memory_bytes, info.has_f64);
    Ok(DeviceInfo {
        name,
        description,
        caveat,
        memory_bytes,
        processors: info.processors as usize,
        has_f64,
    })
}

impl Device {
    fn made_by(open: impl FnOnce(&mut *mut sys::wf_device) -> sys::wf_status) -> Result<Device> {
        let mut raw = null_mut();
        check(open(&mut raw))?;
        let mut device = Device { raw, is_cpu: false, threads: 0 };
        device.is_cpu = device.info()?.name == "cpu";
        Ok(device)
    }

    /// Opens "cpu", "cuda", "cuda:1", "opencl", "metal" or "auto".
    pub fn open(name: &str) -> Result<Device> {
        let name = c_string("the device's name", name)?;
        Device::made_by(|raw| unsafe { sys::wf_device_open(name.as_ptr(), raw) })
    }

    /// Opens the CPU.
    pub fn cpu() -> Result<Device> {
        Device::open("cpu")
    }

    /// The devices of this machine, the CPU first. One whose driver fails gives its error.
    pub fn list() -> Vec<Result<DeviceInfo>> {
        let count = unsafe { sys::wf_device_count() };
        (0..count).map(|index| describe(|info| unsafe { sys::wf_device_at(index, info) })).collect()
    }

    /// Wraps the caller's `CUcontext`.
    ///
    /// # Safety
    /// It must be valid for as long as the device.
    pub unsafe fn wrap_cuda(context: *mut c_void) -> Result<Device> {
        Device::made_by(|raw| unsafe { sys::wf_device_wrap_cuda(context, raw) })
    }

    /// Wraps the caller's `cl_context` and `cl_device_id`.
    ///
    /// # Safety
    /// They must be valid, and belong together.
    pub unsafe fn wrap_opencl(context: *mut c_void, device: *mut c_void) -> Result<Device> {
        Device::made_by(|raw| unsafe { sys::wf_device_wrap_opencl(context, device, raw) })
    }

    /// Wraps the caller's `id<MTLDevice>`.
    ///
    /// # Safety
    /// It must be valid.
    pub unsafe fn wrap_metal(device: *mut c_void) -> Result<Device> {
        Device::made_by(|raw| unsafe { sys::wf_device_wrap_metal(device, raw) })
    }

    /// What it is.
    pub fn info(&self) -> Result<DeviceInfo> {
        describe(|info| unsafe { sys::wf_device_describe(self.raw, info) })
    }

    /// On the CPU, a call uses at most this many threads; 0 for all.
    pub fn set_threads(&mut self, threads: usize) {
        self.threads = threads.try_into().unwrap_or(i32::MAX);
    }

    /// Waits for what was enqueued on `stream`, and reports a fault of that work.
    ///
    /// # Safety
    /// It must be null, or a stream of this device.
    pub unsafe fn wait(&self, stream: *mut c_void) -> Result<()> {
        check(unsafe { sys::wf_device_wait(self.raw, stream) })
    }

    /// The handle, for the functions of [`sys`].
    pub fn as_raw(&self) -> *mut sys::wf_device {
        self.raw
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: its plans, buffers and states borrow it, so they are gone.
        unsafe { sys::wf_device_close(self.raw) }
    }
}
