"""Holds the Metal driver's selectors, argument types and constants to Apple's metal-cpp headers.

usage: check_headers.py METAL_CPP_FOLDER
"""

import re
import sys
from pathlib import Path

ours = (Path(__file__).parents[2] / "src/gpu/metal/messages.h").read_text().replace("\\\n", "")
theirs = "\n".join(path.read_text() for path in sorted(Path(sys.argv[1]).glob("*/*.hpp")))

selectors = {
    spelling: name for name, spelling in re.findall(r'DEF_SEL\((\w+),\s*"([\w:]+)"\)', theirs)
}
enum_types = {
    name: "NS" + base.removeprefix("NS::")
    for base, name in re.findall(r"_(?:ENUM|OPTIONS)\(([\w:]+), (\w+)\)", theirs)
}
# Class, parameters, result, selector and the arguments sent, for each method that sends a message.
methods = re.findall(
    r"_INLINE [^\n(]*?\b((?:MTL|NS)::\w+)(?:<[^>]*>)?::\w+\(([^\n]*)\)[ const]*\n\{\n"
    r"[^\n]*?sendMessage(?:Safe)?<([^>]+)>\([^\n]*?_PRIVATE_SEL\((\w+)\)([^\n]*)\);",
    theirs,
)


def in_our_words(cpp_type: str) -> str:
    bare = re.sub(r"const |class |MTL::|NS::", "", cpp_type).strip()
    known = {
        "char*": "const char *",
        "void*": "const void *" if "const" in cpp_type else "void *",
        "Size": "MTLSize",
        "Integer": "NSInteger",
        "UInteger": "NSUInteger",
    }
    if bare in known or bare in enum_types:
        return known.get(bare) or enum_types[bare]
    return "id *" if bare.endswith("**") else "id" if bare.endswith("*") else bare


def signatures(receiver: str, selector: str) -> list[list[str]]:
    found = []
    for owner, parameters, result, name, sent in methods:
        owner = owner.replace("::", "").replace("NSReferencing", "NSObject")
        if owner == receiver and name == selectors.get(selector):
            types = {p.split()[-1]: p.rsplit(" ", 1)[0] for p in parameters.split(", ") if p}
            arguments = [types[argument] for argument in sent.split(", ")[1:]]
            found.append([in_our_words(t) for t in [result, *arguments]])
    return found


def constant(name: str) -> int | None:
    value = re.search(rf"\b{re.sub('^(MTL|NS)', '', name)} = (\d+)(?: << (\d+))?,", theirs)
    return int(value[1]) << int(value[2] or 0) if value else None


faults = []
messages = re.findall(r'X\((\w+), ([^,]+), \w+, "([\w:]+)",\s+\(id, SEL([^)]*)\)\)', ours)
for receiver, result, selector, parameters in messages:
    declared = [result, *parameters.split(", ")[1:]]
    if declared not in signatures(receiver, selector):
        faults.append(f"{receiver} {selector}: {declared}, not {signatures(receiver, selector)}")
constants = re.findall(r"^  (\w+) = (\d+),", ours, re.M)
faults += [f"{n} is {constant(n)}, not {v}" for n, v in constants if constant(n) != int(v)]
if len(messages) != ours.count("(id, SEL") or len(constants) != ours.count(" = "):
    faults.append("some lines of messages.h were not understood")

print("\n".join(faults) or f"{len(messages)} messages and {len(constants)} constants agree")
sys.exit(bool(faults))
