"""What a recording is called, by default or by its user."""

import re

import pytest

from ttft_tui.config import load
from ttft_tui.core.errors import FileError
from ttft_tui.core.options import Options
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import names, placing
from ttft_tui.watch.watch_names import folder_for

URL = "http://gpu7.corp.example:8000"


def set_up(*targets, **options):
    return prepare(list(targets), Options(**options), load.load(), strict=False)


@pytest.mark.parametrize(
    ("targets", "options", "words"),
    [
        (["openai:gpt-5", f"Llama-3.1@{URL}"], {}, "gpt-5-vs-llama-3.1"),
        (["sim:swift", "sim:heron", "sim:wren"], {}, "swift-and-2-more-simulated"),
        ([f"ours=llama-3@{URL}"], {"concurrency": "1,4"}, "load-ours"),
        ([f"llama-3@{URL}"], {"turns": 2}, "conversation-llama-3"),
        ([f"/home/ada/weights/tiny.gguf@{URL}"], {}, "tiny"),
        ([rf"chat:C:\Users\ada\tiny.gguf@{URL}"], {}, "tiny"),
        ([f"gpu7=llama-3@{URL}"], {}, "llama-3"),
        ([f"eu-gpu7-b=llama-3@{URL}"], {}, "llama-3"),
        ([f"db.corp.example=llama-3@{URL}"], {}, "llama-3"),
        ([f"10.0.0.5=llama-3@{URL}"], {}, "llama-3"),
        ([f"sk-abcdefghijklmnopqrstuvwx@{URL}"], {}, "race"),
        ([f"open-sesame-1=llama-3@{URL}"], {"header": "X-Api-Key: open-sesame-1"}, "llama-3"),
        ([f"通义千问@{URL}", f"llama-3@{URL}"], {}, "llama-3-and-1-more"),
    ],
)
def test_a_default_name_says_what_was_run_and_gives_nothing_away(targets, options, words):
    path = placing.destination(None, None, False, set_up(*targets, **options).kind())
    assert re.fullmatch(rf"\d{{4}}-\d\d-\d\d-\d{{6}}-{words}\.parquet", path.name)


def test_the_longest_default_name_is_a_valid_name():
    long = "-".join(["model"] * 30)
    kind = set_up(f"a{long}=sim:swift", f"b{long}=sim:wren", turns=2).kind()
    name = placing.destination(None, None, False, kind).stem + "-99"
    assert names.check_name(name) == name


def test_a_watch_keeps_the_name_that_it_had():
    assert folder_for(set_up("sim:swift")).name == "watch-simulated-4a8dfc"
    assert folder_for(set_up(f"llama-3@{URL}")).name == "watch-04bfd6"


@pytest.mark.parametrize("name", ["mine", "mine.parquet"])
def test_a_watch_is_not_hidden_by_a_recording_of_its_name(name):
    placing.destination(None, "mine", False).touch()
    with pytest.raises(FileError, match="holds another recording"):
        folder_for(set_up("sim:swift"), name=name)


@pytest.mark.parametrize("name", ["last", "last.parquet"])
def test_last_is_reserved(name, cli):
    cli("sim:swift", "--name", name).refused(2, "cannot name a recording")
