"""Runs the checks of docs/validation.md and writes that page, whether they pass or fail. It takes some fifteen minutes.

python scripts/build_validation_page.py [TOPIC ...]

Topics that are not named stay as they are on the page.
"""

import argparse
import logging
import re
import sys
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "validation.md"
TOPICS = ("events", "freight", "losses", "sensitivity")
OPENING = """# Validation

`python scripts/build_validation_page.py` runs these checks and writes this page. They hold runs against real events
and freight against observed freight, and show that losses are computed correctly and behave as expected.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; by default all")
    topics = parser.parse_args().topics or TOPICS
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"unknown topic: {', '.join(sorted(unknown))}")
    logging.disable(logging.WARNING)
    fresh = {topic: "\n".join(import_module(f"validation.{topic}").sections()) for topic in topics}
    _, *marked = re.split(r"\n<!-- (\w+) -->\n\n", PAGE.read_text(encoding="utf-8"))
    texts = dict(zip(marked[::2], marked[1::2], strict=True)) | fresh
    PAGE.write_text(OPENING + "".join(f"\n<!-- {topic} -->\n\n{texts[topic]}" for topic in TOPICS), encoding="utf-8")
    sys.exit(any("FAILED" in text for text in fresh.values()))


if __name__ == "__main__":
    main()
