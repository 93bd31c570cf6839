"""Language-independent messages, and the exception that carries one."""

from dataclasses import dataclass


@dataclass(frozen=True, init=False)
class Message:
    """A catalog key and the values of its placeholders."""

    key: str
    values: tuple[tuple[str, object], ...]

    def __init__(self, key: str, /, **values: object) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "values", tuple(values.items()))

    @property
    def original_key(self) -> str:
        """The catalog key; for a message from a saved evaluation, the key at the time of saving."""
        return str(dict(self.values)["key"]) if self.key == "saved.sentence" else self.key


@dataclass(frozen=True)
class BilingualText:
    """A placeholder value that is already translated into both languages."""

    en: str
    ar: str


class InputError(ValueError):
    """The input was rejected. `message` states the cause and how to resolve it."""

    def __init__(self, message: Message) -> None:
        super().__init__(message.key)
        self.message = message
