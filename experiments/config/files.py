"""Finding and loading study and rig files, with errors that a researcher can act on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from experiments.config.document import Document, Location, read_document
from experiments.config.rig import Rig
from experiments.config.study import STUDIES, AnyStudy, DynamicStudy
from experiments.config.values import did_you_mean
from stimuli.errors import UserError

SHIPPED = Path(__file__).parents[2] / "configs"
DEFAULT_RIG = SHIPPED / "rigs" / "default.yaml"
LOCAL_RIG = Path("rig.yaml")
MAX_PROBLEMS = 8

Model = TypeVar("Model", bound=BaseModel)


def load_study(path: Path) -> AnyStudy:
    """The study in a YAML file. `configs/NAME.yaml` finds a shipped one from any folder."""
    if not path.exists() and path.parent == Path("configs") and (SHIPPED / path.name).exists():
        path = SHIPPED / path.name
    document = read_document(path)
    task = document.data.get("task")
    if not isinstance(task, str) or task not in STUDIES:
        found = f", not `{task[:60]}`" if isinstance(task, str) else ""
        raise UserError(f"{document.place(('task',))}: set `task` to de, ce or pairs{found}.")
    return _validated(STUDIES[task], document)


def rig_file(path: Path | None) -> Path:
    """The given rig file; else rig.yaml in the working folder; else the default rig."""
    return path or (LOCAL_RIG if LOCAL_RIG.exists() else DEFAULT_RIG)


def load_rig(path: Path | None = None) -> Rig:
    """The rig that `rig_file` names."""
    return _validated(Rig, read_document(rig_file(path)))


def load_design(
    config: Path, rig_path: Path | None, refresh_hz: float | None = None
) -> tuple[AnyStudy, Rig]:
    """A study, and a rig (at `refresh_hz`, if given) whose frames can show it."""
    study, rig = load_study(config), load_rig(rig_path)
    rig = rig.model_copy(update={"refresh_hz": refresh_hz or rig.refresh_hz})
    if isinstance(study, DynamicStudy):
        try:
            study.cycles(rig.refresh_hz)
        except UserError as error:
            raise UserError(f"{config}: {error}") from None
    return study, rig


def _validated(model: type[Model], document: Document) -> Model:
    try:
        return model.model_validate(document.data, context=document.path.parent)
    except ValidationError as failure:
        # A misspelt key is also a missing one; its own message is the more useful.
        errors = sorted(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        lines = [_message(error, model, document) for error in errors[:MAX_PROBLEMS]]
        if len(errors) > MAX_PROBLEMS:
            lines.append(f"... and {len(errors) - MAX_PROBLEMS} more.")
        raise UserError("\n".join(lines)) from None


def _message(error: Any, model: type[BaseModel], document: Document) -> str:
    location = tuple(part for part in error["loc"] if part not in ("<rows>", "<factors>", "[key]"))
    match error["type"]:
        case "extra_forbidden":
            problem = _unknown_key(location, model)
        case "missing":
            problem = "this is missing."
        case "value_error":
            problem = f"{error['ctx']['error']}."
        case "model_type":
            problem = "expected `key: value` settings here, indented under it."
        case _ if error["input"] is None:
            problem = "this has no value. Give it one, or remove the line."
        case _:
            found = f", not `{error['input'][:60]}`" if isinstance(error["input"], str) else ""
            problem = f"{error['msg'].replace('Input should', 'this should')}{found}."
    return ": ".join(filter(None, [document.place(location), _label(location), problem]))


def _label(location: Location) -> str:
    """E.g. `conditions, row 3, duty`."""
    item = "row" if location[:1] == ("conditions",) else "item"
    return ", ".join(
        f"{item if depth == 1 else 'item'} {part + 1}" if isinstance(part, int) else part
        for depth, part in enumerate(location)
    )


def _unknown_key(location: Location, model: type[BaseModel]) -> str:
    *parents, key = (part for part in location if isinstance(part, str))
    known = list(dict.fromkeys(setting_paths(model)))
    siblings = [path[-1] for path in known if list(path[:-1]) == parents]
    if key.isdigit():
        return "unknown key. Inside { }, write 0.5, not 0,5."
    if homes := [path[:-1] for path in known if path[-1] == key]:
        where = f"indented under `{homes[0][-1]}`" if homes[0] else "at the left margin"
        return f"unknown key here. It belongs {where}."
    return f"unknown key.{did_you_mean(key, siblings)} Known here: {', '.join(siblings)}."


def setting_paths(annotation: Any, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The keys that lead to each setting of a model, e.g. `("grid", "rows")`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield (*prefix, name)
            yield from setting_paths(field.annotation, (*prefix, name))
    for argument in get_args(annotation):
        yield from setting_paths(argument, prefix)
