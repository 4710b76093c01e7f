"""What a mean network of a given width can be trained to do, and what it cannot."""

from dataclasses import dataclass

import numpy as np

from mdidm._models import MPNN, Separation, separate
from mdidm._recipes import Recipe, from_recipe, generated, with_step
from mdidm._types import Floats, Progress

WIDTHS = (1, 2, 4, 8, 16, 32)
EPOCHS = 500
_SHARES, _COPIES = np.linspace(0, 1, 41), np.arange(1.0, 7)


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained network's answers along a family of graphs with one parameter, `x`."""

    x: Floats
    wanted: Floats
    answers: Floats

    @property
    def miss(self) -> float:
        """The root mean square of the errors."""
        return float(np.sqrt(((self.answers - self.wanted) ** 2).mean()))

    @property
    def error(self) -> float:
        """1 for the best constant answer, 0 for no mistake."""
        return self.miss / float(self.wanted.std())


def rewired_pair() -> tuple[Recipe, Recipe]:
    base = generated("block-model")
    return base, with_step(base, "rewire", share=0.3)


def mixed(share: float) -> Recipe:
    """Two colours; each node hears the other colour with this share of its attention."""
    return generated("step-graphon", p=1 - share, q=share)


def copied(count: float) -> Recipe:
    return with_step(generated("path", nodes=3), "copies", count=int(count))


def wave(share: Floats) -> Floats:
    return np.sin(4 * np.pi * share)


def separation(width: int, progress: Progress | None = None) -> Separation:
    g, h = map(from_recipe, rewired_pair())
    return separate(g, h, width=width, starts=1, progress=progress)


def _trained(
    recipes: list[Recipe], wanted: Floats, width: int, progress: Progress | None, seed: int
) -> MPNN:
    graphs = [from_recipe(recipe) for recipe in recipes]

    def report(epoch: int, *losses: float) -> None:
        if progress and epoch % 50 == 0:
            progress(epoch / EPOCHS)

    model = MPNN.random(graphs, width=width, seed=seed)
    return model.fit(
        graphs, wanted, regression=True, epochs=EPOCHS, held_out=0, seed=seed, on_epoch=report
    ).model


def wave_fit(width: int, progress: Progress | None = None, seed: int = 0) -> Fit:
    """The answers are for graphs halfway between those of the training."""
    model = _trained([*map(mixed, _SHARES)], wave(_SHARES), width, progress, seed)
    unseen = (_SHARES[1:] + _SHARES[:-1]) / 2
    answers = model.outputs([from_recipe(mixed(share)) for share in unseen])
    return Fit(unseen, wave(unseen), answers[:, 0])


def count_fit(width: int, progress: Progress | None = None) -> Fit:
    """The answers are for the very graphs of the training."""
    recipes = [*map(copied, _COPIES)]
    model = _trained(recipes, _COPIES, width, progress, seed=0)
    return Fit(_COPIES, _COPIES, model.outputs([*map(from_recipe, recipes)])[:, 0])
