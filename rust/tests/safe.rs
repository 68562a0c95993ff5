//! The safe interface, on the CPU or on the device that WARPFOLD_TEST_DEVICE names.
use warpfold::*;

const X: [f32; 6] = [1.0, 2.0, 3.0, 6.0, 5.0, 4.0];

fn device() -> Device {
    Device::open(&std::env::var("WARPFOLD_TEST_DEVICE").unwrap_or_else(|_| "cpu".into())).unwrap()
}

fn matrix() -> View<'static> {
    View::new(&X, &[2, 3]).unwrap()
}

fn none() -> Options<'static> {
    Options::default()
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f32]) {
    assert!(
        got.len() == wanted.len() && got.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-5),
        "{got:?}"
    );
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(words), "{error}");
}

#[test]
fn the_lists_are_the_librarys() {
    let named = |code| unsafe { !sys::wf_op_name(code).is_null() };
    assert!(Op::ALL.iter().map(|&op| op as u32).eq((1..).take_while(|&code| named(code))));
    let sizes = (1..).map(|code| unsafe { sys::wf_dtype_size(code) }).take_while(|&size| size > 0);
    assert!(DType::ALL.iter().map(|dtype| dtype.size()).eq(sizes));
    assert_eq!(version(), env!("CARGO_PKG_VERSION"));
    assert_eq!(Device::list()[0].as_ref().unwrap().name, "cpu");
}

#[test]
fn reductions() -> Result<()> {
    let (device, x) = (device(), matrix());
    assert_eq!(device.sum::<f32>(&x, 0, &none())?, Array { data: vec![7.0; 3], shape: vec![3] });
    assert_eq!(device.prod::<f32>(&x, Axes::ALL, &none())?.data, [720.0]);
    assert_eq!(device.argmax::<i32>(&x, [0, 1], &none())?.data, [3]);
    assert_eq!(device.var::<f32>(&x, -1, &Options { correction: 1.0, ..none() })?.data, [1.0; 2]);
    assert_eq!(device.norm::<f32>(&x, 1, &Options { ord: Some(1.0), ..none() })?.data, [6.0, 15.0]);
    let mask = Some(View::new(&[false, true], &[2, 1])?);
    let options = Options { mask, initial: Some(2.into()), empty: Some((-1).into()), ..none() };
    assert_eq!(device.min::<f32>(&x, 1, &options)?.data, [-1.0, 2.0]);
    assert_eq!(device.any::<bool>(&[0u8, 4][..].into(), 0, &none())?.data, [true]);
    let halves = View::from(&[0x3c00u16, 0x4000][..]).reinterpret(DType::F16)?;
    assert_eq!(device.sum::<F16>(&halves, 0, &none())?.data, [F16(0x4200)]);
    Ok(())
}

#[test]
fn strides_and_gaps() -> Result<()> {
    let reversed_columns = View::strided(&X, &[3, 2], &[-1, 3], 2)?;
    let mut out = [9.0f32; 5];
    device().reduce(
        Op::Max,
        &reversed_columns,
        1,
        ViewMut::strided(&mut out, &[3], &[2], 0)?,
        &none(),
    )?;
    assert_eq!(out, [4.0, 9.0, 5.0, 9.0, 6.0]);
    let empty = View::new(&X[..0], &[0, 2])?;
    assert_eq!(device().sum::<f32>(&empty, 0, &none())?.data, [0.0; 2]);
    Ok(())
}

#[test]
fn softmax_norms_and_losses() -> Result<()> {
    let (device, x) = (device(), matrix());
    let scale = Some(2f64.ln().into());
    let sevenths = [1.0, 2.0, 4.0, 4.0, 2.0, 1.0].map(|weight| weight / 7.0);
    let mut values = X;
    let scaled = Options { scale, ..none() };
    device.reduce_in_place(Op::Softmax, ViewMut::new(&mut values, &[2, 3])?, 1, &scaled)?;
    assert_close(&values, &sevenths);

    let labelled = Options { labels: Some([0i64, -100][..].into()), ..scaled };
    assert_close(&device.cross_entropy(&x, 1, &labelled)?.data, &[7f32.ln(), 0.0]);
    let incoming = [7.0 / 2f32.ln(); 2];
    let backward = Options { result_gradient: Some(incoming[..].into()), ..labelled };
    assert_close(
        &device.cross_entropy_backward(&x, 1, &backward)?.data,
        &[-6.0, 2.0, 4.0, 0.0, 0.0, 0.0],
    );

    let residual = Some([1.0f32, 0.0, -1.0][..].into());
    let options = Options { residual, eps: Some(0.0), weight: Some([3f32][..].into()), ..none() };
    let (y, total) = device.compute_two::<f32, f32>(Op::RmsNorm, &x, 1, &options)?;
    assert_close(&y.data[..3], &[3.0; 3]);
    assert_eq!(total.data, [2.0, 2.0, 2.0, 7.0, 5.0, 3.0]);
    Ok(())
}

