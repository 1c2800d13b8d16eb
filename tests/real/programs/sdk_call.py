"""One streamed call and one whole one, as each SDK's own documentation makes them: sdk_call.py SDK MODEL."""

import sys

SDK, MODEL = sys.argv[1:]
ASK = [{"role": "user", "content": "Name one colour."}]


def chat():
    import openai

    create = openai.OpenAI().chat.completions.create
    stream = create(model=MODEL, messages=ASK, max_tokens=8, temperature=0, stream=True)
    yield "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)
    yield create(model=MODEL, messages=ASK, max_tokens=8, temperature=0).choices[0].message.content


def responses():
    import openai

    create = openai.OpenAI().responses.create
    stream = create(model=MODEL, input=ASK, max_output_tokens=16, temperature=0, stream=True)
    yield "".join(event.delta for event in stream if event.type == "response.output_text.delta")
    yield create(model=MODEL, input=ASK, max_output_tokens=16, temperature=0).output_text


def anthropic():
    import anthropic

    messages = anthropic.Anthropic().messages
    asked = {"model": MODEL, "messages": ASK, "max_tokens": 8, "extra_body": {"temperature": 0}}
    with messages.stream(**asked) as stream:
        yield "".join(stream.text_stream)
    yield messages.create(**asked).content[0].text


def ollama():
    import ollama

    options = {"num_predict": 8, "temperature": 0}
    yield "".join(part.message.content for part in ollama.chat(MODEL, ASK, stream=True, options=options))
    yield ollama.chat(MODEL, ASK, options=options).message.content


def gemini():
    from google import genai

    client = genai.Client()
    stream = client.models.generate_content_stream(model=MODEL, contents=ASK[0]["content"])
    yield "".join(chunk.text or "" for chunk in stream)
    yield client.models.generate_content(model=MODEL, contents=ASK[0]["content"]).text


for answer in globals()[SDK]():
    print(repr(answer.strip()))
