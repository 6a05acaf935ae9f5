"""One simulated course in every form that Moodle, a language or a spreadsheet gives its log."""

import csv
import gzip
import io
import json
import random
import re
import zipfile
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache

import polars as pl
import pytest
import xlsxwriter
from babel.dates import format_datetime
from polars.testing import assert_frame_equal

import earlybell
from earlybell import InputError
from earlybell.readers.opening import delimited, files
from earlybell.simulate.course import simulate_course
from earlybell.simulate.moodle import LOG_HEADER, log_csv
from helpers import MOODLE, START, by_student, csv_text, log_row, needs_shared, on, write, write_log

# The header, the time's pattern, and the words for a course and for being logged in as another.
LANGUAGES = {
    "en": (",".join(LOG_HEADER), "d/MM/yy, HH:mm:ss", "Course", "as"),
    "en_US": (",".join(LOG_HEADER), "MM/dd/yy, HH:mm:ss", "Course", "as"),
    "es": (
        "Hora,Nombre completo del usuario,Usuario afectado,Contexto del evento,Componente,"
        "Nombre evento,Descripción,Origen,Dirección IP",
        *("dd/MM/yyyy HH:mm:ss", "Curso", "como"),
    ),
    "pt": (
        "Data e hora,Nome completo do utilizador,Utilizador afetado,Contexto do evento,"
        "Componente,Nome do evento,Descrição,Origem,Endereço IP",
        *("dd/MM/yy 'às' HH:mm:ss", "Disciplina", "como"),
    ),
    "pt_BR": (
        "Hora,Nome completo,Usuário afetado,Contexto do Evento,Componente,Nome do evento,"
        "Descrição,Origem,endereço IP",
        *("d/MM/yy, HH:mm:ss", "Curso", "como"),
    ),
    "de": (
        "Zeit,Vollständiger Name,Betroffene/r Nutzer/in,Ereigniskontext,Komponente,Ereignisname,"
        "Beschreibung,Herkunft,IP-Adresse",
        *("d. MMMM yyyy, HH:mm:ss", "Kurs", "als"),
    ),
    "fr": (
        "Heure,Nom complet de l’utilisateur,Utilisateur concerné,Contexte de l’événement,"
        "Composant,Nom de l’événement,Description,Origine,Adresse IP",
        *("d MMM yy, HH:mm:ss", "Cours ", "en tant que"),
    ),
    "it": (
        "Data/Ora,Nome completo dell'utente,Utente coinvolto,Contesto dell'evento,Componente,"
        "Evento,Descrizione,Origine,Indirizzo IP",
        *("d/MM/yy, HH:mm:ss", "Corso", "come"),
    ),
    "ja": (
        "時間,ユーザフルネーム,影響を受けるユーザ,イベントコンテクスト,コンポーネント,イベント名,"
        "説明,オリジン,IPアドレス",
        *("yy年 MM月 d日 HH:mm:ss", "コース", "- 代替ログイン:"),
    ),
    # Languages of which the reader knows no word.
    "fi": (
        "Aika,Koko nimi,Vaikutus,Konteksti,Osa,Tapahtuma,Kuvaus,Lähde,Osoite",
        *("d.M.yyyy H.mm.ss", "Kurssi", "käyttäjänä"),
    ),
    "pl": (
        "Czas,Pełna nazwa,Dotyczy,Kontekst,Składnik,Nazwa zdarzenia,Opis,Źródło,Adres",
        *("d MMMM yyyy, HH:mm:ss", "Przedmiot", "jako"),
    ),
}


def rows_in(language, seed=0):
    header, pattern, course, logged_in_as = LANGUAGES[language]
    rows = []
    for time, name, affected, context, component, event, *rest in english_rows(seed):
        when = format_datetime(
            datetime.strptime(time, "%d/%m/%y, %H:%M:%S"), pattern, locale=language
        )
        if not language.startswith("en"):
            component, event = component[::-1], event[::-1]
        name, context = (
            name.replace(" as ", f" {logged_in_as} "),
            re.sub("^Course", course, context),
        )
        rows.append([when, name, affected, context, component, event, *rest])
    return [header.split(","), *rows]


