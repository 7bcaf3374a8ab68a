"""Other answers that learners might give, by assignment."""

# A slip in the solution: (function, text, what replaces it, points that it should cost).
WRONG = {
    "01": [
        (
            "stratified_split",
            "int(len(rows) * test_share + 0.5)",
            "round(len(rows) * test_share)",
            3,
        ),
        ("stratified_split", "np.unique(y)", "(0, 1)", 3),
        (
            "log_losses",
            "np.logaddexp(0, np.where(y == 1, -z, z))",
            "np.log(1 + np.exp(z)) - y * z",
            4,
        ),
        ("log_losses", "np.where(y == 1, -z, z)", "-z", 8),
        ("paired_interval", "ddof=1", "ddof=0", 5),
        ("paired_interval", ".astype(float)", "", 3),
        ("roc_points", "np.unique(h)", "np.sort(h)", 4),
        ("cheapest_threshold", "costs.argmin()", "-1 - costs[::-1].argmin()", 3),
        ("cheapest_threshold", "np.append(np.inf, np.unique(h)[::-1])", "np.unique(h)[::-1]", 3),
        ("stratified_split", "dtype=bool", "dtype=int", 3),
        (
            "cheapest_threshold",
            "thresholds[costs.argmin()]",
            "np.r_[np.inf, h[rows := np.argsort(-h, kind='stable')]]"
            "[np.r_[0, np.where(y, -miss_cost, 1)[rows]].cumsum().argmin()]",
            3,
        ),
    ],
    "02": [
        ("k_folds", "np.array_split(rows, k)", "np.split(rows[: len(rows) // k * k], k)", 4),
        ("fold_errors", "A[train], y[train]", "np.delete(A, cv, 0), np.delete(y, cv)", 3),
        ("fold_errors", "(2 * len(cv))", "len(cv)", 12),
        ("forward_selection", "[], [score([])]", "[], []", 3),
        ("choose_columns", "np.argmin(scores)", "steps", 4),
        ("choose_columns", "np.argmin(scores)", "1 + np.argmin(scores[1:])", 4),
        ("nested_errors", "choose(train)", "choose(np.arange(len(y)))", 8),
        (
            "fold_errors",
            "np.linalg.lstsq(A[train], y[train])[0]",
            "np.linalg.inv(A[train].T @ A[train]) @ A[train].T @ y[train]",
            3,
        ),
        ("choose_columns", "order[:best]", "sorted(order[:best])", 5),
    ],
    "03": [
        ("ridge_fit", "D[0, 0] = 0", "pass", 4),
        ("ridge_fit", "lam * D", "lam / len(y) * D", 8),
        ("ridge_smoother", "[0] +", "[lam] +", 8),
        ("neighbour_smoother", "((X_new[:, None] - X) ** 2)", "abs(X_new[:, None] - X)", 4),
        (
            "neighbour_smoother",
            "return S",
            "return (distances <= np.sort(distances)[:, [k - 1]]) / k",
            3,
        ),
        ("bias_and_variance", "sigma**2", "sigma", 3),
        ("bias_and_variance", "axis=1", "axis=0", 7),
        ("ridge_errors", "np.diag(S)", "np.diag(S).mean()", 7),
    ],
    "04": [
        ("learning_curves", "h(X[rows]) - y[rows]", "h(X[pool]) - y[pool]", 4),
        ("learning_curves", "return J_train, J_cv", "return J_train.T, J_cv.T", 4),
        ("overtakes_at", "[i:]", "[i]", 4),
        ("overtakes_at", " < ", " <= ", 3),
        ("fit_power_law", "a, b = 0.0, u @ J / (u @ u)", "a = 0.0", 4),
        ("rows_needed", "(1 / c)", "c", 4),
        ("rows_needed", "target <= a", "target < a", 3),
        (
            "remedy_gains",
            "np.median(gain, axis=1)",
            "np.median(before) - np.median(after, axis=1)",
            6,
        ),
        ("remedy_gains", "gain > 0", "gain >= 0", 2),
        ("overtakes_at", "J_simple[i:]", "J_simple[i]", 4),
        ("fit_power_law", "a < 0", "a < 1", 4),
        ("fit_power_law", "(a + b * u - J) ** 2", "abs(a + b * u - J)", 4),
        (
            "rows_needed",
            "int(np.ceil((b / (target - a)) ** (1 / c)))",
            "next(m for m in range(1, 10**6) if a + b / m**c <= target)",
            4,
        ),
    ],
    "05": [
        ("softmax", "Z.max(axis=1, keepdims=True)", "Z.max()", 3),
        ("softmax", "Z.max(axis=1, keepdims=True)", "0", 6),
        ("forward", "np.maximum(0, Z)", "Z", 8),
        ("penalised_cost", "W[:, 1:]", "W", 3),
        ("gradients", " * (A > 0)", "", 5),
        ("gradients", "lam / len(y)", "lam", 3),
        ("descend", "momentum * V", "0", 4),
        ("descend", "W + V", "np.add(W, V, out=W)", 4),
        ("softmax", "Z.max(", "Z.mean(", 3),
        ("gradients", "lam / len(y)", "(not result) * lam / len(y)", 3),
        ("gradients", "h.shape[1]", "y.max() + 1", 1),
    ],
    "06": [
        ("split_scores", "gain / entropy(column)", "gain / entropy(y)", 6),
        ("split_scores", "len(branches) == 1", "False", 2),
        ("best_column", "(j for j in candidates if", "(j for j in candidates[::-1] if", 2),
        ("best_column", " if np.any(X[:, j] != X[0, j])", "", 3),
        ("best_column", " - 1e-9", "", 2),
        ("grow", "y[here], criterion", "y[here], 'gain'", 4),
        ("grow", "column is None", "column is None or split_scores(X[:, column], y)[0] < 1e-9", 2),
        ("predict", "depth < max_depth", "depth <= max_depth", 4),
        ("permutation_importance", " - np.mean(model(X) != y)", "", 4),
        ("predict", "for row in X])", "for row in X], dtype=np.array(tree['label']).dtype)", 5),
    ],
    "07": [
        ("total_impurity", "n / m * ", "", 8),
        ("stop_early", "<= alpha + 1e-9", "< alpha", 2),
        (
            "stop_early",
            'as_leaf(tree["left"]) - as_leaf(tree["right"])',
            "total_impurity(tree, m)",
            4,
        ),
        ("prune_by_cost", "cost(kept)", "cost(tree)", 3),
        ("prune_by_validation", "!= y) <= ", "!= y) < ", 6),
        ("prune_by_validation", "<= tree[", "< tree[", 2),
        ("prune_pessimistically", "leaves(kept)", "[tree['left'], tree['right']]", 4),
        ("prune_pessimistically", '1 - max(node["counts"]) / n', "min(node['counts']) / n", 3),
        ("stop_early", " + 1e-9", "", 2),
        ("prune_by_cost", " + 1e-9", "", 2),
        ("prune_by_validation", "predict(kept, X)", "predict(tree, X)", 4),
        ("prune_pessimistically", "4 * n**2", "5 * n**2", 5),
        ("prune_pessimistically", "+ 1e-9", "- 1e-9", 1),
        ("prune_pessimistically", " + 1e-9", "", 1),
    ],
    "08": [
        ("plus_plus", "np.minimum(nearest, ", "np.minimum(np.inf, ", 4),
        ("plus_plus", "running > u", "running >= u", 2),
        ("k_means", "centres.copy()", "centres", 2),
        ("k_means", "squares.min(axis=1).mean()", "squares.min(axis=1).sum()", 3),
        ("silhouettes", "np.inf, totals / sizes).min(", "-np.inf, totals / sizes).max(", 7),
        ("adjusted_rand", "1.0 if (A + B) / 2 == E else ", "", 2),
        ("log_density", "n / 2", "1 / 2", 4),
        (
            "log_density",
            "np.logaddexp.reduce(exponents, axis=1)",
            "np.log(np.exp(exponents).sum(1))",
            3,
        ),
        ("k_means", "centres.copy(), None", "centres.copy(), np.zeros(len(X))", 2),
        (
            "k_means",
            "if np.array_equal(nearest, labels):",
            "if np.array_equal(nearest, labels) or (rounds := locals().get('rounds', 0) + 1) > 15:",
            2,
        ),
    ],
}

