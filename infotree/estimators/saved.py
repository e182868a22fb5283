"""The methods that save and load a fitted model."""

import inspect
import os
from pathlib import Path
from typing import Any

import infotree
from infotree.estimators.base import Model, TreeModel
from infotree.model.saved import model_file
from infotree.model.saved.tree_data import (
    Data,
    require,
    schema_data,
    schema_from,
    tree_data,
    tree_from,
)

FROM_SCHEMA = ("schema_", "column_notes_", "classes_", "n_features_in_", "feature_names_in_")


class Saved(Model):
    """A model that can be saved, loaded and pickled.

    A subclass writes `_fitted_data` and `_restore`, and is listed in `infotree/__init__.pyi`
    under a name that ends in "Classifier".
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("infotree.") and cls.__name__ in dir(infotree):
            cls.__module__ = "infotree"  # Pickles then name the public path, which never moves.

    def _fitted_data(self) -> Data:
        """Return what `_learn` found, as dicts, lists, plain values, arrays and `tree_data(tree)`.

        The key "trees" stands for the attribute `trees_`, and so on: a pickle holds the entry
        instead of that attribute, and keeps any other attribute as it is.
        """
        raise NotImplementedError

    def _restore(self, data: Data) -> None:
        """Set the fitted attributes from `_fitted_data`'s result; `schema_` is already set.

        The data may be damaged, so read it with `tree_from`, `array_in`, `indices_in` and
        `require` from `model.saved.tree_data`.
        """
        raise NotImplementedError

    @classmethod
    def _upgrade_version_1(cls, parameters: Data, fitted: Data) -> None:
        """Rewrite, in place, what format version 1 stored, so that the model predicts as it did.

        A parameter that is left out gets its default. `fitted` is empty for an unfitted pickle.
        """

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the fitted model as JSON, for `infotree.load`."""
        # A user's subclass is saved as the model that it extends, since loading imports nothing.
        kind = self._public_class()
        names = inspect.signature(kind).parameters
        head = {"model": kind.__name__, "parameters": {name: getattr(self, name) for name in names}}
        return model_file.write_document(path, model_file.HEADER | head | self._document())

    @classmethod
    def _public_class(cls) -> type["Saved"]:
        return next(each for each in cls.__mro__ if each.__module__ == "infotree")

    def _document(self) -> Data:
        return {
            "schema": schema_data(self._fitted_schema()),
            "column_notes": self.column_notes_,
            "fitted": self._fitted_data(),
        }

    @classmethod
    def _upgrade(cls, document: Data, parameters: Data) -> None:
        if document["version"] == 1:
            cls._upgrade_version_1(parameters, document.get("fitted", {}))
            for column in document["schema"]["columns"] if "schema" in document else ():
                column["literal"] = True

    def _adopt_document(self, document: Data) -> None:
        schema, notes = schema_from(document["schema"]), document["column_notes"]
        require(all(isinstance(note, str) for note in notes.values()), "'column_notes'")
        self._adopt_schema(schema, notes)
        self._restore(document["fitted"])
        self.column_notes_ = notes  # `_adopt_tree` clears them.

    def __getstate__(self) -> Data:
        document = self._document() if self.__sklearn_is_fitted__() else {}
        held = {*FROM_SCHEMA, *(f"{key}_" for key in document.get("fitted", ()))}
        others = {name: value for name, value in vars(self).items() if name not in held}
        return model_file.HEADER | {"attributes": others} | document

    def __setstate__(self, state: Data) -> None:
        with model_file.refusing_damage("The pickle"):
            model_file.check_version(state, "The pickle")
            self._upgrade(state, state["attributes"])
            self.__dict__.update(vars(self._public_class()()) | state["attributes"])
            if "fitted" in state:
                self._adopt_document(state)


def _model_named(name: str) -> type[Saved] | None:
    kind = getattr(infotree, name, None) if name.endswith("Classifier") else None
    return kind if isinstance(kind, type) and issubclass(kind, Saved) else None


def load(path: str | os.PathLike[str]) -> Any:
    """Return the model that `save` wrote. A damaged or newer file raises a ValueError."""
    document = model_file.read_document(path)
    with model_file.refusing_damage(path):
        if (kind := _model_named(document["model"])) is None:
            raise model_file.ModelFileError(
                f"{path} holds a {document['model']!r}, which this release lacks. Upgrade infotree."
            )
        kind._upgrade(document, document["parameters"])
        model = kind(**document["parameters"])
        model._adopt_document(document)
    return model


class SavedTree(Saved, TreeModel):
    """A tree that can be saved."""

    def _fitted_data(self) -> Data:
        return {"tree": tree_data(self.tree_)}

    def _restore(self, data: Data) -> None:
        self._adopt_tree(tree_from(data["tree"], self.schema_))
