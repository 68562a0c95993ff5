"""warpfold's benchmark. Times are in microseconds; the floor is the time that the same machine
needs just to read a problem's input and write its output.

  cases     54 reductions as users meet them
  more      16 reductions of awkward shapes
  family    57 norms, losses, gradients, selections, draws, scans, groups and options
  sweep     seeded random problems of 64 MB or more
  small     seeded random problems of 1 to 24 MB
  cliffs    a sum over every power-of-two shape of 2^24 floats
  features  several results, masks, segments and users' folds
  twins     options and unusual values, each beside the plain call
  exact     exact mode beside the default
  costs     the host's time a call; on a GPU compiling and caching, on the CPU scaling
  tuning    a GPU with each number of its tuning table halved and doubled
"""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import costs
import exact
import family
import features
import problems
import shapes
import table
import tuning
import twins
from machine import Machine, open_machine


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suites", nargs="+", choices=re.findall(r"^  (\w+)", __doc__, re.MULTILINE))
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add(
        "--only",
        default="",
        metavar="REGEX",
        help="problems whose name or group matches; ^7: is the sweep's 7th",
    )
    add("--peers", default="", help="all, or some of torch,compiled,jax,numpy,onnxruntime,cupy,cub")
    add("--count", type=int, help="random problems (default: 300 on a GPU, 100 on the CPU)")
    add("--seed", type=int, default=0)
    add("--worst", type=int, default=0, metavar="N", help="explain the N slowest problems")
    add("--out", type=Path, metavar="FOLDER", help="write DEVICE-SUITE.tsv there")
    args = parser.parse_args()
    if "tuning" in args.suites and (args.device != "cuda" or len(args.suites) > 1):
        parser.error("tuning runs alone, and needs --device cuda")
    return args


def choose_problems(suite: str, args: argparse.Namespace) -> list[problems.Problem]:
    count = args.count or (100 if args.device == "cpu" else 300)
    match suite:
        case "cases":
            return problems.listed()
        case "more":
            return problems.listed("more-cases.tsv")
        case "cliffs":
            return problems.cliffs()
        case "small":
            return problems.drawn(count, args.seed, 1e6, 24e6)
    return problems.drawn(count, args.seed, 64e6, 128e6 if args.device == "cpu" else 256e6)


def run_suite(suite: str, machine: Machine, args: argparse.Namespace) -> tuple[list, int]:
    """The rows of results, and how many problems failed."""

    def wanted(names: Iterable[str]) -> list[str]:
        return [name for name in names if args.peers == "all" or name in args.peers.split(",")]

    match suite:
        case "family":
            return family.measure(machine, args.only, wanted(["torch", "compiled"]))
        case "features":
            return features.measure(machine, args.only)
        case "twins":
            return twins.measure(machine, args.only), 0
        case "exact":
            return exact.measure(machine, args.only)
        case "costs":
            return costs.measure(machine, args.only), 0
        case "tuning":
            return tuning.measure(machine, args.only), 0
    chosen = choose_problems(suite, args)
    chosen = [p for p in chosen if re.search(args.only, p.name) or re.search(args.only, p.group)]
    peers = wanted(machine.peer_names) if suite in ("cases", "more") else []
    return shapes.measure(machine, chosen, peers, suite not in ("sweep", "small"), args.worst)


def main() -> int:
    args = parse_arguments()
    machine = open_machine(args.device)
    failures = 0
    for suite in args.suites:
        print(f"== {suite} on {args.device}", flush=True)
        rows, failed = run_suite(suite, machine, args)
        failures += failed
        if args.out and rows:
            table.write(args.out / f"{args.device}-{suite}.tsv", args.device, rows)
    if failures:
        print(f"{failures} problems failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
