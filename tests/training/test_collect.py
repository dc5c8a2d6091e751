import csv
import subprocess
from pathlib import Path

from softshadow_training.data.collect import collect
from softshadow_training.data.labels import MASK, read_labels

DATA = Path(__file__).parents[2] / "models" / "data"


def test_pictures_are_copied_by_content_and_absent_clones_named(tmp_path):
    subprocess.run(["git", "init", "-q", clone := tmp_path / "some+one"], check=True)
    blob = subprocess.check_output(["git", "-C", clone, "hash-object", "-w", "--stdin"], input=b"pixels").decode()
    (listing := tmp_path / "list.tsv").write_text(f"set/a.jpg\tsome/one\t{blob}set/b.jpg\tother/one\t{blob}")
    assert list(collect(listing, tmp_path, tmp_path / "out")) == ["other/one"]
    assert [path.read_bytes() for path in (tmp_path / "out" / "set").iterdir()] == [b"pixels"]


def test_every_label_has_its_source_and_no_dev_photo_is_trained_on():
    with (DATA / "labelled.tsv").open(newline="", encoding="utf-8") as file:
        blobs = {Path(name).name: blob for name, _, blob in csv.reader(file, delimiter="\t")}
    labels = read_labels(DATA / "labelled")
    assert all(label.mask.is_file() for label in labels if label.label == MASK)
    train, dev = ({blobs[label.photo.name] for label in labels if label.split == split} for split in ("train", "dev"))
    assert train and dev and not train & dev
