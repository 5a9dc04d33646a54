"""What a unit of a table's money is worth."""

from pathlib import Path

from graphsim.findings import Findings, refusal

# The year's mean of the European Central Bank's daily reference rates, from 1999 on.
_USD_PER_EURO = dict(
    enumerate(
        (
            *(1.07, 0.92, 0.90, 0.95, 1.13, 1.24, 1.24, 1.26, 1.37, 1.47, 1.39, 1.33, 1.39, 1.28),
            *(1.33, 1.33, 1.11, 1.11, 1.13, 1.18, 1.12, 1.14, 1.18, 1.05, 1.08, 1.08, 1.13),
        ),
        start=1999,
    )
)
_MULTIPLES = {"MIO": 1e6, "THS": 1e3}


def stated_money_unit(unit: str, year: str, exchange_rate: float | None, file: Path, findings: Findings) -> float:
    """USD per unit of a table that states a `unit` such as `MIO_EUR`, once it is divided by `exchange_rate`."""
    multiple, _, currency = unit.partition("_")
    if multiple not in _MULTIPLES:
        remedy = "Download it in MIO_EUR, or give `economy.money_unit`."
        raise refusal(f"The table's unit is {unit}, which is no known amount of money.", file=file, remedy=remedy)
    if exchange_rate:
        low, high = {"EUR": (0.5, 1.5), "USD": (1, 1)}.get(currency, (0, exchange_rate))
        if not low <= exchange_rate <= high:
            message = f"The table is in {currency}, of which {exchange_rate:g} never bought one USD."
            raise refusal(message, file=file, remedy="Leave out `exchange_rate`.")
    if exchange_rate or currency == "USD":
        return _MULTIPLES[multiple]
    rate = _USD_PER_EURO.get(int(year)) if currency == "EUR" and year.isdecimal() else None
    if rate is None:
        raise refusal(
            f"The table is in {unit}, whose worth in {year or 'its year'} is not known.",
            file=file,
            remedy="Give `io_table.exchange_rate`: how much of its currency bought one USD in that year.",
        )
    message = f"Money stays in euros, each worth {rate:g} USD as in {year}. `exchange_rate` would turn it into USD."
    findings.add("repair", message, file=file)
    return round(_MULTIPLES[multiple] * rate)
