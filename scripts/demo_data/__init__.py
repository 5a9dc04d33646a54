"""The steps of `build_demo.py`. The CSV files beside them hold the model-estimated assumptions."""
