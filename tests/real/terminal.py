"""A real terminal: tmux, on a socket of its own."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from tests.helpers import until
from tests.real.servers import program


class Terminal:
    def __init__(self, command, size=(120, 36), env=None):
        self._folder = tempfile.TemporaryDirectory()
        self._exit_file = Path(self._folder.name, "exit")
        script = f"{shlex.join(map(str, command))}; echo $? > {self._exit_file}; sleep 600"
        self._env = os.environ | {"COLORTERM": "truecolor", "LANG": "C.UTF-8"} | (env or {})
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)
        self.tmux("set", "-g", "status", "off")
        self.resize(*size)

    def tmux(self, *arguments, check=True):
        command = [program("tmux"), "-u", "-f", os.devnull, "-S", f"{self._folder.name}/socket", *map(str, arguments)]
        return subprocess.run(command, env=self._env, capture_output=True, text=True, check=check).stdout

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def screen(self, colors=False):
        return self.tmux("capture-pane", "-p", *(["-e", "-N"] if colors else ["-J"]))

    def shows(self, *texts, seconds=300):
        try:
            return until(lambda: all(text in self.screen() for text in texts), seconds)
        except AssertionError:
            raise AssertionError(f"{texts} never showed on:\n{self.screen()}") from None

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    @property
    def shell_pid(self):
        return int(self.tmux("display", "-p", "#{pane_pid}"))

    def exit_code(self):
        return int(until(lambda: self._exit_file.exists() and self._exit_file.read_text()))

    def close(self):
        self.tmux("kill-server", check=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self._folder.cleanup()
