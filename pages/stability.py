"""Which small changes flip a model's predictions, and how its outputs follow the distances."""

from mdidm._ui.stability import (
    about_model,
    fragility_map,
    gaps,
    open_view,
    sidebar,
    sweeps,
    verdicts,
)

VIEWS = {
    "verdict": ("Verdict", verdicts),
    "gaps": ("Output against distance", gaps),
    "fragility": ("Fragility map", fragility_map),
    "sweeps": ("Stronger changes", sweeps),
    "network": ("The model", about_model),
}

view = open_view({key: title for key, (title, _) in VIEWS.items()})
VIEWS[view][1](sidebar(distances=view not in ("verdict", "network")))
