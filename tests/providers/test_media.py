import base64
import io
import wave

import pytest

from atlas_core.errors import ProviderError, UnsupportedFeatureError
from atlas_core.messages import (
    Audio,
    EmbeddingRequest,
    ImageRequest,
    SpeechRequest,
    TranscriptionRequest,
    Usage,
)
from atlas_core.providers.scripted import Fail, Raw
from tests.providers.wires import candidate, document

REQUESTS = {
    "image": ImageRequest("a cat", "1024x1024"),
    "speech": SpeechRequest("Hi"),
    "transcription": TranscriptionRequest(b"sound", "audio/mpeg", "en"),
    "embedding": EmbeddingRequest(("a", "b")),
}
FAMILIES = [{"protocol": "openai_responses", "preset": "openai"}, {"protocol": "gemini"}]


@pytest.fixture
def make(connect):
    async def make(request, step, **settings):
        make.server, client = connect(step, **settings)
        return await client.media("model", request, connect_timeout=30)

    return make


@pytest.mark.parametrize("settings", FAMILIES)
async def test_each_modality_works(make, settings):
    found = {name: await make(each, "Said", **settings) for name, each in REQUESTS.items()}
    assert found["image"].images[0].data.startswith(b"\x89PNG")
    assert found["speech"].audio.data
    assert found["transcription"].text == "Said"
    assert len(found["embedding"].vectors) == 2


@pytest.mark.parametrize("settings", FAMILIES)
@pytest.mark.parametrize("asked", REQUESTS.values(), ids=REQUESTS)
async def test_each_modality_fails_with_typed_errors(make, settings, asked):
    for step, kind in (
        (Fail("quota"), "quota"),
        (document({"error": {"code": 429, "message": "Later"}}), "rate_limit"),
        (document({}), "malformed_response"),
        (document("<html>", content_type="text/html"), "malformed_response"),
        (Raw(200, b"half", cut=True), "connection"),
    ):
        with pytest.raises(ProviderError) as caught:
            await make(asked, step, **settings)
        assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("settings", "asked", "feature"),
    [
        *(({"protocol": "anthropic"}, each, name) for name, each in REQUESTS.items()),
        ({"preset": "deepseek"}, REQUESTS["embedding"], "embedding"),
        ({"preset": "xai"}, REQUESTS["image"], "size"),
        ({"protocol": "gemini"}, ImageRequest("cats", count=2), "count"),
    ],
)
async def test_what_a_provider_lacks_is_refused_before_any_request(make, settings, asked, feature):
    with pytest.raises(UnsupportedFeatureError) as caught:
        await make(asked, "Hi", **settings)
    assert (caught.value.feature, make.server.count) == (feature, 0)


async def test_embeddings_are_put_in_the_texts_order(make):
    data = [{"index": 1, "embedding": [2.0]}, {"index": 0, "embedding": [1.0]}]
    found = await make(
        REQUESTS["embedding"], document({"data": data, "usage": {"prompt_tokens": 2}})
    )
    assert (found.vectors, found.usage) == (([1.0], [2.0]), Usage(2))


@pytest.mark.parametrize("vectors", [[[1.0]], [[1.0], [1.0, 2.0]], [[1.0], [None]], [[], []]])
async def test_missing_or_uneven_embeddings_are_malformed(make, vectors):
    with pytest.raises(ProviderError) as caught:
        await make(REQUESTS["embedding"], document({"data": [{"embedding": v} for v in vectors]}))
    assert caught.value.kind == "malformed_response"


async def test_geminis_bare_samples_become_a_wav_file(make):
    sound = {
        "mimeType": "audio/L16;codec=pcm;rate=16000",
        "data": base64.b64encode(b"abcd").decode(),
    }
    found = await make(
        REQUESTS["speech"], document(candidate({"inlineData": sound})), protocol="gemini"
    )
    with wave.open(io.BytesIO(found.audio.data)) as file:
        assert (file.getframerate(), file.readframes(9)) == (16000, b"abcd")


@pytest.mark.parametrize(
    ("operation", "reason", "kind"),
    [
        ("image", "IMAGE_SAFETY", "content_filter"),
        ("transcription", "MAX_TOKENS", "malformed_response"),
    ],
)
async def test_geminis_blocked_or_cut_media_is_no_answer(make, operation, reason, kind):
    with pytest.raises(ProviderError) as caught:
        await make(
            REQUESTS[operation],
            document(candidate({"text": "Half"}, reason=reason)),
            protocol="gemini",
        )
    assert caught.value.kind == kind


async def test_mistral_is_asked_and_read_in_its_own_words(make):
    reply = document({"audio_data": base64.b64encode(b"sound").decode()})
    found = await make(SpeechRequest("Hi", "ana"), reply, preset="mistral")
    assert found.audio == Audio(b"sound", "audio/mpeg")
    assert make.server.requests[0].json["voice_id"] == "ana"


async def test_a_duration_counts_as_usage(make):
    reply = document({"text": "", "usage": {"type": "duration", "seconds": 2}})
    assert (await make(REQUESTS["transcription"], reply)).usage == Usage(64, estimated=True)
