"""Requests that the tests share."""

import json
import struct
import zlib
from pathlib import Path

ROOT = Path(__file__).parents[2]
WORDY = "We cache it in order to save time."
TIGHT = "We cache it to save time."
ROWS = [{"id": 4100 + n, "depot": "Ghent", "status": "in transit"} for n in range(30)]
PRETTY = json.dumps(ROWS, indent=2)
PLANTS = ["leeks", "beans", "kale", "onions", "peas", "chard", "garlic", "squash", "mint", "beets"]


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def chat(exchanges=10):
    messages = [say("system", "You advise gardeners.")]
    for number in range(exchanges):
        plant = PLANTS[number % len(PLANTS)]
        messages += [
            say("user", f"How should I look after {plant} in bed {number}?"),
            say(
                "assistant",
                f"Many gardeners find {plant} rewarding to grow. Loosen the soil well before the "
                f"{plant} go in. Water the {plant} early in the day in order to limit mildew. A "
                f"layer of straw around the {plant} keeps the weeds down. Look under the leaves of "
                f"the {plant} now and then for pests.",
            ),
        ]
    return [*messages, say("user", "Which of them needs the most sun?")]


def agent(result=PRETTY):
    call = {"id": "c1", "type": "function", "function": {"name": "parcels", "arguments": "{}"}}
    return [
        say("user", "Which parcels are on their way?"),
        say("assistant", None, tool_calls=[call]),
        say("tool", result, tool_call_id="c1"),
    ]


def png(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))
