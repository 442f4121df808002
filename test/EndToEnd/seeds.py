"""The command line that takes a generator through more seeds than its test does."""

import argparse
import collections
import concurrent.futures
import functools
import multiprocessing

from tile_capi import TileError


def _try_seed(check, names, seed):
    try:
        return "agree" if check(seed, names) else "refused"
    except (AssertionError, TileError) as error:
        print(f"{seed}: {' '.join(str(error).split())[:400]}", flush=True)
        return "FAILED"


def run_seeds(description, known, show, check):
    """Gives the exit status. `known` has the names of the checks that can run here.

    `show(seed)` gives a kernel's text. `check(seed, names)` raises if a result is wrong, and
    otherwise says whether the compiler took the kernel.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("names", nargs="*", help=f"by default, all of: {', '.join(known)}")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"expected one of {', '.join(known)}; found '{unknown[0]}'")
    if options.show:
        print(show(options.first))
        return 0
    attempt = functools.partial(_try_seed, check, options.names or known)
    seeds = range(options.first, options.first + options.count)
    outcomes = collections.Counter()
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(mp_context=context) as pool:
        try:
            for outcome in pool.map(attempt, seeds):
                outcomes[outcome] += 1
        except concurrent.futures.BrokenExecutor:
            print(f"a crash, at seed {seeds[outcomes.total()]} or soon after")
            outcomes["FAILED"] += 1
    print(dict(outcomes))
    return int("FAILED" in outcomes)
