import random

import pytest

import evalkit as ek
from evalkit.topics.english import all_english
from evalkit.topics.meaning import Neighbours
from evalkit.topics.names import group_names
from tests.support.grouping import adjusted_rand_index

needs_encoder = pytest.mark.local_model
ASKED = {
    "refund": [
        "I want a refund for my order.",
        "Please give me my money back.",
        "You charged me twice, so refund one payment.",
        "When will the refund reach my account?",
    ],
    "parcel": [
        "Where is my parcel?",
        "The courier never delivered my package.",
        "My parcel has not arrived yet.",
        "Tracking says that the parcel was shipped, but it is late.",
    ],
    "password": [
        "I forgot my password.",
        "I can't log in.",
        "The link to reset my password has expired.",
        "My login is locked after a wrong password.",
    ],
}
ABROAD = {
    "refund": ["Quiero un reembolso de mi dinero.", "Ich möchte mein Geld zurück.", "返金をお願いします。"],
    "parcel": ["¿Dónde está mi paquete?", "Mein Paket wurde nicht geliefert.", "荷物がまだ届きません。"],
    "password": ["Olvidé mi contraseña.", "Ich habe mein Passwort vergessen.", "パスワードを忘れました。"],
}


def rows(asked=ASKED, wrap=str):
    return [
        {"id": f"{kind}{n}", "input": wrap(text), "kind": kind, "expected": "ok", "bot": "ok"}
        for kind, texts in asked.items()
        for n, text in enumerate(texts)
    ]


def column(cases, name="found topic"):
    return [case.get(name) for case in cases]


def agreement(cases):
    return adjusted_rand_index(column(cases, "kind"), column(cases))


@needs_encoder
def test_cases_are_grouped_by_meaning_and_named_by_their_words_in_any_row_order():
    found = ek.load_cases(rows()).find_topics()
    assert agreement(found) == 1
    assert all(case.get("kind") in case.get("found topic") for case in found)
    assert "Found 3 topics" in repr(found)
    assert ek.load_cases(random.Random(0).sample(rows(), 12)).find_topics().version == found.version


@needs_encoder
@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: [{"role": "system", "content": "You help the shop. " * 80}, {"role": "user", "content": text}],
        lambda text: [{"role": "user", "content": [{"type": "text", "text": text}]}],
        lambda text: f"{'Answer this for the shop. ' * 80}\n{text}",
    ],
)
def test_text_that_all_cases_share_does_not_make_them_alike(wrap):
    assert agreement(ek.load_cases(rows(wrap=wrap)).find_topics(3)) == 1


@needs_encoder
def test_the_column_serves_saving_sampling_and_slicing_with_no_encoder(monkeypatch):
    ek.load_cases(rows()).find_topics(3).save("cases.csv")
    monkeypatch.setenv("EVALKIT_ENCODER", ".")
    cases = ek.load_cases("cases.csv")
    assert sorted(column(cases.sample(3, by="found topic"), "kind")) == sorted(ASKED)
    run = ek.run(ek.Workload("w", cases=cases, graders=["exact"]), ek.Recorded("bot"))
    assert ek.load_run(run.path).slices("found topic")["total"].tolist() == [4, 4, 4]
    with pytest.raises(ek.EvalkitError, match="There is no model in"):
        cases.find_topics()


@needs_encoder
def test_held_out_cases_get_a_topic_and_lend_it_no_word():
    private = [{"id": f"h{n}", "input": f"Zanzibar parcel {n} is lost.", "holdout": "yes"} for n in range(9)]
    found = ek.load_cases([*rows(), *private]).find_topics(3)
    assert found[-1].get("found topic") == found[4].get("found topic")
    assert "zanzibar" not in " ".join(column(found))


@needs_encoder
def test_identical_cases_are_one_topic():
    cases = ek.load_cases([{"id": str(n), "input": "Where is my parcel?"} for n in range(6)])
    assert set(column(cases.find_topics(3))) == {"parcel"}


@needs_encoder
def test_other_languages_join_the_same_topics(monkeypatch):
    monkeypatch.delenv("EVALKIT_ENCODER")
    mixed = {kind: ASKED[kind][:2] + ABROAD[kind] for kind in ASKED}
    assert agreement(ek.load_cases(rows(mixed)).find_topics(3)) == 1


@needs_encoder
def test_the_nearest_cases_are_those_of_the_same_kind():
    nearest = Neighbours(list(ek.load_cases(rows()))).nearest("parcel2")
    assert (nearest[0], sorted(nearest[:4]), len(nearest)) == ("parcel2", [f"parcel{n}" for n in range(4)], 12)


@needs_encoder
def test_banking77(reference, monkeypatch):
    monkeypatch.delenv("EVALKIT_ENCODER")
    found = ek.load_cases(reference / "banking77" / "ten_intents.csv").find_topics(10)
    assert adjusted_rand_index(column(found, "category"), column(found)) >= 0.75


@pytest.mark.parametrize(("size", "n", "said"), [(3, None, "at least 4"), (12, 13, "whole number"), (12, 2.5, "whole")])
def test_an_impossible_request_is_refused_before_any_download(size, n, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(rows()[:size]).find_topics(n)


def test_a_name_holds_no_address_and_no_word_from_one_case():
    groups = [["Refund to ana@mail.example", "Refunds, ana@mail.example: refund Priya"], ["x 1"], ["y 2"]]
    assert group_names(groups) == ["refund", "other", "other (3)"]


def test_english_is_told_from_other_languages():
    english = [text for texts in ASKED.values() for text in texts]
    assert all_english(english)
    assert not any(all_english([*english, text]) for texts in ABROAD.values() for text in texts)
