//! Builds the C library from the source in `c/`, or links an installed one. See README.md.
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::{env, fs, thread};

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn from_cargo(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"))
}

/// A tool's variable, under the names that the `cc` crate reads.
fn tool_setting(name: &str, triple: &str, role: &str) -> Option<String> {
    let is_plain_meant = role == "TARGET" || from_cargo("HOST") == from_cargo("TARGET");
    setting(&format!("{name}_{triple}"))
        .or_else(|| setting(&format!("{name}_{}", triple.replace('-', "_"))))
        .or_else(|| setting(&format!("{role}_{name}")))
        .or_else(|| setting(name).filter(|_| is_plain_meant))
}

/// The words of the compiler for the HOST or the TARGET.
fn compiler(role: &str) -> Vec<String> {
    let triple = from_cargo(role);
    let is_cross = triple != from_cargo("HOST");
    let line = tool_setting("CC", &triple, role).unwrap_or_else(|| match triple.as_str() {
        "x86_64-pc-windows-gnu" if is_cross => "x86_64-w64-mingw32-gcc".into(),
        "aarch64-unknown-linux-gnu" if is_cross => "aarch64-linux-gnu-gcc".into(),
        // MSVC's own compiler lacks the vector extensions.
        _ if is_cross || triple.ends_with("msvc") => format!("clang --target={triple}"),
        _ if triple.contains("windows") => "gcc".into(),
        _ => "cc".into(),
    });
    if Path::new(&line).is_file() {
        return vec![line];
    }
    line.split_whitespace().map(String::from).collect()
}

fn command(words: &[String]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

fn run(command: &mut Command, input: &str) {
    let started = command.stdin(Stdio::piped()).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success(), "{command:?} failed");
}

fn files_under(root: &Path, folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let path = format!("{folder}/{}", entry.unwrap().file_name().to_string_lossy());
        if root.join(&path).is_dir() {
            files.extend(files_under(root, &path));
        } else {
            files.push(path);
        }
    }
    files
}

fn make_bundle(out: &Path) -> PathBuf {
    let manifest = PathBuf::from(from_cargo("CARGO_MANIFEST_DIR"));
    // A checkout on Windows has no links.
    let root =
        if manifest.join("c/src").is_dir() { manifest.join("c") } else { manifest.join("..") };
    for folder in ["src", "include", "tools"] {
        println!("cargo:rerun-if-changed={}", root.join(folder).display());
    }
    let (bundler, bundle) = (out.join("bundler.exe"), out.join("bundle"));
    let sources = ["main.c", "names.c", "text.c"].map(|name| root.join("tools/bundle").join(name));
    run(command(&compiler("HOST")).arg("-O1").args(sources).arg("-o").arg(&bundler), "");
    let _ = fs::remove_dir_all(&bundle);
    fs::create_dir_all(bundle.join("private")).unwrap();
    let files = [files_under(&root, "src"), files_under(&root, "include")].concat();
    run(Command::new(bundler).arg(&root).arg(&bundle), &files.join("\n"));
    bundle
}

