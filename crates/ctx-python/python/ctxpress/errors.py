"""What ctxpress raises. An argument of the wrong type is a plain `TypeError`."""


class CtxpressError(Exception):
    """The base of all the others."""

    def __str__(self) -> str:
        # Further arguments are attributes, and are in `args` so that the error pickles.
        return str(self.args[0]) if self.args else ""


class ConfigError(CtxpressError, ValueError):
    """An argument's value, a pipeline file or a plugin is wrong."""


class RequestError(CtxpressError, ValueError):
    """The messages cannot be read. The text says which one, and why."""


class PriceError(CtxpressError, ValueError):
    """The model has no price, or a rate is out of range."""


class BudgetError(CtxpressError, ValueError):
    """The request cannot be made to fit. `smallest` is the lowest budget that it can meet."""

    def __init__(self, message: str, budget: int, smallest: int) -> None:
        super().__init__(message, budget, smallest)
        self.budget = budget
        self.smallest = smallest


class StageError(CtxpressError, RuntimeError):
    """A stage failed. What a Python stage raised is the `__cause__`."""

    def __init__(self, message: str, stage: str) -> None:
        super().__init__(message, stage)
        self.stage = stage


class LLMError(CtxpressError, RuntimeError):
    """A back end got no usable answer. During compression it becomes a warning."""


class CompressionWarning(UserWarning):
    """Something went wrong, and the result is usable all the same."""
