"""The tool with which a model gets back what was removed.

Add `tool(api)` to a request's tools, and answer each call of `NAME` with `PLACEHOLDER`. The next
compression puts the original text in its place.
"""

from ctxpress._native import RECALL_DESCRIPTION as DESCRIPTION
from ctxpress._native import RECALL_NAME as NAME
from ctxpress._native import RECALL_PLACEHOLDER as PLACEHOLDER
from ctxpress._native import recall_schema as input_schema
from ctxpress._native import recall_tool as tool

__all__ = ["DESCRIPTION", "NAME", "PLACEHOLDER", "input_schema", "tool"]
