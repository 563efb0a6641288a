"""A place to try what a provider can do. Each try is a real call, logged and charged."""

import base64

import streamlit as st

from atlas_core.calls.replies import MediaReply, Reply
from atlas_core.errors import AtlasError
from atlas_core.messages import (
    EmbeddingRequest,
    Image,
    ImageRequest,
    MediaRequest,
    Message,
    Request,
    SpeechRequest,
    TranscriptionRequest,
)
from atlas_core.providers.capabilities import LABELS, capabilities
from atlas_core.providers.endpoint import Endpoint
from atlas_core.ui import clipboard, format, notices, save, session, text, theme
from atlas_core.ui.providers import catalog

_EXAMPLES = {
    "text": "In one sentence, what is a circuit breaker?",
    "image_input": "Describe this picture.",
    "image": "A lighthouse in a storm, as a woodcut",
    "speech": "All systems are healthy.",
    "transcription": "",
    "embedding": "The backup model answered.",
}
_SHOWN_NUMBERS = 6


@st.fragment
def draw(endpoint: Endpoint) -> None:
    name, offered = endpoint.name, capabilities(endpoint)
    with notices.card("Try it", "One call to one model. It is logged, and counts in budgets."):
        ability = st.segmented_control(
            "What to try",
            [each for each in _EXAMPLES if each in offered],
            default="text",
            required=True,
            format_func=LABELS.__getitem__,
            key=f"try_it.{name}",
            wrap=True,
            label_visibility="collapsed",
        )
        key = f"try_it.{name}.{ability}"
        suggested = [m for each, m in endpoint.preset.media_models.items() if each == ability]
        model = st.selectbox(
            "Model to try",
            list(dict.fromkeys([*suggested, *catalog.model_ids(name)])),
            0 if suggested or endpoint.scripted or ability in ("text", "image_input") else None,
            key=f"{key}.model",
            placeholder="Choose a model for this, or type its id",
            accept_new_options=True,
        )
        request = _request(ability, key, endpoint)
        pressed = st.button("Send", type="primary")
        if pressed and not (model and request):
            save.warn("Choose a model, and give it something to work on.")
        elif pressed and request:
            with notices.reported(), st.spinner("Waiting for the answer…", show_time=True):
                call = session.services().providers.try_model(f"{name}/{model}", request)
                _show(session.call(call))


def _request(ability: str, key: str, endpoint: Endpoint) -> Request | MediaRequest | None:
    """Draw the inputs; None while one is missing."""
    if ability == "transcription":
        types = ["wav", "mp3", "m4a", "ogg", "flac", "webm"]
        audio = st.file_uploader("Recording", types, key=f"{key}.file")
        return TranscriptionRequest(audio.getvalue(), audio.type) if audio else None
    prompt = st.text_area("Text", _EXAMPLES[ability], key=f"{key}.text", height="content")
    request: Request | MediaRequest | None
    if ability == "image_input":
        file = st.file_uploader("Picture", ["png", "jpg", "jpeg", "webp"], key=f"{key}.file")
        images = (Image(file.getvalue(), file.type),) if file else ()
        request = Request((Message("user", prompt, images),)) if images else None
    elif ability == "speech":
        request = SpeechRequest(prompt, _voice(endpoint, key))
    elif ability == "image":
        request = ImageRequest(prompt)
    elif ability == "embedding":
        request = EmbeddingRequest((prompt,))
    else:
        request = Request((Message("user", prompt),))
    return request if prompt.strip() else None


def _voice(endpoint: Endpoint, key: str) -> str | None:
    known = f"{key}.voices.{endpoint.identity}"
    if known not in st.session_state:
        try:
            voices = session.call(session.services().providers.list_voices(endpoint.name))
        except AtlasError:  # A voice can still be typed.
            voices = []
        st.session_state[known] = voices
    voice: str | None = st.selectbox(
        "Voice",
        st.session_state[known],
        None,
        key=f"{key}.voice",
        placeholder="The provider's usual one",
        accept_new_options=True,
    )
    return voice


def _show(reply: Reply | MediaReply) -> None:
    if reply.text:
        text.markdown(reply.text)
        clipboard.listen()
    if isinstance(reply, MediaReply):
        _show_media(reply)
    scripted = theme.SCRIPTED_BADGE if session.settings().is_scripted(reply.model) else ""
    tokens = format.plural(reply.usage.total_tokens, "token")
    cost = format.money(reply.cost, estimated=reply.estimated)
    took = format.duration(reply.duration)
    facts = (reply.model, took, format.about(tokens, reply.usage.estimated), cost)
    st.caption(f"{scripted} {text.literal(' · '.join(facts))}")


def _show_media(reply: MediaReply) -> None:
    for image in reply.images:
        if image.data:
            # As an address, the bytes are the browser's to decode, not the server's.
            st.image(f"data:image/png;base64,{base64.b64encode(image.data).decode()}", width=384)
        else:
            text.plain(f"The picture is at {image.url}")
    if reply.audio:
        # Atlas serves these bytes under this type, which therefore must not be a page's.
        media_type = reply.audio.media_type
        st.audio(reply.audio.data, media_type if media_type.startswith("audio/") else "audio/mpeg")
    for vector in reply.vectors:
        start = ", ".join(f"{number:.4f}" for number in vector[:_SHOWN_NUMBERS])
        st.code(f"{format.plural(len(vector), 'dimension')}: [{start}, …]", language=None)