/// The macros of `warpfold_config.h`, from the variables that have the names of CMake's options.
fn kept_macros(bundle: &Path) -> Vec<String> {
    let header = |name| fs::read_to_string(bundle.join("private").join(name)).unwrap();
    let (operations, types) = (header("ops-table-list.h"), header("fold-types.h"));
    let operations = operations.split("define WF_OPERATIONS").nth(1).unwrap();
    let is_known = |kind, name: &str| match kind {
        "OPS" => {
            operations.contains(&format!(", {name})"))
                || ["scan", "group", "weights"].contains(&name)
        }
        "DTYPES" => types.contains(&format!("ROW(t, WF_T_{},", name.to_uppercase())),
        _ => ["cpu", "cuda", "metal", "opencl"].contains(&name),
    };
    let mut macros = Vec::new();
    for kind in ["OPS", "DTYPES", "BACKENDS"] {
        let names = setting(&format!("WARPFOLD_{kind}")).unwrap_or_default().to_lowercase();
        for name in names.split([',', ';', ' ']).filter(|name| !name.is_empty()) {
            assert!(is_known(kind, name), "WARPFOLD_{kind} has {name}, which is unknown");
            macros.extend([format!("-DWF_ONLY_{kind}=1"), format!("-DWF_WITH_{name}=1")]);
        }
    }
    match setting("WARPFOLD_EXACT").map(|value| value.to_uppercase()).as_deref() {
        Some("OFF") => macros.push("-DWF_WITHOUT_EXACT=1".into()),
        Some("ON") | None => {}
        Some(other) => panic!("WARPFOLD_EXACT is {other}; expected ON or OFF"),
    }
    if let Some(isa) = setting("WARPFOLD_MAX_ISA") {
        let level = ["baseline", "avx2", "avx512"].iter().position(|name| *name == isa);
        let level = level.expect("WARPFOLD_MAX_ISA must be baseline, avx2 or avx512");
        macros.push(format!("-DWF_MAX_ISA={level}"));
    }
    macros
}

fn build_library() {
    let (out, target) = (PathBuf::from(from_cargo("OUT_DIR")), from_cargo("TARGET"));
    let bundle = make_bundle(&out);
    // Optimised in every profile: the loops are unusable otherwise.
    let mut words =
        [compiler("TARGET"), vec!["-O2".into(), "-c".into()], kept_macros(&bundle)].concat();
    if !target.contains("windows") {
        words.extend(["-fPIC", "-fvisibility=hidden", "-ffunction-sections"].map(String::from));
    }
    let flags = tool_setting("CFLAGS", &target, "TARGET").unwrap_or_default();
    words.extend(flags.split_whitespace().map(String::from));

    let mut sources: Vec<PathBuf> =
        fs::read_dir(&bundle).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.retain(|path| path.extension().map_or(false, |extension| extension == "c"));
    // The second halves take longest, so they start first.
    sources.sort_by_key(|path| path.to_string_lossy().ends_with("_2.c"));
    let objects: Vec<PathBuf> = sources.iter().map(|source| source.with_extension("o")).collect();
    let queue = Mutex::new(sources);
    let next = || queue.lock().unwrap().pop();
    thread::scope(|scope| {
        for _ in 0..from_cargo("NUM_JOBS").parse().unwrap_or(1) {
            scope.spawn(|| {
                while let Some(source) = next() {
                    run(command(&words).arg(&source).arg("-o").arg(source.with_extension("o")), "");
                }
            });
        }
    });

    let (archiver, name) = if target.ends_with("msvc") {
        ("llvm-ar", "warpfold.lib")
    } else {
        ("ar", "libwarpfold.a")
    };
    let archiver = tool_setting("AR", &target, "TARGET").unwrap_or_else(|| archiver.into());
    run(Command::new(archiver).arg("crs").arg(bundle.join(name)).args(objects), "");
    println!("cargo:rustc-link-search=native={}", bundle.display());
    println!("cargo:rustc-link-lib=static=warpfold");
    if target.contains("windows") {
        println!("cargo:rustc-link-lib=advapi32");
    }
}

fn link_installed(folder: Option<String>) {
    let from_pkg_config = || {
        let output =
            Command::new("pkg-config").args(["--variable=libdir", "warpfold"]).output().ok()?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
            .filter(|_| output.status.success())
    };
    setting("PKG_CONFIG_PATH");
    if let Some(folder) = folder.or_else(from_pkg_config) {
        println!("cargo:rustc-link-search=native={folder}");
    }
    println!("cargo:rustc-link-lib=dylib=warpfold");
}

fn main() {
    let folder = setting("WARPFOLD_LIB_DIR");
    if folder.is_some() || env::var_os("CARGO_FEATURE_SYSTEM").is_some() {
        link_installed(folder);
    } else if env::var_os("DOCS_RS").is_none() {
        build_library();
    }
}
