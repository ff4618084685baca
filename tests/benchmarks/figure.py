from typing import NamedTuple


class Figure(NamedTuple):
    """`value` is held against `most`. A figure without a target has None there."""

    measure: str
    value: float
    unit: str
    most: float | None
    detail: str = ""

    @property
    def is_met(self):
        return self.most is None or self.value <= self.most

    def __str__(self):
        target = "" if self.most is None else f"{self.most:g}{self.unit}" + ("" if self.is_met else ", **missed**")
        return f"| {self.measure} | {self.value:.3g}{self.unit} | {target} | {self.detail} |"


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def ms(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.2f} s"
