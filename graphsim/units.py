"""Units, and figures as people read them."""

import math
from typing import Literal

StepName = Literal["day", "week", "month", "quarter", "year"]

STEP_DAYS: dict[StepName, int] = {"day": 1, "week": 7, "month": 30, "quarter": 90, "year": 365}
STEPS_PER_YEAR: dict[StepName, int] = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}
EARTH_RADIUS_KM = 6371.0088

_SCALES = (1e12, "trillion "), (1e9, "billion "), (1e6, "million ")
_MONEY_NAMES = {1.0: "USD", 1e3: "thousand USD", 1e6: "million USD", 1e9: "billion USD"}


def money_name(money_unit: float) -> str:
    """What to call one unit of a model's money."""
    return _MONEY_NAMES.get(money_unit, f"x {money_unit:g} USD")


def figure(value: float) -> str:
    """A number for people: at least three significant digits, and no more decimals than that needs."""
    if abs(value) < 1e-9:
        return "0"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def rounded(value: float) -> str:
    """Three significant digits, without trailing zeros."""
    text = figure(float(f"{value:.3g}"))
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "\N{MINUS SIGN}")


def scale_of(amount: float) -> tuple[float, str]:
    """The size and the word, such as "million ", in which an amount reads best."""
    return next((scale for scale in _SCALES if float(f"{abs(amount):.3g}") >= scale[0]), (1.0, ""))


def percent(share: float) -> str:
    """Whole percents, but with enough digits near 0 and 100 to tell a share from none and from all."""
    if 0.0995 <= share < 0.995:
        return f"{share:.0%}"
    return f"{rounded(100 * (float(f'{share:.2g}') if share < 0.5 else share))}%"
