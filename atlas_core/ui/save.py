"""Editing the settings: collect changes in a draft, show the difference, then save."""

import html
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.budgets.warnings import budget_warnings
from atlas_core.errors import AccessDeniedError, SettingsError
from atlas_core.services.settings import followed_file
from atlas_core.settings import Change, Settings, difference
from atlas_core.settings.changes import KeyPath as KeyPath
from atlas_core.settings.changes import is_rate, listed
from atlas_core.settings.draft import SettingsDraft
from atlas_core.settings.items import ITEM_TABLES
from atlas_core.ui import notices, session, unsaved, widget_keys
from atlas_core.ui.text import literal

_MOST_ROWS = 200
_SAVED = ":material/check_circle:"


def _same(value: Any) -> Any:
    return value


class Draft:
    """Joins a `SettingsDraft` to widgets. Make it in each run, `bind` them, then call `review`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._refusals: list[str] = []
        self._labels: dict[str, str] = {}
        self._restores: int | None = None
        self._service, drafts = session.services().settings, unsaved.drafts()
        in_force = self._service.in_force()
        if name not in drafts.by_name:
            drafts.by_name[name] = unsaved.KeptDraft(SettingsDraft(*in_force))
        self._kept, self._saving = drafts.by_name[name], drafts.saving
        self.model.follow(*in_force)
        if stale := self._kept.stale_keys:
            for key in [key for key in st.session_state if str(key).startswith(stale)]:
                del st.session_state[key]
            self._kept.stale_keys = ()

    @property
    def model(self) -> SettingsDraft:
        """The changes themselves."""
        return self._kept.model

    @property
    def saved(self) -> Settings:
        """The settings in force."""
        return self.model.saved

    def key(self, *parts: object) -> str:
        """A key for a widget or for session state that Save and Discard reset."""
        return ".".join(map(str, ("draft", self._name, self._kept.generation, *parts)))

    def given(self, path: KeyPath) -> Any:
        """The value in force at `path`; None where the settings leave it out."""
        return self.model.given(path)

    def value(self, path: KeyPath) -> Any:
        """The value at `path`, with the edits."""
        return self.model.value(path)

    def edit(self, changes: Mapping[KeyPath, Any]) -> None:
        """Change values as a person would; None removes a key. For a button's `on_click`."""
        for path, value in changes.items():
            self.model.edit(path, value)

    def set(self, path: KeyPath, value: Any) -> None:
        """Add a change that follows from others, for this run only. No widget shows it."""
        self.model.derive(path, value)

    def replace(self, settings: Settings, *, restores: int | None = None) -> None:
        """For this run, make the draft equal to `settings`. A rollback gives their revision."""
        self._restores = restores
        self.model.replace(settings)

    def refuse(self, reason: str) -> None:
        """For this run, say in plain text why the draft cannot be saved."""
        self._refusals.append(reason)

    def name_field(self, path: KeyPath, label: str) -> None:
        """For this run, have an error about `path` begin with its widget's label."""
        self._labels[".".join(path)] = label

    def bind(
        self,
        path: KeyPath,
        *,
        default: Any = None,
        show: Callable[[Any], Any] = _same,
        read: Callable[[Any], Any] = _same,
        part: str = "",
    ) -> dict[str, Any]:
        """The arguments that make a widget show and edit the value at `path`. Give it no value.

        Args:
            path: The key to edit.
            default: What applies while the key is not given. Choosing it removes the key.
            show: Turns the value that applies into the widget's.
            read: Turns the widget's value into the settings'. None removes the key.
            part: Tells apart several widgets that edit one key.
        """
        model = self.model

        def applying(value: Any) -> Any:
            return default if value is None else value

        def changed() -> None:
            if model is self.model:  # Discard may have been pressed in the same run.
                value, given = read(st.session_state[key]), model.given(path)
                model.edit(path, None if value == default and value != given else value)

        wanted = applying(model.value(path))
        key = widget_keys.showing(
            self.key(*path, *filter(None, [part])),
            show(wanted),
            is_right=lambda held: applying(read(held)) == wanted,
        )
        return {"key": key, "on_change": changed, "persist_state": "session"}

    def preview(self) -> Settings | None:
        """The settings with the changes so far; None while they are wrong."""
        try:
            return self.model.result()
        except SettingsError:
            return None

    def reset(self) -> None:
        """Drop the changes, and begin again from the settings in force. It uses no Streamlit."""
        kept = self._kept
        kept.stale_keys += (self.key(""),)
        kept.model, kept.showed_changes = SettingsDraft(*self._service.in_force()), False
        kept.generation, kept.save_key = kept.generation + 1, ""

    def review(
        self,
        *,
        note: str = "",
        label: str = "Save",
        title: str = "Unsaved changes",
        always: bool = False,
        warnings: Callable[[Settings], Iterable[str]] | None = None,
        on_save: Callable[[], object] | None = None,
        on_discard: Callable[[], object] | None = None,
    ) -> None:
        """Draw the difference with Save and Discard, or nothing while there is no change.

        Args:
            note: For the history, and for the link back to this draft.
            label: Of the button that saves.
            title: Plain text beside the buttons.
            always: Draw the buttons with no change too, as a dialog needs.
            warnings: Gives plain sentences about the changed settings.
            on_save: As for `save_if`.
            on_discard: Called once the changes are dropped.
        """
        is_changed = bool(self.model.changes() or self._refusals)
        self._kept.link, self._kept.showed_changes = (
            unsaved.link_here(note or title, self._name),
            is_changed,
        )
        if not (is_changed or always):
            self.model.mark_shown()
            return

        def discard() -> None:
            self.reset()
            if on_discard:
                on_discard()

        with st.container(border=True, gap="xsmall", key=f"review-draft.{self._name}"):
            row = st.container(horizontal=True, vertical_alignment="center")
            row.markdown(
                f"**{literal(title)}**" if is_changed else "No change yet", width="stretch"
            )
            edited = self.checked()
            pressed = self._save_button(row, label)
            row.button("Discard", key=self.key("discard"), on_click=discard)
            self.save_if(pressed, edited, note=note, on_save=on_save)
            self._show_conflicts()
            # A refused save has moved the draft to a later revision.
            if is_changed and edited and (edited := self.preview()):
                show_changes(difference(self.saved, edited))
                own = warnings(edited) if warnings else ()
                effects = self._service.side_effects(edited, restores=self._restores)
                warn(*own, *effects, *new_budget_warnings(self.saved, edited))

    def checked(self) -> Settings | None:
        """The settings to save; else None, and the reason is drawn."""
        try:
            if self._refusals:
                raise SettingsError("\n".join(self._refusals))
            edited = self.model.result()
            self._service.check(edited)
        except (SettingsError, AccessDeniedError) as failure:
            lines = map(self._with_label, failure.user_message.splitlines())
            notices.error(SettingsError("\n".join(lines)))
            return None
        return edited

    def save_if(
        self,
        pressed: bool,
        edited: Settings | None,
        *,
        note: str,
        on_save: Callable[[], object] | None = None,
    ) -> None:
        """Save what `checked` gave, unless that overrules a save that the viewer has not seen.

        Call it in each run that shows the changes, with whether their button was pressed.
        A second click may end `on_save` at its first use of Streamlit, so that goes last.
        """
        if pressed and edited:
            confirmations = notices.confirmations()

            def store(settings: Settings, base: int) -> None:
                revision = self._service.save(
                    settings, base=base, note=note, restores=self._restores
                )
                confirmations.append((f"Saved as revision {revision.number}.", _SAVED))

            with notices.reported():
                with self._saving:
                    saved = self.model.save(store, self._service.in_force)
                    self.reset()
                    if saved and on_save:
                        on_save()
                st.rerun()
        self.model.mark_shown()

    def _save_button(self, row: DeltaGenerator, label: str) -> bool:
        """A new conflict makes a new button, so a click already on its way overrules nothing."""
        contested = [*self.model.removed(), *self.model.conflicts()]
        key = self.key("save", hash(repr([(path, self.given(path)) for path in contested])))
        earlier, self._kept.save_key = self._kept.save_key, key
        # Never disabled: the click may be what sends a corrected value.
        pressed = row.button(label, key=key, type="primary")
        # A click on the earlier one in this very run is told why nothing was saved.
        return pressed or bool(earlier and st.session_state.get(earlier))

    def _with_label(self, problem: str) -> str:
        label = self._labels.get(problem.partition(": ")[0])
        return f"{label} · {problem}" if label else problem

    def _show_conflicts(self) -> None:
        removed, contested = self.model.removed(), self.model.conflicts()
        for table, name in removed:
            item = f"{ITEM_TABLES[table]} {name}"
            warn(f"Another save removed {item} while you were editing it. Saving puts it back.")
        if contested:
            keys = listed(contested)
            warn(f"Another save changed {keys} while you were editing. Saving overrules that.")
        if mine := removed + [path for path in contested if path in self.model.edited_paths()]:
            st.button(
                "Accept the other save",
                key=self.key("accept"),
                help="Drops your edits that conflict with it, and keeps the rest.",
                on_click=self.model.revert,
                args=tuple(mine),
            )


