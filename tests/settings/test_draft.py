"""Two tabs edit, save, roll back and remove. Neither loses an edit, or overrules one unseen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atlas_core.errors import SettingsConflictError, SettingsError
from atlas_core.settings import Settings
from atlas_core.settings.changes import compare, value_at
from atlas_core.settings.draft import SettingsDraft
from atlas_core.settings.items import plan_removal

FIRST = Settings.from_dict(
    {
        "providers": {name: {"base_url": f"https://{name}.example/v1"} for name in "ab"},
        "chains": {"default": {"models": ["a/m", "b/m"]}},
    }
)
JITTER, MODELS = ("retry", "jitter"), ("chains", "default", "models")
VALUES = {
    JITTER: [None, 0.5, 2.0],
    ("providers", "a", "rpm"): [None, 10, 20],
    ("providers", "a", "base_url"): ["https://a.example/v1", "https://c.example/v1"],
    ("providers", "b", "rpm"): [None, 10],
    MODELS: [["a/m", "b/m"], ["b/m", "a/m"], ["b/m"]],
}


class History:
    def __init__(self):
        self.revisions = [FIRST]

    def latest(self):
        return len(self.revisions), self.revisions[-1]

    def store(self, changed, base):
        if base != len(self.revisions):
            raise SettingsConflictError("Someone else saved first.")
        self.revisions.append(changed)


class Tab:
    """Uses a draft as a page does, and keeps its own account of what its person did and saw."""

    def __init__(self, history):
        self.history = history
        self.discard()

    def discard(self):
        self.draft = SettingsDraft(*self.history.latest())
        self.typed, self.replaced, self.action = {}, {}, None
        self.look()

    def draw(self):
        self.draft.follow(*self.history.latest())
        kind, subject = self.action or (None, None)
        if kind == "roll_back":
            self.draft.replace(subject)
        elif kind == "remove" and subject in self.draft.saved.providers:
            removal = plan_removal(self.draft.saved, ("providers", subject))
            for path, value in removal.changes.items():
                self.draft.derive(path, value)

    def look(self):
        self.draw()
        self.draft.mark_shown()
        self.seen = self.history.latest()[1].to_dict()
        removed = self.draft.removed()
        for path in self.typed:
            if path != JITTER and value_at(self.seen, path[:2]) is None:
                assert path[:2] in removed, "An edit's item was removed, and nothing says so."
        for path in VALUES:
            shown, in_force = self.draft.value(path), value_at(self.seen, path)
            if path[:2] in removed:
                assert path[1] not in self.seen["providers"]
                assert self.draft.value((*path[:2], "base_url")), (
                    "A removed item came back in part."
                )
                if path in self.typed and path not in self.draft.edited_paths():
                    assert shown == self.typed.pop(path)
            elif path in self.typed and self.typed[path] == in_force:
                del self.typed[path]
            if path in self.typed:
                assert shown == self.typed[path], "An edit vanished."
            elif path[:2] not in removed:
                assert shown == in_force, "An untouched key is out of date."
            if path[:2] not in removed and not self.action:
                contested = path in self.typed and self.replaced[path] != in_force
                assert (path in self.draft.conflicts()) == contested

    def edit(self, path, value):
        if not self.action and self.draft.value(path[:2] if path != JITTER else ()) is not None:
            if path not in self.typed:
                self.replaced[path] = self.draft.value(path)
            self.typed[path] = value
            if value == self.draft.given(path) and path[:2] not in self.draft.removed():
                del self.typed[path]
            self.draft.edit(path, value)
            if path not in self.draft.edited_paths() and path in self.typed:
                # The last edit of a removed provider was taken back.
                assert self.draft.given(path[:2]) is None
                del self.typed[path]
        self.look()

    def roll_back(self, index):
        self.discard()
        self.action = ("roll_back", self.history.revisions[index % len(self.history.revisions)])
        self.look()

    def remove(self, provider):
        self.discard()
        self.action = ("remove", provider)
        self.look()

    def save(self, is_up_to_date):
        """A process that has not heard of the latest save yet finds out when it stores."""
        if not self.draft.changes():  # There is no button.
            return
        if is_up_to_date:
            self.draw()
        number, before = self.history.latest()
        old = before.to_dict()
        try:
            self.draft.save(self.history.store, self.history.latest)
        except (SettingsConflictError, SettingsError) as refusal:
            assert self.history.latest()[0] == number
            assert old != self.seen or not isinstance(refusal, SettingsConflictError)
            self.look()
            return
        after = self.history.latest()[1].to_dict()
        for change in compare(old, after):
            assert change.before == value_at(self.seen, change.path), "It overruled a save unseen."
            if not self.action:
                restores = value_at(old, change.path[:2]) is None
                assert change.path in self.typed or restores
        for path, value in self.typed.items():
            assert value_at(after, path) == value, "What was on screen was not saved."
        kind, subject = self.action or (None, None)
        if kind == "roll_back":
            assert not [
                c for c in compare(after, subject.to_dict()) if {} not in (c.before, c.after)
            ]
        elif kind == "remove" and subject in self.seen["providers"]:
            assert subject not in after["providers"]
        self.discard()


EDITS = st.sampled_from([("edit", path, value) for path in VALUES for value in VALUES[path]])
STEPS = st.one_of(
    EDITS,
    EDITS.map(tuple),
    st.tuples(st.just("save"), st.booleans()),
    st.tuples(st.just("save"), st.just(True)),
    st.tuples(st.just("roll_back"), st.integers(0, 5)),
    st.tuples(st.just("remove"), st.sampled_from("ab")),
    st.sampled_from([("look",), ("discard",)]),
)


@pytest.mark.slow
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 1), STEPS), min_size=15, max_size=40))
def test_two_tabs_lose_no_edit_and_overrule_nothing_unseen(steps):
    history = History()
    tabs = [Tab(history), Tab(history)]
    for index, (action, *arguments) in steps:
        getattr(tabs[index], action)(*arguments)


def test_a_rollback_points_out_a_save_that_came_after_it_was_chosen():
    history = History()
    history.store(FIRST.edited({JITTER: 0.5}), 1)
    tab = Tab(history)
    tab.roll_back(0)
    history.store(FIRST.edited({JITTER: 0.5, MODELS: ["b/m"]}), 2)
    tab.draw()
    with pytest.raises(SettingsConflictError, match=r"chains\.default\.models first"):
        tab.draft.save(history.store, history.latest)
    tab.look()
    assert tab.draft.conflicts() == [MODELS]
    assert tab.draft.save(history.store, history.latest) == FIRST


def test_a_removal_is_worked_out_again_and_conflicts_with_nothing():
    history = History()
    history.store(FIRST.edited({MODELS: ["a/m"]}), 1)
    tab = Tab(history)
    tab.remove("a")
    history.store(FIRST, 2)
    tab.look()
    assert tab.draft.conflicts() == []
    assert tab.draft.save(history.store, history.latest).chains["default"].models == ["b/m"]
