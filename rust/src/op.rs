use crate::error::Result;
use crate::{sys, Array, Axes, Device, Element, Options, View};

macro_rules! operations {
    ($(#[$doc:meta] $name:ident = $code:ident $(=> $method:ident)?,)*) => {
        /// What to compute.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u32)]
        pub enum Op {
            $(#[$doc] $name = sys::$code,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &'static [Op] = &[$(Op::$name),*];
        }

        /// Each of these is [`compute`](Self::compute) for one operation.
        impl Device {$($(
            #[$doc]
            pub fn $method<T: Element>(
                &self,
                input: &View,
                axes: impl Into<Axes>,
                options: &Options,
            ) -> Result<Array<T>> {
                self.compute(Op::$name, input, axes, options)
            }
        )?)*}
    };
}

operations! {
    /// The sum.
    Sum = WF_SUM => sum,
    /// The product.
    Prod = WF_PROD => prod,
    /// The least value.
    Min = WF_MIN => min,
    /// The greatest value.
    Max = WF_MAX => max,
    /// The least magnitude.
    Absmin = WF_ABSMIN => absmin,
    /// The greatest magnitude.
    Absmax = WF_ABSMAX => absmax,
    /// The index of the least value.
    Argmin = WF_ARGMIN => argmin,
    /// The index of the greatest value.
    Argmax = WF_ARGMAX => argmax,
    /// Whether any value is not zero.
    Any = WF_ANY => any,
    /// Whether no value is zero.
    All = WF_ALL => all,
    /// How many values are not zero.
    CountNonzero = WF_COUNT_NONZERO => count_nonzero,
    /// The bits that all values have.
    BitwiseAnd = WF_BITWISE_AND => bitwise_and,
    /// The bits that any value has.
    BitwiseOr = WF_BITWISE_OR => bitwise_or,
    /// The bits that an odd number of values have.
    BitwiseXor = WF_BITWISE_XOR => bitwise_xor,
    /// The mean.
    Mean = WF_MEAN => mean,
    /// The variance.
    Var = WF_VAR => var,
    /// The standard deviation.
    Std = WF_STD => std,
    /// The sum of squared magnitudes.
    SumSquares = WF_SUM_SQUARES => sum_squares,
    /// The vector norm.
    Norm = WF_NORM => norm,
    /// The logarithm of the sum of exponentials.
    Logsumexp = WF_LOGSUMEXP => logsumexp,
    /// Exponentials, scaled to add up to 1.
    Softmax = WF_SOFTMAX => softmax,
    /// The logarithm of softmax.
    LogSoftmax = WF_LOG_SOFTMAX => log_softmax,
    /// A fold of your own.
    Fold = WF_FOLD => fold,
    /// The gradient of softmax, from its result and that one's gradient.
    SoftmaxBackward = WF_SOFTMAX_BACKWARD => softmax_backward,
    /// The gradient of log_softmax, from its result and that one's gradient.
    LogSoftmaxBackward = WF_LOG_SOFTMAX_BACKWARD => log_softmax_backward,
    /// How many positions are not left out.
    Count = WF_COUNT => count,
    /// Minus the log-probability of a label.
    CrossEntropy = WF_CROSS_ENTROPY => cross_entropy,
    /// The entropy of the softmax.
    Entropy = WF_ENTROPY => entropy,
    /// The divergence KL(p || q) of two softmaxes.
    KlDiv = WF_KL_DIV => kl_div,
    /// The gradient of cross_entropy.
    CrossEntropyBackward = WF_CROSS_ENTROPY_BACKWARD => cross_entropy_backward,
    /// The gradient of entropy.
    EntropyBackward = WF_ENTROPY_BACKWARD => entropy_backward,
    /// The gradient of kl_div by the logits of p.
    KlDivBackward = WF_KL_DIV_BACKWARD => kl_div_backward,
    /// The gradient of kl_div by the logits of q.
    KlDivBackwardQ = WF_KL_DIV_BACKWARD_Q => kl_div_backward_q,
    /// Each element over the root mean square, times a weight.
    RmsNorm = WF_RMS_NORM => rms_norm,
    /// Each element less the mean, over the standard deviation, with a weight and a bias.
    LayerNorm = WF_LAYER_NORM => layer_norm,
    /// Each element over the vector norm.
    Normalize = WF_NORMALIZE => normalize,
    /// The gradient of rms_norm's input.
    RmsNormBackward = WF_RMS_NORM_BACKWARD => rms_norm_backward,
    /// The gradient of layer_norm's input.
    LayerNormBackward = WF_LAYER_NORM_BACKWARD => layer_norm_backward,
    /// The gradient of normalize.
    NormalizeBackward = WF_NORMALIZE_BACKWARD => normalize_backward,
    /// The k greatest values, best first, and their indices.
    TopK = WF_TOP_K,
    /// The middle value, or the mean of the middle two.
    Median = WF_MEDIAN => median,
    /// The value below which a share q of the others lies.
    Quantile = WF_QUANTILE => quantile,
    /// An index drawn from the softmax, the same on every device.
    Sample = WF_SAMPLE => sample,
    /// Keys sorted once, for many calls that take them as their grouping.
    Grouping = WF_GROUPING,
    /// The gradient of sum.
    SumBackward = WF_SUM_BACKWARD => sum_backward,
    /// The gradient of mean.
    MeanBackward = WF_MEAN_BACKWARD => mean_backward,
    /// The gradient of sum_squares.
    SumSquaresBackward = WF_SUM_SQUARES_BACKWARD => sum_squares_backward,
    /// The gradient of min.
    MinBackward = WF_MIN_BACKWARD => min_backward,
    /// The gradient of max.
    MaxBackward = WF_MAX_BACKWARD => max_backward,
    /// The gradient of absmin.
    AbsminBackward = WF_ABSMIN_BACKWARD => absmin_backward,
    /// The gradient of absmax.
    AbsmaxBackward = WF_ABSMAX_BACKWARD => absmax_backward,
    /// The gradient of var.
    VarBackward = WF_VAR_BACKWARD => var_backward,
    /// The gradient of std.
    StdBackward = WF_STD_BACKWARD => std_backward,
    /// The gradient of norm.
    NormBackward = WF_NORM_BACKWARD => norm_backward,
    /// The gradient of logsumexp.
    LogsumexpBackward = WF_LOGSUMEXP_BACKWARD => logsumexp_backward,
    /// The gradient of prod.
    ProdBackward = WF_PROD_BACKWARD => prod_backward,
    /// A fold of your own that has a `map`.
    FoldMap = WF_FOLD_MAP => fold_map,
}
