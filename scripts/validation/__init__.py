"""The topics of `build_validation_page.py`. Each has a function `sections`."""
