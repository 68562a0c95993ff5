//! The declarations of `warpfold.h`, which documents them.
//!
//! These reach what the safe interface leaves out, such as a caller's thread pool or allocator.
//! All zeros is a valid value of every struct, and means the defaults.
#![allow(non_camel_case_types, missing_docs)]

use std::os::raw::{c_char, c_int, c_uint, c_void};

pub const WF_VERSION_MAJOR: c_int = 1;
pub const WF_VERSION_MINOR: c_int = 1;
pub const WF_VERSION_PATCH: c_int = 0;
pub const WF_MAX_RANK: usize = 64;
pub const WF_MAX_ELEMENTS: i64 = 1 << 44;
pub const WF_ALL_AXES: wf_axes = 0xffff_ffff_ffff_ffff;
pub const WF_MAX_RESULTS: usize = 64;
pub const WF_MAX_FOLD_OUTPUTS: usize = 8;
pub const WF_STATE_HEADER_BYTES: usize = 1024;

pub type wf_axes = u64;
pub type wf_dtypes = u64;

pub type wf_status = c_uint;
pub const WF_OK: wf_status = 0;
pub const WF_INVALID: wf_status = 1;
pub const WF_UNSUPPORTED: wf_status = 2;
pub const WF_UNAVAILABLE: wf_status = 3;
pub const WF_OUT_OF_MEMORY: wf_status = 4;
pub const WF_DEVICE_FAULT: wf_status = 5;
pub const WF_COMPILE_ERROR: wf_status = 6;
pub const WF_INTERRUPTED: wf_status = 7;

pub type wf_dtype = c_uint;
pub const WF_NO_DTYPE: wf_dtype = 0;
pub const WF_BOOL: wf_dtype = 1;
pub const WF_I8: wf_dtype = 2;
pub const WF_I16: wf_dtype = 3;
pub const WF_I32: wf_dtype = 4;
pub const WF_I64: wf_dtype = 5;
pub const WF_U8: wf_dtype = 6;
pub const WF_U16: wf_dtype = 7;
pub const WF_U32: wf_dtype = 8;
pub const WF_U64: wf_dtype = 9;
pub const WF_F16: wf_dtype = 10;
pub const WF_BF16: wf_dtype = 11;
pub const WF_F32: wf_dtype = 12;
pub const WF_F64: wf_dtype = 13;
pub const WF_C64: wf_dtype = 14;
pub const WF_C128: wf_dtype = 15;
pub const WF_E4M3FN: wf_dtype = 16;
pub const WF_E5M2: wf_dtype = 17;

pub type wf_dtype_kind = c_uint;
pub const WF_KIND_BOOL: wf_dtype_kind = 1;
pub const WF_KIND_SIGNED: wf_dtype_kind = 2;
pub const WF_KIND_UNSIGNED: wf_dtype_kind = 3;
pub const WF_KIND_FLOAT: wf_dtype_kind = 4;
pub const WF_KIND_COMPLEX: wf_dtype_kind = 5;