def read_only() -> bool:
    """Whether the settings follow a file, so that no page can change them."""
    return followed_file() is not None


def file_notice() -> None:
    """Tell an admin that the settings follow a file, or what is wrong with it."""
    if problem := session.services().settings.file_problem():
        lines = map(literal, problem.splitlines())
        st.warning("  \n".join(lines), icon=":material/warning:")
    else:
        message = f"The settings follow {followed_file()}, and are read-only here."
        st.info(literal(message), icon=":material/lock:")


def commit(settings: Settings, *, base: int, note: str = "") -> None:
    """Save as the viewer, who must be an admin, unless someone saved after revision `base`."""
    confirmations = notices.confirmations()
    revision = session.services().settings.save(settings, base=base, note=note)
    confirmations.append((f"Saved as revision {revision.number}.", _SAVED))


def new_budget_warnings(before: Settings, after: Settings) -> list[str]:
    """Those that a change brings. The Budgets page shows them all."""
    known = set(budget_warnings(before))
    return [warning for warning in budget_warnings(after) if warning not in known]


def show_changes(changes: Sequence[Change]) -> None:
    if not changes:
        st.caption("No difference.")
        return
    rows = "".join(
        f"<tr><td>{html.escape(change.key).replace('.', '.<wbr>')}</td>"
        f"<td>{_value(change, change.before, 'del')}</td>"
        f"<td>{_value(change, change.after, 'ins')}</td></tr>"
        for change in changes[:_MOST_ROWS]
    )
    head = "<tr><th>Setting</th><th>Before</th><th>After</th></tr>"
    st.html(f'<table class="atlas-changes">{head}{rows}</table>')
    if len(changes) > _MOST_ROWS:
        st.caption(f"And {len(changes) - _MOST_ROWS:,} more.")


def warn(*messages: str) -> None:
    """Show plain sentences, if there are any, as one warning."""
    if messages:
        st.warning("  \n".join(map(literal, dict.fromkeys(messages))), icon=":material/warning:")


def _value(change: Change, value: Any, tag: str) -> str:
    if value is None and isinstance(change.default, int | float):
        return f'{_value(change, change.default, tag)} <span class="atlas-muted">by default</span>'
    if value is None:
        return '<span class="atlas-muted">not set</span>'
    if value and isinstance(value, list):
        return "<br>".join(_value(change, item, tag) for item in value if item is not None)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float) and is_rate(change.path):
        text = f"{value * 100:g}%"
    if value == {}:
        text = "all defaults"
    return f"<{tag}>{html.escape(text)}</{tag}>"
