"""Writes docs/reference/ from the C headers, examples/reference/ and the Python docstrings."""

import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Written by `make docs`, from {}. Edit those. -->"
MODULES = ("warpfold", "warpfold.nn", "warpfold.torch_ops", "warpfold.distributed")
# Explained once, at the top of the Python page.
COMMON = ("x", "axis", "keepdims", "dtype", "out", "where", "skip_nan", "exact", "device", "empty")
OTHER_NAMES = ("dim", "keepdim", "ddof")

SECTION = re.compile(r"^// ---- (.*) ----\n", re.MULTILINE)
FUNCTION = re.compile(r"((?:^//.*\n)*)^WF_API ([^(]*?(\w+)\([^;]*;)\n", re.MULTILINE)
EXAMPLE = re.compile(r"^(// wf_[\w ,/\n]*)\nstatic void .*?\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code.strip()}\n```"


def as_markdown(text: str) -> str:
    """Links the manual's pages, and keeps a C++ type's brackets from being read as a tag."""
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](../\1)", re.sub(r"(\w+<\w+>)", r"`\1`", text))


def index(names: list[str], prefix: str = "") -> str:
    links = (f"[{name}](#{(prefix + name).lower().replace('.', '')})" for name in names)
    return textwrap.fill(", ".join(links), 120, break_on_hyphens=False)


def c_page() -> Iterator[str]:
    programs = "".join(path.read_text() for path in sorted(ROOT.glob("examples/reference/*.c")))
    examples = {
        name: textwrap.dedent(code)
        for names, code in EXAMPLE.findall(programs)
        for name in re.findall(r"\w+", names)
    }
    sections: list[tuple[str, str]] = []
    for header in ("warpfold.h", "warpfold_mpi.h"):
        text = (ROOT / "include" / header).read_text().rpartition("#ifdef __cplusplus")[0]
        parts = SECTION.split(re.sub(r"// NOLINT.*\n", "", text))[1:]
        sections += zip(parts[::2], parts[1::2], strict=True)

    yield NOTICE.format("include/ and examples/reference/")
    yield "# C reference"
    yield (
        "Everything in `<warpfold.h>` and `<warpfold_mpi.h>`. Start with the "
        "[tutorial](../tutorial-c.md);\n[the C API](../c-api.md) shows how the parts fit together."
        " The examples share these definitions:"
    )
    yield fenced("c", programs.partition("may use these:\n")[2].partition("\n\n")[0])
    shown: dict[str, str] = {}
    for title, text in sections:
        yield f"## {title}"
        parts = FUNCTION.split(text)
        if len(names := parts[3::4]) > 1:
            yield index(names)
        if types := "".join(parts[::4]).strip():
            yield fenced("c", re.sub(r"\n{3,}", "\n\n", types))
        for comment, declaration, name in zip(parts[1::4], parts[2::4], names, strict=True):
            if not comment or name not in examples:
                raise ValueError(f"{name} needs a comment, and an example in examples/reference/")
            yield f"### {name}"
            yield fenced("c", declaration.replace("\n" + " " * len("WF_API "), "\n"))
            yield as_markdown(re.sub(r"^// ", "", comment.strip(), flags=re.MULTILINE))
            first = shown.setdefault(examples[name], name)
            if first == name or examples[name].count("\n") <= 6:
                yield fenced("c", examples[name])
            else:
                yield f"The example of [{first}](#{first}) uses it."


def signature(name: str, value: Any) -> str:
    found = inspect.signature(value)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in found.parameters.values()
        if parameter.name not in (*OTHER_NAMES, "self")
    ]
    text = f"{name}{found.replace(parameters=parameters, return_annotation=found.empty)}"
    return fenced(
        "text", textwrap.fill(text.replace("Ellipsis", "..."), 96, subsequent_indent="    ")
    )


def fields(paragraph: str) -> dict[str, str]:
    """The entries of a docstring's Args or Attributes."""
    entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", paragraph, re.MULTILINE)
    return {name: " ".join(meaning.split()) for name, meaning in entries}


def bullets(entries: dict[str, str]) -> str:
    return as_markdown("\n".join(f"- `{name}`: {meaning}" for name, meaning in entries.items()))


def described(value: Any) -> Iterator[str]:
    for paragraph in inspect.cleandoc(value.__doc__).split("\n\n"):
        if paragraph.lstrip().startswith(">>>"):
            yield fenced("pycon", textwrap.dedent(paragraph))
        elif entries := fields(paragraph):
            yield bullets({n: entries[n] for n in entries if n not in (*COMMON, *OTHER_NAMES)})
        else:
            yield as_markdown(paragraph.replace(" * ", r" \* "))


def python_entry(title: str, value: Any) -> Iterator[str]:
    yield f"### {title}"
    if inspect.isfunction(value):
        yield signature(title, value)
    elif "__init__" in vars(value):
        yield signature(title, value.__init__)
    yield from described(value)
    for name, member in vars(value).items() if inspect.isclass(value) else ():
        if not member.__doc__ or (name.startswith("_") and name != "__call__"):
            continue
        if isinstance(member, property):
            yield bullets({name: member.__doc__})
        else:
            yield signature(f"{value.__name__}.{name}", getattr(value, name))
            yield from described(member)


def python_page() -> Iterator[str]:
    modules = [importlib.import_module(name) for name in MODULES]
    yield NOTICE.format("the package's docstrings")
    yield "# Python reference"
    yield (
        "Start with the [tutorial](../tutorial-python.md); [Python](../python.md) has the arrays "
        "that calls take.\nThe examples assume `numpy as np`, `torch`, `torch.distributed as dist` "
        "and `warpfold as wf`.\nThese arguments mean the same wherever they appear:"
    )
    meanings = fields(modules[0].var.__doc__)
    yield bullets({name: meanings[name] for name in (*COMMON, *OTHER_NAMES)})
    for module in modules:
        prefix = f"{module.__name__}.".removeprefix("warpfold.")
        names = sorted(module.__all__, key=lambda name: (name[0].isupper(), name))
        yield f"## {module.__name__}"
        yield from described(module)
        yield index(names, prefix)
        for name in names:
            yield from python_entry(prefix + name, getattr(module, name))


def pages() -> dict[Path, str]:
    return {
        ROOT / "docs" / "reference" / name: "\n\n".join(filter(None, blocks)) + "\n"
        for name, blocks in (("c.md", c_page()), ("python.md", python_page()))
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
