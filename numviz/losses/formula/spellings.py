"""What NumPy, Keras, TensorFlow, JAX and torch call the things that a formula knows."""

import math

PREDICTIONS = (
    *("v", "y_pred", "y_hat", "y_predicted", "ypred", "yhat", "ŷ", "pred", "preds", "predicted"),
    *("prediction", "predictions", "output", "outputs", "input", "inputs", "forecast", "estimate"),
)
TARGETS = (
    *("t", "y", "y_true", "y_target", "ytrue", "target", "targets", "label", "labels", "true"),
    *("truth", "ground_truth", "gt", "actual", "actuals", "observed"),
    *("y_test", "y_actual", "y_obs", "y_label", "tgt"),
)
MODULES = ("np", "numpy", "jnp", "jax", "torch", "F", "nn", "tf", "K", "keras", "ops", "math")
NUMBERS = {"pi": math.pi, "e": math.e}

SYNONYMS = {
    **{"ln": "log", "minimum": "min", "maximum": "max", "fabs": "abs", "absolute": "abs"},
    **{"arcsinh": "asinh", "arctan": "atan", "arctan2": "atan2", "switch": "where"},
    **{"add": "+", "sub": "-", "subtract": "-", "mul": "*", "multiply": "*", "negative": "neg"},
    **{"div": "/", "divide": "/", "true_divide": "/", "mod": "%", "remainder": "%"},
    **{"pow": "^", "power": "^", "logical_and": "and", "logical_or": "or", "logical_not": "not"},
    **{"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="},
    **{"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="},
    **{"equal": "==", "not_equal": "!=", "neg": "neg"},
}

SHORTHANDS = {
    "square(x)": "x^2",
    "squared_difference(x, y)": "(x-y)^2",
    "reciprocal(x)": "1/x",
    "rsqrt(x)": "1/sqrt(x)",
    "hypot(x, y)": "sqrt(x^2 + y^2)",
    "relu(x)": "max(x, 0)",
    "softplus(x)": "logaddexp(x, 0)",
    "deg2rad(x)": "x*pi/180",
    "radians(x)": "x*pi/180",
    "divide_no_nan(x, y)": "where(y == 0, 0, x/y)",
    "zeros_like(x)": "0",
    "ones_like(x)": "1",
    "epsilon()": "1e-7",
    "clamp_min(x, y)": "max(x, y)",
    "clamp_max(x, y)": "min(x, y)",
    "l1_loss(x, y)": "abs(x-y)",
    "mse_loss(x, y)": "(x-y)^2",
    "huber_loss(x, y, delta=1)": "where(abs(x-y) <= delta, (x-y)^2/2, delta*(abs(x-y) - delta/2))",
    "smooth_l1_loss(x, y, beta=1)": "where(abs(x-y) < beta, (x-y)^2/2/beta, abs(x-y) - beta/2)",
}
"""Functions that are written out in the operations. Those named …_loss take a `reduction`."""

CLIPS = ("clip", "clamp", "clip_by_value")
LOWER_BOUNDS = ("min", "a_min", "x_min", "min_value", "clip_value_min")
UPPER_BOUNDS = ("max", "a_max", "x_max", "max_value", "clip_value_max")
REDUCTIONS = {"mean": "mean", "reduce_mean": "mean", "sum": "sum", "reduce_sum": "sum"}
CASTS = (
    *("cast", "astype", "to", "type", "type_as", "float", "double", "tensor", "as_tensor"),
    *("array", "asarray", "constant", "convert_to_tensor"),
)
RESHAPES = ("squeeze", "flatten", "ravel", "reshape", "view", "clone")
STOPS = ("detach", "stop_gradient")
OVER_ALL_PAIRS = (
    *("median", "quantile", "percentile", "std", "var", "norm", "dot", "matmul", "cumsum", "prod"),
    *("reduce_max", "reduce_min", "reduce_std", "amax", "amin", "softmax", "logsumexp", "sort"),
    *("diff", "len", "numel", "size", "shape", "corrcoef", "cosine_similarity", "l2_normalize"),
)


def is_prediction(name: str) -> bool:
    return _folded(name) in PREDICTIONS


def is_target(name: str) -> bool:
    return _folded(name) in TARGETS


def _folded(name: str) -> str:
    """Y_true is y_true, but a single capital such as T stays a constant."""
    return name.lower() if len(name) > 1 else name
