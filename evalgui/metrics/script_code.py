"""Builds the `script_code` of metric definitions: scikit-learn calls as source text.

The code may use these variables of the generated script: `y_true`, `y_pred`, `y_score`, `weight`,
and in a binary task `matrix`, `tp`, `fn`, `fp` and `tn`. It may contain `str.format` placeholders
for the fields of `Settings` and for those that `export.script` defines.
"""


def format_sklearn_call(
    function_name: str, predictions: str = "y_pred", options: str = "", truth: str = "y_true"
) -> str:
    arguments = filter(None, (truth, predictions, options, "sample_weight=weight"))
    return f"metrics.{function_name}({', '.join(arguments)})"


def format_one_vs_rest_mean(function_name: str) -> str:
    call = format_sklearn_call(function_name, "y_score[:, k]", truth="y_true == k")
    return f"np.mean([{call} for k in np.unique(y_true)])"
