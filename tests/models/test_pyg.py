import numpy as np
import pytest

import mdidm
from mdidm import MPNN, Graph, InputError, pyg_model
from mdidm._generators import generate

torch = pytest.importorskip("torch")
pyg = pytest.importorskip("torch_geometric.nn")

GRAPHS = [generate("block-model", k, nodes=8 + k, p=0.9, q=0.4, features="noisy") for k in range(6)]
# Directed, so that a transposed adjacency would show.
GRAPHS.append(Graph([[0, 1, 1], [0, 0, 1], [1, 0, 0]], [[1, 0], [0, 2], [3, 1]]))


def linear(layer, weight, bias=None):
    layer.weight.data = torch.tensor(weight.T.copy())
    if bias is not None:
        layer.bias.data = torch.tensor(bias.copy())
    return layer


class Twin(torch.nn.Module):
    """Real SAGEConv or GINConv layers with the weights of one of our networks."""

    def __init__(self, model):
        super().__init__()
        self.convs, self.drop = torch.nn.ModuleList(), torch.nn.Dropout(0.5)
        self.pool = pyg.global_add_pool if model.readout == "sum" else pyg.global_mean_pool
        for layer in model._weights.layers:
            if model.aggregation == "sum":
                phi = torch.nn.Linear(*layer.own.shape)
                conv = pyg.GINConv(phi, eps=0)
                linear(phi, layer.own, layer.bias)
            else:
                conv = pyg.SAGEConv(*layer.own.shape)
                linear(conv.lin_r, layer.own)
                linear(conv.lin_l, layer.neighbours[0], layer.bias)
            self.convs.append(conv)
        (head,) = model._weights.head
        self.head = linear(torch.nn.Linear(*head.weight.shape), *head)

    def forward(self, x, edge_index, batch):
        for conv in self.convs:
            x = self.drop(conv(x, edge_index).relu())
        return self.head(self.pool(x, batch))


class TakesData(Twin):
    def forward(self, data):
        return super().forward(data.x, data.edge_index, data.batch)


@pytest.mark.parametrize("aggregation", ["mean", "sum"])
@pytest.mark.parametrize("kind", [Twin, TakesData])
def test_our_networks_give_pygs_outputs(aggregation, kind):
    ours = MPNN.random(2, aggregation, depth=3, bias=True)
    module = kind(ours)
    for graph in GRAPHS:
        assert graph.degrees.min() > 0
        assert np.allclose(pyg_model(module)(graph), ours(graph), rtol=1e-10, atol=1e-12)
    assert module.training and module.drop.training


def test_sageconv_differs_at_an_isolated_node():
    ours, lonely = MPNN.random(2), Graph([[0]], [[1, 0]])
    assert not np.allclose(pyg_model(Twin(ours))(lonely), ours(lonely))


@pytest.mark.parametrize(("aggregation", "name"), [("mean", "mean-didm"), ("sum", "tmd")])
def test_a_single_precision_model_gets_the_report_of_its_twin(aggregation, name):
    ours = MPNN.random(2, aggregation)
    theirs = mdidm.stability(pyg_model(Twin(ours).float()), GRAPHS, name)
    assert np.allclose(theirs.gaps, mdidm.stability(ours, GRAPHS, name).gaps, rtol=1e-3)
    assert (theirs.gaps <= theirs.bounds).all()


def test_dropout_left_on_is_caught_and_a_bare_module_is_wrapped():
    module = Twin(MPNN.random(2))

    def raw(g):
        return module(torch.tensor(g.features), torch.tensor(np.stack(g.edges)), None)

    with pytest.raises(InputError, match="dropout left on"):
        mdidm.stability(raw, GRAPHS)
    bare, wrapped = (mdidm.stability(m, GRAPHS, "wl") for m in (module, pyg_model(module)))
    assert np.array_equal(bare.gaps, wrapped.gaps)


def test_the_adapter_matches_names_and_refuses_what_it_cannot_feed():
    ours, g = MPNN.random(2), GRAPHS[0]
    swapped = pyg_model(Twin(ours), feature_names=g.feature_names[::-1])
    assert np.allclose(swapped(g), ours(Graph(g.adjacency, g.features[:, ::-1])))
    with pytest.raises(InputError, match="no node masses"):
        swapped(generate("step-graphon", imbalance=2.0))
    with pytest.raises(InputError, match="forward needs 'input1', 'input2'"):
        pyg_model(torch.nn.Bilinear(1, 1, 1))


def test_outputs_and_misfit_take_pyg_data():
    ours = MPNN.random(2)
    model = pyg_model(Twin(ours))
    data = [graph.to_pyg() for graph in GRAPHS]
    assert model.outputs(data) == pytest.approx(ours.outputs(GRAPHS), abs=1e-6)
    assert model.misfit("mean-didm", data) is None
    lonely = Graph([[0]], [[1, 0]]).to_pyg()
    assert "isolated" in model.misfit("mean-didm", [*data, lonely])


def test_outputs_give_a_transform_the_objects_that_were_given():
    model = pyg_model(Twin(MPNN.random(2)), transform=lambda smiles: GRAPHS[len(smiles)].to_pyg())
    pytest.importorskip("rdkit")
    expected = MPNN.random(2).outputs([GRAPHS[3], GRAPHS[2]])
    assert model.outputs(["OCC", "CO"]) == pytest.approx(expected, abs=1e-6)


def test_reports_name_the_options_of_the_models_own_distance():
    module = Twin(MPNN.random(2))
    fitting = "mean-DIDM at depth 2, isolated='blank'"
    assert mdidm.audit(module, GRAPHS[:2], tolerance=1).facts["Distance"].startswith(fitting)
    assert fitting in mdidm.stability(module, GRAPHS).to_text().splitlines()