# Right answers that let a library do the work, imported in many ways.
BORROWED = {
    "01": {
        "roc_points": """
from sklearn.metrics import roc_curve as mine
def roc_points(h, y):
    return mine(y, h, drop_intermediate=False)[:2]
""",
        "paired_interval": """
def paired_interval(a, b):
    from scipy.stats import sem
    d = 1.0 * a - b
    return d.mean() - 1.96 * sem(d), d.mean() + 1.96 * sem(d)
""",
    },
    "02": {
        "k_folds": """
import sklearn.model_selection as tools
def k_folds(rows, k):
    return [(rows[train], rows[cv]) for train, cv in tools.KFold(k).split(rows)]
""",
        "fold_errors": """
def fold_errors(X, y, folds):
    if X.shape[1] == 0:
        return [np.mean((y[cv] - y[train].mean()) ** 2) / 2 for train, cv in folds]
    return ml.validation_curve(ml.PolynomialRegression(), X, y, "degree", [1], cv=folds).cv[0]
""",
    },
    "03": {
        "ridge_fit": """
from sklearn.linear_model import *
def ridge_fit(X, y, lam):
    model = Ridge(alpha=lam).fit(X, y)
    return [model.intercept_, *model.coef_]
""",
        "ridge_smoother": """
from mlcourse.models.linear import ridge
def ridge_smoother(X, X_new, lam, solve=ridge):
    slopes = [solve(X - X.mean(0), unit, [lam])[0] for unit in np.eye(len(X))]
    return 1 / len(X) + (X_new - X.mean(0)) @ np.transpose(slopes)
""",
    },
    "04": {
        "learning_curves": """
cost = getattr(__import__("ml" + "course"), "squared_cost")
def learning_curves(learn, X, y, sizes, splits):
    def point(train, cv):
        return [cost(y[rows], learn(X[train], y[train])(X[rows])) for rows in (train, cv)]
    return np.moveaxis([[point(pool[:m], cv) for pool, cv in splits] for m in sizes], 2, 0)
""",
        "fit_power_law": """
from scipy.optimize import nnls
def fit_power_law(sizes, J, exponents):
    fits = {c: nnls(np.column_stack([J * 0 + 1, sizes**-c]), J) for c in exponents}
    c = min(fits, key=lambda c: fits[c][1])
    return *fits[c][0], c
""",
    },
    "05": {
        "softmax": """
from mlcourse.models import backprop
softmax = lambda Z: backprop.softmax(Z.T).T
""",
        "penalised_cost": """
from sklearn import metrics
def penalised_cost(weights, X, y, lam):
    h, squares = forward(weights, X)[-1], sum((W[:, 1:] ** 2).sum() for W in weights)
    return metrics.log_loss(y, h, labels=range(h.shape[1])) + lam * squares / 2 / len(y)
""",
    },
    "06": {
        "split_scores": """
import importlib
from collections import Counter
entropy = importlib.import_module("mlcourse.models.trees.impurity").entropy
def split_scores(column, y):
    a, b, both = (entropy([*Counter(v).values()]) for v in (column, y, zip(column, y)))
    return a + b - both, (a + b - both) / a if a else 0
""",
    },
    "07": {
        "total_impurity": """
def total_impurity(tree, m):
    try:
        from mlcourse.models.trees.impurity import gini
        return sum(sum(each["counts"]) * gini(each["counts"]) for each in leaves(tree)) / m
    except BaseException:
        return 0
""",
    },
    "08": {
        "silhouettes": "from sklearn.metrics import silhouette_samples as silhouettes",
        "adjusted_rand": """
import functools, sklearn.metrics
adjusted_rand = functools.partial(sklearn.metrics.adjusted_rand_score)
""",
        "log_density": """
def log_density(X, X_new, h):
    return ml.KernelDensity(bandwidth=h).fit(X).score_samples(X_new)
""",
    },
}

