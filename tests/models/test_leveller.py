import pytest
import torch

from softshadow_models.leveller import Leveller

SHADOW, EDGE = (..., slice(60, 160), slice(100, 130)), (..., slice(70, 150), slice(92, 97))


def flattened(photo):
    """By a leveller that evens out all that it may, under a mask that spills over EDGE."""
    torch.manual_seed(0)
    leveller, mask = Leveller(), torch.zeros(1, 1, 224, 224)
    mask[..., 50:170, 80:140] = 1
    with torch.no_grad():
        leveller.edge.bias[4:8] = 5
        return leveller(photo, photo, mask, torch.zeros(1, 128, 28, 28))


@pytest.mark.parametrize("colour", [(0.03, 0.03, 0.03), (0.1, 0.2, 0.8)])
def test_a_shadow_on_a_plain_wall_is_evened_out_and_a_things_edge_is_not(colour):
    photo = torch.full((1, 3, 224, 224), 0.8)
    photo[SHADOW] = 0.6
    photo[..., 60:160, 90:100] = torch.tensor(colour).view(3, 1, 1)
    result = flattened(photo)
    assert (result[..., 70:150, 105:125] - 0.8).abs().max() < 0.03
    assert (result[EDGE] - photo[EDGE]).abs().max() < 0.1


def test_texture_in_a_shadow_is_kept_where_the_lit_ground_has_some():
    photo = 0.7 + 0.08 * torch.randn(1, 1, 224, 224, generator=torch.Generator().manual_seed(0)).expand(1, 3, -1, -1)
    photo = photo.clamp(0, 1)
    photo[SHADOW] *= 0.8
    assert flattened(photo)[SHADOW].std() > 0.9 * photo[SHADOW].std()
