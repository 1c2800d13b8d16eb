"""`--column`, from a flag, a config file and Python."""

from pathlib import Path

import pytest

import ttft_tui
from tests.endpoint import Call


@pytest.fixture(autouse=True)
def files():
    Path("tickets.csv").write_text("queue,body\nbilling,Why twice?\n")
    Path("plain.csv").write_text("prompt\nHi\n")


def test_a_flag_names_the_prompt_and_its_label(race):
    result = race(Call.say, "--prompts", "tickets.csv", "--column", "prompt=body", "--column", "label=queue")
    assert (result.first["prompt"], result.first["prompt_label"]) == ("Why twice?", "billing")


def test_measure_takes_it(serve):
    run = ttft_tui.measure(f"m@{serve().url}", n=1, prompts="tickets.csv", column="prompt=body")
    assert run.requests(text=True)["prompt"].to_list() == ["Why twice?"]


def test_without_it_the_columns_are_listed(cli):
    cli("sim:wren", "--prompts", "tickets.csv").refused(2, "It has: queue, body.", "--column prompt=NAME")


def test_it_needs_a_file(cli):
    cli("sim:wren", "--column", "prompt=body").refused(2, "Add --prompts")


def test_a_configs_columns_go_with_its_file(cli, home):
    (home / "config.toml").write_text(f"[defaults]\nprompts = '{Path.cwd() / 'tickets.csv'}'\ncolumn = 'prompt=body'")
    assert cli("sim:wren", "--dry-run").code == 0
    assert cli("sim:wren", "--dry-run", "--prompts", "plain.csv").code == 0


def test_a_configs_columns_alone_hold_for_any_file(cli, home):
    (home / "config.toml").write_text("[defaults]\ncolumn = 'prompt=body'")
    assert cli("sim:wren", "--dry-run").code == 0
    assert cli("sim:wren", "--dry-run", "--prompts", "tickets.csv").code == 0


def test_a_bad_one_in_a_config_is_blamed_on_it(cli, home):
    (home / "config.toml").write_text("[defaults]\ncolumn = 'body'")
    cli("sim:wren", "--dry-run").refused(2, "defaults.column", "FIELD=COLUMN")


def test_a_spreadsheets_unicode_text_is_a_table(race):
    Path("sheet.txt").write_text("id\tPrompt\r\n1\tCafé?\r\n", "utf-16")
    assert race(Call.say, "--prompts", "sheet.txt").first["prompt"] == "Café?"


def test_a_nested_prompt_is_not_said_to_be_left_out(cli):
    Path("nested.jsonl").write_text('{"input": {"text": "Hi"}}')
    assert cli("sim:wren", "--dry-run", "--prompts", "nested.jsonl", "--column", "prompt=input.text").err == ""
