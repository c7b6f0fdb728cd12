"""Holds requests against botocore's model of Glue: validate.py FILE...

The CLI itself checks no greatest length, and the stand-in checks nothing.
"""

import json
import sys
from typing import Any

import botocore.session
from botocore.validate import validate_parameters

GLUE = botocore.session.get_session().get_service_model("glue")


def check_limits(value: Any, shape: Any, path: str) -> None:
    if shape.type_name == "structure":
        for key, member in value.items():
            check_limits(member, shape.members[key], f"{path}.{key}")
    elif shape.type_name == "list":
        for item in value:
            check_limits(item, shape.member, path)
    elif shape.type_name == "map":
        for key, member in value.items():
            check_limits(key, shape.key, path)
            check_limits(member, shape.value, f"{path}.{key}")
    elif shape.type_name == "string":
        assert len(value.encode()) <= shape.metadata.get("max", sys.maxsize), f"{path} is too long"
        assert value in (shape.enum or [value]), f"{path} is none of {shape.enum}"
        pattern = shape.metadata.get("pattern", "")
        is_one_line = r"\t" in pattern and r"\n" not in pattern
        assert not (is_one_line and "\n" in value), f"{path} has a line break"


for name in sys.argv[1:]:
    with open(name, encoding="ascii") as file:
        request = json.load(file)
    input_shape = GLUE.operation_model("UpdateTable" if "TableInput" in request else "UpdateCrawler").input_shape
    validate_parameters(request, input_shape)
    check_limits(request, input_shape, name)
