"""One tree over the features that decides exactly as the input and output trees do together."""

from collections.abc import Sequence
from dataclasses import dataclass

from skyshrike.methods.arrays import Floats
from skyshrike.methods.dbn_rules.conditions import Region
from skyshrike.methods.dbn_rules.tree import Fork, Tree, Walker


@dataclass(frozen=True)
class InputTree:
    """Predicts one layer's summary from a row."""

    tree: Tree  # numbered
    means: Floats  # [leaf, value]

    def __call__(self, rows: Floats) -> Floats:
        return self.means[Walker(self.tree)(rows)]


def chain(input_trees: Sequence[InputTree], output_tree: Tree) -> Tree:
    """The output tree's columns are the input trees' values, side by side. Leaves are classes.

    A question is left out where earlier ones settle it, or where its answer changes nothing.
    """
    sources = [
        (layer, place)
        for layer, input_tree in enumerate(input_trees)
        for place in range(input_tree.means.shape[1])
    ]

    def decide(output: Tree, known: dict[int, Floats], region: Region) -> Tree:
        """Follow the output tree, and graft on an input tree when its values are first needed."""
        if not isinstance(output, Fork):
            return output
        layer, place = sources[output.question.column]
        if layer in known:
            is_yes = known[layer][place] <= output.question.up_to
            return decide(output.yes if is_yes else output.no, known, region)

        def graft(tree: Tree, region: Region) -> Tree:
            if not isinstance(tree, Fork):
                return decide(output, known | {layer: input_trees[layer].means[tree]}, region)
            parts = zip((tree.yes, tree.no), tree.question.divide(region), strict=True)
            sides = [
                graft(side, part) for side, part in parts if not part[tree.question.column].is_empty
            ]
            return sides[0] if sides[0] == sides[-1] else Fork(tree.question, *sides)

        return graft(input_trees[layer].tree, region)

    return decide(output_tree, {}, {})
