"""A draft is discarded only if nothing that was typed goes with it."""

import pytest

from sideman.panel import drafts

NAME = "tune-0123abcd"


@pytest.mark.parametrize(
    ("on_disk", "labels_left"),
    [
        ("Dm7 | G7", []),
        ("Dm", []),  # a crash cut off the rest
        ("Dm7 | G7 | C", ["Dm7 | G7 | C"]),  # another tab typed on
        ("G7", ["G7"]),
    ],
)
def test_a_draft_with_more_than_the_page_knows_is_kept(on_disk, labels_left, tmp_path, monkeypatch):
    monkeypatch.setattr(drafts, "user_data_path", lambda _: tmp_path)
    drafts.answer({"do": "keep", "name": NAME, "text": on_disk})
    drafts.answer({"do": "discard", "name": NAME, "text": "Dm7 | G7"})
    listing = drafts.answer({"do": "list"})["drafts"]
    assert [draft["label"] for draft in listing] == labels_left