@cache
def english_rows(seed):
    text = log_csv("Physics", 2, simulate_course(START, 8, seed), on(35))
    rows = list(csv.reader(io.StringIO(text)))[1:]
    student = next(row for row in rows if row[5] == "Course viewed")
    return [[*rows[0][:1], f"Alex Teacher as {student[1]}", *student[2:]], *rows]


def essence(*paths, **options):
    tables = earlybell.read(paths, **options)
    return {
        "events": sorted(tables.events.select("student", "time", "action").rows()),
        "students": tables.students.select("student", "enrolled").rows(),
        "work": sorted(tables.submissions.select("student", "task", "submitted").rows()),
    }


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return cache(lambda seed: essence(write(folder, f"{seed}.csv", csv_text(rows_in("en", seed)))))


def test_the_clean_log_is_the_simulated_course(clean):
    students = simulate_course(START, 8, 0)
    times = [a.time for student in students for a in student.actions if a.time < on(35)]
    assert sorted(time for _, time, _ in clean(0)["events"]) == sorted(
        t.replace(microsecond=0) for t in times
    )


def as_xlsx(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        page = book.add_worksheet()
        for number, row in enumerate(rows):
            page.write_row(number, 0, row)
    return content.getvalue()


def as_ods(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<doc><table:table table:name="Log">{body}</table:table></doc>'
        )
    return content.getvalue()


def as_json(rows):
    keys = [re.sub("[^a-z]", "", header.lower()) for header in rows[0]]
    return json.dumps([[dict(zip(keys, row, strict=True)) for row in rows[1:]]], indent=4).encode()


FORMS = {
    "log.csv": lambda rows: csv_text(rows).encode("utf-8-sig"),
    "semicolons.csv": lambda rows: csv_text([["My log"], [], *rows], ";").encode(),
    "returns.csv": lambda rows: csv_text(rows).replace("\n", "\r").encode(),
    "unicode.txt": lambda rows: csv_text(rows, "\t").encode("utf-16"),
    "log.csv.gz": lambda rows: gzip.compress(csv_text(rows).encode()),
    "log.xlsx": as_xlsx,
    "log.ods": as_ods,
    "arrays.json": lambda rows: json.dumps([rows[1:]]).encode(),
    "objects.json": as_json,
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_gives_the_same_tables(tmp_path, clean, language):
    chance = random.Random(language)
    for form in ["log.csv", *chance.sample(list(FORMS)[1:-1], 2)]:
        seed = chance.randrange(2)
        (tmp_path / form).write_bytes(FORMS[form](rows_in(language, seed)))
        assert essence(tmp_path / form) == clean(seed), form


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tables(tmp_path, clean, form):
    (tmp_path / form).write_bytes(FORMS[form](rows_in("es")))
    assert essence(tmp_path / form) == clean(0)


@pytest.mark.parametrize(("language", "page"), [("fr", "cp1252"), ("pl", "cp1250")])
def test_a_windows_code_page(tmp_path, clean, language, page):
    assert essence(write(tmp_path, "log.csv", csv_text(rows_in(language)), page)) == clean(0)


def test_the_japanese_json_download_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "log.json").write_bytes(as_json(rows_in("ja")))
    with pytest.raises(InputError, match="again as CSV or Excel"):
        earlybell.read(tmp_path / "log.json")


@pytest.mark.parametrize("seed", range(12))
def test_columns_dropped_renamed_reordered_and_added(tmp_path, clean, seed):
    chance = random.Random(seed)
    header, *rows = rows_in(chance.choice(["en", "de", "fi"]))
    # The time, the name and the description are all that the tables depend on.
    kept = [0, 1, 3, 6, *chance.sample([2, 4, 5, 7, 8], chance.randrange(6))]
    chance.shuffle(kept)
    names = [chance.choice([header[n], header[n].upper(), f"column {n}"]) for n in kept]
    edited = [
        ["", *names, "Checked"],
        *([i, *(row[n] for n in kept), "ok"] for i, row in enumerate(rows)),
    ]
    assert essence(write(tmp_path, "log.csv", csv_text(edited))) == clean(0)


def test_names_replaced_by_codes_still_show_who_was_logged_in_as_whom(tmp_path, clean):
    header, *rows = rows_in("en")
    codes = {"-": "-"}
    for row in rows:
        row[1:3] = [codes.setdefault(name, f"P{len(codes)}") for name in row[1:3]]
    assert essence(write(tmp_path, "log.csv", csv_text([header, *rows]))) == clean(0)


def test_without_names_only_logging_in_as_another_is_lost(tmp_path, clean):
    rows = [[row[0], *row[3:]] for row in rows_in("de")]
    path = write(tmp_path, "log.csv", csv_text([rows[0], *rows[2:]]))
    assert essence(path) == clean(0)
    assert "logged in as a student" in earlybell.read(path).account.notes[0]


def test_without_descriptions_students_go_by_name(tmp_path):
    rows = rows_in("en")
    whole = earlybell.read(write(tmp_path, "whole.csv", csv_text(rows)))
    edited = earlybell.read(write(tmp_path, "log.csv", csv_text(row[:6] for row in rows)))
    for kind, columns in {"events": ["time"], "submissions": ["task", "submitted"]}.items():
        named = getattr(whole, kind).join(whole.students, on="student")
        assert sorted(getattr(edited, kind).select("student", *columns).rows()) == sorted(
            named.select("name", *columns).rows()
        )


def test_a_log_that_lost_its_header_is_refused(tmp_path):
    with pytest.raises(InputError, match="lost its header"):
        earlybell.read(write(tmp_path, "log.csv", csv_text(rows_in("en")[1:])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_of_many_blocks(tmp_path, clean, monkeypatch, encoding):
    rows = rows_in("fr")
    for row in rows[1::7]:
        row[6] += '\n"Quoted",\non three lines'
    path = write(tmp_path, "log.csv", csv_text([*rows, ["Total", len(rows)]]), encoding)
    for module in (files, delimited):
        monkeypatch.setattr(module, "BLOCK", 9_001)
    assert essence(path, ignore="Origine") == clean(0)
    assert earlybell.read(path).account.files[0].rows == len(rows)


@pytest.mark.parametrize("seed", range(4))
def test_downloads_that_overlap_in_two_languages_merge(tmp_path, clean, seed):
    chance = random.Random(seed)
    (new_header, *new), (old_header, *old) = rows_in("en"), rows_in(chance.choice(["es", "ja"]))
    end, start = sorted(chance.sample(range(100, len(new) - 100), 2), reverse=True)
    paths = (
        write(tmp_path, "old.csv", csv_text([old_header, *old[start:]])),
        write(tmp_path, "new.csv", csv_text([new_header, *new[:end]])),
    )
    assert essence(*paths) == clean(0)


def test_downloads_from_before_and_after_moodle_showed_seconds_merge(tmp_path, clean):
    header, *rows = rows_in("en")
    by_minute = [[row[0][:-3], *row[1:]] for row in rows[50:]]
    write(tmp_path, "old.csv", csv_text([header, *by_minute]))
    write(tmp_path, "new.csv", csv_text([header, *rows]))
    assert essence(tmp_path) == clean(0)


def test_one_log_from_two_time_zones_is_refused(tmp_path):
    for name, hours in {"here.csv": 0, "there.csv": -6}.items():
        rows = [log_row(on(15 + n) + timedelta(hours=hours), f"P {n}", 10 + n) for n in range(6)]
        write_log(tmp_path, rows, name)
    with pytest.raises(InputError, match="different time zones"):
        earlybell.read(tmp_path)


def times_written(tmp_path, clock, **options):
    rows = [log_row(datetime.fromisoformat(f"2026-{time}"), "Ann Lee", 10) for time in clock]
    earlybell.convert(write_log(tmp_path, rows), out=tmp_path / "out", **options)
    return sorted(pl.read_csv(tmp_path / "out/events.csv")["time"].str.slice(5))


def test_row_order_tells_the_passes_of_the_repeated_hour_apart(tmp_path):
    clock = ["10-25 01:50", "10-25 02:40", "10-25 02:10", "10-25 03:05"]
    assert times_written(tmp_path, clock, timezone="Europe/Madrid") == [
        *("10-25T01:50:00+02:00", "10-25T02:10:00+01:00"),
        *("10-25T02:40:00+02:00", "10-25T03:05:00+01:00"),
    ]


def test_a_download_made_in_another_zone(tmp_path):
    clock = ["10-20 18:30", "10-27 18:30", "11-01 01:40", "11-01 01:10"]
    zones = {"timezone": "Europe/Madrid", "download_timezone": "America/New_York"}
    assert times_written(tmp_path, clock, **zones) == [
        *("10-21T00:30:00+02:00", "10-27T23:30:00+01:00"),
        *("11-01T06:40:00+01:00", "11-01T07:10:00+01:00"),
    ]
    with pytest.raises(InputError, match="needs the course's zone"):
        times_written(tmp_path, clock, download_timezone="America/New_York")


def test_the_language_settles_the_dates_of_a_single_day(tmp_path):
    def day_of(language, written):
        header, row = rows_in(language)[0], log_row(on(0), "Ann Lee", 10)
        path = write(tmp_path, "log.csv", csv_text([header, [written, *row[1:]]]))
        return earlybell.read(path).events["time"][0].date().isoformat()

    assert day_of("es", "2/11/26, 10:00:00") == day_of("ja", "26/11/02 10:00:00") == "2026-11-02"
    with pytest.raises(InputError, match="--date-order"):
        day_of("en", "2/11/26, 10:00:00")


LOGS = "en.csv en.json en.ods en.xlsx de.csv es.csv es.json ja.csv pt_br.csv en_new_york.csv"


@needs_shared
@pytest.mark.parametrize("name", [*LOGS.split(), "en_us_month_first.csv", "en_us_old_pack.csv"])
def test_student_days_equal_the_databases(name):
    zones = {"timezone": "Europe/Madrid", "download_timezone": "America/New_York"}
    tables = earlybell.read(MOODLE / f"logs/log_{name}", **(zones if "york" in name else {}))
    days = tables.events.group_by("student", pl.col("time").dt.date().cast(pl.String)).len()
    truth = pl.read_csv(MOODLE / "truth/student_days.csv", schema_overrides={"user_id": pl.String})
    assert set(days.rows()) == set(truth.rows())
    eve = {"ja.csv": "Formula =Eve", "en.ods": None}.get(name, "=Eve Formula")
    assert by_student(tables.students)["13"]["name"] == eve


@needs_shared
def test_a_name_that_the_ods_download_lost_is_no_silent_student():
    participants = MOODLE / "participants/participants_de.csv"
    lists = [
        earlybell.check(MOODLE / f"logs/log_en.{kind}", participants).students
        for kind in ("csv", "ods")
    ]
    assert_frame_equal(*(each.select("student", "rank") for each in lists))


def test_two_downloads_pasted_into_one_sheet(tmp_path, clean):
    header, *rows = rows_in("en")
    assert essence(
        write(tmp_path, "log.csv", csv_text([header, *rows[:-50], *rows[80:]]))
    ) == clean(0)


def test_a_spreadsheet_that_swapped_the_early_days_of_each_month(tmp_path, clean):
    header, *rows = rows_in("en")
    for row in rows:
        with suppress(ValueError):
            row[0] = str(datetime.strptime(row[0], "%m/%d/%y, %H:%M:%S"))
    assert essence(write(tmp_path, "log.csv", csv_text([header, *rows]))) == clean(0)


def test_headers_renamed_to_earlybells_own(tmp_path, clean):
    header, *rows = rows_in("en")
    header[1], header[5] = "Student", "Action"
    assert essence(write(tmp_path, "log.csv", csv_text([header, *rows]))) == clean(0)


def test_a_log_by_name_does_not_merge_with_one_by_id(tmp_path):
    write(tmp_path, "whole.csv", csv_text(rows_in("en")))
    write(tmp_path, "edited.csv", csv_text(row[:6] for row in rows_in("en")))
    with pytest.raises(InputError, match=r"edited\.csv has no descriptions"):
        earlybell.read(tmp_path)


@pytest.mark.parametrize("edit", [str.upper, str.lower, lambda text: text.replace("'", "’")])
def test_descriptions_in_another_case_or_with_curly_quotes(tmp_path, clean, edit):
    header, *rows = rows_in("en")
    edited = [[*row[:6], edit(row[6]), *row[7:]] for row in rows]
    assert essence(write(tmp_path, "log.csv", csv_text([header, *edited]))) == clean(0)
