"""The bundled demo and reference tables."""

from pathlib import Path

DATA_FOLDER = Path(__file__).parent
DEMO_FOLDER = DATA_FOLDER / "demo"
