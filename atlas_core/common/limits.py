"""The stated limits on input. Each is well above real use; past one comes a clear refusal."""

MIB = 1024 * 1024

#: Text in all messages of one call. A million-token window holds about four million characters.
PROMPT_CHARACTERS = 16_000_000
PROMPT_MESSAGES = 100_000
#: Images in one call, or the audio to transcribe.
ATTACHMENT_BYTES = 50 * MIB
SETTINGS_BYTES = 1 * MIB
#: A provider's reply, streamed or not, after decompression.
REPLY_BYTES = 128 * MIB
STREAM_EVENT_BYTES = 16 * MIB
#: Levels of arrays and objects in a schema, a tool's arguments or a gateway request.
NESTING = 64
#: A user's, a conversation's or a model's name.
NAME_CHARACTERS = 256
#: What the log keeps of a provider's message.
LOGGED_MESSAGE_CHARACTERS = 500


_CONTAINERS = (dict, list)


def level_sizes(value: object, levels: int = NESTING) -> list[int]:
    """How many arrays and objects each level of decoded JSON has, up to one past `levels`."""
    sizes: list[int] = []
    level = [value] if isinstance(value, _CONTAINERS) else []
    while level and len(sizes) <= levels:
        sizes.append(len(level))
        children: list[object] = []
        for parent in level:
            children += parent.values() if isinstance(parent, dict) else parent
        # Most values are strings, which the first test rules out more cheaply.
        level = [c for c in children if type(c) is not str and isinstance(c, _CONTAINERS)]
    return sizes


def too_deep(value: object, levels: int = NESTING) -> bool:
    """Whether decoded JSON nests more than `levels` deep."""
    return len(level_sizes(value, levels)) > levels
