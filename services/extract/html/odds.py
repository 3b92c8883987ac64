"""Features that are weighed as they are found, so that no block needs a table of its own."""


class Features:
    """Named numbers. One that is left out is zero.

    With weights, only their weighted sum is kept. Without, the numbers are, for fitting.
    """

    def __init__(self, weights: dict[str, float] | None) -> None:
        self.log_odds = 0.0
        self.values: dict[str, float] | None = {} if weights is None else None
        self._weights = weights

    def add(self, name: str, value: float) -> None:
        if self._weights is not None:
            weight = self._weights.get(name)  # None if no labelled page had this feature
            if weight is not None:
                self.log_odds += weight * value
        elif self.values is not None:
            self.values[name] = value

    def include(self, shared: "Features") -> None:
        self.log_odds += shared.log_odds
        if self.values is not None and shared.values is not None:
            self.values.update(shared.values)
