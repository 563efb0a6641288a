"""The settings as a TOML file, in and out."""

import streamlit as st

from atlas_core.common import limits
from atlas_core.errors import SettingsError
from atlas_core.services.settings import refuse_empty
from atlas_core.settings import Settings
from atlas_core.ui import notices, save, session
from atlas_core.ui.text import literal


def draw() -> None:
    draft, service = save.Draft("import"), session.services().settings
    left, right = st.columns(2)
    with left, notices.card("Export", "The settings in force. They hold no key."):
        st.download_button(
            "Download atlas.toml",
            service.export,
            "atlas.toml",
            "application/toml",
            icon=":material/download:",
        )
        st.code(service.export(), language="toml", height=440, wrap_lines=True)
    with right, notices.card("Import", "Replaces all settings, once you have seen the difference."):
        file = _file(draft)
        pasted = st.text_area(
            "Or paste TOML",
            key=draft.key("text"),
            height=260,
            disabled=bool(file) or save.read_only(),
            persist_state="session",
        )
        name, content = file or ("The text", pasted)
        if file or pasted.strip():
            try:
                given = refuse_empty(Settings.from_text(content), name)
                draft.replace(service.with_key_budgets(given, draft.saved))
            except SettingsError as error:
                draft.refuse(error.user_message)
            else:
                if not draft.model.changes():
                    st.caption("These settings are in force already.")
    with st.bottom:
        note = f"Import {name}" if file else "Import pasted settings"
        draft.review(note=note, title=note)


def _file(draft: save.Draft) -> tuple[str, bytes] | None:
    """The uploaded file's name and content. The widget forgets them once it is out of view."""
    key, kept = draft.key("file"), draft.key("kept file")

    def keep() -> None:
        file = st.session_state.get(key)
        st.session_state[kept] = file and (file.name, file.getvalue())

    shown = st.file_uploader(
        "Settings file",
        key=key,
        on_change=keep,
        disabled=save.read_only(),
        max_upload_size=limits.SETTINGS_BYTES // limits.MIB,
    )
    file: tuple[str, bytes] | None = st.session_state.get(kept)
    if file and not shown:
        st.button(
            literal(f"Remove {file[0]}"),
            icon=":material/close:",
            on_click=st.session_state.pop,
            args=(kept, None),
        )
    return file
