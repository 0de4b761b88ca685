"""One PID beside dit's, and `infer` under each discretiser and estimator beside the default.

python -m benchmarks.measures
"""

from functools import partial
from typing import Any

import dit
import numpy as np
from dit.pid import PID_WB

import daskgrn
from benchmarks.baseline import droplet_counts
from benchmarks.measure import call
from daskgrn.discretize import discretize
from daskgrn.information import ESTIMATORS, pid


def dit_pid(samples: np.ndarray) -> list[float]:
    outcomes, counts = np.unique(samples.T, axis=0, return_counts=True)
    joint = dit.Distribution(list(map(tuple, outcomes.tolist())), counts / counts.sum())
    parts = PID_WB(joint, [[0], [1]], [2])
    return [parts.get_pi(node) for node in (((0,), (1,)), ((0,),), ((1,),), ((0, 1),))]


def one_pid(states: int) -> None:
    x, y, noise = np.random.default_rng(0).integers(0, states, (3, 2000))
    samples = np.array([x, y, (x + y * noise) % states])
    assert np.allclose(pid(*samples), dit_pid(samples))
    ours = call(lambda: [pid(*samples) for _ in range(100)], 3).cpu / 100
    ratio = call(partial(dit_pid, samples), 3).cpu / ours
    print(
        f"PID of 2,000 cells, {states} states: {ours * 1e6:.0f} us, {ratio:.0f} x dit (target 100)"
    )


def infer_cost(data: np.ndarray, **options: Any) -> tuple[float, float]:
    """CPU seconds, and the mean number of bins."""
    run, networks = partial(daskgrn.infer, threads=1, progress=False, **options), []
    run(data[:, :20])
    seconds = call(lambda: networks.append(run(data)), 3).cpu
    return seconds, networks[0].bin_counts.mean()


def options_cost(name: str, data: np.ndarray) -> None:
    default, bins = infer_cost(data)
    print(f"{name}: the default takes {default:.2f} s with {bins:.1f} bins a gene")
    # Data that is already binned gives `discrete` exactly the default's bins.
    binned = np.apply_along_axis(discretize, 0, data)
    cases = [(data, {"estimator": estimator}) for estimator in ESTIMATORS[1:]]
    cases += [
        (data, {"discretizer": "uniform-width", "bins": round(bins)}),
        (data, {"discretizer": "uniform-count", "bins": round(bins)}),
        (data, {"discretizer": "zero"}),
        (binned, {"discretizer": "discrete"}),
    ]
    for values, options in cases:
        seconds, bins = infer_cost(values, **options)
        label = next(iter(options.values()))
        print(
            f"  {label}, {bins:.1f} bins: {seconds / default:.2f} x the default (target at most 3)"
        )


if __name__ == "__main__":
    for states in (2, 10):
        one_pid(states)
    options_cost("counts, 4,000 genes x 2,700 cells", droplet_counts(4000, 2700).T)
    rng = np.random.default_rng(0)
    dense = rng.lognormal(0, 0.7, (2100, 1200)) * (rng.random((2100, 1200)) < 0.9)
    options_cost("dense, 1,200 genes x 2,100 cells", dense)
