"""The words and signs that teachers put in cells, in English and five other languages."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=20_000)
def plain(text: str) -> str:
    """In lower case, without accents, emoji styles or doubled spaces."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.sub("[\u0300-\u036f\ufe0e\ufe0f]", "", letters).replace("’", "'").split())


def phrases(text: str) -> frozenset[str]:
    return frozenset(plain(phrase) for phrase in text.split(","))


def _with_feminine(text: str) -> frozenset[str]:
    found = phrases(text)
    return found | {f"{phrase[:-1]}a" for phrase in found if phrase.endswith("o")}


CHECKS = phrases("✓, ✔, ☑, ✅, √, 🗸")
# A tick, unless the sheet has another sign for that.
CROSSES = phrases("x, ×, ☒")
YES = CHECKS | phrases(
    "yes, y, true, ok, sí, sim, ja, oui, wahr, vrai, vero, verdadero, verdadeiro"
)
NO = phrases("✗, ✘, ❌, ✕, ✖, ☐, no, n, false, não, nein, non, falsch, faux, falso")
NOT_APPLICABLE = phrases("n/a, na, n.a, not set, not assigned, no aplica, entfällt")

HANDED_IN = _with_feminine(
    "done, submitted, handed in, turned in, in, received, complete, completed, on time, "
    "entregado, hecho, a tiempo, entregue, feito, abgegeben, erledigt, pünktlich, rendu, fait, "
    "remis, consegnato, fatto"
)
NOT_HANDED_IN = _with_feminine(
    "missing, missed, miss, not submitted, not handed in, not done, no submission, ns, nhi, dns, "
    "overdue, incomplete, no entregado, sin entregar, no presentado, np, não entregue, "
    "não entregou, em falta, fehlend, nicht abgegeben, manquant, non rendu, pas rendu, non fait, "
    "mancante, non consegnato"
)
LATE = _with_feminine(
    "late, tardy, tarde, retraso, con retraso, atraso, atrasado, com atraso, verspätet, zu spät, "
    "spät, retard, en retard, ritardo, in ritardo"
)
EXCUSED = _with_feminine(
    "excused, exc, ex, exempt, waived, sick, ill, medical, excused absence, absent excused, "
    "authorised, authorized, authorised absence, justificado, falta justificada, fj, exento, "
    "dispensado, isento, entschuldigt, befreit, krank, excusé, excusée, dispensé, dispensée, "
    "justifié, justifiée, absence justifiée, malade, giustificato, assenza giustificata, esonerato"
)
PRESENT = phrases(
    "present, attended, here, presente, présente, asiste, asistió, anwesend, presença"
)
ABSENT = _with_feminine(
    "absent, abs, absence, unexcused, unexcused absence, absent unexcused, unauthorised, no show, "
    "ausente, falta, faltou, injustificado, abwesend, fehlt, unentschuldigt, absente, assente"
)
PASSED = _with_feminine("pass, passed, apto, aprobado, aprovado, bestanden, validé, superato")
FAILED = _with_feminine(
    "fail, failed, no apto, suspenso, reprovado, nicht bestanden, non validé, non superato"
)


@lru_cache(maxsize=20_000)
def phrase_in(text: str) -> str:
    """A cell as the lists above have it, so that "Absent (excused)." is "absent excused"."""
    return " ".join(re.sub(r"[(),]|(?<=\w)-(?=\w)| - ", " ", plain(text)).split()).rstrip(".!")