pub type wf_op = c_uint;
pub const WF_NO_OP: wf_op = 0;
pub const WF_SUM: wf_op = 1;
pub const WF_PROD: wf_op = 2;
pub const WF_MIN: wf_op = 3;
pub const WF_MAX: wf_op = 4;
pub const WF_ABSMIN: wf_op = 5;
pub const WF_ABSMAX: wf_op = 6;
pub const WF_ARGMIN: wf_op = 7;
pub const WF_ARGMAX: wf_op = 8;
pub const WF_ANY: wf_op = 9;
pub const WF_ALL: wf_op = 10;
pub const WF_COUNT_NONZERO: wf_op = 11;
pub const WF_BITWISE_AND: wf_op = 12;
pub const WF_BITWISE_OR: wf_op = 13;
pub const WF_BITWISE_XOR: wf_op = 14;
pub const WF_MEAN: wf_op = 15;
pub const WF_VAR: wf_op = 16;
pub const WF_STD: wf_op = 17;
pub const WF_SUM_SQUARES: wf_op = 18;
pub const WF_NORM: wf_op = 19;
pub const WF_LOGSUMEXP: wf_op = 20;
pub const WF_SOFTMAX: wf_op = 21;
pub const WF_LOG_SOFTMAX: wf_op = 22;
pub const WF_FOLD: wf_op = 23;
pub const WF_SOFTMAX_BACKWARD: wf_op = 24;
pub const WF_LOG_SOFTMAX_BACKWARD: wf_op = 25;
pub const WF_COUNT: wf_op = 26;
pub const WF_CROSS_ENTROPY: wf_op = 27;
pub const WF_ENTROPY: wf_op = 28;
pub const WF_KL_DIV: wf_op = 29;
pub const WF_CROSS_ENTROPY_BACKWARD: wf_op = 30;
pub const WF_ENTROPY_BACKWARD: wf_op = 31;
pub const WF_KL_DIV_BACKWARD: wf_op = 32;
pub const WF_KL_DIV_BACKWARD_Q: wf_op = 33;
pub const WF_RMS_NORM: wf_op = 34;
pub const WF_LAYER_NORM: wf_op = 35;
pub const WF_NORMALIZE: wf_op = 36;
pub const WF_RMS_NORM_BACKWARD: wf_op = 37;
pub const WF_LAYER_NORM_BACKWARD: wf_op = 38;
pub const WF_NORMALIZE_BACKWARD: wf_op = 39;
pub const WF_TOP_K: wf_op = 40;
pub const WF_MEDIAN: wf_op = 41;
pub const WF_QUANTILE: wf_op = 42;
pub const WF_SAMPLE: wf_op = 43;
pub const WF_GROUPING: wf_op = 44;
pub const WF_SUM_BACKWARD: wf_op = 45;
pub const WF_MEAN_BACKWARD: wf_op = 46;
pub const WF_SUM_SQUARES_BACKWARD: wf_op = 47;
pub const WF_MIN_BACKWARD: wf_op = 48;
pub const WF_MAX_BACKWARD: wf_op = 49;
pub const WF_ABSMIN_BACKWARD: wf_op = 50;
pub const WF_ABSMAX_BACKWARD: wf_op = 51;
pub const WF_VAR_BACKWARD: wf_op = 52;
pub const WF_STD_BACKWARD: wf_op = 53;
pub const WF_NORM_BACKWARD: wf_op = 54;
pub const WF_LOGSUMEXP_BACKWARD: wf_op = 55;
pub const WF_PROD_BACKWARD: wf_op = 56;
pub const WF_FOLD_MAP: wf_op = 57;

pub type wf_quantile_method = c_uint;
pub const WF_LINEAR: wf_quantile_method = 0;
pub const WF_LOWER: wf_quantile_method = 1;
pub const WF_HIGHER: wf_quantile_method = 2;
pub const WF_NEAREST: wf_quantile_method = 3;
pub const WF_MIDPOINT: wf_quantile_method = 4;

pub type wf_op_job = c_uint;
pub const WF_REDUCES: wf_op_job = 1;
pub const WF_MAPS: wf_op_job = 2;
pub const WF_SELECTS: wf_op_job = 3;
pub const WF_SORTS: wf_op_job = 4;

pub type wf_result_kind = c_uint;
pub const WF_RESULT_ELEMENT: wf_result_kind = 1;
pub const WF_RESULT_TOTAL: wf_result_kind = 2;
pub const WF_RESULT_FLOAT: wf_result_kind = 3;
pub const WF_RESULT_INDEX: wf_result_kind = 4;
pub const WF_RESULT_COUNT: wf_result_kind = 5;
pub const WF_RESULT_TRUTH: wf_result_kind = 6;

pub type wf_option_kind = c_uint;
pub const WF_OPTION_FLAG: wf_option_kind = 1;
pub const WF_OPTION_REAL: wf_option_kind = 2;
pub const WF_OPTION_SCALAR: wf_option_kind = 3;
pub const WF_OPTION_PER_ELEMENT: wf_option_kind = 4;
pub const WF_OPTION_PER_SLICE: wf_option_kind = 5;
pub const WF_OPTION_VECTOR: wf_option_kind = 6;
pub const WF_OPTION_POINTER: wf_option_kind = 7;
pub const WF_OPTION_CHOICE: wf_option_kind = 8;
pub const WF_OPTION_STATISTIC: wf_option_kind = 9;
pub const WF_OPTION_GRADIENT: wf_option_kind = 10;

