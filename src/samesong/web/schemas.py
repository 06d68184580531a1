"""The shapes of the API's documents, from which its OpenAPI description is made."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from samesong.web.validation import nameable

Extent = Annotated[tuple[float, float], Field(description="Start and end, in seconds")]
Name = Annotated[str, AfterValidator(nameable)]
Id = Annotated[Name, Field(description="A track's id or path, or an upload's id")]
Word = Literal["confirmed", "rejected"]


class Body(BaseModel, extra="forbid"):
    """What a request sends. An unknown field is refused, since it may be a misspelt option."""


class Problem(BaseModel):
    detail: str


class Track(BaseModel):
    id: str
    path: str = Field(description="Of an upload, its file's name")
    duration: float
    artist: str | None
    title: str | None
    recording: str | None = Field(description="Shared by files of one sound; null for an upload")
    missing: bool = Field(description="Its file is out of reach")
    damage: str | None = Field(description="How its file is damaged, if it is")
    work: str | None = Field(description="The id of its work, from the user or from its tags")


class Removed(BaseModel):
    removed: list[Track]


class Upload(Track):
    warning: str | None = Field(None, description="The same as `damage`")


class Tracks(BaseModel):
    tracks: list[Track]
    total: int


class Span(BaseModel):
    query: Extent
    reference: Extent


class Third(BaseModel):
    id: str
    path: str


class Relation(BaseModel):
    """How a query, or a passage of it, relates to a reference."""

    verdict: Literal["same-recording", "version", "same-words", "unrelated"]
    same_performance: bool = Field(description="It is the reference's own, perhaps altered")
    semitones: int = Field(description="How far the query lies above the reference")
    cents: int | None = Field(description="The same more exactly, for the same performance")
    tempo: float = Field(description="The query's speed over the reference's")
    score: float = Field(description="Standard deviations above unrelated music")


class Match(Relation):
    id: str | None
    path: str | None
    work: str | None = Field(description="The id of the reference's work")
    matched: list[Literal["music", "words"]] = Field(description="What the verdict rests on")
    words: float | None = Field(description="What lyrics add to the score, if both have them")
    spans: list[Span]
    threshold: float = Field(description="The score that a version needed, among so many tracks")
    damage: str | None = Field(description="How the reference's file is damaged, if it is")
    missing: bool = Field(description="The reference's file is out of reach")
    changed: bool = Field(description="The reference's file has changed since it was added")
    probability: float = Field(description="That it is the same work, among so many tracks")
    via: Third | None = Field(description="A third version that the match rests on")
    key_change: int = Field(description="The semitones that the query gains in the last span")


class Found(Match):
    track: Track
    decision: Word | None


class Matches(BaseModel):
    matches: list[Match]


class Findings(BaseModel):
    matches: list[Found]


class Segment(Track, Relation):
    start: float
    end: float


class Setlist(BaseModel):
    segments: list[Segment]


class Member(Track):
    duplicate_of: str | None
    excerpt_of: str | None
    same_words: bool = Field(description="Only its lyrics match the others")
    copy_of: str | None = Field(description="Of a copy that is missing, changed or only a link")
    identical: bool = Field(description="It is interchangeable with the file that it duplicates")
    changed: bool = Field(description="Its file has changed since it was added")
    video: bool = Field(description="It has pictures, which are never compared")
    why_first: str | None = Field(description="What puts it above the other copies")
    why_kept: str | None = Field(description="Why it is not marked, though it looks like a copy")


class Group(BaseModel):
    title: str | None = Field(description="From the tags")
    name: str = Field(description="That title, or else what the files' names share")
    tracks: list[Member]


class Container(Track):
    """A medley or concert."""

    contains: list[Track]


class Groups(BaseModel):
    groups: list[Group]
    containers: list[Container]
    total: int = Field(description="Groups and then containers are paged as one list")
    stale: bool = Field(description="The library has changed since the last `group` job")


class Plot(BaseModel):
    """The cross recurrence plot: a row is a moment of the query."""

    rows: int
    columns: int
    bits: str = Field(description="Base64 of the cells, row by row, the highest bit first")
    query: Extent
    reference: Extent


class Comparison(BaseModel):
    query: Upload
    reference: Upload
    match: Match = Field(description="Judged by its `threshold`, whatever the decision")
    threshold_alone: float = Field(description="The threshold for two tracks compared alone")
    decision: Word | None
    plot: Plot
    paths: list[list[tuple[float, float]]] = Field(
        description="For each span, pairs of seconds in the query and the reference"
    )
    outlines: dict[Literal["query", "reference"], list[float]] = Field(
        description="Loudness from start to end, 0 to 1"
    )


class Decision(BaseModel):
    decision: Word
    tracks: tuple[Track, Track]


class Decisions(BaseModel):
    decisions: list[Decision]
    total: int


class Ruling(Body):
    tracks: tuple[Id, Id]
    decision: Word | None = Field(description="Null takes a decision back")


class Skipped(BaseModel):
    path: str
    reason: str


class PassedOver(BaseModel):
    folders: list[str] = Field(description="Recycle bins, snapshots and hidden folders")
    suffixes: dict[str, int] = Field(description="The count of each kind of file that is not read")


class Added(BaseModel):
    added: int
    unchanged: int
    moved: int = Field(description="Of the unchanged")
    skipped: list[Skipped]
    passed_over: PassedOver


class Grouped(BaseModel):
    groups: int


class Question(Body):
    track: Id


class Search(Question):
    top: int = Field(10, ge=1, le=1000)
    all: bool = Field(False, description="Keep unrelated tracks in the ranking")


class Addition(Body):
    path: Name = Field(description="The full path of a folder or a file on the server's machine")


class Job(BaseModel):
    id: str
    kind: Literal["search", "locate", "add", "group"]
    state: Literal["running", "done", "failed", "cancelled"]
    label: str = Field(description="The task in hand")
    done: int
    total: int = Field(description="The task's steps, or 0 if they are not counted")
    result: Findings | Setlist | Added | Grouped | None
    error: str | None
    cancelled: bool = Field(description="Whether it has been asked to stop")


class Jobs(BaseModel):
    jobs: list[Job]


class Status(BaseModel):
    folder: str
    tracks: int
    revision: int = Field(description="Rises whenever a track or a decision changes")
    upload_bytes: int = Field(description="The limit on an upload")


class State(BaseModel):
    status: Literal["alive", "ready"]


class Pending(BaseModel):
    pairs: int
