"""The adjustable parameters of the demos. Their values are stored in the state's view options."""

from dataclasses import dataclass, replace

from evalgui.views.core.blocks import Button, Choice, NumberField
from evalgui.views.core.state import LEARN_OPTION_PREFIX, State
from evalgui.views.core.value_masking import reset_revealed_values
from evalgui.views.core.view import ViewContext


@dataclass(frozen=True)
class NumericParameter:
    name: str
    label_key: str
    default: float
    value_range: tuple[float, float]
    step: float

    def with_scope(self, scope: str, default: float | None = None) -> "NumericParameter":
        """Return a copy whose value is stored separately, under a name prefixed with `scope`."""
        name = f"{scope} {self.name}"
        return replace(self, name=name, default=self.default if default is None else default)

    def get_value(self, state: State) -> float:
        return state.get_option(LEARN_OPTION_PREFIX + self.name, self.default)

    def set_value(self, state: State, value: float) -> State:
        """Return `state` with this parameter set to `value`, clamped to `value_range`."""
        low, high = self.value_range
        return state.with_option(LEARN_OPTION_PREFIX + self.name, min(max(value, low), high))

    def set_rounded_value(self, state: State, value: float) -> State:
        """Like `set_value`, but round `value` to a multiple of `step`."""
        return self.set_value(state, round(round(value / self.step) * self.step, 6))

    def create_slider(self, context: ViewContext) -> NumberField:
        label = context.localizer.translate(self.label_key)
        value = self.get_value(context.state)
        is_integer = self.step >= 1
        return NumberField(
            label, value, self.value_range, self.set_value, self.step, is_integer, has_slider=True
        )

    def create_increment_button(
        self, label: str, increment: float, *, primary: bool = False
    ) -> Button:
        return Button(
            label, lambda state: self.set_value(state, self.get_value(state) + increment), primary
        )

    def create_reset_button(self, label: str) -> Button:
        return Button(label, lambda state: self.set_value(state, self.default))


@dataclass(frozen=True)
class ChoiceParameter:
    name: str
    label_key: str
    options: tuple[tuple[str, str], ...]
    """Pairs of a value and the catalog key of its label. The first is the default."""

    def get_value(self, state: State) -> str:
        return state.get_option(LEARN_OPTION_PREFIX + self.name, self.options[0][0])

    def create_choice(self, context: ViewContext) -> Choice:
        localizer, value = context.localizer, self.get_value(context.state)
        options = tuple((option, localizer.translate(key)) for option, key in self.options)
        return Choice(localizer.translate(self.label_key), options, value, self._set_value)

    def _set_value(self, state: State, value: str) -> State:
        return reset_revealed_values(state.with_option(LEARN_OPTION_PREFIX + self.name, value))


THRESHOLD = NumericParameter("threshold", "classroom.threshold", 0.5, (0, 1), 0.01)
SEPARATION = NumericParameter("separation", "classroom.separation", 2.0, (0, 5), 0.1)
PREVALENCE = NumericParameter("prevalence", "classroom.prevalence", 30, (1, 90), 1)
"""In percent."""
SAMPLE_SIZE = NumericParameter("size", "classroom.size", 1000, (20, 3000), 20)
SAMPLE_INDEX = NumericParameter("sample", "classroom.new_sample", 0, (0, 1e6), 1)
