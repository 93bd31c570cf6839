"""The random seed that a class shares, so that all students see the same samples."""

from evalgui.learn.parameters import NumericParameter
from evalgui.learn.progress import (
    SEED_RANGE,
    create_progress_action,
    get_student_progress,
)
from evalgui.views.core.blocks import NumberField
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext


def create_seed_field(context: ViewContext) -> NumberField:
    def set_seed(state: State, seed: float) -> State:
        return create_progress_action(seed=int(seed))(state)

    seed = get_student_progress(context.state).seed
    return NumberField(
        context.localizer.translate("classroom.seed"), seed, SEED_RANGE, set_seed, is_integer=True
    )


def get_sample_seeds(state: State, sample_index_parameter: NumericParameter) -> tuple[int, int]:
    """Return the seeds of the current sample: the class's seed and the sample index."""
    return get_student_progress(state).seed, int(sample_index_parameter.get_value(state))
