"""Users' names in matplotlib's figures: in fonts that have their letters, and clear of each other."""

import logging
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from anyascii import anyascii
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from graphsim.arrays import Floats
from graphsim.errors import printable
from graphsim.export import palette

_HALO = [withStroke(linewidth=2.2, foreground="white")]
_ON_MAP: dict[str, Any] = {"ha": "center", "va": "center", "color": palette.INK, "path_effects": _HALO, "zorder": 6}
_LEADER = {"arrowstyle": "-", "linewidth": 0.5, "color": palette.INK, "shrinkA": 0, "shrinkB": 0}
_GAP_POINTS = 3.0
_WAYS_OUT = [
    (reach * np.sin(turn), reach * np.cos(turn))
    for reach in range(14, 200, 13)
    for turn in np.linspace(0, 2 * np.pi, reach // 2, endpoint=False)
]


@cache
def _letters_of(path: str) -> frozenset[str]:
    with suppress(OSError, RuntimeError):
        font = FT2Font(path)
        # A font of last resort has a box for every letter.
        if font.scalable and "lastresort" not in font.family_name.replace(" ", "").lower():
            return frozenset(map(chr, font.get_charmap()))
    return frozenset()


@cache
def _installed() -> list[str]:
    """Plain fonts first. matplotlib's own list lacks those that were installed after its first use."""
    return sorted(font_manager.findSystemFonts(), key=lambda path: (len(Path(path).stem), path))


@cache
def _family_of(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name


@cache
def _tell_of_missing_font() -> None:
    logging.getLogger("graphsim").warning(
        "warning: No font on this computer has the letters of some names, so figures spell them in Latin ones. "
        "Install a font for their script, such as one of the Noto family."
    )


def lettered(text: str) -> tuple[str, dict[str, Any]]:
    """A text, and the style that draws it as it is. Letters that no font has are spelled in Latin ones."""
    text, families = printable(text), list(rcParams["font.family"])
    missing = set(text) - _letters_of(font_manager.findfont(font_manager.FontProperties())) - {"\n"}
    while missing and (best := max(_installed(), key=lambda path: len(missing & _letters_of(path)), default="")):
        if missing.isdisjoint(_letters_of(best)):
            break
        families.append(_family_of(best))
        missing -= _letters_of(best)
    if missing:
        _tell_of_missing_font()
        text = text.translate({ord(letter): anyascii(letter) for letter in missing})
    return text, {"fontfamily": families, "parse_math": False}


class MapLabels:
    """Writes on a map whose limits are set, and keeps each label off the earlier ones."""

    def __init__(self, ax: Axes, room: float) -> None:
        """`room` is the share of its present width that the map keeps once its legend is laid out."""
        self._ax, self._taken = ax, list[Bbox]()
        self._low, high = np.array([ax.get_xlim(), ax.get_ylim()]).T
        figure = ax.get_figure(root=True)
        assert figure
        self._size = np.array(ax.get_position().size) * figure.get_size_inches() * 72 * room
        self._points_per_degree = self._size / (high - self._low)

    def _free(self, box: Bbox) -> bool:
        inside = np.greater(box.min, 0).all() and np.less(box.max, self._size).all()
        return bool(inside) and not box.padded(_GAP_POINTS).count_overlaps(self._taken)

    def write(self, name: str, spot: Floats, *, may_move: bool = False, size: float = 7.5, **style: Any) -> bool:
        """Above its spot, if there is room. One that `may_move` goes as far as it must, with a line back."""
        at = (spot - self._low) * self._points_per_degree
        if not ((at >= 0) & (at <= self._size)).all():
            return False
        text, font = lettered(name)
        face = font_manager.FontProperties(family=font["fontfamily"], size=size, weight=style.get("fontweight"))
        half = np.array([text_to_path.get_text_width_height_descent(text, face, ismath=False)[0], size]) / 2
        for offset in _WAYS_OUT if may_move else [(0.0, size)]:
            if self._free(box := Bbox([at + offset - half, at + offset + half])):
                self._taken.append(box)
                style = _ON_MAP | font | style | {"fontsize": size, "arrowprops": _LEADER if may_move else None}
                self._ax.annotate(text, (spot[0], spot[1]), offset, textcoords="offset points", **style)
                return True
        return False
