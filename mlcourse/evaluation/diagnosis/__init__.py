"""What is wrong with a model, and what to try next: the course's advice as one function.

``study`` cuts the folds that every trial shares. ``remedies`` tries changes to the model,
``reference`` finds the error that is within reach with the help of ``kernel`` and ``boosting``,
``verdict`` compares, and ``pitfalls`` looks for faults in the table. ``procedure`` runs them in
turn; ``contest`` starts from a bare table.
"""

from mlcourse.evaluation.diagnosis.procedure import diagnose
from mlcourse.evaluation.diagnosis.results import Diagnosis, Remedy

__all__ = ["Diagnosis", "Remedy", "diagnose"]