#[test]
fn selection_scans_and_groups() -> Result<()> {
    let (device, x) = (device(), matrix());
    let (values, indices) = device.top_k::<f32>(&x, 2, 1, &Options { smallest: true, ..none() })?;
    assert_eq!((values.data, indices.data), (vec![1.0, 2.0, 4.0, 5.0], vec![0, 1, 2, 1]));
    let options = Options { q: Some(0.75.into()), method: Method::Lower, ..none() };
    assert_eq!(device.quantile::<f32>(&x, 1, &options)?.data, [2.0, 5.0]);
    let temperature = Some(View::from(&[0f32, 0.0][..]).into());
    let options =
        Options { seed: Some(u64::MAX.into()), temperature, return_log_prob: true, ..none() };
    let (tokens, log_probs) = device.compute_two::<i64, f32>(Op::Sample, &x, 1, &options)?;
    assert_eq!((tokens.data, log_probs.data), (vec![2, 0], vec![0.0; 2]));

    let scan = Options { scan: true, reverse: true, ..none() };
    assert_eq!(device.sum::<f32>(&x, 1, &scan)?.data, [6.0, 5.0, 3.0, 15.0, 9.0, 4.0]);
    let keys = View::from(&[1u8, 0, 1][..]);
    let grouping = Grouping::new(&device, &keys, 2)?;
    for options in [
        Options { keys: Some(keys), groups: Some(2), ..none() },
        Options { grouping: Some(&grouping), ..none() },
    ] {
        assert_eq!(device.sum::<f32>(&x, 1, &options)?.data, [2.0, 4.0, 5.0, 10.0]);
    }
    Ok(())
}

#[test]
fn plans_buffers_and_streams() -> Result<()> {
    let (device, options) = (device(), none());
    let (mut input, mut sums) =
        (Buffer::from_slice(&device, &X)?, Buffer::<f32>::zeros(&device, 2)?);
    let mut best = [0i64; 2];
    let mut requests = [
        Request::new(Op::Sum, sums.view_mut(), &options),
        Request::new(Op::Argmax, best[..].as_mut().into(), &options),
    ];
    let mut plan = Plan::new(&device, &matrix(), 1, &requests)?;
    input.write(&X.map(|value| -value))?;
    plan.run(&input.view().reshape(&[2, 3])?, &mut requests)?;
    assert_refused(plan.run(&input.view().reshape(&[3, 2])?, &mut requests), "plan");
    assert_refused(plan.run(&matrix(), &mut requests[..1]), "the plan has 2");
    assert_eq!((sums.to_vec()?, best), (vec![-6.0, -15.0], [0, 2]));

    let launch = Launch::default();
    unsafe {
        let raw = View::from_raw(input.as_raw(), 2, DType::F32, &[2, 2], &[3, -1])?;
        assert_refused(raw.clone().reshape(&[4]), "raw memory");
        device.enqueue(
            &raw,
            1,
            &mut [Request::new(Op::Sum, sums.view_mut(), &options)],
            &launch,
        )?;
        device.wait(launch.stream)?;
    }
    assert_eq!(sums.to_vec()?, [-5.0, -9.0]);
    assert_refused(Device::cpu()?.sum::<f32>(&input.view(), 0, &options), "another device");
    Ok(())
}

#[test]
fn states_merge_and_travel() -> Result<()> {
    let (device, cpu) = (device(), Device::cpu()?);
    let part = |start: usize| {
        let options = Options { shard: Some(Shard { start: &[start], whole: None }), ..none() };
        State::partial(&device, Op::Argmax, &X[start..start + 3].into(), 0, None, &options)
    };
    let bytes = State::merge(&[&part(0)?, &part(3)?], &none())?.to_bytes()?;
    // At an odd address.
    let shifted = [&[0], &bytes[..]].concat();
    assert_eq!(State::from_bytes(&cpu, &shifted[1..])?.finish::<i64>(&none())?.data, [3]);
    assert_refused(State::from_bytes(&cpu, &bytes[..bytes.len() - 1]), "cut off");
    Ok(())
}

