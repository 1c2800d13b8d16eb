"""The tools that we are measured beside, each in an environment of its own."""

import subprocess
import sys
from pathlib import Path

from benchmarks.common import ROOT, Referee
from ttft_tui.planning.lengths import load_tokenizer

FOLDER = ROOT / ".cache/peers"
PACKAGES = {
    "aiperf": ["aiperf==0.13.0"],
    "guidellm": ["torch==2.13.0", "guidellm==0.8.1"],
    "openai": ["openai==3.76.1"],
    "mitmproxy": ["mitmproxy==11.0.2"],
    "litellm": ["litellm[proxy]==1.108.0"],
}
FIRST_RELEASE = "28f3221"


def environment(peer: str) -> Path:
    folder = FOLDER / peer
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES[peer]], check=True)
        (folder / "ready").touch()
    return folder / "bin"


def first_release() -> Path:
    """Its source, from this repository's history. It runs on our own dependencies."""
    folder = FOLDER / FIRST_RELEASE
    if not (folder / "ttft_tui").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "ttft_tui"], check=True)
    return folder


def _tokenizer() -> Path:
    """AIPerf and GuideLLM want one, and a download must not count as their launch."""
    folder = FOLDER / "tokenizer"
    if not folder.exists():
        load_tokenizer("openai-community/gpt2").save_pretrained(folder)
    return folder


def command(tool: str, judge: Referee, model: str, streams: int, requests: int) -> list[object]:
    host = judge.url.removesuffix("/v1")
    if tool == "aiperf":
        return f"""{environment(tool)}/aiperf profile -m {model} --url {host} --endpoint-type chat --streaming
            --concurrency {streams} --request-count {requests} --tokenizer {_tokenizer()} --isl 20 --ui-type none
            --artifact-dir out --no-gpu-telemetry --no-server-metrics --use-server-token-count""".split()
    if tool == "guidellm":
        return f"""{environment(tool)}/guidellm run --backend kind=openai_http,target={host},model={model}
            --profile kind=concurrent,streams={streams} --constraint kind=max_requests,count={requests}
            --tokenizer kind=huggingface_auto,model={_tokenizer()} --data kind=synthetic_text,prompt_tokens=20
            --output kind=json,path=out.json --disable-console""".split()
    python = sys.executable if tool == "httpx" else environment(tool) / "python"
    return [python, "-P", ROOT / "benchmarks/script.py", tool, judge.url, model, streams, requests]
