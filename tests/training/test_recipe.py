from pathlib import Path

import pytest

from softshadow_training.errors import TrainingError
from softshadow_training.recipe import read_recipe

RECIPES = sorted((Path(__file__).parents[2] / "models" / "recipes").glob("*.toml"))


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_committed_recipes_are_valid_and_portable(path):
    recipe = read_recipe(path)
    assert not any(folder.is_absolute() for folder in [recipe.out, *(source.folder for source in recipe.sources)])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("", "give a budget"),
        ("steps = 0", "steps: Input should be greater than 0"),
        ("minutes = inf", "minutes: Input should be a finite number"),
        ("steps = 2\nminuets = 3", "minuets: unknown setting"),
        ("steps = ", "not valid TOML"),
    ],
)
def test_a_slip_gets_one_line_that_names_the_file(write_recipe, settings, cause):
    path = write_recipe(settings)
    with pytest.raises(TrainingError, match=cause) as raised:
        read_recipe(path)
    assert str(raised.value).startswith(str(path))
    assert "\n" not in str(raised.value)


def test_a_newer_or_missing_recipe_is_refused(tmp_path):
    with pytest.raises(TrainingError, match="No such file"):
        read_recipe(tmp_path / "recipe.toml")
    (tmp_path / "recipe.toml").write_text("format_version = 2")
    with pytest.raises(TrainingError, match="newer SoftShadow"):
        read_recipe(tmp_path / "recipe.toml")


def test_the_budget_that_runs_out_first_counts(write_recipe):
    recipe = read_recipe(write_recipe("steps = 100\nminutes = 2"))
    assert (recipe.progress(50, 30), recipe.progress(10, 90)) == (0.5, 0.75)
