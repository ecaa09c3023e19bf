"""Multi-label prediction with a hashed conditional RBM, as a scikit-learn estimator."""

from importlib.metadata import version

from hashcrbm._estimator import Explanation, HashCRBM, load

__all__ = ["Explanation", "HashCRBM", "load"]
__version__ = version("hashcrbm")
