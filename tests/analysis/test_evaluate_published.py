"""The accuracies that the public data are known to give."""

import pytest

import daskgrn

AVERAGE_PRECISION = {  # MI, CLR, PUC, PIDC
    "50_ecoli1": (0.225, 0.254, 0.241, 0.317),
    "50_yeast1": (0.319, 0.416, 0.402, 0.462),
    "50_yeast2": (0.302, 0.360, 0.338, 0.360),
    "100_ecoli1": (0.181, 0.258, 0.224, 0.334),
    "100_ecoli2": (0.160, 0.261, 0.224, 0.298),
    "100_yeast1": (0.283, 0.393, 0.378, 0.444),
}
EARLY_PRECISION_RATIO = {  # STRING, non-specific ChIP, specific ChIP
    "hHep": (3.53, 2.53, 1.02),
    "mDC": (1.88, 2.76, 1.13),
    "mHSC-L": (6.22, 2.85, 0.97),
}


@pytest.mark.parametrize("name", AVERAGE_PRECISION)
def test_published_lists_and_runs_give_the_known_average_precision(name, shared_data):
    folder = shared_data / "gnw"
    truth = folder / "truth" / f"{name}.tsv"
    network = daskgrn.infer(folder / "expression" / f"{name}_large.txt")
    for score, expected in zip(("mi", "clr", "puc", "pidc"), AVERAGE_PRECISION[name], strict=True):
        published = folder / "published" / f"{name}_large_{score}.txt.gz"
        assert round(daskgrn.evaluate(published, truth).aupr, 3) == expected
        assert round(daskgrn.evaluate(network, truth, score=score).aupr, 3) == expected
    for score, tolerance in (("aracne", 0.1), ("mrnet", None)):
        theirs = daskgrn.evaluate(folder / "published" / f"{name}_large_{score}.txt.gz", truth)
        ours = daskgrn.evaluate(network, truth, score=score, tolerance=tolerance)
        assert (ours.aupr, ours.auroc) == pytest.approx((theirs.aupr, theirs.auroc), abs=1e-4)


@pytest.mark.parametrize("name", EARLY_PRECISION_RATIO)
def test_runs_give_the_known_early_precision_ratios(name, shared_data):
    folder = shared_data / "beeline" / f"{name}_TFs500"
    network = daskgrn.infer(folder / "ExpressionData.csv.gz")
    results = [
        daskgrn.evaluate(
            network, folder / f"network_{kind}.csv", directed=True, regulators_only=True
        )
        for kind in ("STRING", "NonSpecific-ChIP", "Specific-ChIP")
    ]
    ratios = tuple(round(result.early_precision_ratio, 2) for result in results)
    assert ratios == EARLY_PRECISION_RATIO[name]
