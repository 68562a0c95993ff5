"""Draws the table of the 54 cases as a chart.

python bench/chart.py bench/results/cuda-cases.tsv docs/images/cuda.svg
"""

import statistics
import sys
from pathlib import Path

import matplotlib.pyplot as plt

import table

CONTENDERS = {
    "numpy": ("NumPy, SciPy", "#009e73", "^"),
    "torch": ("PyTorch", "#e69f00", "s"),
    "compiled": ("torch.compile", "#d55e00", "D"),
    "cupy": ("CuPy", "#009e73", "^"),
    "jax": ("JAX", "#cc79a7", "v"),
    "onnxruntime": ("ONNX Runtime", "#555555", "x"),
    "cub": ("CUB", "#555555", "x"),
    "warpfold": ("warpfold", "#0050b3", "o"),
}


def draw(source: Path, target: Path) -> None:
    hardware, rows = table.read(source)
    ratios = [table.ratios(row) for row in rows]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "warpfold", "font.size": 9})
    figure, axes = plt.subplots(figsize=(11, 5), layout="constrained")
    for name, (label, colour, marker) in CONTENDERS.items():
        points = {index: found[name] for index, found in enumerate(ratios) if name in found}
        if not points:
            continue
        cases = f" on {len(points)} cases" if len(points) < len(rows) else ""
        label = f"{label}: {statistics.geometric_mean(points.values()):.2f}{cases}"
        size, alpha = (36, 1.0) if name == "warpfold" else (16, 0.75)
        axes.scatter(
            list(points),
            list(points.values()),
            size,
            colour,
            marker=marker,
            alpha=alpha,
            label=label,
        )
    for index in range(1, len(rows)):
        if rows[index]["group"] != rows[index - 1]["group"]:
            axes.axvline(index - 0.5, color="#cccccc", linewidth=0.8)
    axes.axhline(1, color="black", linewidth=0.8, zorder=0)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}x")
    axes.set_ylabel("time / memory floor (lower is better)")
    axes.set_xticks(range(len(rows)), [row["name"] for row in rows], rotation=90, fontsize=7.5)
    axes.set_xlim(-1, len(rows))
    axes.set_title(hardware.partition(";")[0], loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)
    figure.legend(title="geometric mean", loc="outside right upper", frameon=False)
    target.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(target, metadata={"Date": None} if target.suffix == ".svg" else None)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
