"""All that is around one recorded program: servers, accomplices, a folder and a cgroup."""

import ctypes
import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterable, Iterator, Optional

PATIENCE_SECONDS = 60
REDIS_PORT = 6379  # On our own loopback.
QUOTA_PERIOD_MICROSECONDS = 5000
ACCOMPLICE_NAMES = {"hog": "encoder", "grab": "screenshot", "stop": "supervisor"}

# It waits until its input closes, which happens however the benchmark ends.
JANITOR = """trap '' HUP INT TERM
read -r _
for _ in $(seq 100); do
  [ -d "$2" ] || break
  xargs -r kill -KILL <"$2/cgroup.procs" 2>/dev/null
  rmdir "$2" 2>/dev/null || sleep 0.1
done
rm -rf "$1"
"""

# Where the kernel shares the cores out by session, a process's own priority counts only within that.
FAVOURED = ["sh", "-c", '{ echo -20 >/proc/self/autogroup; } 2>/dev/null; exec nice -n -20 "$@"', "sh"]


class Failure(Exception):
    """The benchmark could not do what it set out to."""


def machine_has(need: str) -> Optional[str]:
    """What scripts/machine-has prints, or None if the machine lacks it."""
    script = Path(__file__).resolve().parents[2] / "scripts/machine-has"
    run = subprocess.run([script, need], stdout=subprocess.PIPE, text=True)
    return run.stdout.strip() if run.returncode == 0 else None


def leave_the_network() -> None:
    """From here on there is only a loopback of our own. So no program calls home, and no other server answers."""
    clone_newnet, siocsifflags, iff_up = 0x40000000, 0x8914, 1
    if ctypes.CDLL(None, use_errno=True).unshare(clone_newnet) != 0:
        raise Failure(f"could not make a network namespace: {os.strerror(ctypes.get_errno())}")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))


@contextmanager
def new_folder(group: Optional[Path] = None) -> Iterator[Path]:
    """It is removed afterwards, and so is that cgroup with all that still runs in it."""
    folder = tempfile.mkdtemp(prefix="stallscope-", dir="/var/tmp")  # /tmp may be in memory.
    with subprocess.Popen(["sh", "-c", JANITOR, "sh", folder, group or ""], stdin=subprocess.PIPE,
                          start_new_session=True):
        yield Path(folder)


class Stage(ExitStack):
    def __init__(self, favoured: bool, with_group: bool) -> None:
        super().__init__()
        self.favoured = favoured
        groups = machine_has("CPU quotas") if with_group else None
        self.group = Path(groups, f"arcade-{os.getpid()}") if groups else None
        self.folder = self.enter_context(new_folder(self.group))
        folder = str(self.folder)
        self.environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": folder, "TMPDIR": folder,
                            "XDG_RUNTIME_DIR": folder, "PLANTER_FOLDER": folder,
                            "DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
                            "SDL_AUDIODRIVER": "dummy"}

    def start(self, name: str, command: list[str]) -> subprocess.Popen[bytes]:
        """It is ended with the stage, or with the benchmark."""
        with open(self.folder / f"{name}.log", "wb") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *(FAVOURED if self.favoured else []), *command], cwd=self.folder,
                env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        self.callback(end, process)
        return process

    def output_of(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def serve(self, name: str, command: list[str], is_ready: Callable[[str], bool]) -> int:
        process = self.start(name, command)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready(self.output_of(name)):
            if process.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"{name} did not start:\n{self.output_of(name)}")
            time.sleep(0.02)
        return process.pid

    def named(self, name: str, program: Path) -> str:
        (self.folder / name).symlink_to(program)
        return str(self.folder / name)

    def serve_x11(self) -> None:
        # Its only socket is the abstract one, which no other network namespace sees.
        self.serve("Xvfb", ["sh", "-c", "exec Xvfb -displayfd 1 -nolisten tcp -nolisten unix -noreset "
                            "-screen 0 640x480x24 2>/dev/null"], lambda said: "\n" in said)
        self.environment["DISPLAY"] = ":" + self.output_of("Xvfb").strip()

    def serve_wayland(self) -> None:
        self.serve("weston", ["weston", "--backend=headless-backend.so", "--idle-time=0", "--no-config",
                              "--socket=wayland", "--width=640", "--height=480"],
                   lambda _: (self.folder / "wayland").exists())
        self.environment["WAYLAND_DISPLAY"] = "wayland"

    def prepare(self, troubles: Iterable[str], accomplice: Path) -> None:
        for trouble in sorted(set(troubles)):
            if trouble in ACCOMPLICE_NAMES:
                self.serve(trouble, [self.named(ACCOMPLICE_NAMES[trouble], accomplice), trouble],
                           lambda said: "listening" in said)
            elif trouble == "redis":
                # The server is this program under another name. Its own package would also start a service.
                server = self.named("redis-server", Path(shutil.which("redis-check-rdb") or ""))
                pid = self.serve("redis", [server, "--bind", "127.0.0.1", "--port", str(REDIS_PORT), "--save", "",
                                           "--enable-debug-command", "local"], lambda said: "Ready to accept" in said)
                self.environment["PLANTER_REDIS"] = f"{REDIS_PORT} {pid}"

    def in_group(self) -> list[str]:
        """Put in front of a command, this runs it in a cgroup whose quota the planter can set."""
        if not self.group:
            return []
        self.group.mkdir()
        if (self.group / "cpu.max").exists():
            quota, period, weight = "cpu.max", ("cpu.max", f"max {QUOTA_PERIOD_MICROSECONDS}"), ("cpu.weight", "8668")
        else:
            quota, period = "cpu.cfs_quota_us", ("cpu.cfs_period_us", str(QUOTA_PERIOD_MICROSECONDS))
            weight = ("cpu.shares", "88761")  # Both are the weight of nice -20.
        for file, value in [period, weight] if self.favoured else [period]:
            (self.group / file).write_text(value)
        self.environment["PLANTER_QUOTA"] = str(self.group / quota)
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.group / "cgroup.procs")]


def end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is not None:
        return
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
