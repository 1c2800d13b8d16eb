"""Real servers, started on loopback for the length of a `with`."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from tests.helpers import until

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ttft-tui-tests"
MODELS = {"smollm2-135m": "HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct"}
MODELFILE = '''FROM ./model
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''
SDKS = ("openai~=3.76", "anthropic~=2.25", "ollama~=0.6.5", "google-genai~=3.12")
NODE_SDK = "openai@6"
HOW_TO_GET = {
    "actionlint": "micromamba install -c conda-forge actionlint",
    "ollama": "get it from ollama.com, or: micromamba create -p DIR -c conda-forge 'ollama=*=cpu*'",
    "llama-server": "micromamba create -p DIR -c conda-forge 'llama.cpp=*=cpu*'",
    "promtool": "apt-get install prometheus",
}


def program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not found:
        pytest.fail(f"{name} is not on PATH; {HOW_TO_GET.get(name, f'apt-get install {name}')}", pytrace=False)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(command, port, health="/", env=None):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=os.environ | (env or {}), start_new_session=True
        )

        def ready():
            if process.poll() is not None:
                log.seek(0)
                pytest.fail(f"{command[0]} ended: {log.read().decode()[-1500:]}", pytrace=False)
            with contextlib.suppress(httpx.HTTPError):
                return httpx.get(f"http://127.0.0.1:{port}{health}", trust_env=False).status_code < 500

        try:
            until(ready, 120)
            yield f"http://127.0.0.1:{port}"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _create(name, env):
    from huggingface_hub import snapshot_download

    source = snapshot_download(
        MODELS[name], allow_patterns=["*.json", "*.txt", "model.safetensors"], ignore_patterns="*/*"
    )
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(source, Path(folder, "model"))  # ollama follows no link out of the folder
        Path(folder, "Modelfile").write_text(MODELFILE)
        subprocess.run(
            [program("ollama"), "create", name], cwd=folder, env=os.environ | env, check=True, capture_output=True
        )


@contextlib.contextmanager
def ollama(port=None):
    port = port or free_port()
    (CACHE / "models").mkdir(parents=True, exist_ok=True)
    env = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(CACHE / "models"), "OLLAMA_NO_CLOUD": "1"}
    with running([program("ollama"), "serve"], port, env=env | {"HOME": str(CACHE)}) as url:
        for name in MODELS:
            if name not in httpx.get(f"{url}/api/tags", trust_env=False).text:
                _create(name, env)
        yield url


@contextlib.contextmanager
def llamacpp(ollama_url, *flags):
    """Serves the GGUF file that Ollama converted."""
    shown = httpx.post(f"{ollama_url}/api/show", json={"model": "smollm2-135m"}, trust_env=False).json()["modelfile"]
    weights = next(line[5:] for line in shown.splitlines() if line.startswith("FROM "))
    port = free_port()
    command = [program("llama-server"), "-m", weights, "--host", "127.0.0.1", "--port", str(port), "-c", "8192", *flags]
    with running(command, port, "/health") as url:
        yield url


@contextlib.contextmanager
def nginx(upstream, folder, directives, stock=False):
    port = free_port()
    directives += "" if stock else 'proxy_http_version 1.1; proxy_set_header Connection "";'
    temporary = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {temporary}"
        f"upstream models {{ server {upstream.removeprefix('http://')}; keepalive 8; }}"
        f"server {{ listen 127.0.0.1:{port}; location = / {{ return 200; }} location /v1 {{ proxy_pass http://models;"
        f"{directives} }} }} }}"
    )
    with running([program("nginx"), "-e", "stderr", "-c", str(folder / "nginx.conf")], port) as url:
        yield url


def python_with_sdks():
    """The vendors' SDKs get an environment of their own, as an application would have."""
    folder = CACHE / "sdks"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *SDKS], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def node_modules():
    folder = CACHE / "node"
    if not (folder / "node_modules/openai").exists():
        folder.mkdir(parents=True, exist_ok=True)
        install = [program("npm"), "install", "--prefix", folder, "--no-audit", "--no-fund", "--no-update-notifier"]
        subprocess.run([*install, NODE_SDK], check=True, capture_output=True)
    return folder / "node_modules"
