import pytest

import mdidm
from mdidm import Collection, Graph, InputError

PATH = "1 2\n2 3\n3 4\n"


def tu(name, graphs):
    return {
        f"{name}/{name}_A.txt": "".join(f"{2 * g + 1}, {2 * g + 2}\n" for g in range(graphs)),
        f"{name}/{name}_graph_indicator.txt": "".join(f"{g + 1}\n" * 2 for g in range(graphs)),
    }


@pytest.mark.parametrize(
    ("files", "inside", "name"),
    [
        (["train.zip", "test.zip"], ["train", "test"], "train + test"),
        (["train.zip", "test.zip"], ["DD", "DD"], "DD"),
        (["dd_train.zip", "dd_test.zip"], ["a", "b"], "dd"),
    ],
)
def test_two_data_sets_are_one_with_a_split(files, inside, name, read_one, zipped):
    data = {files[0]: zipped(tu(inside[0], 2)), files[1]: zipped(tu(inside[1], 1))}
    graphs = read_one(data).collection
    assert (graphs.name, list(graphs.attributes["split"])) == (name, ["train", "train", "test"])


def test_saved_collections_keep_their_labels_beside_the_split(tmp_path):
    for name, labels in (("train", [0, 1]), ("test", [1])):
        mdidm.save(Collection([Graph([[0]])] * len(labels), labels), tmp_path / f"{name}.zip")
    graphs = mdidm.load_collection(tmp_path / "train.zip", tmp_path / "test.zip")
    assert (graphs.name, graphs.labels.tolist()) == ("train + test", [0, 1, 1])
    assert list(graphs.attributes["split"]) == ["train", "train", "test"]


def test_folders_give_a_split_and_not_labels(read_one, zipped):
    files = {"train/a.txt": PATH, "train/b.txt": PATH, "valid/a.txt": PATH}
    graphs = read_one({"roads.zip": zipped(files)}).collection
    assert (graphs.name, graphs.labels) == ("roads", None)
    assert list(graphs.attributes["split"]) == ["train", "train", "val"]
    files = {f"{s}/{c}/{n}.txt": PATH for s in ("test", "train") for c in "xy" for n in "ab"}
    graphs = read_one(files).collection
    assert "".join(graphs.labels) == "xxyyxxyy"
    assert list(graphs.attributes["split"]) == ["test"] * 4 + ["train"] * 4


def test_a_column_gives_a_split(read_one):
    about = "file,class,Set\na.txt,0,Training\nb.txt,1,Test\n"
    graphs = read_one({"a.txt": PATH, "b.txt": PATH, "about.csv": about}).collection
    assert list(graphs.attributes["split"]) == ["train", "test"]


def test_unrelated_data_sets_are_not_merged(read_one, zipped):
    with pytest.raises(InputError, match="several data sets"):
        read_one({"a.zip": zipped(tu("A", 1)), "b.zip": zipped(tu("B", 1))})
