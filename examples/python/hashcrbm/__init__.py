"""Multi-label prediction with a hashed conditional RBM, as a scikit-learn estimator."""

from importlib.metadata import version

from hashcrbm._estimator import Explanation, FitWarning, HashCRBM, load

__all__ = ["Explanation", "FitWarning", "HashCRBM", "load"]
__version__ = version("hashcrbm")
