"""The TF-IDF weighting and a fitted classifier, as one ONNX graph from counts to scores."""

from collections import defaultdict
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, checker, helper, numpy_helper

from pianoprint_workers.fitting.bag.classifiers import Forest, Linear
from pianoprint_workers.fitting.bag.matrix import Bag

TREES = "ai.onnx.ml"


def bag_graph(bag: Bag, classifier: Linear | Forest) -> bytes:
    constants = {"rarity": bag.tfidf.idf_}
    nodes = [
        helper.make_node("Mul", ["counts", "rarity"], ["scaled"]),
        helper.make_node("LpNormalization", ["scaled"], ["weighed"], axis=1, p=2),
    ]
    if isinstance(classifier, Linear):
        constants |= {"weights": classifier.weights, "intercepts": classifier.intercepts}
        nodes.append(helper.make_node("Gemm", ["weighed", "weights", "intercepts"], ["scores"]))
    else:
        nodes.append(_trees(classifier))
    graph = helper.make_graph(
        nodes,
        "bag-of-features",
        [helper.make_tensor_value_info("counts", TensorProto.FLOAT, ["rows", len(bag.keys)])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["rows", "performers"])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in constants.items()],
    )
    sets = [helper.make_opsetid("", 18), helper.make_opsetid(TREES, 3)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=9)
    checker.check_model(model)
    return bytes(model.SerializeToString())


def _trees(fitted: Forest) -> NodeProto:
    """The mean over the trees of each performer's share of the leaf, as scikit-learn's `predict_proba` is."""
    lists: dict[str, Any] = defaultdict(list)
    for number, estimator in enumerate(fitted.forest.estimators_):
        tree = estimator.tree_
        leaf = tree.children_left < 0
        node, performer = np.nonzero(tree.value[:, 0] * leaf[:, None])
        columns = {
            "nodes_treeids": np.full(len(leaf), number),
            "nodes_nodeids": np.arange(len(leaf)),
            "nodes_modes": np.where(leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_featureids": tree.feature.clip(0),
            "nodes_values": tree.threshold,
            "nodes_truenodeids": tree.children_left.clip(0),
            "nodes_falsenodeids": tree.children_right.clip(0),
            "target_treeids": np.full(len(node), number),
            "target_nodeids": node,
            "target_ids": fitted.forest.classes_[performer],
            "target_weights": tree.value[node, 0, performer],
        }
        for name, column in columns.items():
            lists[name] += column.tolist()
    lists |= {"n_targets": fitted.performers, "aggregate_function": "AVERAGE"}
    return helper.make_node("TreeEnsembleRegressor", ["weighed"], ["scores"], domain=TREES, **lists)
