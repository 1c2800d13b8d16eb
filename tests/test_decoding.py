"""Bytes become the text that was saved, or one clear line."""

import gzip
from pathlib import Path

import pytest

from ttft_tui import UsageError
from ttft_tui.core.files.decoding import decode

PATH = Path("p.txt")
GZIPPED = gzip.compress(str(list(range(500))).encode(), mtime=0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_encoding_and_line_end(encoding, line_end):
    text = "Café, or tea?\nIt’s only €5 a cup.\n"
    assert decode(text.replace("\n", line_end).encode(encoding), PATH) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Jaka jest różnica między procesem a wątkiem?", "cp1250"),
        ("Zażółć gęślą jaźń", "cp1250"),
        ("Jaký je rozdíl mezi procesem a vláknem? Vysvětli to stručně.", "cp1250"),
        ("Miért kék az ég? Magyarázd el egyszerűen.", "cp1250"),
        ("Türkiye'nin başkenti neresidir?", "cp1254"),
        ("Gökyüzü neden mavidir? Kısaca açıklayın.", "cp1254"),
        ("¿Cuál es la capital de España?", "cp1252"),
        ("Explique la différence entre un procès et un thread.", "cp1252"),
        ("Qual é a população de São Paulo?", "cp1252"),
        ("Hvad er forskellen på æbler og pærer?", "cp1252"),
        ("Hvað er þetta og hvernig virkar það?", "cp1252"),
        ("Perché il cielo è blu?", "cp1252"),
        ("Dov'è la città più grande?", "cp1252"),
        ("Può aiutarmi?", "cp1252"),
        ("Où est la gare ?", "cp1252"),
        ("Write a naïve résumé.", "cp1252"),
        ("What is 3 × 4 ÷ 2?", "cp1252"),
    ],
)
@pytest.mark.parametrize("layout", ["{}", 'prompt,label\n"{}",a\n', '{{"prompt": "{}"}}'])
def test_code_pages_with_latin_letters_are_told_apart(text, encoding, layout):
    saved = layout.format(text)
    assert decode(saved.encode(encoding), PATH) == saved


@pytest.mark.parametrize("text", ["", "a", "é", "🌍", "£5 or €6?", "BM25 or embeddings?", "\x1b[31mred"])
def test_very_short_utf8(text):
    assert decode(text.encode(), PATH) == text


@pytest.mark.parametrize(("ending", "encoding"), [("é", "utf-8"), ("🌍", "utf-8"), ("café\n", "cp1252")])
def test_a_large_file_with_one_accent_at_its_end(ending, encoding):
    text = "hello there\n" * 100_000 + ending
    assert decode(text.encode(encoding), PATH).endswith(f"there\n{ending}")


@pytest.mark.parametrize("data", [b"PK\x03\x04\xff\x00", GZIPPED, bytes(range(256))], ids=range(3))
def test_a_binary_file_is_refused(data):
    with pytest.raises(UsageError, match="not a text file"):
        decode(data, PATH)


@pytest.mark.parametrize(("text", "encoding"), [("こんにちは世界", "cp932"), ("Привет, как дела?", "cp1251")])
def test_another_code_page_is_refused_and_not_garbled(text, encoding):
    with pytest.raises(UsageError, match="line 2: this is not UTF-8"):
        decode(f"ok\n{text}".encode(encoding), PATH)
