"""A whole safety loop: its PFDavg over 20 years from its modules, against its product chain."""

import runpy
from pathlib import Path

from harness import Row, benchmark, timed

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "safety_loop.py"
LIFE, RTOL = 20 * 8760, 1e-3


def pfd(model):
    return model.time_average("failed", LIFE, rtol=RTOL)


@benchmark
def safety_loop():
    def fresh_loop():
        return runpy.run_path(str(EXAMPLE))["loop"]

    ours, modular = timed(lambda: pfd(fresh_loop()))
    peer, flat = timed(lambda: pfd(fresh_loop().chain()))
    assert modular.converged and flat.converged
    assert abs(modular.lower - flat.lower) <= max(modular.lower_error, flat.lower_error)
    assert abs(modular.upper - flat.upper) <= max(modular.upper_error, flat.upper_error)
    yield Row("safety loop, PFDavg: modules against product", ours, peer, speedup=10)
