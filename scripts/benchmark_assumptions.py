"""Times the ranking of the Dominican sections under 50 samples of the assumptions, from the files to the report.

python scripts/benchmark_assumptions.py [--samples N] [--ports-as-countries]
"""

import argparse
import logging
import tempfile
import time

from measure import SHARED_DATA, cpu_used, show, warm_up

import graphsim as gs

DOMINICAN = SHARED_DATA / "dominican" / "economy"
GATEWAYS = {"economy.countries": None, "economy.gateways": str(DOMINICAN / "ports.csv")}
SAMPLES = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--samples", type=int, default=SAMPLES)
    parser.add_argument("--ports-as-countries", action="store_true", help="each with imports of its own: more links")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warm_up()
    started, used = time.perf_counter(), cpu_used()
    model = gs.load(DOMINICAN, {} if options.ports_as_countries else GATEWAYS)
    with tempfile.TemporaryDirectory() as folder:
        result = model.ensemble(sweep="sections", assumptions=True, draws=options.samples, out=folder)
    seconds, used = time.perf_counter() - started, cpu_used() - used
    alone = cpu_used()
    model.criticality(jobs=1)
    alone = cpu_used() - alone
    print(model, f"{len(result.ranking):,} sections, {result.summary['failed_runs']} failed rankings")
    show(f"{options.samples} rankings", seconds, "s", at_most=120 if options.samples == SAMPLES else None)
    show("  on all cores together", used, "CPU s")
    show("  each, with its model, over one plain ranking", used / options.samples / alone, "times")


if __name__ == "__main__":
    main()
