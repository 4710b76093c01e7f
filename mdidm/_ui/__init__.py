"""The app's shared parts: settings, widgets, jobs and the frame of every page."""

from mdidm._ui._address import query_text
from mdidm._ui._controls import bound, confirmed_button, fold, pick
from mdidm._ui._forms import is_by_hand, steps_form
from mdidm._ui._host_names import ALLOWED_HOSTS
from mdidm._ui._keys import key_of
from mdidm._ui._metrics import (
    changed_options,
    chosen_metric,
    depth_control,
    depth_setting,
    distances_setting,
    options_control,
    options_of,
)
from mdidm._ui._network import (
    chosen_model,
    model_lines,
    network_picker,
    prediction_text,
)
from mdidm._ui._network_host import HOST_HEADER, HOSTS, Hosted
from mdidm._ui._picker import pick_collection, pick_graph, show_source, source_title
from mdidm._ui._python import copy_as_python
from mdidm._ui._runner import PATIENCE
from mdidm._ui._runtime import configure_address
from mdidm._ui._server import MIDDLEWARE, lifespan
from mdidm._ui._settings import TYPED, Setting
from mdidm._ui._shell import apologise, run_page
from mdidm._ui._show import Tile, chart, code_span, download, guard, notice, sentence, table, tiles
from mdidm._ui._sides import (
    SCALING,
    SCALING_TITLES,
    SIDES,
    b_follows_a,
    changes_form,
    follow_a,
    hand_edits,
    own_recipe,
    pair_identity,
    pair_subject,
    send_to,
    set_hand_edits,
    set_strength,
    shown_pair,
    side_recipe,
    slider_strength,
    unedited_recipe,
    way_back,
    without_scaling,
)
from mdidm._ui._sources import Picked, built, collection_of, side_of
from mdidm._ui._uploaded import loaded_titles, reading_report, warnings_of
from mdidm._ui._visitor import Visitor, acting_for, go_to, tell, visitor, workspace
from mdidm._ui._work import Job, Waiting, cached, compute, poll, together

__all__ = [
    "ALLOWED_HOSTS",
    "HOSTS",
    "HOST_HEADER",
    "MIDDLEWARE",
    "PATIENCE",
    "SCALING",
    "SCALING_TITLES",
    "SIDES",
    "TYPED",
    "Hosted",
    "Job",
    "Picked",
    "Setting",
    "Tile",
    "Visitor",
    "Waiting",
    "acting_for",
    "apologise",
    "b_follows_a",
    "bound",
    "built",
    "cached",
    "changed_options",
    "changes_form",
    "chart",
    "chosen_metric",
    "chosen_model",
    "code_span",
    "collection_of",
    "compute",
    "configure_address",
    "confirmed_button",
    "copy_as_python",
    "depth_control",
    "depth_setting",
    "distances_setting",
    "download",
    "fold",
    "follow_a",
    "go_to",
    "guard",
    "hand_edits",
    "is_by_hand",
    "key_of",
    "lifespan",
    "loaded_titles",
    "model_lines",
    "network_picker",
    "notice",
    "options_control",
    "options_of",
    "own_recipe",
    "pair_identity",
    "pair_subject",
    "pick",
    "pick_collection",
    "pick_graph",
    "poll",
    "prediction_text",
    "query_text",
    "reading_report",
    "run_page",
    "send_to",
    "sentence",
    "set_hand_edits",
    "set_strength",
    "show_source",
    "shown_pair",
    "side_of",
    "side_recipe",
    "slider_strength",
    "source_title",
    "steps_form",
    "table",
    "tell",
    "tiles",
    "together",
    "unedited_recipe",
    "visitor",
    "warnings_of",
    "way_back",
    "without_scaling",
    "workspace",
]
