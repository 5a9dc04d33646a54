"""What the rows and columns of an input-output table are: sectors, final demand, trade, or no flow at all."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from graphsim.errors import listing, suggest
from graphsim.findings import Findings
from graphsim.loaders.io_tables.items import item_role
from graphsim.settings.economy import Roles


@dataclass(frozen=True)
class Label:
    """The heading of a row or a column."""

    text: str
    region: str
    code: str
    position: int
    """Its row or column in the grid."""
    role: str = ""
    """`sector`, `final_demand`, `exports`, `imports`, `output` (the stated total) or `ignore`."""
    declared: bool = False
    by_sector: bool = False
    """Whether a row of imports is one sector's, rather than a mix."""

    @property
    def key(self) -> tuple[str, str]:
        return self.region.casefold(), self.code.casefold()


_OUTPUT = r"out|output|go|(total|gross)_(\w+_)?output\w*|output_at_\w+"
_TOTAL = r"(grand_|sub_?)?totals?(_\w+)?|\w+_total|tot|sum|ttl_int_fnl"
# A name that adds only these words to "total" is one. Any other, such as `total care`, must add up to be one.
_WORDS_OF_TOTALS = frozenset(
    """total totals grand sub subtotal subtotals intermediate intermediates final demand use uses output outputs input
    inputs consumption supply purchases sales expenditure expenditures costs imports exports value added primary taxes
    domestic industry industries sectors product products production commodity commodities goods services resources
    gross net at basic producers purchasers prices of and all row column ttl int fnl tot sum""".split()  # noqa: SIM905
)
_IMPORTS = r"imports?|impo?|imported_inputs|imports_of_goods_and_services"
ROW_NAMES = {
    "output": _OUTPUT,
    "imports": _IMPORTS,
    "ignore": _TOTAL
    + r"|(gross_|net_)?value_added\w*|g?va|valu|(net_|other_)?tax(es)?(_less_\w+|_on_\w+)?|subsidies|tls|taxsub"
    r"|txs_\w+|txsp|(compensation|wages)(_of_employees|_and_salaries)?|labou?r|labr|capital|gops|otxs"
    r"|consumption_of_fixed_capital|(other_)?(net_)?taxes_\w+|(mixed_income|operating_surplus)\w*"
    r"|(gross_|net_)?operating_surplus|ii_fob|exp_adj|purr|purnr|intttm",
}
COLUMN_NAMES = {
    "output": _OUTPUT,
    "imports": _IMPORTS,
    "exports": r"exports?|expo?|exports_of_goods_and_services",
    "final_demand": r"final_(demand|use|consumption\w*)|fd|households?|(household_|government_)?consumption|government"
    r"|capital|investment|gross_(fixed_)?capital_formation|(changes?_in_)?(inventories|stocks)|stock_changes?"
    r"|hfce|npish|ggfc|gfcf|invnt|dpabr|cons_abr|cons_nonres|cons_h|cons_np|cons_g|inven",
    "ignore": _TOTAL + r"|description|name",
}
# Such a total is the flow itself in a table that does not list its parts.
_SUBTOTALS = {
    "total_imports": "imports",
    "total_exports": "exports",
    "total_final_demand": "final_demand",
    "total_final_use": "final_demand",
}


def _plain(text: str) -> str:
    """`Value added` is `value_added`, and `VA_VA_VA` is `va`."""
    return "_".join(dict.fromkeys(re.findall(r"[^\W_]+", text.casefold())))


def _known_role(label: Label, names: dict[str, str]) -> str:
    for text in (label.code, label.text) if label.text == f"{label.region}_{label.code}" else (label.code,):
        for role, pattern in names.items():
            if re.fullmatch(pattern, _plain(text)):
                return role
    return ""


def is_doubtful_total(label: Label) -> bool:
    name = _plain(label.code)
    total = label.role == "ignore" and not label.declared and re.fullmatch(_TOTAL, name)
    return bool(total) and not all(word in _WORDS_OF_TOTALS or word.isdecimal() for word in name.split("_"))


def assign_roles(
    rows: list[Label], columns: list[Label], roles: Roles, flows: Collection[str], file: Path, problems: Findings
) -> tuple[list[Label], list[Label]]:
    """Declared roles come first, then well-known names, then labels on both sides. The rest keep an empty role.

    The codes in `flows` are known to be no totals, whatever their names suggest.
    """
    declared = {text.casefold(): "sector" if role == "sectors" else role for text, role in roles.by_label.items()}
    present = {text.casefold(): text for label in rows + columns for text in (label.text, label.code)}
    for text in sorted(declared.keys() - present.keys()):
        remedy = "Correct it under `roles`." + suggest(text, present.values())
        problems.add("error", f"The table has no row or column '{text}'.", file=file, remedy=remedy)
    rows, columns = _named(rows, declared, flows, ROW_NAMES), _named(columns, declared, flows, COLUMN_NAMES)

    sold = {label.key for label in rows if label.role in ("", "sector")}
    columns = [replace(label, role="sector") if not label.role and label.key in sold else label for label in columns]
    made = {label.key for label in columns if label.role == "sector"}
    regions, codes = {region for region, _ in made}, {code for _, code in made}

    def settled(label: Label) -> Label:
        abroad = label.key[0] not in regions
        if label.role == "sector" or (not label.role and (label.key in made or (abroad and label.key[1] in codes))):
            return replace(label, role="imports" if abroad else "sector", by_sector=True)
        return label

    rows = _as_items(list(map(settled, rows)), ["imports"])
    columns = _as_items(columns, ["final_demand", "exports", "imports"])
    return _without_subtotals(rows), _without_subtotals(columns)


def _as_items(labels: list[Label], roles: list[str]) -> list[Label]:
    """What is left may be an item of national accounts. `P3` comes last, since it could as well be a sector."""
    found = [label.role or item_role(label.code) for label in labels]
    return [replace(label, role=role) if role in roles else label for label, role in zip(labels, found, strict=True)]


def _named(labels: list[Label], declared: dict[str, str], flows: Collection[str], names: dict[str, str]) -> list[Label]:
    def named(label: Label) -> Label:
        role = declared.get(label.text.casefold()) or declared.get(label.code.casefold())
        if role in ("sector", *names):
            return replace(label, role=str(role), declared=True)
        return label if label.key[1] in flows else replace(label, role=_known_role(label, names))

    return [named(label) for label in labels]


def _without_subtotals(labels: list[Label]) -> list[Label]:
    present = {label.role for label in labels}

    def settled(label: Label) -> Label:
        part = _SUBTOTALS.get(_plain(label.code))
        return replace(label, role=part) if part and part not in present and not label.declared else label

    return [settled(label) for label in labels]


def describe_unknown(labels: list[Label], others: list[Label], side: str) -> tuple[str, str]:
    """The message and remedy for labels that have no role."""
    choices = "imports, ignore or sectors" if side == "row" else "final_demand, exports, imports, ignore or sectors"
    near = suggest(labels[0].code, [label.code for label in others if not label.role])
    return (
        f"These {side}s match no {'column' if side == 'row' else 'row'} and have no well-known name: "
        f"{listing(repr(label.text) for label in labels)}.",
        f"Declare each under `io_table.roles` as {choices}, such as `roles: {{ignore: ['{labels[0].code}']}}`.{near}",
    )
