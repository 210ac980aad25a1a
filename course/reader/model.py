"""A submission, reduced to what is graded."""

from dataclasses import dataclass, field
from typing import Literal

StatementKind = Literal["import", "definition", "stub", "check", "broken", "other"]
OUTPUTS = ("_", "__", "___")  # IPython's names for the last three values that cells showed.


class Unreadable(Exception):
    """No answers can be taken from the file. The text gives the cause and the next step."""


@dataclass
class Names:
    """The global names in one statement, the bodies of its functions included."""

    reads: set[str] = field(default_factory=set)
    sets: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)  # Those that it sets by def, class, import or lambda.
    changes: set[str] = field(default_factory=set)  # `rows[0] = 1`, `rows.sort()` and `shuffle(rows)`.
    imports: set[str] = field(default_factory=set)  # Packages.
    attributes: set[str] = field(default_factory=set)  # Those that it assigns: `np.random.seed = 42`.


@dataclass(frozen=True)
class Statement:
    """One top-level statement of a cell."""

    kind: StatementKind
    text: str  # As the student wrote it.
    source: str = ""  # As it is run: magics are calls to get_ipython(). Checks and broken ones have none.
    code: bytes = field(default=b"", compare=False, repr=False)  # `source`, compiled and marshalled.
    key: str = ""  # Equal for statements that differ only in comments, docstrings and layout.
    names: Names = field(default_factory=Names)
    subject: str = ""  # The name that a definition, a stub or a broken statement sets; a check's puzzle.
    error: str = ""  # Why it is broken.
    only_binds: bool = False  # It sets its names, and runs none of the student's code.
    is_inert: bool = False  # A plain `def`, which can neither fail nor take time.
    is_shown: bool = False  # An expression that ends its cell.
    output_number: int | None = None  # Set where the notebook asks for its value, as Out[7] or _7.
    explores: bool = False  # It is inside `if ready(...):`, or is our own code in an explore cell.
    in_workbench: bool = False
    is_given: bool = False  # Part of the setup or of another locked cell, of any release.
    cell: int = 0

    @property
    def is_left_out(self) -> bool:
        return self.explores or self.in_workbench

    @property
    def is_star_import(self) -> bool:
        """It may set any name."""
        return self.kind == "import" and not self.names.sets

    @property
    def first_line(self) -> str:
        return self.text.strip().split("\n")[0][:80]


@dataclass(frozen=True)
class SavedAnswer:
    graded_at: int = 0  # The number of statements above its check, or down to its last definition.
    uses: frozenset[int] = frozenset()  # Positions in `Submission.statements`, there or at the end.
    names: frozenset[str] = frozenset()  # The global names that those statements read.
    code: str = ""  # As the student wrote it, with the helpers that it uses where it is graded.
    code_at_end: str = ""  # The same, as the whole notebook leaves it.
    attempted: bool = False
    problem: str = ""  # Why it cannot be called, if the text shows that: a syntax error, or another name.
    calls: tuple[str, ...] = ()  # Other puzzles that it uses, directly or not, in the lab's order.
    digest: str = ""  # Of the statements that it uses, blind to comments, docstrings and layout.
    passed_at_home: bool | None = None  # By the saved output of its check. Only staff's notes use it.


@dataclass
class Submission:
    statements: list[Statement]  # In the notebook's order, without checks, stubs and the setup.
    answers: dict[str, SavedAnswer]  # One for each puzzle of the lab.
    setup: list[Statement] = field(default_factory=list)  # The lab's own, which runs first.
    written: dict[str, str] = field(default_factory=dict)  # One for each question; "" if unanswered.
    notes: list[str] = field(default_factory=list)  # Repairs, worded for the student and for staff.
    filename: str = ""
    workbenches: dict[str, str] = field(default_factory=dict)  # Code that the marker reads, by cell id.
    for_workbench: frozenset[int] = frozenset()  # Its statements, and the explore code that they use.
    pictures: dict[str, list[str]] = field(default_factory=dict)  # As data: URLs, by question.
    lacking: list[str] = field(default_factory=list)  # Puzzles and questions that it has no cells for.
    unsure: list[str] = field(default_factory=list)  # Questions that look unanswered, but a marker must see.
    python: str = ""  # The version that last ran the notebook, if the file says.
    is_begun: bool = False  # Some puzzle was attempted.
    work: list[str] = field(default_factory=list)  # The answers' digests, then the written answers.
