"""Schemathesis hooks: most generated requests are pointed at things that exist, and carry real files."""

import json
import os
import random
from itertools import pairwise
from pathlib import Path

import schemathesis

SEEDED = json.loads(os.environ["SEEDED"])
chance = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    if chance.random() < 0.25:
        return
    path, method = case.operation.path, case.operation.method.upper()
    # Deletions get spares, or they would leave nothing for the other operations.
    known = SEEDED["spare" if method == "DELETE" and "/rows/" not in path else "kept"]
    parts = path.split("/")
    for before, part in pairwise(parts):
        if part.startswith("{") and before in known and chance.random() < 0.9:
            case.path_parameters[part.strip("{}")] = known[before]
    if case.media_type == "application/octet-stream" and (file := SEEDED["files"].get(path)):
        case.body = Path(file).read_bytes()
    if isinstance(case.body, dict) and "corpus" in case.body:
        case.body["corpus"] = known["corpora"]
        case.body |= {"name": "trained", "recipe": None} if "name" in case.body else {}
    if isinstance(case.body, dict) and "action" in case.body and chance.random() < 0.5:
        # A generated URI is hardly ever one. The generated note goes on into the records.
        case.body |= {"action": "corrected", "performer": known["performers"], "uri": None}
    if isinstance(case.body, dict) and "key" in case.body:
        case.body["key"] = SEEDED["key"]
    if isinstance(case.query, dict):
        for name, real in (
            ("model", known["models"]),
            ("performer", known["performers"]),
            ("candidate", known["performers"]),
        ):
            if name in case.query and chance.random() < 0.8:
                case.query[name] = real
