"""A plug-in that reads its rows and keeps none."""

import json
import sys

import pyarrow as pa

OPTION = {"name": "void-name", "argument": "NAME", "help": "Any name"}
DESCRIPTION = {"protocol": 1, "title": "Void", "options": [OPTION], "sink": {}}

for line in sys.stdin.buffer:
    call = json.loads(line)["call"]
    reply: dict[str, object] = DESCRIPTION if call == "describe" else {}
    if call == "write":
        reply = {"rows": sum(batch.num_rows for batch in pa.ipc.open_stream(sys.stdin.buffer))}
    print(json.dumps(reply), flush=True)
