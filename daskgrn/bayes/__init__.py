"""Empirical Bayes: from a statistic per pair to the probability that the pair is dependent."""

from daskgrn.bayes.model import Fit, fit, fit_histogram
from daskgrn.bayes.null import FitError

__all__ = ["Fit", "FitError", "fit", "fit_histogram"]
