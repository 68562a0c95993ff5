// The one list of folds and operations. CONTRIBUTING.md says how to add to it.
#ifndef WF_OPS_TABLE_LIST_H
#define WF_OPS_TABLE_LIST_H

// X(NAME, file) for each file of src/ops/.
#define WF_BUILT_IN_FOLDS(X)                      \
  X(SUM, sum)                                     \
  X(PRODUCT, product)                             \
  X(EXTREMUM, extremum)                           \
  X(ARG, arg)                                     \
  X(NONZERO, nonzero)                             \
  X(BITWISE, bitwise)                             \
  X(MEAN, mean)                                   \
  X(INTEGER_MEAN, integer_mean)                   \
  X(MOMENTS, moments)                             \
  X(POWER_SUM, power_sum)                         \
  X(NORM, norm)                                   \
  X(LOGSUMEXP, logsumexp)                         \
  X(SOFTMAX_GRADIENT, softmax_gradient)           \
  X(COUNT, count)                                 \
  X(FILL, fill)                                   \
  X(CROSS_ENTROPY, cross_entropy)                 \
  X(ENTROPY, entropy)                             \
  X(KL_DIV, kl_div)                               \
  X(RMS_NORM, rms_norm)                           \
  X(LAYER_NORM, layer_norm)                       \
  X(EXACT_NORMS, exact_norms)                     \
  X(WEIGHTED, weighted)                           \
  X(EXACT_WEIGHTED, exact_weighted)               \
  X(SUM_GRADIENT, sum_gradient)                   \
  X(EXTREMUM_GRADIENT, extremum_gradient)         \
  X(PRODUCT_GRADIENT, product_gradient)           \
  X(WEIGHTED_GRADIENT, weighted_gradient)         \
  X(EXACT_SPREAD_GRADIENT, exact_spread_gradient) \
  X(PARAMETER_GRADIENT, parameter_gradient)

// The same for src/fold/exact/, whose folds are made for each input type as they are needed.
#define WF_EXACT_FOLDS(X) \
  X(EXACT_WIDE, wide) X(EXACT_QUICK, quick) X(EXACT_LARGEST, largest) X(EXACT_LOGSUMEXP, logsumexp)

// What takes the place of a fold in the operations that select. src/ops/select/ has their
// arithmetic.
#define WF_SELECTIONS(X) X(TOP_K, top_k) X(QUANTILE, quantile) X(SAMPLE, sample)

// X(NAME, name) for each value of wf_op, and the WF_DESCRIPTOR that declares it.
#define WF_OPERATIONS(X)                            \
  X(SUM, sum)                                       \
  X(PROD, prod)                                     \
  X(MIN, min)                                       \
  X(MAX, max)                                       \
  X(ABSMIN, absmin)                                 \
  X(ABSMAX, absmax)                                 \
  X(ARGMIN, argmin)                                 \
  X(ARGMAX, argmax)                                 \
  X(ANY, any)                                       \
  X(ALL, all)                                       \
  X(COUNT_NONZERO, count_nonzero)                   \
  X(BITWISE_AND, bitwise_and)                       \
  X(BITWISE_OR, bitwise_or)                         \
  X(BITWISE_XOR, bitwise_xor)                       \
  X(MEAN, mean)                                     \
  X(VAR, var)                                       \
  X(STD, std)                                       \
  X(SUM_SQUARES, sum_squares)                       \
  X(NORM, norm)                                     \
  X(LOGSUMEXP, logsumexp)                           \
  X(SOFTMAX, softmax)                               \
  X(LOG_SOFTMAX, log_softmax)                       \
  X(FOLD, fold)                                     \
  X(SOFTMAX_BACKWARD, softmax_backward)             \
  X(LOG_SOFTMAX_BACKWARD, log_softmax_backward)     \
  X(COUNT, count)                                   \
  X(CROSS_ENTROPY, cross_entropy)                   \
  X(ENTROPY, entropy)                               \
  X(KL_DIV, kl_div)                                 \
  X(CROSS_ENTROPY_BACKWARD, cross_entropy_backward) \
  X(ENTROPY_BACKWARD, entropy_backward)             \
  X(KL_DIV_BACKWARD, kl_div_backward)               \
  X(KL_DIV_BACKWARD_Q, kl_div_backward_q)           \
  X(RMS_NORM, rms_norm)                             \
  X(LAYER_NORM, layer_norm)                         \
  X(NORMALIZE, normalize)                           \
  X(RMS_NORM_BACKWARD, rms_norm_backward)           \
  X(LAYER_NORM_BACKWARD, layer_norm_backward)       \
  X(NORMALIZE_BACKWARD, normalize_backward)         \
  X(TOP_K, top_k)                                   \
  X(MEDIAN, median)                                 \
  X(QUANTILE, quantile)                             \
  X(SAMPLE, sample)                                 \
  X(GROUPING, grouping)                             \
  X(SUM_BACKWARD, sum_backward)                     \
  X(MEAN_BACKWARD, mean_backward)                   \
  X(SUM_SQUARES_BACKWARD, sum_squares_backward)     \
  X(MIN_BACKWARD, min_backward)                     \
  X(MAX_BACKWARD, max_backward)                     \
  X(ABSMIN_BACKWARD, absmin_backward)               \
  X(ABSMAX_BACKWARD, absmax_backward)               \
  X(VAR_BACKWARD, var_backward)                     \
  X(STD_BACKWARD, std_backward)                     \
  X(NORM_BACKWARD, norm_backward)                   \
  X(LOGSUMEXP_BACKWARD, logsumexp_backward)         \
  X(PROD_BACKWARD, prod_backward)                   \
  X(FOLD_MAP, fold_map)

#endif
