"""Compresses an agent's request, and prints what that saved."""

import json

from ctxpress import ContextManager

parcels = [{"id": 4100 + n, "depot": "Ghent", "status": "in transit"} for n in range(30)]
call = {"id": "c1", "type": "function", "function": {"name": "list_parcels", "arguments": "{}"}}
request = {
    "model": "gpt-5.4-mini",
    "messages": [
        {"role": "user", "content": "Which parcels are still on their way?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": json.dumps(parcels, indent=2)},
    ],
}

manager = ContextManager(compression="low", cost_provider="openai")
result = manager.compress(request, return_stats=True)
print(result.messages["messages"][-1]["content"])
print(result.summary())
