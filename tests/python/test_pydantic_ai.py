import json

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models.function import FunctionModel

from ctxpress import BudgetError, ContextManager
from ctxpress.pydantic_ai import Compression, history_processor
from samples import ROWS, TIGHT, WORDY, chat


class Parcel(BaseModel):
    id: int
    depot: str
    status: str
    secret: str = Field(default="not for the model", exclude=True)


def parcels() -> list[Parcel]:
    """Lists the parcels that are on their way, with the depot and the status of each."""
    return [Parcel(**row) for row in ROWS]


def run(capability):
    """What the model was last sent, and the history that the run kept."""
    seen = []

    def reply(messages, _info):
        seen.append(messages)
        return ModelResponse([TextPart("Thirty.") if len(seen) > 1 else ToolCallPart("parcels")])

    agent = Agent(FunctionModel(reply), tools=[parcels], capabilities=[capability])
    kept = agent.run_sync(WORDY).all_messages()
    return seen[-1], kept


def history():
    return [
        ModelResponse([TextPart(message["content"])])
        if message["role"] == "assistant"
        else ModelRequest([UserPromptPart(message["content"])])
        for message in chat()[1:]
    ]


def test_a_history_is_compressed_as_objects_and_as_json():
    manager = ContextManager()
    expected = [message["content"] for message in manager.compress(chat()[1:], 300)]
    as_json = manager.compress(ModelMessagesTypeAdapter.dump_json(history()), 300)
    for sent in manager.compress(history(), 300), ModelMessagesTypeAdapter.validate_json(as_json):
        assert [message.parts[0].content for message in sent] == expected
    assert manager.preview(history()).stats.unread == []


def test_system_text_in_a_users_message_stays():
    [sent] = ContextManager().compress(
        [ModelRequest([SystemPromptPart(WORDY), UserPromptPart(WORDY)])]
    )
    assert [part.content for part in sent.parts] == [WORDY, TIGHT]


@pytest.mark.parametrize("capability", [Compression(), ProcessHistory(history_processor())])
def test_an_agent_sends_less_and_nothing_that_its_tool_hides(capability):
    sent, kept = run(capability)
    result = sent[2].parts[0].model_response_str()
    assert len(result) < len(json.dumps(ROWS)) / 2
    assert "4129" in result
    assert "not for the model" not in result
    if isinstance(capability, Compression):
        assert (kept[0].parts[0].content, kept[2].parts[0].content) == (WORDY, parcels())


def test_the_capabilitys_budget_covers_the_tools():
    with pytest.raises(BudgetError):
        run(Compression(token_budget=40))
