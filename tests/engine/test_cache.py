import dataclasses

import pytest

from endostream.engine import cache
from endostream.engine.weights import Weights

PARTS = {"graph": bytes(range(256)) * 40}


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Ask the cache for a key's engine; says whether it had to be built."""
    monkeypatch.setenv("ENDOSTREAM_CACHE", str(tmp_path / "cache"))

    def ask(key):
        calls = []
        assert cache.cached(key, lambda: calls.append(1) or PARTS) == PARTS
        return bool(calls)

    return ask


def test_an_engine_is_built_once(builds):
    assert [builds("a"), builds("a"), builds("b")] == [True, False, True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:500] + b"x" + data[501:],
        lambda data: b"not an engine",
    ],
)
def test_a_damaged_engine_is_built_again(builds, damage):
    builds("a")
    cache.path_for("a").write_bytes(damage(cache.path_for("a").read_bytes()))
    assert [builds("a"), builds("a")] == [True, False]


def test_a_foreign_engine_is_built_again(builds):
    cache.cached("other machine", lambda: {"graph": b"wrong"})
    cache.path_for("other machine").rename(cache.path_for("a"))
    assert builds("a")


def test_a_cache_that_cannot_be_written_costs_only_time(builds, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file is in the way")
    assert builds("a")
    assert "built at every start" in caplog.text


def test_the_key_changes_with_weights_facts_and_libraries(monkeypatch):
    weights = Weights.read()
    keys = [
        cache.key_for(weights, "numpy", shape=1),
        cache.key_for(weights, "numpy", shape=2),
        cache.key_for(dataclasses.replace(weights, checksum="0"), "numpy", shape=1),
    ]
    monkeypatch.setattr(cache, "version", lambda name: "99")
    assert len({*keys, cache.key_for(weights, "numpy", shape=1)}) == 4
