"""What a column's header says of it."""

import re

from earlybell.readers import persons
from earlybell.readers.sheet import UNNAMED, key

PERSON = r"(?:student|learner|pupil|candidate|user|person|participant)"
PERSON_ID = re.compile(
    rf"id|sid|upn|uln|ssn|anon\w* id|id {PERSON}"
    rf"|{PERSON} ?(?:id|number|num|no|nr|code|ref)"
    r"|(?:reg|regn|registration|roll|matric|matriculation|enroll?ment|admission) ?(?:id|number|no)"
)
PERSON_NAME = re.compile(
    rf"{PERSON}(?: ?s)? ?(?:full |first |last |sur)?name|name of (?:the )?{PERSON}"
)
ID_HEADERS = {key(name) for name in (*persons.STUDENT_ID, *persons.ID_NUMBER, *persons.USERNAME)}
NAME_HEADERS = {key(name) for name in persons.HEADERS}
ANY_ID = re.compile(r"\b(?:id|uuid|guid)$|^id\b")
# These can also head a measurement, such as "Engagement index" or "Matric score".
ID_HINT = re.compile(r"\b(?:id|uuid|guid|index|phone|ssn|row|matric\w*|roll)\b")
MEASURE = re.compile(
    r"\b(?:rank\w*|position|place|percentile|(?:mark|score|point|minute|second|click)s?)\b"
)
WHICH = r"(?: ?(?:id|name|no|nr|num|number|code|initials?))?$"
CODER = re.compile(
    rf"\b(?:coder|observer|rater|annotator|labell?er|judge){WHICH}"
    r"|\b(?:coded|observed|rated|annotated|labell?ed|judged) ?by$|^who (?:coded|observed|rated)$"
)
OTHER_PERSON = re.compile(
    rf"\b(?:partner|peer|buddy|(?:class|team) ?mate|teacher|tutor|instructor|mentor)s?{WHICH}"
)
ROW_NUMBER = re.compile(r"(row|line|index|idx|unnamed|record)(no|nr|num|number)?\d*")
MOMENT = re.compile(r"\btimestamp|^(?:time|date|day|date ?time)$|\b(?:start|end) ?(?:time|date)$")
PROTECTED = re.compile(
    r"\b(?:sex\w*|gender|g[eé]nero|genre|geschlecht|sesso|(?:fe)?male|(?:wo)?m[ae]n|girl|boy"
    r"|ethni\w*|etnia|race|racial|ra[zç]a|caste|indigenous|hispanic|ba?me|bipoc|minority"
    r"|na[tcz]ionali\w*|citizen\w*|staatsangeh\w*|international|(?:im)?migra\w*|refugee"
    r"|birth ?(?:place|country)|(?:country|place) ?of ?(?:birth|origin)"
    r"|religi\w*|faith|konfession"
    r"|disab\w*|discapacidad|defici[eê]ncia|behinderung|handicap|special (?:\w+ )?needs?"
    r"|send?|iep|ehcp"
    r"|\w*income|salary|ingresos?|renda|\w*einkommen|revenus?|reddito|deprivation|poverty"
    r"|[sw]?imd\w*|idaci\w*|pupil ?premium|disadvantaged?"
    r"|socio ?economic\w*|ses|fsm|pell|free (?:\w+ ){0,2}(?:meals?|lunch))\b"
)
# "Score" and "grade" are missing because deprivation comes in those too.
SUBJECT = re.compile(
    r".* (?:marks?|module|exam|quiz|essay|assignment|coursework|project)$"
    r"|\w+ (?:law|studies|relations)\b"
)


def is_person_id(header: str) -> bool:
    return key(header) in ID_HEADERS or bool(PERSON_ID.fullmatch(words_of(header)))


def is_person_name(header: str) -> bool:
    return key(header) in NAME_HEADERS or bool(PERSON_NAME.fullmatch(words_of(header)))


def is_person(header: str) -> bool:
    """A bare "Student" may hold ids, or answers such as "part-time"."""
    return bool(re.fullmatch(PERSON, words_of(header)))


def is_id(header: str) -> bool:
    return is_person_id(header) or is_person_name(header) or bool(ANY_ID.search(words_of(header)))


def hints_at_id(header: str) -> bool:
    return header.startswith(UNNAMED) or bool(ID_HINT.search(words_of(header)))


def is_measure(header: str) -> bool:
    return bool(MEASURE.search(words_of(header)))


def is_coder(header: str) -> bool:
    """A numbered one, such as "Rater 2", heads what that person gave, and not who it was."""
    return bool(CODER.search(words_of(header))) and not header[-1].isdigit()


def is_other_person(header: str) -> bool:
    return bool(OTHER_PERSON.search(words_of(header)))


def is_row_number(header: str) -> bool:
    return header == "#" or bool(ROW_NUMBER.fullmatch(key(header)))


def is_moment(header: str) -> bool:
    return bool(MOMENT.search(words_of(header)))


def is_protected(header: str) -> bool:
    """A subject of study, such as "International Law", says nothing of who the student is."""
    return bool(PROTECTED.search(SUBJECT.sub("", words_of(header))))


def words_of(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return re.sub(r"[\W_\d]+", " ", spaced).casefold().strip()
