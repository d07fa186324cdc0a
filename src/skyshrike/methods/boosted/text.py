"""LightGBM's model text, made safe to load.

LightGBM trusts its input: a wrong index crashes the process, and a cycle hangs it. So it is given
only text written here, from numbers that have been checked.
"""

import numpy as np

from skyshrike.methods.arrays import check_within

END_OF_TREES = "end of trees"
IS_CATEGORICAL, MISSING_GOES_LEFT, SAW_MISSING = 1, 2, 8  # bits of decision_type

_SPLIT_FIELDS = {
    "split_feature": np.int32,
    "split_gain": np.float64,
    "threshold": np.float64,
    "decision_type": np.int8,
    "left_child": np.int32,
    "right_child": np.int32,
}
_FIELDS = _SPLIT_FIELDS | {
    "leaf_value": np.float64,
    "cat_boundaries": np.int32,
    "cat_threshold": np.uint32,
}


def rewritten(text: str, features: int, classes: int) -> str:
    """Keep what prediction needs. Raise ValueError unless it is whole rounds of sound trees."""
    outputs = 1 if classes == 2 else classes
    trees = read_trees(text)
    if not trees or len(trees) % outputs:
        raise ValueError("a round lacks some of its trees")
    lines = [
        "tree",
        f"num_class={outputs}",
        f"num_tree_per_iteration={outputs}",
        "label_index=0",
        f"max_feature_idx={features - 1}",
        "objective=" + ("binary sigmoid:1" if classes == 2 else f"multiclass num_class:{classes}"),
        "feature_names=" + " ".join(f"x{column}" for column in range(features)),
        "feature_infos=" + " ".join(["none"] * features),
    ]
    for number, tree in enumerate(trees):
        _check_splits(tree, features)
        _check_categories(tree)
        lines += [
            f"\nTree={number}",
            f"num_leaves={len(tree['leaf_value'])}",
            f"num_cat={len(tree['cat_boundaries'][1:])}",
            *(f"{name}={' '.join(map(repr, values.tolist()))}" for name, values in tree.items()),
        ]
    return "\n".join([*lines, "", END_OF_TREES, ""])


def read_trees(text: str) -> list[dict[str, np.ndarray]]:
    """Each tree's arrays, under LightGBM's names."""
    return [_read_tree(block) for block in text.split("\nTree=")[1:]]


def _read_tree(block: str) -> dict[str, np.ndarray]:
    given = dict(line.split("=") for line in block.splitlines() if "=" in line)
    return {name: np.array(given.get(name, "").split(), kind) for name, kind in _FIELDS.items()}


def _check_splits(tree: dict[str, np.ndarray], features: int) -> None:
    leaves = len(tree["leaf_value"])
    if any(len(tree[name]) != leaves - 1 for name in _SPLIT_FIELDS):
        raise ValueError("a tree has one split fewer than it has leaves")
    check_within(tree["leaf_value"], tree["split_gain"], least=-1e30, most=1e30)
    if not ((tree["split_feature"] >= 0) & (tree["split_feature"] < features)).all():
        raise ValueError("a split reads a feature that the model lacks")
    for child in (tree["left_child"], tree["right_child"]):
        is_leaf = (child < 0) & (~child < leaves)
        is_later_split = (child > np.arange(leaves - 1)) & (child < leaves - 1)
        if not (is_leaf | is_later_split).all():
            raise ValueError("a split leads out of its tree, or back up it")


def _check_categories(tree: dict[str, np.ndarray]) -> None:
    """A categorical split's threshold is the number of its span of `cat_threshold`."""
    edges = np.concatenate([[0], tree["cat_boundaries"]])
    spans = tree["threshold"][tree["decision_type"] & IS_CATEGORICAL != 0]
    if (np.diff(edges) < 0).any() or edges[-1] != len(tree["cat_threshold"]):
        raise ValueError("the spans of categories do not fit their list")
    if not np.isin(spans, range(len(edges) - 2)).all():
        raise ValueError("a split names a span of categories that its tree lacks")
