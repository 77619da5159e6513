"""A text file opens however it was saved."""

import pytest

from compile_wiki.core.files import read_text
from compile_wiki.hook.switches import CONFIG, saved_settings

FORMS = [("utf-8", ""), ("utf-16-le", ""), ("utf-16-be", "")]
FORMS += [(encoding, "\ufeff") for encoding, _ in FORMS]


@pytest.mark.parametrize(("encoding", "mark"), FORMS)
def test_short_files_and_any_second_character_open(tmp_path, encoding, mark):
    path = tmp_path / "page.md"
    for text in ("", "a", "ab", "abc", "#é\n", "#一\n", "#Ā", "#😀", "one\ntwo\n"):
        for ending in ("\n", "\r\n", "\r"):
            path.write_bytes((mark + text.replace("\n", ending)).encode(encoding))
            assert read_text(path) == text


@pytest.mark.parametrize(("encoding", "mark"), FORMS)
def test_hooks_read_the_settings_in_the_same_forms(tmp_path, encoding, mark):
    (tmp_path / CONFIG).write_bytes(f"{mark}#一\r\nenabled = true\r\n".encode(encoding))
    assert saved_settings(str(tmp_path), "/project") == {"enabled": True}