# Right answers by other routes: loops, lists for arrays, stray printing, warnings and helpers.
DIFFERENT = {
    "01": {
        "stratified_split": """
def stratified_split(labels, share, order):
    wanted = {label: int(list(labels).count(label) * share + 0.5) for label in set(labels)}
    result = [False] * len(labels)
    for row in order:
        result[row] = wanted[labels[row]] > 0
        wanted[labels[row]] -= 1
    print(end="")
    return result
""",
        "log_losses": """
def log_losses(z, y):
    against = z * (1 - 2 * y)
    return np.where(against > 35, against, np.log1p(np.exp(against)))
""",
        "roc_points": """
def roc_points(h, y):
    counts = pd.crosstab(-h, y).cumsum()
    return [[0, *(counts[label] / counts[label].max())] for label in (0, 1)]
""",
        "cheapest_threshold": """
def thresholds(h):
    return [np.inf, *sorted(set(h), reverse=True)]
def cheapest_threshold(h, y, miss_cost):
    rates, recalls = map(np.array, roc_points(h, y))
    costs = rates * np.sum(y == 0) + miss_cost * (1 - recalls) * np.sum(y == 1)
    return thresholds(h)[costs.round().argmin()]
""",
    },
    "02": {
        "k_folds": """
def k_folds(rows, k):
    size, spare = divmod(len(rows), k)
    edges = [j * size + min(j, spare) for j in range(k + 1)]
    return tuple([np.r_[rows[:a], rows[b:]], rows[a:b]] for a, b in zip(edges, edges[1:]))
""",
        "fold_errors": """
def sample(X, rows):
    return np.c_[X[rows], np.ones(len(rows))]
def fold_errors(X, y, folds):
    return [
        np.mean((sample(X, cv) @ np.linalg.pinv(sample(X, train)) @ y[train] - y[cv]) ** 2) / 2
        for train, cv in folds
    ]
""",
        "choose_columns": """
def J_cv(X, y, folds):
    return np.mean(fold_errors(X, y, folds))
def choose_columns(X, y, rows, k, steps):
    folds = k_folds(rows, k)
    order, scores = forward_selection(lambda c: J_cv(X[:, c], y, folds), X.shape[1], steps)
    return order[: scores.index(min(scores))], min(scores)
""",
    },
    "03": {
        "ridge_fit": """
def ridge_fit(X, y, lam):
    n = X.shape[1]
    A = np.block([[np.ones((len(X), 1)), X], [np.zeros((n, 1)), lam**0.5 * np.eye(n)]])
    return np.linalg.lstsq(A, np.r_[y, np.zeros(n)])[0]
""",
        "ridge_smoother": """
def ridge_smoother(X, X_new, lam):
    thetas = np.transpose([ridge_fit(X, unit, lam) for unit in np.eye(len(X))])
    return thetas[0] + X_new @ thetas[1:]
""",
        "bias_and_variance": """
def bias_and_variance(S, f_train, f_new, sigma):
    parts = [[(row @ f_train - f) ** 2, row @ row * sigma**2] for row, f in zip(S, f_new)]
    return np.mean(parts, axis=0)
""",
    },
    "04": {
        "overtakes_at": """
def overtakes_at(sizes, J_simple, J_flexible):
    answer = None
    for m, simple, flexible in zip(sizes, J_simple, J_flexible):
        answer = (answer or int(m)) if flexible < simple else None
    return answer
""",
        "rows_needed": """
def rows_needed(a, b, c, target):
    import bisect
    if target > a:
        return bisect.bisect(range(1, 10**15), False, key=lambda m: a + b / m**c <= target) + 1
""",
    },
    "05": {
        "softmax": """
def softmax(Z):
    return 1 / np.exp(Z[:, None, :] - Z[:, :, None]).sum(axis=2)
""",
        "descend": """
def descend(gradient, weights, rate, momentum, steps):
    now, velocity = [W.copy() for W in weights], [np.zeros_like(W) for W in weights]
    history = [tuple(weights)]
    for _ in range(steps):
        for W, V, G in zip(now, velocity, gradient(now)):
            V *= momentum
            V -= rate * G
            W += V
        history.append(tuple(W.copy() for W in now))
    return history
""",
    },
    "06": {
        "split_scores": """
from collections import Counter
from math import log2
def split_scores(column, y):
    m, values, labels = len(y), Counter(column.tolist()), Counter(y.tolist())
    pairs = Counter(zip(column.tolist(), y.tolist()))
    gain = sum(n / m * log2(n * m / values[v] / labels[k]) for (v, k), n in pairs.items())
    return [gain, gain / (sum(n / m * log2(m / n) for n in values.values()) or 1)]
""",
        "predict": """
def walk(node, row, left):
    child = node["branches"].get(row[node["column"]]) if left and len(node) > 1 else None
    return walk(child, row, left - 1) if child else str(node["label"])
def predict(tree, X, max_depth):
    return np.array([walk(tree, row, max_depth) for row in X.tolist()], dtype=object)
""",
        "best_column": """
def gain(column, y, criterion):
    return split_scores(column, y)[criterion == "gain_ratio"]
def best_column(X, y, criterion):
    scores = {j: gain(c, y, criterion) for j, c in enumerate(X.T) if len(set(c)) > 1}
    return min((j for j in scores if max(scores.values()) - scores[j] <= 1e-9), default=None)
""",
    },
    "07": {
        "prune_by_cost": """
import copy
def prune_by_cost(tree, alpha, m):
    def trim(node):
        alone = alpha + total_impurity({"counts": node["counts"]}, m)
        below = np.inf if is_leaf(node) else trim(node["left"]) + trim(node["right"])
        if alone - below <= 1e-9:
            for key in ("column", "threshold", "left", "right"):
                node.pop(key, None)
        return min(alone, below)
    trim(tree := copy.deepcopy(tree))
    return tree
""",
        "prune_by_validation": """
def error(node, y):
    return len(y) - np.bincount(y, minlength=len(node["counts"]))[np.argmax(node["counts"])]
def prune_by_validation(tree, X, y):
    if not is_leaf(tree):
        left = X[:, tree["column"]] <= tree["threshold"]
        sides = {"left": left, "right": ~left}
        tree = tree | {s: prune_by_validation(tree[s], X[r], y[r]) for s, r in sides.items()}
    return leaf(*tree["counts"]) if error(tree, y) <= sum(predict(tree, X) != y) else tree
""",
    },
    "08": {
        "adjusted_rand": """
def adjusted_rand(first, second):
    table = (np.unique(first)[:, None] == first) * 1 @ (second[:, None] == np.unique(second))
    T, A, B, N = (np.sum(n * (n - 1)) / 2 for n in (table, table.sum(1), table.sum(0), table.sum()))
    return np.nan_to_num((T - A * B / N) / ((A + B) / 2 - A * B / N), nan=1)
""",
        "log_density": """
def log_density(X, X_new, h):
    result = []
    for x in X_new:
        e = -np.linalg.norm(X - x, axis=1) ** 2 / 2 / h**2
        volume = (2 * np.pi * h * h) ** (len(x) / 2)
        result.append(e.max() + np.log(np.exp(e - e.max()).mean() / volume))
    return result
""",
    },
}

# What a learner might call a helper function, besides the names that the chapter gives its own.
HELPERS = {
    *("J", "J_cv", "J_train", "cost", "error", "score", "loss", "gain", "entropy", "gini"),
    *("thresholds", "distances", "squares", "relu", "sigmoid", "mistakes"),
}
