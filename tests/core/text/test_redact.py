"""Fake keys are built from parts, so that secret scanners leave this file alone."""

import json
import string

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from compile_wiki.core.text.redact import Redactor

redact = Redactor()

NOISE = "q7Xv2LmP9sKd4RtY8wBn3HcJ6fGz1NaE5uVo0TiC" * 3
PREFIXES = [
    *("sk-ant-api03-", "sk-proj-", "sk-", "gsk_", "hf_", "npm_", "ghp_", "ghs_", "github_pat_", "glpat-"),
    *("sk_live_", "rk_test_", "whsec_", "xoxb-1-", "AIza", "GOCSPX-", "ya29.", "pypi-AgE", "dckr_pat_"),
]
KEYS = [
    *(prefix + NOISE[:40] for prefix in PREFIXES),
    "AKIA" + NOISE[:16].upper(),
    "abc8Q" + "~" + NOISE[:34],
    NOISE[:52] + "JQQJ" + "99" + NOISE[:26],
    "SG." + NOISE[:22] + "." + NOISE[:43],
    "SK" + "0a1b" * 8,
    ".".join(["eyJ" + NOISE[:17], "eyJ" + NOISE[:60], NOISE[:43]]),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
BODY = f"{NOISE[:64]}\n{NOISE[3:67]}\nAb3="

TOKEN_PLACES = [
    "Authorization: Bearer §",
    '-H "authorization: Basic §"',
    "export GITHUB_TOKEN=§ && make",
    "AWS_SECRET_ACCESS_KEY = §",
    "MAPS_KEY=§",
    '{"apiKey": "§", "page": 2}',
    '{\\"access_token\\":\\"§\\"}',
    "x-api-key: §",
    "const clientSecret: string = '§';",
    'token := "§"',
    "secret = b'§'",
    "os.environ['API_KEY'] = '§'",
    "deploy --token § --force",
    "//registry.example.com/:_authToken=§",
    "https://example.com/?page_token=$NEXT&token=§&page=2",
    "https://example.com/blob?sv=1&sig=§",
    "AccountName=shop;AccountKey=§;EndpointSuffix=example.com",
    "https://hooks.slack.com/services/§",
    "My API key is §.",
    "ENV SECRET_KEY_BASE §",
    "**Token:** `§`",
]
PASSWORD_PLACES = [
    "postgres://app:§@db:5432/shop",
    "redis://:§@cache",
    "PGPASSWORD=§ psql",
    "DB_PASS=§",
    "db:\n  password: §\n  port: 5432",
    'connect(password="§")',
    "'password' => '§',",
    "Server=db;Pwd=§;Database=shop",
    "login --password §",
    "mysql -u root -p§ shop",
    "curl -u admin:§ localhost",
    "docker login -u me -p §",
    'the password is "§"',
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("place", ["Try § next.", "one\\n§\\ntwo", "İß 鍵§です", "\x1b[32m§\x1b[0m"])
def test_a_provider_key_goes_whole(key, place):
    assert redact(place.replace("§", key)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize("place", TOKEN_PLACES + PASSWORD_PLACES)
def test_a_secret_goes_and_its_surroundings_stay(place):
    assert redact(place.replace("§", NOISE[:32])) == place.replace("§", "[redacted]")


@pytest.mark.parametrize("place", PASSWORD_PLACES)
@pytest.mark.parametrize("password", ["swordfish", "hunter2", "p@ss!W0rd#"])
def test_a_weak_password_goes_too(place, password):
    assert redact(place.replace("§", password)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The password is hunter2, thanks", "The password is [redacted], thanks"),
        ('password = "correct horse \\" staple" # old', 'password = "[redacted]" # old'),
        ("<password>hunter2</password>", "<password>[redacted]</password>"),
        (f"a\n{BEGIN}\n{BODY}\n{END}\nb", "a\n[redacted]\nb"),
        (f"{BEGIN}\nProc-Type: 4,ENCRYPTED\n\n{BODY}\n\nIt was cut off.", "[redacted]\n\nIt was cut off."),
        (json.dumps([f"{BEGIN}\n{BODY}\n{END}", 1]), '["[redacted]", 1]'),
        (json.dumps([f"{BEGIN}\n{BODY}", 1]), '["[redacted]", 1]'),
        (f"1\t{BEGIN}\n2\t{NOISE[:64]}\n3\t{NOISE[:64]}", "1\t[redacted]"),
        ("a <PRIVATE>b\nc</Private> d <private>e</private> f", "a [redacted] d [redacted] f"),
        ("a <private>b <private>c</private> d</private> e", "a [redacted] e"),
        ("a </private> b <private>c\nd", "a </private> b [redacted]"),
    ],
)
def test_a_span_goes_from_its_start_to_its_end(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "commit 3f9a1c07be52d8463f9a1c07be52d8463f9a1c07, session 3b50e51d-b03f-46ed-9688-787219534088",
        "/home/dev/task-runner-with-a-very-long-name/src/secret/token.py:12",
        "max_tokens=4096",
        "token = get_token()",
        "token = self.oauth2.token",
        "def login(password: str, token: Optional[str] = None):",
        "connect(user=user, password=pw)",
        "const body = { password: newPassword, token: accessToken };",
        "API_KEY=os.environ['API_KEY']",
        'curl -H "Authorization: Bearer $TOKEN"',
        "token: ${{ secrets.NPM_TOKEN }}",
        "id-token: write",
        "API_KEY=<your key> or API_KEY=your-key-here or API_KEY=sk-ant-...",
        "postgres://app:${DB_PASSWORD}@db/shop",
        "http://localhost:3000/@vite/client and ssh://git@example.com:22/shop",
        "The token is expired and the password is wrong. Use bearer authentication.",
        "Pass the --password flag.",
        "Sign in with a password (v2).",
        'input("Password: ")',
        'errors = {"password": "Password is required"}',
        'cache_key = "3f9a1c07be52d8463f9a1c07be52d846"',
        "PWD=/home/dev/shop",
        "--- PASS: TestParseHTTP2HeadersFromJSON (0.00s)",
        f"The file starts with {BEGIN} and so on.",
        "mysql --port 3306 -p shop",
    ],
)
def test_ordinary_code_and_prose_survive(text):
    assert redact(text) == text


def test_the_users_patterns_apply_and_spare_the_marker():
    own = Redactor([r"(?i)acme-\d+", "red", "z*"])
    assert own("ACME-12 is red, DB_PASS=hunter2") == "[redacted] is [redacted], DB_PASS=[redacted]"


def test_text_that_uncovers_matches_without_end_is_withheld_whole():
    assert Redactor([r"\ba"])("see " + "a" * 100) == "[redacted]"


FRAGMENTS = [
    *("password", "TOKEN", "key", "=", ": ", " is ", '"', "'", "\\", "\n", " ", "://", "@", "bearer ", "."),
    *("<private>", "</private>", "[redacted]", "hunter22", "İ", "\ud800", BEGIN, END, KEYS[0], NOISE[:20]),
]
awkward = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(awkward)
def test_redacting_twice_changes_nothing_more(text):
    own = Redactor([r"act\w+"])
    assert own(own(text)) == own(text)


@pytest.mark.slow
@seed(2)
@settings(max_examples=300, deadline=None, database=None)
@given(
    awkward,
    st.sampled_from(TOKEN_PLACES + PASSWORD_PLACES + [prefix + "§" for prefix in PREFIXES]),
    st.text(string.ascii_letters + string.digits, min_size=30, max_size=50),
    awkward,
)
def test_a_planted_secret_never_survives(before, place, random, after):
    cleaned = redact(f"{before}\n{place.replace('§', f'Z9{random}9Z')}\n{after}")
    assert "Z9" + random[:6] not in cleaned
    assert random[-6:] + "9Z" not in cleaned
