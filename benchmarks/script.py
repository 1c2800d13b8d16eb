"""What people write themselves: LIBRARY URL MODEL STREAMS REQUESTS prints each reply's id and first-token time.

Each stream has a client of its own, which is the faster way, and they share one TLS context.
"""

import asyncio
import json
import ssl
import sys
import time

library, url, model, streams, requests = sys.argv[1:]
BODY = {"model": model, "messages": [{"role": "user", "content": "Why is the sky blue?"}], "stream": True}
CONTEXT = ssl.create_default_context()


async def with_httpx(jobs, results):
    import httpx

    async with httpx.AsyncClient(verify=CONTEXT, timeout=None) as client:
        for _ in jobs:
            start, first = time.perf_counter(), None
            async with client.stream("POST", f"{url}/chat/completions", json=BODY) as response:
                async for line in response.aiter_lines():
                    frame = json.loads(line[6:]) if line.startswith("data: {") else {}
                    if first is None and any(choice["delta"].get("content") for choice in frame.get("choices", [])):
                        first = results[frame["id"]] = (time.perf_counter() - start) * 1000


async def with_openai(jobs, results):
    import openai

    http = openai.DefaultAsyncHttpxClient(verify=CONTEXT)
    async with openai.AsyncOpenAI(
        base_url=url, api_key="none", max_retries=0, timeout=None, http_client=http
    ) as client:
        for _ in jobs:
            start, first = time.perf_counter(), None
            async for frame in await client.chat.completions.create(**BODY):
                if first is None and any(choice.delta.content for choice in frame.choices):
                    first = results[frame.id] = (time.perf_counter() - start) * 1000


async def main():
    jobs, results = iter(range(int(requests))), {}
    work = with_httpx if library == "httpx" else with_openai
    await asyncio.gather(*(work(jobs, results) for _ in range(int(streams))))
    with open("script.json", "w") as file:  # noqa: PTH123
        json.dump(results, file)


asyncio.run(main())
