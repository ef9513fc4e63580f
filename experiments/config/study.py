"""Every setting of a study. docs/configs.md says what each one does."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, model_validator
from pydantic import BeforeValidator as Before

from experiments.config.values import Centimetres, KeyName, Name, Weight
from experiments.frames import Cycle, frame_plan
from stimuli.settings import Faces, Settings

MAX_TRIALS = 10_000


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or Path()) / path.expanduser()).resolve()


def _with_located_model(faces: Faces, info: ValidationInfo) -> Faces:
    return faces.model_copy(update={"path": faces.path and _beside_config(faces.path, info)})


def _distinct(levels: list[float]) -> list[float]:
    if len(set(levels)) < len(levels):
        raise ValueError("a value stands twice. Inside [ ], write 0.5, not 0,5")
    return levels


File = Annotated[Path, AfterValidator(_beside_config)]
Period = Annotated[float, Field(ge=2, le=10_000)]
Repeats = Annotated[int, Field(ge=1, le=MAX_TRIALS)]
SetName = Annotated[str, Field(pattern="^[A-Za-z]$"), AfterValidator(str.upper)]
_listed = Before(lambda value: value if isinstance(value, list) else [value])
Weights = Annotated[list[Weight], _listed, Field(min_length=1), AfterValidator(_distinct)]
Periods = Annotated[list[Period], _listed, Field(min_length=1), AfterValidator(_distinct)]


class Text(Settings):
    """What the participant reads. `$name` is filled in."""

    practice: str = "First, a little practice."
    begin: str = "That was the practice. Now the real trials begin."
    rest: str = "You have done $completed of $total trials. Take a short break."
    proceed: str = "Press Space to go on."
    end: str = "That was the last trial. Thank you!"


class Study(Settings):
    """What all three tasks share."""

    study: Name
    seed: int = Field(0, ge=0)
    faces: Annotated[Faces, AfterValidator(_with_located_model)] = Faces()
    practice_trials: int = Field(0, ge=0, le=50)
    break_every: int = Field(0, ge=0)

    @property
    def session_numbers(self) -> range:
        """The sessions that every participant is due."""
        return range(1, 2)


class MatchingText(Text):
    instructions: str = (
        "Make the face on the right look as much like the face on the left as you can.\n\n"
        "$left and $right change it in one way; $away and $towards change it in another.\n\n"
        "Press $done when you have the best match. There is no time limit."
    )


class DynamicText(MatchingText):
    warning: str = (
        "Warning: flickering images\n\n"
        "This task flickers at $rates Hz. Flicker can cause seizures in people with "
        "photosensitive epilepsy. Do not take part if you or a close relative have had a seizure. "
        "If you feel unwell, look away and press Escape twice.\n\n"
        "By going on, you confirm that you have read this and may take part."
    )


class FacePairs(Settings):
    count: int = Field(10, ge=1, le=MAX_TRIALS)
    assignment: Literal["per_participant", "shared", "per_trial"] = "per_participant"
    radius: float = Field(1, ge=0.05, le=2)
    angle_deg: float = Field(90, ge=5, le=150)
    vectors: File | None = None


class GridShape(Settings):
    rows: int = Field(9, ge=2, le=101)
    columns: int = Field(21, ge=3, le=101)
    radial_max: float = Field(2, ge=1, le=4)
    half_spans: float = Field(2, ge=1, le=4)


class Keys(Settings):
    left: KeyName = "o"
    right: KeyName = "p"
    away: KeyName = "q"
    towards: KeyName = "a"
    done: KeyName = "d"

    @model_validator(mode="after")
    def _one_job_each(self) -> Self:
        jobs: dict[str, str] = {}
        for job, key in self:
            if jobs.setdefault(key, job) != job:
                raise ValueError(f"`{jobs[key]}` and `{job}` both use the key {key}")
        return self


class DynamicRow(Settings):
    period_ms: Period
    duty: Weight
    repeats: Repeats | None = None


class DynamicFactors(Settings):
    period_ms: Annotated[Periods, Field(max_length=100)]
    duty: Annotated[Weights, Field(max_length=1000)]

    def rows(self) -> list[DynamicRow]:
        return [DynamicRow(period_ms=p, duty=d) for p, d in product(self.period_ms, self.duty)]


class ContrastRow(Settings):
    contrast: Weight
    repeats: Repeats | None = None


class ContrastFactors(Settings):
    contrast: Weights

    def rows(self) -> list[ContrastRow]:
        return [ContrastRow(contrast=contrast) for contrast in self.contrast]


# The tags are in angle brackets so that error messages can tell them from keys.
_table_form = Discriminator(lambda table: "<rows>" if isinstance(table, list) else "<factors>")


class MatchingStudy(Study):
    """What DE and CE share."""

    conditions: Any
    repeats: Repeats = 10
    face_size_cm: tuple[Centimetres, Centimetres] = (12, 13)
    gap_cm: float = Field(4, ge=0, le=100)
    pairs: FacePairs = FacePairs()
    grid: GridShape = GridShape()
    start: Literal["near_prediction", "anywhere"] = "near_prediction"
    keys: Keys = Keys()
    counterbalance: bool = True

    @property
    def rows(self) -> list[Any]:
        """The condition table, with any factors crossed."""
        return self.conditions if isinstance(self.conditions, list) else self.conditions.rows()

    @model_validator(mode="after")
    def _possible(self) -> Self:
        trials = sum(row.repeats or self.repeats for row in self.rows)
        if trials > MAX_TRIALS:
            raise ValueError(
                f"`conditions` and `repeats` make {trials:,} trials; the limit is {MAX_TRIALS:,}"
            )
        if self.pairs.vectors and self.pairs.assignment != "shared":
            raise ValueError(
                "with `pairs.vectors` everyone sees the same faces: set `pairs.assignment: shared`"
            )
        return self


class DynamicStudy(MatchingStudy):
    task: Literal["de"]
    conditions: Annotated[
        Annotated[list[DynamicRow], Field(min_length=1), Tag("<rows>")]
        | Annotated[DynamicFactors, Tag("<factors>")],
        _table_form,
    ]
    timing: Literal["exact", "nearest"] = "exact"
    text: DynamicText = DynamicText()

    def cycles(self, refresh_hz: float) -> list[Cycle]:
        """Each row in whole frames, or a `UserError` if `timing` does not allow that."""
        return frame_plan([(row.period_ms, row.duty) for row in self.rows], refresh_hz, self.timing)


class ContrastStudy(MatchingStudy):
    task: Literal["ce"]
    conditions: Annotated[
        Annotated[list[ContrastRow], Field(min_length=1), Tag("<rows>")]
        | Annotated[ContrastFactors, Tag("<factors>")],
        _table_form,
    ]
    mixing: Literal["light", "codes"] = "light"
    text: MatchingText = MatchingText()


class PairsText(Text):
    instructions: str = (
        "Drag each pair of faces from the right into the large area. The more different its two "
        "faces look, the higher it goes. Left and right do not matter.\n\n"
        "Then drag the line so that the pairs below it show the same person twice, and the pairs "
        "above it show different people.\n\n"
        "You can move anything again. Press Done when you are satisfied."
    )
    top: str = "Most different"
    bottom: str = "Identical"
    line: str = "Same person below"
    done: str = "Done"
    missing_pairs: str = "Pairs still to place: $count"
    missing_line: str = "Place the line"


class PairsStudy(Study):
    task: Literal["pairs"]
    radii: int = Field(8, ge=2, le=20)
    angles: int = Field(8, ge=2, le=20)
    max_radius: float | None = Field(None, gt=0, le=200)
    sessions: list[SetName] = Field(["A", "A", "B"], min_length=1, max_length=20)
    vectors: dict[SetName, File] = Field(default_factory=dict)
    pairs_per_trial: int = Field(8, ge=1, le=24)
    face_size_px: int = Field(144, ge=32, le=512)
    anchors: bool = True
    identity_line: bool = True
    siding: Literal["right", "left"] = "right"
    text: PairsText = PairsText()

    @property
    def session_numbers(self) -> range:
        return range(1, len(self.sessions) + 1)

    @model_validator(mode="after")
    def _a_file_for_each_set(self) -> Self:
        if self.vectors and set(self.vectors) != set(self.sessions):
            sets = ", ".join(sorted(set(self.sessions)))
            raise ValueError(f"`vectors` must name one file for each set in `sessions`: {sets}")
        return self


AnyStudy = DynamicStudy | ContrastStudy | PairsStudy
STUDIES: dict[str, type[AnyStudy]] = {"de": DynamicStudy, "ce": ContrastStudy, "pairs": PairsStudy}