#[repr(C)]
pub struct wf_device {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct wf_plan {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct wf_fold {
    _opaque: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union wf_scalar_value {
    pub i64: i64,
    pub u64: u64,
    pub f64: f64,
    pub c128: [f64; 2],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_dtype_info {
    pub size: usize,
    pub name: *const c_char,
    pub long_name: *const c_char,
    pub kind: wf_dtype_kind,
    pub bytes: i32,
    pub dlpack_code: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_tensor {
    pub data: *mut c_void,
    pub byte_offset: u64,
    pub dtype: wf_dtype,
    pub rank: i32,
    pub shape: *const i64,
    pub strides: *const i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_scalar {
    pub dtype: wf_dtype,
    pub r#as: wf_scalar_value,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_device_info {
    pub size: usize,
    pub name: [c_char; 32],
    pub description: [c_char; 160],
    pub caveat: [c_char; 160],
    pub memory_bytes: u64,
    pub processors: i32,
    pub has_f64: bool,
    pub uses_host_memory: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_shard {
    pub start: *const i64,
    pub whole: *const i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_options {
    pub size: usize,
    pub r#where: *const wf_tensor,
    pub skip_nan: bool,
    pub exact: bool,
    pub last: bool,
    pub initial: wf_scalar,
    pub correction: f64,
    pub ord: f64,
    pub scale: f64,
    pub scales: *const wf_tensor,
    pub bias: *const wf_tensor,
    pub state: *const wf_state,
    pub offsets: *const wf_tensor,
    pub fold: *const wf_fold,
    pub params: *const c_void,
    pub second: *const wf_tensor,
    pub third: *const wf_tensor,
    pub empty: wf_scalar,
    pub softcap: f64,
    pub label_smoothing: f64,
    pub ignore_index: wf_scalar,
    pub q_logits: *const wf_tensor,
    pub labels: *const wf_tensor,
    pub result_gradient: *const wf_tensor,
    pub shard: *const wf_shard,
    pub eps: wf_scalar,
    pub weight_offset: f64,
    pub weight: *const wf_tensor,
    pub residual: *const wf_tensor,
    pub scan: bool,
    pub exclusive: bool,
    pub reverse: bool,
    pub return_log_prob: bool,
    pub smallest: bool,
    pub k: wf_scalar,
    pub method: wf_quantile_method,
    pub q: wf_scalar,
    pub qs: *const wf_tensor,
    pub temperature: wf_scalar,
    pub top_k: wf_scalar,
    pub top_p: wf_scalar,
    pub min_p: wf_scalar,
    pub seed: wf_scalar,
    pub step: wf_scalar,
    pub temperatures: *const wf_tensor,
    pub top_ks: *const wf_tensor,
    pub top_ps: *const wf_tensor,
    pub min_ps: *const wf_tensor,
    pub seeds: *const wf_tensor,
    pub steps: *const wf_tensor,
    pub keys: *const wf_tensor,
    pub grouping: *const wf_tensor,
    pub groups: wf_scalar,
    pub sink: wf_scalar,
    pub bias_scale: wf_scalar,
    pub sinks: *const wf_tensor,
    pub bias_scales: *const wf_tensor,
    pub weights: *const wf_tensor,
    pub rstd: *const wf_tensor,
    pub mean: *const wf_tensor,
    pub weight_gradient: *const wf_tensor,
    pub bias_gradient: *const wf_tensor,
    pub saved_rstd: *const wf_tensor,
    pub by_weights: bool,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_result {
    pub op: wf_op,
    pub output: *const wf_tensor,
    pub options: *const wf_options,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_op_info {
    pub size: usize,
    pub name: *const c_char,
    pub summary: *const c_char,
    pub job: wf_op_job,
    pub result: wf_result_kind,
    pub input_dtypes: wf_dtypes,
    pub options: u64,
    pub required_options: u64,
    pub overwrites: u64,
    pub in_place: bool,
    pub last_axis: bool,
    pub backward: wf_op,
    pub forward: wf_op,
    pub state_op: wf_op,
    pub second_output: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_option_info {
    pub size: usize,
    pub name: *const c_char,
    pub summary: *const c_char,
    pub offset: usize,
    pub dtypes: wf_dtypes,
    pub kind: wf_option_kind,
    pub skips_reduced_axes: bool,
    pub choices: *const *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_allocator {
    pub context: *mut c_void,
    pub allocate: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            bytes: usize,
            stream: *mut c_void,
        ) -> *mut c_void,
    >,
    pub release:
        Option<unsafe extern "C" fn(context: *mut c_void, data: *mut c_void, stream: *mut c_void)>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_host_allocator {
    pub context: *mut c_void,
    pub allocate: Option<unsafe extern "C" fn(context: *mut c_void, bytes: usize) -> *mut c_void>,
    pub release:
        Option<unsafe extern "C" fn(context: *mut c_void, data: *mut c_void, bytes: usize)>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_executor {
    pub context: *mut c_void,
    pub threads: i32,
    pub run: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            task: Option<unsafe extern "C" fn(argument: *mut c_void, index: i32)>,
            argument: *mut c_void,
            count: i32,
        ),
    >,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_launch {
    pub size: usize,
    pub stream: *mut c_void,
    pub encoder: *mut c_void,
    pub workspace: *mut c_void,
    pub workspace_offset: u64,
    pub workspace_bytes: usize,
    pub allocator: *const wf_allocator,
    pub executor: *const wf_executor,
    pub threads: i32,
    pub interrupted: Option<unsafe extern "C" fn(context: *mut c_void) -> bool>,
    pub interrupt_context: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_result_info {
    pub size: usize,
    pub dtype: wf_dtype,
    pub rank: i32,
    pub shape: [i64; WF_MAX_RANK],
    pub identity: wf_scalar,
    pub state_bytes: usize,
    pub payload_bytes: u64,
    pub output_count: i32,
    pub output_dtypes: [wf_dtype; WF_MAX_FOLD_OUTPUTS],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_constant {
    pub name: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_fold_source {
    pub size: usize,
    pub name: *const c_char,
    pub text: *const c_char,
    pub constants: *const wf_constant,
    pub constant_count: i32,
    pub inputs: i32,
    pub precompiled: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct wf_state {
    pub header: [u8; WF_STATE_HEADER_BYTES],
    pub payload: *mut c_void,
    pub payload_offset: u64,
    pub payload_bytes: u64,
}

extern "C" {
    pub fn wf_version() -> *const c_char;
    pub fn wf_last_error() -> *const c_char;
    pub fn wf_status_name(status: wf_status) -> *const c_char;
    pub fn wf_set_last_error(status: wf_status, message: *const c_char) -> wf_status;
    pub fn wf_dtype_name(dtype: wf_dtype) -> *const c_char;
    pub fn wf_dtype_size(dtype: wf_dtype) -> usize;
    pub fn wf_dtype_from_name(name: *const c_char) -> wf_dtype;
    pub fn wf_dtype_describe(dtype: wf_dtype, info: *mut wf_dtype_info) -> wf_status;
    pub fn wf_device_open(name: *const c_char, device: *mut *mut wf_device) -> wf_status;
    pub fn wf_device_wrap_cuda(context: *mut c_void, device: *mut *mut wf_device) -> wf_status;
    pub fn wf_device_wrap_opencl(
        context: *mut c_void,
        device_id: *mut c_void,
        device: *mut *mut wf_device,
    ) -> wf_status;
    pub fn wf_device_wrap_metal(
        metal_device: *mut c_void,
        device: *mut *mut wf_device,
    ) -> wf_status;
    pub fn wf_device_close(device: *mut wf_device);
    pub fn wf_device_describe(device: *const wf_device, info: *mut wf_device_info) -> wf_status;
    pub fn wf_device_count() -> c_int;
    pub fn wf_device_at(index: c_int, info: *mut wf_device_info) -> wf_status;
    pub fn wf_device_allocate(
        device: *mut wf_device,
        bytes: usize,
        data: *mut *mut c_void,
    ) -> wf_status;
    pub fn wf_device_free(device: *mut wf_device, data: *mut c_void);
    pub fn wf_device_write(
        device: *mut wf_device,
        data: *mut c_void,
        byte_offset: u64,
        from: *const c_void,
        bytes: usize,
    ) -> wf_status;
    pub fn wf_device_read(
        device: *mut wf_device,
        data: *mut c_void,
        byte_offset: u64,
        to: *mut c_void,
        bytes: usize,
    ) -> wf_status;
    pub fn wf_device_wait(device: *mut wf_device, stream: *mut c_void) -> wf_status;
    pub fn wf_op_name(op: wf_op) -> *const c_char;
    pub fn wf_op_from_name(name: *const c_char) -> wf_op;
    pub fn wf_op_describe(op: wf_op, info: *mut wf_op_info) -> wf_status;
    pub fn wf_op_result_dtype(op: wf_op, input: wf_dtype) -> wf_dtype;
    pub fn wf_op_result_dtypes(op: wf_op, input: wf_dtype) -> wf_dtypes;
    pub fn wf_option_count() -> c_int;
    pub fn wf_option_at(index: c_int, info: *mut wf_option_info) -> wf_status;
    pub fn wf_set_host_allocator(allocator: *const wf_host_allocator) -> wf_status;
    #[link_name = "wf_reduce_v2"]
    pub fn wf_reduce(
        device: *mut wf_device,
        op: wf_op,
        input: *const wf_tensor,
        axes: wf_axes,
        output: *const wf_tensor,
        options: *const wf_options,
        launch: *const wf_launch,
    ) -> wf_status;
    #[link_name = "wf_reduce_many_v2"]
    pub fn wf_reduce_many(
        device: *mut wf_device,
        input: *const wf_tensor,
        axes: wf_axes,
        results: *const wf_result,
        count: c_int,
        launch: *const wf_launch,
    ) -> wf_status;
    #[link_name = "wf_query_v2"]
    pub fn wf_query(
        device: *const wf_device,
        op: wf_op,
        input: *const wf_tensor,
        axes: wf_axes,
        dtype: wf_dtype,
        options: *const wf_options,
        info: *mut wf_result_info,
    ) -> wf_status;
    #[link_name = "wf_plan_create_v2"]
    pub fn wf_plan_create(
        device: *mut wf_device,
        input: *const wf_tensor,
        axes: wf_axes,
        results: *const wf_result,
        count: c_int,
        plan: *mut *mut wf_plan,
    ) -> wf_status;
    pub fn wf_plan_workspace_size(plan: *const wf_plan) -> usize;
    #[link_name = "wf_plan_run_v2"]
    pub fn wf_plan_run(
        plan: *const wf_plan,
        input: *const wf_tensor,
        results: *const wf_result,
        launch: *const wf_launch,
    ) -> wf_status;
    pub fn wf_plan_describe(plan: *const wf_plan) -> *const c_char;
    pub fn wf_plan_destroy(plan: *mut wf_plan);
    pub fn wf_fold_create(source: *const wf_fold_source, fold: *mut *mut wf_fold) -> wf_status;
    pub fn wf_fold_destroy(fold: *mut wf_fold);
    pub fn wf_fold_cpu_source(
        fold: *const wf_fold,
        name: *const c_char,
        dtypes: *const wf_dtype,
        count: c_int,
        source: *mut *mut c_char,
    ) -> wf_status;
    pub fn wf_fold_result_name(fold: *const wf_fold, index: c_int) -> *const c_char;
    pub fn wf_fold_parameter(
        fold: *const wf_fold,
        index: c_int,
        dtype: *mut wf_dtype,
        offset: *mut usize,
    ) -> *const c_char;
    pub fn wf_fold_op(fold: *const wf_fold) -> wf_op;
    pub fn wf_fold_result_length(fold: *const wf_fold, index: c_int) -> c_int;
    #[link_name = "wf_partial_v2"]
    pub fn wf_partial(
        device: *mut wf_device,
        op: wf_op,
        input: *const wf_tensor,
        axes: wf_axes,
        dtype: wf_dtype,
        options: *const wf_options,
        shard: *const wf_shard,
        state: *mut wf_state,
        launch: *const wf_launch,
    ) -> wf_status;
    #[link_name = "wf_merge_v2"]
    pub fn wf_merge(
        device: *mut wf_device,
        states: *const wf_state,
        count: c_int,
        options: *const wf_options,
        merged: *mut wf_state,
        launch: *const wf_launch,
    ) -> wf_status;
    #[link_name = "wf_finish_v2"]
    pub fn wf_finish(
        device: *mut wf_device,
        state: *const wf_state,
        options: *const wf_options,
        output: *const wf_tensor,
        launch: *const wf_launch,
    ) -> wf_status;
    pub fn wf_state_invalidate(state: *mut wf_state, reason: *const c_char);
    pub fn wf_state_query(
        state: *const wf_state,
        op: *mut wf_op,
        info: *mut wf_result_info,
    ) -> wf_status;
    pub fn wf_state_saved_size(state: *const wf_state) -> usize;
    pub fn wf_state_save(state: *const wf_state, bytes: *mut c_void, size: usize) -> wf_status;
    pub fn wf_state_load(bytes: *const c_void, size: usize, state: *mut wf_state) -> wf_status;
}
