"""The real Krita and GIMP 3, each in a window on a private display, with the plug-in put there by our installer."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from softshadow_plugin.core.arrays import to_floats
from softshadow_plugin.engine.runtime.store import CACHE_VARIABLE, cache_folder

HERE = Path(__file__).parent
GIMP_ROOT = Path("/opt/softshadow-gimp3")
"""Where .ci/install-hosts puts GIMP 3 on a system that has none."""
APP_WINDOW = ". SoftShadow$"
SOFTSHADOW = [sys.executable, "-m", "softshadow_plugin.cli"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def engines(folder):
    """The engines that serve this folder."""
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[-2:] == ["--folder", str(folder)]]


def stop_engines(folder):
    for engine in engines(folder):
        with suppress(psutil.NoSuchProcess):
            engine.kill()
    wait_for(lambda: not engines(folder))


@contextmanager
def running(command, **options):
    """Ends with the block or, if the test run is killed, with that."""
    tied = ["setpriv", "--pdeathsig", "TERM", *command]
    with subprocess.Popen(tied, stdin=subprocess.DEVNULL, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM if command[0] == "Xvfb" else signal.SIGKILL)


class Host:
    """Any method that is not defined here is the function of that name in the host's driver."""

    name: str

    def __init__(self, home, work):
        """`home` may be kept between runs, since a new profile takes a minute. The host can also see `work`."""
        self.home, self.work = home, work
        self.mailbox = work / f"{self.name}-mailbox"
        self.mailbox.mkdir()
        self.log = self.mailbox / "log"
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "QT_", "WAYLAND"))}
        self.environment = kept | {
            "HOME": str(home),
            "TMPDIR": str(self.mailbox),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "GIMP3_DIRECTORY": str(home / "gimp"),
            CACHE_VARIABLE: str(cache_folder().absolute()),
            "SOFTSHADOW_TEST_MAILBOX": str(self.mailbox),
        }

    @contextmanager
    def started(self):
        with ExitStack() as self.stack:
            display = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
            server = self.stack.enter_context(running(display, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
            self.environment["DISPLAY"] = f":{int(server.stdout.readline())}"
            subprocess.run([*SOFTSHADOW, "install", self.name], env=self.environment, check=True, capture_output=True)
            self.spool = Path(json.loads(next(self.home.rglob("engine.json")).read_text())["folder"])
            self.stack.callback(shutil.rmtree, self.spool, ignore_errors=True)
            self.stack.callback(stop_engines, self.spool)
            self.process = self.launch(self.prepare())
            yield self

    def launch(self, command):
        log = self.stack.enter_context(self.log.open("ab"))
        return self.stack.enter_context(running(command, env=self.environment, stdout=log, stderr=log))

    def ask(self, expression):
        (self.mailbox / "asking").write_text(expression)
        (self.mailbox / "asking").replace(self.mailbox / "question")

    def answer(self):
        path = self.mailbox / "answer"
        wait_for(lambda: path.exists() or self.process.poll() is not None, 240)
        assert path.exists(), f"{self.name} exited:\n{self.log.read_text()}"
        reply = json.loads(path.read_text())
        path.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def __getattr__(self, function):
        if function.startswith("_"):
            raise AttributeError(function)

        def call(*arguments):
            self.ask(f"{function}(*{tuple(str(a) if isinstance(a, Path) else a for a in arguments)!r})")
            return self.answer()

        return call

    def shown(self):
        """The composite as (H, W, colours + alpha) floats."""
        shape, sample, order = self.composite(self.mailbox / "composite")
        return to_floats(np.fromfile(self.mailbox / "composite", sample).reshape(shape)[..., order])

    def xdotool(self, *arguments):
        ran = subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, capture_output=True, text=True)
        return ran.stdout.split()

    def windows(self, title):
        return self.xdotool("search", "--onlyvisible", "--name", title)

    def press(self, title, *keys):
        for window in self.windows(title)[:1]:
            self.xdotool("windowfocus", window, "sleep", 0.3, "key", *keys)

    def refine(self, button):
        """With no window manager, nothing says when the app takes keys, so they are pressed until it closes."""
        self.ask("trigger('refine')")
        wait_for(lambda: self.windows(APP_WINDOW))
        wait_for(lambda: self.press(APP_WINDOW, "alt+f", button[0].lower()) or not self.windows(APP_WINDOW))
        return self.answer()


class Krita(Host):
    name = "krita"

    @staticmethod
    def present():
        return shutil.which("krita") and shutil.which("Xvfb") and shutil.which("xdotool")

    def prepare(self):
        from softshadow_installer.kconfig import with_value

        plugins, settings = self.home / ".local/share/krita/pykrita", self.home / ".config/kritarc"
        (plugins / "driven").mkdir(exist_ok=True)
        shutil.copy(HERE / "driver.py", plugins / "driven")
        shutil.copy(HERE / "in_krita.py", plugins / "driven/__init__.py")
        description = (plugins / "softshadow.desktop").read_text()
        (plugins / "driven.desktop").write_text(description.replace("=softshadow", "=driven"))
        settings.write_text(with_value(settings.read_text(), "python", "enable_driven", "true"))
        # Software OpenGL would take both cores.
        (settings.parent / "kritadisplayrc").write_text("[General]\nOpenGLRenderer=none\n")
        return ["krita", "--nosplash"]


class Gimp(Host):
    name = "gimp"

    @staticmethod
    def present():
        return (shutil.which("gimp-3.0") or GIMP_ROOT.exists()) and shutil.which("Xvfb") and shutil.which("xdotool")

    def prepare(self):
        (self.home / "gimp/gimprc").write_text(
            '(show-welcome-dialog no)\n(check-updates no)\n(config-version "3.0.4")\n'
        )
        script = f"import sys; sys.dont_write_bytecode = True; sys.path.insert(0, {str(HERE)!r}); import in_gimp"
        command = ["gimp-3.0", "-n", "-s", "-d", "-f", "--batch-interpreter=python-fu-eval", "-b", script]
        if shutil.which("gimp-3.0"):
            return command
        # Like a Flatpak, this GIMP cannot start our interpreter, so it takes the same route.
        self.launch([*SOFTSHADOW, "host", "--stay", "--folder", str(self.spool)])
        self.spool.mkdir(exist_ok=True)
        sandbox = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        for name in ("usr", "etc", "var", "bin", "lib", "lib64"):
            sandbox += ["--ro-bind-try", str(GIMP_ROOT / name), f"/{name}"]
        for folder in ("/tmp/.X11-unix", HERE, self.home, self.work, self.spool):
            sandbox += ["--bind", str(folder), str(folder)]
        return [*sandbox, "--ro-bind", "/dev/null", "/.flatpak-info", *command]

    def undo(self, keys="ctrl+z"):
        """GIMP has no procedure for it."""
        before = self.layer_numbers()
        self.press("GIMP$", keys)
        wait_for(lambda: self.layer_numbers() != before, 10)

    def redo(self):
        self.undo("ctrl+y")
