"""Holds rust/src/sys.rs to warpfold.h: it has every name, and the C compiler agrees with each.

usage: check_declarations.py [SYS_RS]
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
C_NAMES = {
    "c_void": "void",
    "c_char": "char",
    "c_int": "int",
    "c_uint": "unsigned",
    "usize": "size_t",
    "f64": "double",
    "u8": "uint8_t",
    "i32": "int32_t",
    "i64": "int64_t",
    "u64": "uint64_t",
}


def split(text):
    """At the commas outside brackets."""
    parts, depth = [""], 0
    for char in text:
        depth += (char in "([") - (char in ")]")
        if char == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts if part.strip()]


def fields(text):
    return [re.fullmatch(r"(?:pub )?(?:r#)?(\w+): (.*)", part).groups() for part in split(text)]


def function_type(signature):
    parameters, result = re.fullmatch(r"\((.*)\)(?: -> (.*))?", signature).groups()
    types = ", ".join(c_type(rust) for _, rust in fields(parameters)) or "void"
    return f"__typeof__({c_type(result or 'c_void')} ({types}))"


def c_type(rust):
    if match := re.fullmatch(r"\*(const|mut) (.*)", rust):
        return f"__typeof__({c_type(match[2])} {'const' * (match[1] == 'const')} *)"
    if match := re.fullmatch(r"\[(.*); (\w+)\]", rust):
        return f"__typeof__({c_type(match[1])}[{match[2]}])"
    if match := re.fullmatch(r'Option< ?unsafe extern "C" fn(.*?),? ?>', rust):
        return f"__typeof__({function_type(match[1])} *)"
    return C_NAMES.get(rust, rust)


def same_type(a, b):
    return f"__builtin_types_compatible_p({a}, {b})"


def claims(rust, declared):
    """C declarations, and expressions that must be true."""
    for name, target in re.findall(r"pub type (\w+) = (\w+);", rust):
        yield same_type(name, c_type(target))
    for name, value in re.findall(r"pub const (\w+): \w+ = (.*?);", rust):
        yield f"{name} == ({re.sub(r'^1 <', '1LL <', value.replace('_', ''))})"
    pattern = r"#\[repr\(C\)\] #\[derive.*?\] pub (struct|union) (\w+) \{(.*?)\}"
    for kind, name, body in re.findall(pattern, rust):
        members = fields(body)
        declarations = " ".join(f"{c_type(t)} {n};" for n, t in members)
        yield f"typedef {kind} {{ {declarations} }} rust_{name};"
        yield f"sizeof({name}) == sizeof(rust_{name})"
        for member, rust_type in members:
            yield f"offsetof({name}, {member}) == offsetof(rust_{name}, {member})"
            yield same_type(f"__typeof__((({name} *)0)->{member})", c_type(rust_type))
        declared.update(member for member, _ in members)
    for symbol, name, signature in re.findall(
        r'(?:link_name = "(\w+)"\] )?pub fn (\w+)(\(.*?);(?= (?:pub|#|}))', rust
    ):
        yield same_type(f"__typeof__({name})", function_type(signature))
        yield f'__builtin_strcmp(SPELLED({name}), "{symbol or name}") == 0'


def main():
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "rust/src/sys.rs"
    rust = " ".join(re.sub(r"//.*", "", path.read_text()).split()).replace(", >", ">")
    header = re.sub(r"//.*", "", (ROOT / "include/warpfold.h").read_text())
    declared = {"WF_API", "WF_AXIS", *re.findall(r"\b(?:wf|WF)_\w+", rust)}
    source = [
        "#include <warpfold.h>\n#define QUOTED(x) #x\n#define SPELLED(x) QUOTED(x)",
        "typedef __typeof__(((wf_scalar *)0)->as) wf_scalar_value;",
        *(
            c if c.startswith("typedef") else f'_Static_assert({c}, "");'
            for c in claims(rust, declared)
        ),
    ]
    # A field that fills a struct's padding would change no size.
    bodies = " ".join(
        re.findall(r"struct \w+ \{(.*?)\n\}", re.sub(r"\)\(.*?\);", ");", header, flags=re.S), re.S)
    )
    wanted = {
        *re.findall(r"\b(?:wf|WF)_\w+", header),
        *re.findall(r"(\w+)(?:\[\w+\]|\))?[;,]", bodies),
    }
    if missing := sorted(wanted - declared):
        sys.exit(f"{path} lacks {', '.join(missing)}")
    command = ["cc", "-fsyntax-only", f"-I{ROOT / 'include'}", "-xc", "-"]
    if subprocess.run(command, input="\n".join(source), text=True).returncode:
        sys.exit(f"{path} differs from warpfold.h")
    print(f"{len(source) - 2} statements about {path.name} hold")


if __name__ == "__main__":
    main()
