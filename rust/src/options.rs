use crate::error::{invalid, Result};
use crate::{sys, zeroed, Complex, Fold, Grouping, State, View};

/// The options of one result. One that its operation does not take is refused.
///
/// Name those that you need, and end with `..Options::default()`, which a later release's new
/// fields rely on. Tensors are broadcast to the input as in NumPy, unless they are per slice.
#[derive(Clone, Debug, Default)]
pub struct Options<'a> {
    /// Booleans: false positions are left out. It is `where` in C and Python.
    pub mask: Option<View<'a>>,
    /// NaNs are left out.
    pub skip_nan: bool,
    /// The same bits on every device, layout and sharding.
    pub exact: bool,
    /// argmin, argmax: the last of equal values.
    pub last: bool,
    /// sum, prod, min, max and the bitwise operations: is folded in once.
    pub initial: Option<Scalar>,
    /// The result of a slice in which no position counts.
    pub empty: Option<Scalar>,
    /// var, std: the divisor is the count less this.
    pub correction: f64,
    /// sum, mean, var, std: how much each position counts. The result is a float.
    pub weights: Option<View<'a>>,
    /// A backward operation gives the gradient of `weights`, in the input's shape.
    pub by_weights: bool,
    /// norm, normalize: 1, 2 (the default) or infinity.
    pub ord: Option<f64>,
    /// The softmaxes, logsumexp and the losses act on `scale * x + bias`. As a tensor it is
    /// broadcast to the input, with length 1 on the reduced axes.
    pub scale: Option<PerSlice<'a>>,
    /// See `scale`. layer_norm adds it to its result.
    pub bias: Option<View<'a>>,
    /// Turns `scale * x` into `softcap * tanh(scale * x / softcap)`; 0 for none.
    pub softcap: f64,
    /// logsumexp and the softmaxes: one more logit, with no output and no scale, cap or bias.
    pub sink: Option<PerSlice<'a>>,
    /// logsumexp and the softmaxes: multiplies `bias`.
    pub bias_scale: Option<PerSlice<'a>>,
    /// cross_entropy: an integer for each slice.
    pub labels: Option<View<'a>>,
    /// cross_entropy: the label whose loss is 0; by default -100.
    pub ignore_index: Option<i64>,
    /// cross_entropy: from 0 to 1.
    pub label_smoothing: f64,
    /// kl_div: the logits of q.
    pub q_logits: Option<View<'a>>,
    /// The gradients of reductions and losses: that of each slice's result.
    pub result_gradient: Option<View<'a>>,
    /// The norms: by default 1e-6 (rms_norm), 1e-5 (layer_norm) or 1e-12.
    pub eps: Option<f64>,
    /// Their backward operations: the forward call's `rstd`, in place of `eps`.
    pub saved_rstd: Option<View<'a>>,
    /// rms_norm, layer_norm: multiplies the result.
    pub weight: Option<View<'a>>,
    /// rms_norm: is added to `weight`.
    pub weight_offset: f64,
    /// rms_norm, layer_norm: is first added to the input. A second output gets that total.
    pub residual: Option<View<'a>>,
    /// A backward operation's incoming gradient, or a fold's second input.
    pub second: Option<View<'a>>,
    /// The gradient of a norm's total, or a fold's third input.
    pub third: Option<View<'a>>,
    /// top_k: how many.
    pub k: Option<usize>,
    /// top_k: the least values, and not the greatest.
    pub smallest: bool,
    /// quantile: from 0 to 1. A vector of them adds a first axis to the output.
    pub q: Option<PerSlice<'a>>,
    /// quantile: what lies between two elements.
    pub method: Method,
    /// sample: any 64-bit integer.
    pub seed: Option<PerSlice<'a>>,
    /// sample: draws of other steps are independent.
    pub step: Option<PerSlice<'a>>,
    /// sample: by default 1; 0 takes the likeliest.
    pub temperature: Option<PerSlice<'a>>,
    /// sample: keeps this many tokens.
    pub top_k: Option<PerSlice<'a>>,
    /// sample: keeps the likeliest tokens, up to this probability.
    pub top_p: Option<PerSlice<'a>>,
    /// sample: keeps the tokens with this share of the first's probability.
    pub min_p: Option<PerSlice<'a>>,
    /// sample: a second output gets the token's log-probability.
    pub return_log_prob: bool,
    /// Gives each position the reduction of all up to it.
    pub scan: bool,
    /// scan: of all before it.
    pub exclusive: bool,
    /// scan: from the end.
    pub reverse: bool,
    /// Cuts the one reduced axis into segments `offsets[i]..offsets[i + 1]`.
    pub offsets: Option<View<'a>>,
    /// Position `i` of the one reduced axis belongs to group `keys[i]`. Needs `groups`.
    pub keys: Option<View<'a>>,
    /// How many groups there are.
    pub groups: Option<usize>,
    /// Stands for `keys` and `groups`.
    pub grouping: Option<&'a Grouping<'a>>,
    /// For a shard: the merged state of the whole, or where a scan goes on from.
    pub state: Option<&'a State<'a>>,
    /// Where the input lies in the whole.
    pub shard: Option<Shard<'a>>,
    /// The fold that [`Op::Fold`](crate::Op::Fold) or [`Op::FoldMap`](crate::Op::FoldMap) runs.
    pub fold: Option<&'a Fold>,
    /// Its parameters, laid out as a C struct of them.
    pub params: &'a [u8],
    #[doc(hidden)]
    pub __later_fields: (),
}

