import json

import pytest

from ctxpress import deduplicate, inspect_context, similarity

SHORT = "Parcels leave the depot each morning."
LONG = SHORT + " Tracking follows by e-mail."
CHUNKS = [SHORT, "Returns need the original box.", LONG]


def test_similarity_is_the_share_of_common_n_grams():
    assert similarity("a b c d", "B  c d e") == pytest.approx(1 / 3)
    assert similarity("a b c d", "b c d e", n=1) == pytest.approx(3 / 5)
    assert similarity("odd \ud800 text", "odd \ud800 text") == 1


def test_the_strategy_and_thresholds_decide_what_stays():
    assert deduplicate(CHUNKS) == CHUNKS[1:]
    assert deduplicate(iter(CHUNKS), strategy="first") == CHUNKS[:2]
    assert deduplicate(CHUNKS, n=7) == CHUNKS
    assert deduplicate([]) == []


def test_a_changed_number_stays_unless_groups_are_asked_for():
    terms = [f"Parcels that are sent back to the depot are refunded in {n} days" for n in (14, 30)]
    assert deduplicate(terms) == terms
    assert deduplicate(terms, removal="group") == terms[:1]


def test_the_callers_own_objects_come_back():
    records = [{"text": text} for text in CHUNKS]
    kept = deduplicate(records, key=lambda record: record["text"])
    assert list(map(id, kept)) == list(map(id, records[1:]))


def test_the_report_is_the_commands(command):
    report = inspect_context(CHUNKS)
    assert report == json.loads(command("dedup", "--report", stdin=json.dumps(CHUNKS).encode()))
    assert (report["redundant_pairs"], report["estimated_redundant_words"]) == (1, 6)
    assert report["groups"][0]["representative"] == 2


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"chunks": SHORT}, TypeError),
        ({"chunks": [{"text": SHORT}]}, TypeError),
        ({"key": "text"}, TypeError),
        ({"key": len}, TypeError),
        ({"n": True}, TypeError),
        ({"similarity_threshold": "0.5"}, TypeError),
        ({"n": 0}, ValueError),
        ({"strategy": "shortest"}, ValueError),
        ({"containment_threshold": 1.5}, ValueError),
        ({"similarity_threshold": float("nan")}, ValueError),
    ],
)
@pytest.mark.parametrize("function", [deduplicate, inspect_context])
def test_bad_arguments_are_refused(function, arguments, error):
    with pytest.raises(error):
        function(**{"chunks": CHUNKS, **arguments})
