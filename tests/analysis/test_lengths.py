"""Prompts of a given length, with a tokenizer trained here so that nothing is downloaded."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer
from transformers import ByT5Tokenizer, PreTrainedTokenizerFast

from tests.endpoint import delta
from ttft_tui.planning.filler import Filler
from ttft_tui.planning.lengths import Layout, Ruler
from ttft_tui.wire.messages import fresh_marker, marked

TEMPLATE = "{% for m in messages %}<s>{{ m.content }}</s>{% endfor %}{% if add_generation_prompt %}<s>{% endif %}"


def train_tokenizer():
    trained = ByteLevelBPETokenizer()
    text = Filler(0).text(20_000) + " a b c d e f g h i j k l m n o p Sum this up briefly" * 50
    trained.train_from_iterator([text], vocab_size=600, special_tokens=["<s>", "</s>"], show_progress=False)
    return PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, chat_template=TEMPLATE)


@pytest.fixture(scope="module")
def tokenizer():
    return train_tokenizer()


def count(tokenizer, messages):
    return len(tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"])


@settings(max_examples=60)
@given(st.integers(30, 3000), st.sampled_from(["bust", "prefix", "reuse"]), st.integers(0, 19), st.booleans())
def test_every_length_is_exact_behind_any_marker(tokenizer, length, mode, variant, own_corpus):
    Path("corpus.txt").write_text("東京は晴れ。Ünïcode 🌍, and   spaces!\n", "utf-8")
    ruler = Ruler(tokenizer, Filler(1, Path("corpus.txt") if own_corpus else None), Layout(prefix=mode != "bust"))
    prompt, _ = ruler.build(length, mode, variant)
    assert count(tokenizer, marked(prompt, mode, fresh_marker(ruler.letters)).messages) == length


def test_the_filler_follows_its_seed():
    text = Filler(1).text(500)
    assert Filler(1).text(5000)[:500] == text
    assert Filler(2).text(500) != text


@pytest.mark.parametrize("named", [True, False])
def test_the_server_reads_the_length_that_was_asked(race, tokenizer, named):
    tokenizer.save_pretrained("ours")
    flags = ["--tokenizer", "ours"] if named else []
    result = race(
        lambda call: call.say(counts=(count(tokenizer, call.seen.body["messages"]), 2)),
        "--lengths",
        "300,5k",
        *flags,
        n=3,
    )
    assert sorted(row["length"] for row in result.requests) == [300, 300, 300, 5000, 5000, 5000]
    for row in result.requests:
        assert row["input_tokens"] == pytest.approx(row["length"], rel=0 if named else 0.02)
    probes = len(result.server.seen) - len(result.requests)
    if named:
        assert probes == 0
    else:
        assert 2 <= probes <= 8


def test_a_server_that_cuts_prompts_is_not_chased(race):
    result = race(lambda call: call.say(counts=(min(2048, len(call.seen.text) // 5), 2)), "--lengths", "10k")
    assert "reported 2,048 prompt tokens where 10,000 were asked" in result.out
    assert max(len(seen.text) for seen in result.server.seen) == pytest.approx(50_000, rel=0.05)


def test_a_tokenizer_that_cannot_be_loaded_is_one_line(cli, home):
    Path("empty").mkdir()
    cli("sim:wren", "--lengths", 100, "--tokenizer", "./empty").refused(2, "Cannot load the tokenizer")
    assert not list(home.glob("library/*"))


def test_a_tokenizer_with_no_fast_version_is_one_line(cli):
    ByT5Tokenizer().save_pretrained("slow")
    cli("sim:wren", "--lengths", 100, "--tokenizer", "./slow").refused(2, "no fast version")


def counting(call):
    """Three characters to a token, which is far from the first guess."""
    call.say(counts=(len(call.seen.text) // 3, 2))


@pytest.mark.parametrize("failing", [1, 3])
def test_a_probe_that_fails_once_is_sent_again(race, failing):
    def script(call):
        if call.number == failing:
            call.whole(503, {"error": "Overloaded"}, retry_after="0")
        else:
            counting(call)

    result = race(script, "--lengths", "2k")
    assert result.first["input_tokens"] == pytest.approx(2000, rel=0.02)
    assert "estimates" not in result.err


def test_probes_that_keep_failing_are_explained_in_the_servers_words(race):
    result = race(lambda call: call.whole(500, {"error": "The GPU fell over"}), "--lengths", "2k")
    [notice] = [line for line in result.err.splitlines() if "calibration probe" in line]
    assert "The GPU fell over" in notice and "estimates" in notice
    assert len(result.server.seen) == 3 + 1


def refuses_the_cap(call):
    call.whole(400, {"error": {"message": "Could not finish the message because max_tokens was reached"}})


def spends_the_cap(call):
    call.head()
    call.events(delta("length"), "[DONE]")
    call.end()


@pytest.mark.parametrize("cramped", [refuses_the_cap, spends_the_cap])
def test_a_model_that_needs_room_to_think_is_probed_with_the_runs_own_cap(race, cramped):
    result = race(lambda call: (cramped if call.seen.body["max_tokens"] < 100 else counting)(call), "--lengths", "2k")
    assert result.first["input_tokens"] == pytest.approx(2000, rel=0.02)
    assert "estimates" not in result.err