/// The axes to reduce: a number, an array or a slice of them, or [`Axes::ALL`]. Negative ones count
/// from the end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes(Option<Vec<i64>>);

impl Axes {
    /// Every axis.
    pub const ALL: Axes = Axes(None);

    pub(crate) fn bits(&self, rank: usize) -> Result<sys::wf_axes> {
        let mut bits = if self.0.is_none() { sys::WF_ALL_AXES } else { 0 };
        for &axis in self.0.iter().flatten() {
            let from_start = if axis < 0 { axis + rank as i64 } else { axis };
            if !(0..rank.min(sys::WF_MAX_RANK) as i64).contains(&from_start) {
                return invalid(format!("axes holds {axis}, but input has rank {rank}"));
            }
            if bits >> from_start & 1 != 0 {
                return invalid(format!("axes holds axis {from_start} twice"));
            }
            bits |= 1 << from_start;
        }
        Ok(bits)
    }
}

macro_rules! axes_from {
    ($($integer:ty),*) => {$(
        impl From<&[$integer]> for Axes {
            fn from(axes: &[$integer]) -> Axes {
                Axes(Some(axes.iter().map(|&axis| i64::try_from(axis as i128).unwrap_or(i64::MAX)).collect()))
            }
        }

        impl<const N: usize> From<[$integer; N]> for Axes {
            fn from(axes: [$integer; N]) -> Axes {
                axes[..].into()
            }
        }

        impl From<$integer> for Axes {
            fn from(axis: $integer) -> Axes {
                [axis].into()
            }
        }
    )*};
}

axes_from!(i32, isize, usize);

/// One number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Scalar {
    Signed(i64),
    Unsigned(u64),
    Real(f64),
    Complex(Complex<f64>),
}

impl Scalar {
    pub(crate) fn real(self, name: &str) -> Result<f64> {
        match self {
            Scalar::Signed(number) => Ok(number as f64),
            Scalar::Unsigned(number) => Ok(number as f64),
            Scalar::Real(number) => Ok(number),
            Scalar::Complex(_) => invalid(format!("{name} is complex, but must be real")),
        }
    }

    pub(crate) fn raw(number: Option<impl Into<Scalar>>) -> sys::wf_scalar {
        use sys::wf_scalar_value as Value;
        // All 16 bytes are set, whichever member is in use.
        let mut value = Value { c128: [0.0; 2] };
        let dtype = match number.map(Into::into) {
            None => return zeroed(),
            Some(Scalar::Signed(number)) => {
                value.i64 = number;
                sys::WF_I64
            }
            Some(Scalar::Unsigned(number)) => {
                value.u64 = number;
                sys::WF_U64
            }
            Some(Scalar::Real(number)) => {
                value.f64 = number;
                sys::WF_F64
            }
            Some(Scalar::Complex(number)) => {
                value.c128 = [number.re, number.im];
                sys::WF_C128
            }
        };
        sys::wf_scalar { dtype, r#as: value }
    }
}

/// One number for all slices, or a tensor with one for each. Make it with `into()`.
#[derive(Clone, Debug)]
pub enum PerSlice<'a> {
    /// The same for each.
    Number(Scalar),
    /// It has length 1 on the reduced axes, or else is broadcast to the shape without them.
    Tensor(View<'a>),
}

impl<'a> From<View<'a>> for PerSlice<'a> {
    fn from(view: View<'a>) -> Self {
        PerSlice::Tensor(view)
    }
}

macro_rules! numbers_from {
    ($($number:ty => $variant:ident as $wide:ty,)*) => {$(
        impl From<$number> for Scalar {
            fn from(number: $number) -> Scalar {
                Scalar::$variant(number as $wide)
            }
        }

        impl From<$number> for PerSlice<'_> {
            fn from(number: $number) -> Self {
                PerSlice::Number(number.into())
            }
        }
    )*};
}

numbers_from! {
    bool => Signed as i64,
    i32 => Signed as i64,
    i64 => Signed as i64,
    u32 => Unsigned as u64,
    u64 => Unsigned as u64,
    usize => Unsigned as u64,
    f32 => Real as f64,
    f64 => Real as f64,
}

/// What a quantile gives between two elements, as in NumPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
#[allow(missing_docs)]
pub enum Method {
    #[default]
    Linear = sys::WF_LINEAR,
    Lower = sys::WF_LOWER,
    Higher = sys::WF_HIGHER,
    Nearest = sys::WF_NEAREST,
    Midpoint = sys::WF_MIDPOINT,
}

/// Where a shard lies in the whole, with an entry for each axis.
#[derive(Clone, Copy, Debug)]
pub struct Shard<'a> {
    /// The index of its first element.
    pub start: &'a [usize],
    /// The shape of the whole. It is not needed when one axis is reduced.
    pub whole: Option<&'a [usize]>,
}