#[test]
fn a_users_fold() -> Result<()> {
    let text = include_str!("scaled_sum.fold");
    let fold = unsafe { Fold::new("scaled_sum", text, 1, &[]) }?;
    let params = 10f32.to_ne_bytes();
    let options = Options { fold: Some(&fold), params: &params, ..none() };
    assert_eq!(device().fold::<f32>(&matrix(), 1, &options)?.data, [60.0, 150.0]);
    assert_refused(
        device().fold::<f32>(&matrix(), 1, &Options { params: &[], ..options }),
        "take 4",
    );
    Ok(())
}

#[test]
fn folds_with_an_array_or_a_map() -> Result<()> {
    let (device, x) = (device(), matrix());
    let sums = "
        #define STATE(FIELD, ARRAY) ARRAY(wf_real, of, 2)
        WF_FN state identity(params p) { state s = {{0, 0}}; return s; }
        WF_FN state step(state s, item e, params p) { s.of[0] += 1; s.of[1] += e.x; return s; }
        WF_FN state merge(state a, state b, params p) { a.of[0] += b.of[0]; a.of[1] += b.of[1]; return a; }
        #define RESULTS(FIELD, ARRAY) ARRAY(wf_real, of, 2)
        WF_FN results finish(state s, params p) { results r = {{s.of[0], s.of[1]}}; return r; }\n";
    let fold = unsafe { Fold::new("sums", sums, 1, &[]) }?;
    let got = device.compute::<f32>(fold.op(), &x, 1, &Options { fold: Some(&fold), ..none() })?;
    assert_eq!(got, Array { data: vec![3.0, 6.0, 3.0, 15.0], shape: vec![2, 2] });

    let map = "WF_FN wf_real map(results r, item e, params p) { return e.x - r.of[1] / r.of[0]; }";
    let fold = unsafe { Fold::new("centred", &[sums, map].concat(), 1, &[]) }?;
    let got = device.compute::<f32>(fold.op(), &x, 1, &Options { fold: Some(&fold), ..none() })?;
    assert_close(&got.data, &[-1.0, 0.0, 1.0, 1.0, 0.0, -1.0]);
    Ok(())
}

#[test]
fn the_gradients_of_a_norms_parameters() -> Result<()> {
    let options = Options { second: Some(matrix()), eps: Some(0.0), ..none() };
    let (mut of_x, mut of_weight, mut of_bias) = ([0f32; 6], [0f32; 3], [0f32; 3]);
    let request = Request::new(Op::LayerNormBackward, ViewMut::new(&mut of_x, &[2, 3])?, &options)
        .with_weight_gradient(of_weight[..].as_mut().into())
        .with_bias_gradient(of_bias[..].as_mut().into());
    device().reduce_many(&matrix(), 1, &mut [request])?;
    assert_close(&of_weight, &[5.0, 0.0, -1.0].map(|sum| sum * 1.5f32.sqrt()));
    assert_eq!(of_bias, [7.0; 3]);
    Ok(())
}

#[test]
fn threads_share_a_device() {
    let device = device();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(device.max::<f32>(&matrix(), 1, &none()).unwrap().data, [3.0, 6.0])
            });
        }
    });
}

#[test]
fn bad_arguments_are_refused() {
    let (device, x) = (device(), matrix());
    assert_refused(View::new(&X, &[2, 4]), "6 elements");
    assert_refused(View::new(&X, &[usize::MAX, usize::MAX]), "6 elements");
    assert_refused(View::strided(&X, &[2, 3], &[3, 1], 1), "1 to 6");
    assert_refused(View::strided(&X, &[2], &[-1], 0), "-1 to 0");
    assert_refused(View::strided(&X, &[usize::MAX; 3], &[isize::MAX; 3], 0), "reaches");
    assert_refused(View::strided(&X, &[2, 3], &[1], 0), "rank");
    assert_refused(ViewMut::from(&mut [true][..]).reinterpret(DType::U8), "cannot be read");
    assert_refused(device.sum::<f32>(&x, 2, &none()), "rank 2");
    assert_refused(device.sum::<f32>(&x, [1, -1], &none()), "twice");
    assert_refused(device.sum::<i32>(&x, 1, &none()), "result type");
    assert_refused(device.sum::<f32>(&x, 1, &Options { last: true, ..none() }), "last");
    assert_refused(
        device.softmax::<f32>(&x, 1, &Options { scale: Some(0.into()), ..none() }),
        "scale",
    );
    assert_refused(
        device.compute::<f32>(Op::TopK, &x, 1, &Options { k: Some(1), ..none() }),
        "has 2",
    );
    let shard = Some(Shard { start: &[0], whole: None });
    assert_refused(
        State::partial(&device, Op::Argmax, &x, 1, None, &Options { shard, ..none() }),
        "rank 2",
    );
    assert_refused(Device::open("c\0pu"), "NUL");
}
