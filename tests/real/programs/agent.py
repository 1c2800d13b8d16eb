"""A tool loop with three planted faults: a clock in its system prompt, a slow tool and a retry.

The model is too small to choose a tool, so the program calls one whatever it says.
"""

import datetime
import sys
import time

import openai

RULES = "You help with broadband. Be brief, and ask one question at a time. " * 20
TOOL_S = 0.9

client = openai.OpenAI()
history = []


def ask():
    system = {"role": "system", "content": f"It is {datetime.datetime.now():%H:%M:%S.%f}. {RULES}"}
    messages = [system, *history]
    stream = client.chat.completions.create(
        model=sys.argv[1], messages=messages, max_tokens=8, temperature=0, stream=True
    )
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)


for number, question in enumerate(["My line is down.", "When will it be back?"]):
    history.append({"role": "user", "content": question})
    ask()
    call = {"id": f"call_{number}", "type": "function", "function": {"name": "line_status", "arguments": "{}"}}
    time.sleep(TOOL_S)
    history.append({"role": "assistant", "tool_calls": [call]})
    history.append({"role": "tool", "tool_call_id": call["id"], "content": "An outage, until noon."})
    history.append({"role": "assistant", "content": ask()})
