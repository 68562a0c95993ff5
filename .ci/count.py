"""Prints "PASSED FAILED SKIPPED" over the JUnit reports that it is given."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


counts = Counter(
    outcome(case) for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase")
)
print(counts["passed"], counts["failed"], counts["skipped"])
