"""The user's own command, which has the terminal and its signals as if we were not there."""

import contextlib
import signal
import subprocess
from collections.abc import Callable, Iterator

from ttft_tui.core.errors import TtftError

# A terminal sends these to the command as well as to us. Windows lacks some of each kind.
FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")
PASSED_ON = ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
# Shells report a command that a signal killed as this plus the signal's number.
KILLED_BY_SIGNAL = 128


class NotFound(TtftError):
    exit_code = 127


class NotRunnable(TtftError):
    exit_code = 126


@contextlib.contextmanager
def _handling(names: tuple[str, ...], react: Callable[[int], object]) -> Iterator[None]:
    """A handler ends with our program, where ignoring a signal would be handed down. What was ignored stays so."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda caught, _: react(caught)) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _start(program: list[str], environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    """It inherits the files that the shell opened for it. Those that Python opened are never inherited."""
    try:
        return subprocess.Popen(program, env=environment, close_fds=False)
    except FileNotFoundError:
        raise NotFound(f"There is no program '{program[0]}'. Check its name, and give each word apart.") from None
    except OSError as error:
        raise NotRunnable(f"Cannot run {program[0]}: {error.strerror}. Put its interpreter before it.") from None


def run(program: list[str], environment: dict[str, str], wait_a_little: Callable[[], object]) -> int:
    """Returns its exit code."""
    with _handling(FROM_THE_KEYBOARD, lambda _: None):
        child = _start(program, environment)
        with _handling(PASSED_ON, child.send_signal):
            while child.poll() is None:
                wait_a_little()
    if child.returncode < 0:
        signal_number = -child.returncode
        return KILLED_BY_SIGNAL + signal_number
    return child.returncode
