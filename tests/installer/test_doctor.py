import sys

import pytest

from softshadow_installer import doctor, install, places
from softshadow_models.bases import BASES
from softshadow_plugin.cli.main import main
from softshadow_plugin.engine.runtime import devices, store


@pytest.fixture(autouse=True)
def healthy_machine(monkeypatch):
    monkeypatch.setattr(doctor, "_failure", lambda *_: None)
    monkeypatch.setattr(doctor, "_loads", lambda _: True)
    monkeypatch.setattr(devices, "present_gpu", lambda: None)


def fault():
    (line,) = [line for line in doctor.report() if line.startswith("FAULT")]
    return line


def test_a_new_machine_has_no_fault_and_is_left_as_it_is(home, capsys):
    assert main(["doctor"]) == 0
    said = capsys.readouterr().out
    assert all(word in said for word in ("not downloaded yet", "Device", "Qt", "install gimp", "install krita"))
    assert not list(home.iterdir())


@pytest.mark.parametrize("host", ["gimp", "krita"])
def test_an_outdated_plug_in_is_a_fault_that_installing_mends(home, host):
    install(host)
    next(home.rglob("call.py")).write_text("older")
    assert f"softshadow install {host}" in fault()
    assert main(["doctor"]) == 1
    install(host)
    assert main(["doctor"]) == 0


def test_a_plug_in_that_is_switched_off(home):
    install("krita")
    (home / ".config/kritarc").write_text("[python]\nenable_softshadow=false\n")
    assert "switched off" in fault()


def test_a_missing_qt_library_is_named_with_its_package(monkeypatch):
    monkeypatch.setattr(doctor, "_loads", lambda name: name != "libxcb-icccm.so.4")
    assert fault().endswith("apt install libxcb-icccm4")


def test_an_unused_gpu_is_named_with_the_command_that_puts_it_to_use(monkeypatch):
    monkeypatch.setattr(devices, "present_gpu", lambda: "cuda")
    monkeypatch.setitem(sys.modules, "torch", None)
    (line,) = [line for line in doctor.report() if "unused" in line]
    assert line.startswith("ok") and line.endswith('-m pip install "softshadow[gpu]"')


def test_a_gpu_that_torch_cannot_use(monkeypatch):
    monkeypatch.setattr(devices, "present_gpu", lambda: "mps")
    monkeypatch.setattr(doctor, "_failure", lambda _, code: "too old" if "mps" in code else None)
    assert "cannot use mps (too old)" in fault()


def test_windows_without_the_visual_cpp_runtime(monkeypatch):
    monkeypatch.setattr(places, "system", lambda: "windows")
    monkeypatch.setattr(doctor, "_loads", lambda name: name != "msvcp140.dll")
    assert "Visual C++ runtime is missing" in fault()


def test_a_corrupt_download_is_found_where_the_engine_keeps_it(monkeypatch):
    monkeypatch.setattr(store, "_download", lambda _base, path, _job: path.write_bytes(b"cut off"))
    path = store.base_weights(BASES[store.model_file("default").info.bases[-1]])
    assert f"{path} is corrupt" in fault()
