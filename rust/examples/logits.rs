//! Runs softmax, RMS norm and sampling on a model's logits, and prints a hash of each result.
//!
//!     cargo run --example logits -- ../cli/demo/logits.npy [DEVICE]
use warpfold::{Buffer, DType, Device, Options};

/// The elements of a .npy file of f16, and the length of its last axis.
fn read_halves(path: &str) -> Option<(Vec<u16>, usize)> {
    let bytes = std::fs::read(path).ok()?;
    let start = 10 + usize::from(u16::from_le_bytes([*bytes.get(8)?, *bytes.get(9)?]));
    let header = std::str::from_utf8(bytes.get(10..start)?)
        .ok()
        .filter(|header| header.contains("'<f2'"))?;
    let shape = header.split_once('(')?.1.split_once(')')?.0;
    let length = shape.rsplit(',').find_map(|length| length.trim().parse().ok())?;
    Some((
        bytes[start..].chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect(),
        length,
    ))
}

/// FNV-1a, over whole words.
fn hash(values: &[f32]) -> u32 {
    values
        .iter()
        .fold(0x811c_9dc5, |hash, value| (hash ^ value.to_bits()).wrapping_mul(0x0100_0193))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: logits FILE.npy [DEVICE]")?;
    let device = Device::open(&arguments.next().unwrap_or_else(|| "cpu".into()))?;
    let (halves, length) = read_halves(&path).ok_or("cannot read that as a .npy file of f16")?;
    let buffer = Buffer::from_slice(&device, &halves)?;
    let logits =
        buffer.view().reinterpret(DType::F16)?.reshape(&[halves.len() / length, length])?;

    let exact = Options { exact: true, ..Options::default() };
    println!("softmax {:08x}", hash(&device.softmax(&logits, -1, &exact)?.data));
    println!("rms_norm {:08x}", hash(&device.rms_norm(&logits, -1, &exact)?.data));
    let filters = Options {
        seed: Some(2026.into()),
        top_k: Some(50.into()),
        top_p: Some(0.9.into()),
        ..Options::default()
    };
    println!("sample {:?}", device.sample::<i64>(&logits, -1, &filters)?.data);
    Ok(())
}
