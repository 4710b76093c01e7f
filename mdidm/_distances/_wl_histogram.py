"""The distance between the colour histograms of 1-WL colour refinement."""

from dataclasses import dataclass

from mdidm._distances._batch import Batch
from mdidm._distances._distributions import NeighbourDistributions, counts
from mdidm._distances._metric import DiscreteCost, Metric, MetricInfo, PreviousCost, Term


@dataclass(frozen=True)
class WLHistogram(Metric):
    """D_t[i,j] = D_{t-1}[i,j] + [colours differ after t rounds]; D_0 = [features differ].

    It equals the total variation between the colour histograms, summed over rounds 0 … depth.
    """

    _counts = True
    info = MetricInfo(
        "wl-histogram",
        "WL histogram",
        spelled="Weisfeiler–Leman colour histograms",
        notices="Counts a near miss as a full difference.",
        fits="the Weisfeiler–Leman test",
        zero="Colour refinement gives both graphs the same shares of each colour in every round, "
        "so they differ at most in size or in ways that 1-WL cannot see.",
        formula=r"D_t[i,j] = D_{t-1}[i,j] + [\,c_t(i) \ne c_t(j)\,]",
    )

    def _distributions(self, batch: Batch) -> list[NeighbourDistributions]:
        return [counts(batch)]  # the classes of these laws are the WL colours

    def _first_layer(self) -> list[Term]:
        return [DiscreteCost()]

    def _layer(self, t: int, laws: int) -> list[Term]:
        return [PreviousCost(t - 1), DiscreteCost()]
