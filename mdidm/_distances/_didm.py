"""DIDM, the distance that fits networks whose sums are divided by the number of nodes."""

from dataclasses import KW_ONLY, dataclass

from mdidm._distances._batch import Batch
from mdidm._distances._distributions import NeighbourDistributions, unnormalised
from mdidm._distances._metric import Metric, MetricInfo, PreviousCost, Term, TransportCost
from mdidm._params import Param
from mdidm._transport import PARTIAL, TransportRule


@dataclass(frozen=True)
class DIDM(Metric):
    """The distance for sum ÷ n aggregation: D_t[i,j] = D_{t-1}[i,j] + U(p_i, q_j; D_{t-1}).

    Here p_i(u) = A[i,u]·μ_u, and U moves the lighter measure into the heavier at least cost.

    Parameters
    ----------
    depth : int, default 2
        The number of message-passing layers.
    mass_penalty : float, default 1
        What U adds for each unit of difference in mass. The triangle inequality is assured only
        while no cost exceeds twice this penalty.
    """

    _: KW_ONLY
    mass_penalty: float = 1.0

    info = MetricInfo(
        "didm",
        "DIDM",
        spelled="distribution of iterated degree measures",
        notices="Notices neighbours and edge density.",
        fits="models that sum and divide by size",
        zero="Both graphs have the same kinds of node in the same proportions, joined with the "
        "same density. That is so when every node is split into twins.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + U(p_i,\, q_j;\, D_{t-1})",
        params=(
            Param(
                "mass_penalty",
                "Mass penalty",
                1.0,
                1e-12,
                1e12,
                usual=(0.1, 5),
                step=0.1,
                help="The price of a unit of neighbour mass that finds no partner.",
            ),
        ),
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [unnormalised(batch)]

    def _layer(self, t: int, n_sets: int) -> list[Term]:
        rule = TransportRule(PARTIAL, penalty=self.mass_penalty)
        return [PreviousCost(t - 1), TransportCost(rule)]
