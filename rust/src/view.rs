use std::marker::PhantomData;
use std::os::raw::c_void;

use crate::error::{invalid, Result};
use crate::{sys, DType, Element};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// A slice, which is copied for a device that cannot reach it.
    Host,
    /// A buffer of this device.
    Device(*mut sys::wf_device),
    /// The caller vouches for it.
    Raw,
}

/// What a view sees: each of its elements lies within `capacity`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub data: *mut c_void,
    pub place: Place,
    pub capacity: usize,
    pub offset: usize,
    pub dtype: DType,
    pub shape: Vec<i64>,
    pub strides: Vec<i64>,
}

// SAFETY: a layout only describes memory, which the views borrow as references do.
unsafe impl Send for Layout {}
unsafe impl Sync for Layout {}

pub(crate) fn lengths_of(shape: &[usize]) -> Result<Vec<i64>> {
    let lengths = shape.iter().map(|&length| i64::try_from(length));
    lengths
        .collect::<std::result::Result<_, _>>()
        .or_else(|_| invalid(format!("shape {shape:?} is too large")))
}

impl Layout {
    /// All of `capacity` elements, as a vector.
    pub fn flat(data: *const c_void, place: Place, capacity: usize, dtype: DType) -> Layout {
        let (shape, strides) = (vec![capacity as i64], vec![1]);
        Layout { data: data as *mut c_void, place, capacity, offset: 0, dtype, shape, strides }
    }

    pub fn dense(self, shape: &[usize]) -> Result<Layout> {
        let (mut strides, mut volume) = (vec![0; shape.len()], 1usize);
        for (stride, &length) in strides.iter_mut().zip(shape).rev() {
            *stride = isize::try_from(volume).unwrap_or(0);
            volume = volume.saturating_mul(length);
        }
        if volume != self.capacity {
            let capacity = self.capacity;
            return invalid(format!(
                "shape {shape:?} does not have the data's {capacity} elements"
            ));
        }
        self.strided(shape, &strides, 0)
    }

    pub fn strided(self, shape: &[usize], strides: &[isize], offset: usize) -> Result<Layout> {
        if shape.len() != strides.len() {
            return invalid(format!("shape {shape:?} and strides {strides:?} differ in rank"));
        }
        let (mut first, mut last) = (offset as i128, offset as i128);
        for (&length, &stride) in shape.iter().zip(strides) {
            let reach = (length as i128 - 1).saturating_mul(stride as i128);
            first = first.saturating_add(reach.min(0));
            last = last.saturating_add(reach.max(0));
        }
        let is_empty = shape.contains(&0);
        if !is_empty && (first < 0 || last >= self.capacity as i128) {
            return invalid(format!(
                "shape {shape:?} with strides {strides:?} from {offset} reaches elements {first} to {last}, but the data has {}",
                self.capacity
            ));
        }
        let strides = strides.iter().map(|&stride| stride as i64).collect();
        let offset = if is_empty { 0 } else { offset };
        Ok(Layout { shape: lengths_of(shape)?, strides, offset, ..self })
    }

    /// Refuses memory whose extent is not known.
    fn bounded(self) -> Result<Layout> {
        if self.place == Place::Raw {
            return invalid("a view of raw memory keeps the shape that it was made with");
        }
        Ok(self)
    }

    fn reinterpret(self, dtype: DType) -> Result<Layout> {
        // Only two of a byte's values are a bool, and a complex number is aligned as its parts.
        let is_plain = |dtype| ![DType::Bool, DType::C64, DType::C128].contains(&dtype);
        if dtype.size() == self.dtype.size() && is_plain(dtype) && is_plain(self.dtype) {
            return Ok(Layout { dtype, ..self });
        }
        invalid(format!(
            "{:?} cannot be read as {dtype:?}: both must be real numbers of one size",
            self.dtype
        ))
    }

    fn raw(
        data: *const c_void,
        offset: usize,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Layout> {
        // Strides may lead below a pointer.
        let middle = usize::MAX / 2;
        let layout =
            Layout::flat(data, Place::Raw, usize::MAX, dtype).strided(shape, strides, middle)?;
        Ok(Layout { offset, ..layout })
    }
}

/// A tensor that a call reads: borrowed elements with a type, a shape and strides.
#[derive(Clone, Debug)]
pub struct View<'a>(pub(crate) Layout, pub(crate) PhantomData<&'a [u8]>);

/// A tensor that a call writes.
#[derive(Debug)]
pub struct ViewMut<'a>(pub(crate) Layout, pub(crate) PhantomData<&'a mut [u8]>);

macro_rules! constructors {
    ($view:ident, $slice:ty, $address:ident, $pointer:ty) => {
        impl<'a, T: Element> From<$slice> for $view<'a> {
            /// A vector of all the elements.
            fn from(data: $slice) -> Self {
                let (capacity, address) = (data.len(), data.$address() as *const c_void);
                $view(Layout::flat(address, Place::Host, capacity, T::DTYPE), PhantomData)
            }
        }

        impl<'a> $view<'a> {
            /// All of `data` in row-major order.
            pub fn new<T: Element>(data: $slice, shape: &[usize]) -> Result<Self> {
                Self::from(data).reshape(shape)
            }

            /// Element `[i, j, ...]` is `data[offset + i * strides[0] + j * strides[1] + ...]`.
            /// Strides may be 0 or negative.
            pub fn strided<T: Element>(
                data: $slice,
                shape: &[usize],
                strides: &[isize],
                offset: usize,
            ) -> Result<Self> {
                Self::from(data).restride(shape, strides, offset)
            }

            /// As [`new`](Self::new), over the whole slice or buffer that this one views.
            pub fn reshape(self, shape: &[usize]) -> Result<Self> {
                Ok($view(self.0.bounded()?.dense(shape)?, PhantomData))
            }

            /// As [`strided`](Self::strided), over the whole slice or buffer that this one views.
            pub fn restride(
                self,
                shape: &[usize],
                strides: &[isize],
                offset: usize,
            ) -> Result<Self> {
                Ok($view(self.0.bounded()?.strided(shape, strides, offset)?, PhantomData))
            }

            /// The same bits as another type of their size, such as `u16` as [`DType::F16`].
            pub fn reinterpret(self, dtype: DType) -> Result<Self> {
                Ok($view(self.0.reinterpret(dtype)?, PhantomData))
            }

            /// The caller's own memory on a device: a pointer, a `cl_mem` or an `id<MTLBuffer>`.
            /// `offset` and `strides` count elements.
            ///
            /// # Safety
            /// Every element must be valid on each device that the view is given to, for `'a` and
            /// until that work is done, and be borrowed for that time as a reference would be.
            pub unsafe fn from_raw(
                data: $pointer,
                offset: usize,
                dtype: DType,
                shape: &[usize],
                strides: &[isize],
            ) -> Result<Self> {
                Ok($view(Layout::raw(data, offset, dtype, shape, strides)?, PhantomData))
            }

            /// The type of the elements.
            pub fn dtype(&self) -> DType {
                self.0.dtype
            }

            /// The length of each axis.
            pub fn shape(&self) -> Vec<usize> {
                self.0.shape.iter().map(|&length| length as usize).collect()
            }
        }
    };
}

constructors!(View, &'a [T], as_ptr, *const c_void);
constructors!(ViewMut, &'a mut [T], as_mut_ptr, *mut c_void);
