"""Who can read what is written, and its time."""

import os
import stat

import pytest

from softshadow_plugin.core.atomic import atomic_write, make_folder

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def made(path, permissions):
    path.touch()
    path.chmod(permissions)
    return path


@pytest.mark.parametrize(
    ("source", "replaced", "expected"),
    [(0o600, None, 0o600), (0o644, 0o640, 0o640), (0o640, 0o666, 0o640), (0o444, None, 0o644), (0o777, None, 0o644)],
)
def test_a_file_is_never_more_readable_than_its_source_or_what_it_replaces(tmp_path, source, replaced, expected):
    path = made(tmp_path / "b", replaced) if replaced else tmp_path / "b"
    with atomic_write(path, made(tmp_path / "a", source)) as partial:
        assert mode(partial) == expected
        partial.write_text("new")
    assert mode(path) == expected and path.read_text() == "new"


def test_what_one_group_may_read_is_not_shown_to_another(tmp_path):
    source = made(tmp_path / "a", 0o640)
    try:
        os.chown(source, -1, max({*os.getgroups(), source.stat().st_gid + 1} - {source.stat().st_gid}))
    except OSError:
        pytest.skip("this user has no second group")
    with atomic_write(tmp_path / "b", source):
        pass
    assert mode(tmp_path / "b") == 0o600


@pytest.mark.parametrize("dated", [True, False])
def test_the_sources_time_is_kept_on_request(tmp_path, dated):
    os.utime(made(tmp_path / "a", 0o644), (1e9, 1e9))
    with atomic_write(tmp_path / "b", tmp_path / "a", dated=dated) as partial:
        partial.write_text("new")
    assert ((tmp_path / "b").stat().st_mtime == 1e9) == dated


def test_only_a_new_folder_is_closed(tmp_path):
    (tmp_path / "private").mkdir(0o700)
    (tmp_path / "old").mkdir()
    for name in ("new", "old"):
        make_folder(tmp_path / name, [tmp_path / "private"])
    assert (mode(tmp_path / "new"), mode(tmp_path / "old")) == (0o700, 0o755)
