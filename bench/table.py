"""Tables of results: tab-separated, with the hardware and versions on a first line of comment."""

import csv
import statistics
from collections import defaultdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

Row = dict[str, str | float | None]
LABELS = ("name", "group", "unit", "MB", "floor")


def _cell(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 1000 else f"{value:.2f}"
    return "-" if value is None else str(value)


def line(row: Row) -> str:
    return "\t".join(map(_cell, row.values()))


def provenance(device: str) -> str:
    import warpfold as wf

    hardware = next(d for d in wf.devices() if d.name.startswith(device))
    parts = [hardware.description, f"{hardware.processors} processors"]
    for package in ("numpy", "scipy", "torch", "cupy-cuda13x", "jax", "onnxruntime"):
        try:
            parts.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            continue
    return "; ".join([*parts, f"warpfold {wf.__version__}"])


def write(path: Path, device: str, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"# {provenance(device)}", "\t".join(rows[0]), *map(line, rows)]
    path.write_text("\n".join(lines) + "\n")


def read(path: Path) -> tuple[str, list[Row]]:
    comment, *lines = path.read_text().splitlines()

    def parsed(column: str, text: str) -> str | float | None:
        return text if column in ("name", "group", "unit") else None if text == "-" else float(text)

    rows = csv.DictReader(lines, delimiter="\t")
    return comment[2:], [{column: parsed(column, row[column]) for column in row} for row in rows]


def ratios(row: Row) -> dict[str, float]:
    """Time over floor for each contender, and for the best of the peers."""
    result = {name: t / row["floor"] for name, t in row.items() if name not in LABELS and t}
    if peers := [ratio for name, ratio in result.items() if name != "warpfold"]:
        result["best peer"] = min(peers)
    return result


def summarise(rows: list[Row]) -> None:
    """Prints the geometric mean of time over floor, by group."""
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    has_small = any(row["group"] == "small" for row in rows)
    behind = []
    for row in rows:
        found = ratios(row)
        large = ["LARGE"] if has_small and row["group"] != "small" else []
        for group in (row["group"], *large, "ALL"):
            for name, ratio in found.items():
                groups[group][name].append(ratio)
        if found.get("warpfold", 0) > 1.03 * found.get("best peer", float("inf")):
            behind.append(f"{row['name']} {found['warpfold'] / found['best peer']:.2f}x")
    for group in sorted(groups, key=str.isupper):
        scores = (
            f"{name} {statistics.geometric_mean(v):.2f} (worst {max(v):.2f}, n={len(v)})"
            for name, v in groups[group].items()
        )
        print(f"{group:14}", " | ".join(scores))
    if behind:
        print("over 3% behind the best peer:", ", ".join(behind))
