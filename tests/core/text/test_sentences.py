import pytest

from compile_wiki.core.text.sentences import sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["Use pnpm.", "Why?!", "It is faster"],
        ["Run `a. b` first, e.g. in CI.", "Then wait..."],
        ["1. Install v1.2...or later."],
        ['He said "stop."', "We did."],
        ["请用 uv。", "不要用 pip。"],
    ],
)
def test_a_text_is_split_where_its_sentences_end(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("before", ["1.", "Tests, docs etc.", "A stray ` mark."])
def test_a_known_sentence_is_found_whatever_comes_before_it(before):
    assert "Use `uv`." in sentences(f"{before} Use `uv`. Thanks.", at_every_stop=True)
