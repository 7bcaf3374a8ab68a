"""Decision trees: three ways to grow one structure.

Read ``impurity`` and ``tree`` first, then ``id3``, ``c45`` and ``cart``, then ``pruning``.
CART's search runs from ``growth`` through ``scans`` to ``scores`` and ``subsets``.
"""

from mlcourse.models.trees.c45 import C45
from mlcourse.models.trees.cart import CARTClassifier, CARTRegressor
from mlcourse.models.trees.id3 import ID3

__all__ = ["C45", "ID3", "CARTClassifier", "CARTRegressor"]
