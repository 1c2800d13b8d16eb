"""A request to Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.wire.asked.reader import EARLIER_REASONING, CallIds, Reader, call_of, image_part, text_part
from ttft_tui.wire.images import USUAL_MEDIA_TYPE

# It is told no image's type. This is how a PNG starts in base64.
PNG_START = "iVBOR"


def read(reader: Reader) -> None:
    options = dict(as_object(reader.take("options")))
    reader.take_cap(options, "num_predict")
    reader.move(options, temperature="temperature", top_p="top_p", seed="seed", stop="stop")
    if options:
        reader.body["options"] = options
    if tools := reader.take("tools"):
        reader.fields["tools"] = tools
    ids = CallIds()
    for message in as_objects(reader.take("messages")):
        _read_message(message, ids, reader)


def _image(data: str) -> Json:
    media_type = "image/png" if data.startswith(PNG_START) else USUAL_MEDIA_TYPE
    return image_part(f"data:{media_type};base64,{data}")


def _read_message(message: Json, ids: CallIds, reader: Reader) -> None:
    parts = [text_part(message.get("content"))]
    if isinstance(images := message.get("images"), list):
        parts += [_image(as_text(data)) for data in images]
    if message.get("thinking"):
        reader.left_out.add(EARLIER_REASONING)
    if message.get("role") == "tool":
        reader.answer_call(ids.for_result(message.get("tool_call_id"), message.get("tool_name")), parts)
        return
    calls = []
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        name = function.get("name")
        calls.append(call_of(ids.for_call(call.get("id"), name), name, function.get("arguments")))
    reader.say(as_text(message.get("role")), parts, calls)
