use crate::sys;

/// A type that tensors can hold.
///
/// # Safety
/// It must have the size and the bits of its [`DType`], and all zeros must be a value of it.
pub unsafe trait Element: Copy + Default + Send + Sync + 'static {
    /// What the library takes it for.
    const DTYPE: DType;
}

macro_rules! dtypes {
    ($($name:ident: $rust:ty = $code:ident,)*) => {
        /// The type of a tensor's elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($rust), "`")] $name = sys::$code,)*
        }

        impl DType {
            /// Every type.
            pub const ALL: &'static [DType] = &[$(DType::$name),*];

            /// The bytes of one element.
            pub fn size(self) -> usize {
                match self {
                    $(DType::$name => std::mem::size_of::<$rust>(),)*
                }
            }
        }

        $(unsafe impl Element for $rust {
            const DTYPE: DType = DType::$name;
        })*
    };
}

dtypes! {
    Bool: bool = WF_BOOL,
    I8: i8 = WF_I8,
    I16: i16 = WF_I16,
    I32: i32 = WF_I32,
    I64: i64 = WF_I64,
    U8: u8 = WF_U8,
    U16: u16 = WF_U16,
    U32: u32 = WF_U32,
    U64: u64 = WF_U64,
    F16: F16 = WF_F16,
    Bf16: Bf16 = WF_BF16,
    F32: f32 = WF_F32,
    F64: f64 = WF_F64,
    C64: Complex<f32> = WF_C64,
    C128: Complex<f64> = WF_C128,
    E4m3fn: E4m3fn = WF_E4M3FN,
    E5m2: E5m2 = WF_E5M2,
}

impl DType {
    pub(crate) fn from_code(code: sys::wf_dtype) -> Option<DType> {
        DType::ALL.iter().copied().find(|&dtype| dtype as u32 == code)
    }
}

macro_rules! bits {
    ($($(#[$doc:meta])* $name:ident($bits:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub $bits);
    )*};
}

bits! {
    /// The bits of an IEEE half-precision float.
    F16(u16);
    /// The bits of a bfloat16: the upper half of an `f32`.
    Bf16(u16);
    /// The bits of an 8-bit float with no infinities, whose greatest value is 448.
    E4m3fn(u8);
    /// The bits of an 8-bit float: the upper byte of an [`F16`].
    E5m2(u8);
}

/// A complex number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}
