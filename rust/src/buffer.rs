use std::marker::PhantomData;
use std::mem::size_of_val;
use std::os::raw::c_void;
use std::ptr::null_mut;

use crate::error::{check, invalid, out_of_memory, Result};
use crate::view::{Layout, Place};
use crate::{sys, Axes, Device, Element, Op, Options, Request, View, ViewMut};

/// Bytes on a device, of any contents.
#[derive(Debug)]
pub(crate) struct Memory<'d> {
    pub device: &'d Device,
    pub data: *mut c_void,
    pub bytes: usize,
}

// SAFETY: it owns the memory, and only `&mut` access writes it.
unsafe impl Send for Memory<'_> {}
unsafe impl Sync for Memory<'_> {}

impl<'d> Memory<'d> {
    pub fn new(device: &'d Device, bytes: usize) -> Result<Self> {
        let mut data = null_mut();
        check(unsafe { sys::wf_device_allocate(device.raw, bytes, &mut data) })?;
        Ok(Memory { device, data, bytes })
    }

    /// `from` must have as many bytes.
    pub unsafe fn write(&mut self, from: *const c_void) -> Result<()> {
        check(unsafe { sys::wf_device_write(self.device.raw, self.data, 0, from, self.bytes) })
    }

    /// `to` must have room for as many bytes.
    pub unsafe fn read(&self, to: *mut c_void) -> Result<()> {
        check(unsafe { sys::wf_device_read(self.device.raw, self.data, 0, to, self.bytes) })
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        unsafe { sys::wf_device_free(self.device.raw, self.data) }
    }
}

pub(crate) fn zeros<T: Element>(count: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values
        .try_reserve_exact(count)
        .map_err(|_| out_of_memory(format!("no host memory for {count} elements")))?;
    values.resize(count, T::default());
    Ok(values)
}

/// Elements that stay on a device between calls.
#[derive(Debug)]
pub struct Buffer<'d, T> {
    memory: Memory<'d>,
    length: usize,
    element: PhantomData<T>,
}

impl<'d, T: Element> Buffer<'d, T> {
    /// A copy of `values`.
    pub fn from_slice(device: &'d Device, values: &[T]) -> Result<Self> {
        let memory = Memory::new(device, size_of_val(values))?;
        let mut buffer = Buffer { memory, length: values.len(), element: PhantomData };
        buffer.write(values)?;
        Ok(buffer)
    }

    /// `length` zeros.
    pub fn zeros(device: &'d Device, length: usize) -> Result<Self> {
        Buffer::from_slice(device, &zeros(length)?)
    }

    /// Replaces all of the elements.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        if values.len() != self.length {
            return invalid(format!(
                "{} values cannot fill a buffer of {}",
                values.len(),
                self.length
            ));
        }
        unsafe { self.memory.write(values.as_ptr().cast()) }
    }

    /// A copy on the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = zeros::<T>(self.length)?;
        unsafe { self.memory.read(values.as_mut_ptr().cast()) }?;
        Ok(values)
    }

    fn layout(&self) -> Layout {
        Layout::flat(self.memory.data, Place::Device(self.memory.device.raw), self.length, T::DTYPE)
    }

    /// All of it as a vector, to [`reshape`](View::reshape) or [`restride`](View::restride).
    pub fn view(&self) -> View<'_> {
        View(self.layout(), PhantomData)
    }

    /// The same, for a result.
    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut(self.layout(), PhantomData)
    }

    /// The pointer, `cl_mem` or `id<MTLBuffer>`.
    pub fn as_raw(&self) -> *mut c_void {
        self.memory.data
    }
}

/// Keys that are sorted once, for many calls with [`Options::grouping`].
#[derive(Debug)]
pub struct Grouping<'d> {
    pub(crate) order: Buffer<'d, i64>,
    pub(crate) groups: usize,
}

impl<'d> Grouping<'d> {
    /// `keys` is a vector of integers. Those outside `0..groups` belong to no group.
    pub fn new(device: &'d Device, keys: &View, groups: usize) -> Result<Self> {
        let options = Options { groups: Some(groups), ..Options::default() };
        let info = device.query(Op::Grouping, keys, Axes::ALL, None, &options)?;
        let mut order = Buffer::zeros(device, info.shape.iter().product())?;
        let request = Request::new(Op::Grouping, order.view_mut(), &options);
        device.reduce_many(keys, Axes::ALL, &mut [request])?;
        Ok(Grouping { order, groups })
    }
}
