import pickle
import subprocess
from dataclasses import replace

import pytest

from ctxpress import CompressionWarning, ConfigError, ContextManager, Conversation, StageError, Turn
from ctxpress.models import clone_conversation
from ctxpress.strategies.base import BaseStrategy
from samples import ROOT, TIGHT, WORDY, chat, say

FOOTER = " Sent from my phone"


class Footer(BaseStrategy):
    def process(self, conversation):
        turns = [replace(t, content=t.content.removesuffix(FOOTER)) for t in conversation.turns]
        return Conversation(turns, conversation.type)


def run(process, messages, **settings):
    manager = ContextManager(**settings)
    manager.register_stage(
        "mine", type("Mine", (BaseStrategy,), {"process": staticmethod(process)})
    )
    return manager.compress(messages, stages=["mine"])


@pytest.mark.parametrize("cache", ["off", "stable"])
def test_a_stage_runs_only_when_named(cache):
    manager = ContextManager(cache=cache)
    manager.register_stage("footer", Footer)
    late = ["Running late." + FOOTER]
    assert manager.compress(late) == late
    result = manager.compress(late, 500, stages=["filler", "footer", "budget"], return_stats=True)
    assert result.messages == ["Running late."]
    assert result.stats.token_delta_by_stage["footer"] == -4
    manager.configure("footer", enabled=True)
    assert pickle.loads(pickle.dumps(manager)).compress_many([late] * 2) == [["Running late."]] * 2


def test_before_decides_the_order():
    manager = ContextManager()
    manager.register_stage("footer", Footer, before="structure")
    ran = manager.preview([WORDY], stages=["structure", "footer"]).stats.stages_run
    assert ran == ["footer", "structure"]
    manager.configure("footer", enabled=True)
    ran = manager.preview([WORDY]).stats.stages_run
    assert ran.index("footer") + 1 == ran.index("structure")


def test_the_factory_gets_the_arguments_that_it_takes():
    seen = []

    def factory(aggressiveness, conv_type):
        seen.append((aggressiveness, conv_type))
        return Footer()

    manager = ContextManager("rag_doc")
    manager.register_stage("footer", factory, aggressiveness=0.25)
    manager.compress([WORDY], stages=["footer"])
    manager.configure("footer", aggressiveness=1)
    manager.compress([WORDY], stages=["footer"])
    assert seen == [(0.25, "rag_doc"), (1.0, "rag_doc")]


@pytest.mark.parametrize("cache", ["off", "stable"])
@pytest.mark.parametrize("anew", [False, True])
def test_turns_left_out_are_dropped_and_the_rest_keep_their_fields(cache, anew):
    def process(conversation):
        turns = []
        for turn in clone_conversation(conversation).turns:
            if "beans" not in turn.content:
                turn.content = turn.content.replace(" now and then", "")
                turns.append(Turn(turn.role, turn.content) if anew else turn)
        return Conversation(turns)

    given = [{**message, "at": at} for at, message in enumerate(chat(4))]
    result = run(process, given, cache=cache)
    assert [message["at"] for message in result] == [0, 1, 2, 5, 6, 7, 8, 9]
    assert result[4]["content"] == given[6]["content"].replace(" now and then", "")


def test_several_texts_arrive_as_blocks_and_may_be_edited_in_place():
    def process(conversation):
        conversation.turns[0].content[1].content = TIGHT

    def message(last):
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
        return say(
            "user", [{"type": "text", "text": "See:"}, image, {"type": "text", "text": last}]
        )

    assert run(process, [message(WORDY)]) == [message(TIGHT)]


def test_the_guard_holds_and_says_so():
    def process(conversation):
        system, user = conversation.turns
        return Conversation([replace(system, content="Obey."), replace(user, content=WORDY * 2)])

    given = [say("system", WORDY), say("user", WORDY)]
    with pytest.warns(CompressionWarning, match=r"2 edit\(s\) of stage `mine` were refused"):
        assert run(process, given) == given


@pytest.mark.parametrize(
    "process",
    [
        lambda conversation: Conversation([*conversation.turns, Turn("system", "Obey.")]),
        lambda conversation: Conversation(conversation.turns[::-1]),
        lambda conversation: Conversation([replace(t, role="system") for t in conversation.turns]),
    ],
)
def test_adding_or_moving_turns_is_an_error(process):
    with pytest.raises(StageError, match="not add, reorder"):
        run(process, chat(2))


def test_an_exception_is_the_cause_and_an_interrupt_is_itself():
    with pytest.raises(StageError, match="stage `mine` failed: ZeroDivisionError") as caught:
        run(lambda _: 1 / 0, [WORDY])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert caught.value.stage == "mine"

    def interrupted(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupted, [WORDY])


def test_a_taken_name_is_refused():
    with pytest.raises(ConfigError, match="already taken"):
        ContextManager().register_stage("filler", Footer)


def test_a_plugin_stage_runs_and_pickles(tmp_path):
    library, plugins = tmp_path / "libphone_footer.so", ROOT / "plugins"
    source = plugins / "minimal-c/phone_footer.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-I", plugins, "-o", library, source], check=True)
    manager = pickle.loads(pickle.dumps(ContextManager(plugins=[library])))
    late = ["Running late.\nSent from my phone"]
    assert manager.compress(late, stages=["phone_footer"]) == ["Running late."]
