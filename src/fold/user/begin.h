// Opens a user's fold: gives its text the plain names of docs/folds.md. The host has read the
// text's lists, and defined them again in terms of these files:
//   WF_STATE(FIELD, ARRAY)  as for a built-in fold
//   WF_PARAMS(FIELD)        FIELD(type, name), with at least one field
//   WF_RESULTS(FIELD, ARRAY)  FIELD(position, element type's number, name), and ARRAY with a length
//   WF_MAP_OUTPUTS          if the text has a `map`
// The text follows, and then fold/user/end.h.
#include "fold/begin.h"

#define WF_HAS_OWN_PARAMS
#include "fold/state.h"

typedef struct {
  WF_X x;
  WF_VALUE_TYPE(WF_Y_T) y;
  WF_VALUE_TYPE(WF_Z_T) z;
  wf_i64 index;
} WF_NAME(own_item);

typedef struct {
  WF_PARAMS(WF_DECLARE_FIELD)
} WF_NAME(own_params);

#define WF_DECLARE_RESULT(position, t, name) WF_VALUE_TYPE(t) name;
#define WF_DECLARE_RESULTS(position, t, name, length) WF_VALUE_TYPE(t) name[length];
typedef struct {
  WF_RESULTS(WF_DECLARE_RESULT, WF_DECLARE_RESULTS)
} WF_NAME(own_results);
#undef WF_DECLARE_RESULT
#undef WF_DECLARE_RESULTS

typedef WF_NAME(state) WF_NAME(own_state);

#define state WF_NAME(own_state)
#define item WF_NAME(own_item)
#define params WF_NAME(own_params)
#define results WF_NAME(own_results)

#define wf_element WF_X
#define wf_second WF_VALUE_TYPE(WF_Y_T)
#define wf_third WF_VALUE_TYPE(WF_Z_T)
#define wf_real WF_REAL

#define wf_abs WF_MATH(abs)
#define wf_exp WF_MATH(exp)
#define wf_fma WF_MATH(fma)
#define wf_is_nan WF_MATH(is_nan)
#define wf_log WF_MATH(log)
#define wf_max WF_MATH(max)
#define wf_min WF_MATH(min)
#define wf_sqrt WF_MATH(sqrt)
