"""Settings as YAML that graphsim reads back unchanged."""

import re

import yaml


class _Quoting(yaml.SafeDumper):
    """Text such as `1e3` is quoted, which PyYAML would read as text but graphsim as a number."""


_Quoting.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"[-+.\d]+[eE][-+]?\d+$"), list("-+.0123456789"))


def yaml_text(keys: object) -> str:
    return yaml.dump(keys, Dumper=_Quoting, sort_keys=False, allow_unicode=True, default_flow_style=None)
