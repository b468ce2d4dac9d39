"""Crossings, outlines and the grammar: whatever the writer may say is true."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import PLACES, graph_of, grid, place

from waysay.phrasing.grammar import passages
from waysay.phrasing.map_style import enriched, stated_outline
from waysay.phrasing.outline import outline_of
from waysay.phrasing.patterns import begin, draw, spelt_out
from waysay.phrasing.practice import Exercise, Practice, cropped
from waysay.streets.city import City
from waysay.streets.legs import legs_of
from waysay.streets.sampling import route_along, sample_paths
from waysay.text.direction_words import match_key, mirrored
from waysay.text.guidance import guidance_in, turns_in

CITY = City(grid(blocks=4), PLACES)
PRACTICE = Practice(CITY, np.arange(len(CITY.graph)))


def path_of(names, city=CITY):
    return city.graph.nodes_of(names.split(), "")


def outline(path, city=CITY):
    heading = route_along(city.graph, path, 0, "").heading
    return outline_of(city, path, heading, np.zeros(len(city.landmarks.places)))


def any_strict_wording(said, chance):
    texts = []
    for passage in said:
        progress, words = begin(passage.pattern), []
        while not progress.is_finished:
            words.append(chance.choice(progress.words))
            progress = progress.after(words[-1])
        assert not progress.words, "a finished wording must not also be the start of another"
        texts.append(spelt_out(words, passage.slots))
    return " ".join(texts)


def test_patterns_draw_loose_wordings_and_walk_only_strict_ones():
    pattern, chance = "go (3* (left|right)|~astray|) .", random.Random(0)
    drawn = [" ".join(draw(pattern, chance)) for _ in range(500)]
    assert set(drawn) == {"go left .", "go right .", "go astray .", "go ."}
    assert drawn.count("go astray .") / 500 == pytest.approx(0.2, abs=0.06)
    assert begin(pattern).after("go").words == (".", "left", "right")


def test_names_keep_their_spelling_and_are_never_read_as_patterns():
    slots = {"@a": "iHop (a|b) @b", "@b": "the bank"}
    assert spelt_out(["@a", ",", "go", ".", "@b", "."], slots) == "iHop (a|b) @b, go. The bank."


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("Turn left, then make a sharp right. It is on your left.", "left right"),
        ("Go right past the shops on the left and right. Take the next left.", "left"),
        ("The road curves left. Keep right, make a U-turn and stop right after it.", "right"),
    ],
)
def test_guiding_phrases(text, turns):
    assert turns_in(text) == turns.split()


def test_mirroring_swaps_sides_and_nothing_else():
    text = "Head northeast. Turn right after the bright bank on West 4th, and stop right before it."
    swapped = text.replace("northeast", "northwest").replace("Turn right", "Turn left")
    assert mirrored(text) == swapped
    assert mirrored(swapped) == text


def test_names_match_across_accents_possessives_and_doubled_letters():
    assert match_key("Café") == match_key("cafe's") != match_key("cake")
    assert match_key("Murray") == match_key("muray")
    assert match_key("the") == 0


def test_two_junction_nodes_close_together_are_one_crossing():
    street = {f"s{x}": (x, 0) for x in range(0, 120, 10)}
    sides = {f"{name}{y}": (x, y) for name, x in (("n", 50), ("m", 60)) for y in (10, 20, 30, 40)}
    chains = [list(street), ["s50", *list(sides)[:4]], ["s60", *list(sides)[4:]]]
    edges = [pair for chain in chains for pair in zip(chain, chain[1:], strict=False)]  # noqa: RUF007
    city = City(graph_of(street | sides, edges))
    (straight,) = legs_of(city, path_of("s30 s40 s50 s60 s70 s80", city))
    assert [(each.first, each.last) for each in straight.passed] == [(2, 3)]
    first, _ = legs_of(city, path_of("s30 s40 s50 s60 m10 m20", city))
    assert (first.passed, first.turn.side) == ((), "left")


def test_an_outline_has_the_counts_lights_and_sides():
    found = outline(path_of("3_1 3_2 3_3 3_4 3_5 3_6 4_6 5_6"))
    (turn,) = found.turns
    assert (turn.side, [each.has_lights for each in turn.approach.crossings]) == ("right", [True])
    assert (found.ending.since, found.ending.steps_since, found.ending.steps_until) == (
        "turn",
        2,
        1,
    )
    for names, side in (("3_1 3_2 3_3 3_4", "right"), ("3_7 3_6 3_5 3_4", "left")):
        assert outline(path_of(names)).ending.place[:2] == ("Blue Cup", side)


def test_a_name_that_reads_as_a_turn_is_not_used():
    city = City(grid(), [place(35, 45, amenity="cafe", name="Turn Left Coffee")])
    assert outline(path_of("3_2 3_3 3_4", city), city).ending.place.words == "the cafe"


@given(st.integers(0, 10_000))
def test_every_strict_wording_has_the_routes_turns(seed):
    (path,) = sample_paths(CITY.graph, 1, (2, 30), seed=seed)
    text = any_strict_wording(passages(outline(path)), random.Random(seed))
    assert turns_in(text) == [leg.turn.side for leg in legs_of(CITY, path)[:-1]]
    assert not set("@~*()|") & set(text)


def test_the_same_holds_in_manhattan(manhattan):
    chance = random.Random(0)
    for path in sample_paths(manhattan.graph, 200, (2, 80)):
        text = any_strict_wording(passages(outline(path, manhattan)), chance)
        assert turns_in(text) == [leg.turn.side for leg in legs_of(manhattan, path)[:-1]], text


def test_map_style_text_keeps_its_turns_counts_and_places_and_loses_its_streets():
    text = (
        "Head north on Elm St. Turn left at the 3rd cross street onto Oak Ave. Oak Ave turns right "
        "and becomes Ash St. Turn right after Bo ' s  (on the left). Make a U-turn at 5th St."
    )
    stated = stated_outline(text, np.zeros((2, 2)))
    assert len(stated.turns[0].approach.crossings) == 2
    assert stated.turns[2].approach.passing[:2] == ("Bo's", "left")
    restyled = any_strict_wording(passages(stated, plain_turns=True), random.Random(0))
    assert [each[:2] for each in guidance_in(restyled)] == [each[:2] for each in guidance_in(text)]
    assert not {"north", "Elm", "Oak", "Ash", "5th"} & set(restyled.replace(".", "").split())


def test_the_map_adds_to_a_text_only_if_they_agree():
    mapped, points = outline(path_of("3_1 3_2 3_3 4_3 5_3")), np.zeros((2, 2))
    agreeing, other = (stated_outline(f"Turn {side}.", points) for side in ("right", "left"))
    assert enriched(agreeing, mapped) == mapped
    assert enriched(other, mapped) == other
    assert (
        enriched(stated_outline("At the roundabout, take the 1st exit.", points), mapped) == mapped
    )


def test_a_last_step_sideways_is_not_the_last_turn():
    points = [(0, 0), (0, 10), (0, 20), *((-10 * n, 20) for n in range(1, 11)), (-100, 15)]
    ending = stated_outline("Head north. Left onto Elm St.", np.array(points, float)).ending
    assert ending.metres_since == pytest.approx(100, abs=10)


def test_practice_keeps_to_its_area_and_repeats_by_number():
    area = np.flatnonzero(CITY.graph.longitude < np.median(CITY.graph.longitude))
    practice = Practice(CITY, area)
    exercises = [practice.exercise(number, 12, number % 2 == 0) for number in range(60)]
    assert np.isin(np.concatenate([each.path for each in exercises]), area).all()
    assert len({each.text for each in exercises}) > 55
    assert practice.exercise(8, 12, True).text == exercises[8].text


@given(st.integers(0, 10_000), st.integers(2, 30))
def test_a_narration_has_the_routes_turns_and_its_sentences_keep_in_order(number, nodes):
    exercise = PRACTICE.exercise(number, nodes, with_places=True, narrated=True)
    turns = [leg.turn.side for leg in legs_of(CITY, exercise.path)[:-1]]
    assert turns_in(re.sub("(?i)(don't|do not) turn", "", exercise.text)) == turns
    assert not set("@~*()|") & set(exercise.text)
    assert exercise.ends == sorted(exercise.ends)
    assert exercise.ends[-1] == len(exercise.path) - 1


def test_cropping_drops_a_turn_with_its_sentence():
    path = path_of("3_1 3_2 3_3 4_3 5_3 6_3 7_3 8_3")
    whole = Exercise(path, 0.0, "Turn right at the light. Stop after one crossing.", [])
    short = cropped(CITY, whole, random.Random(0))
    assert (short.text, short.heading) == ("Stop after one crossing.", 90)
    assert short.path.tolist() == path[3:].tolist()
    wrong = whole._replace(text="Turn left at the light. Stop.")
    assert cropped(CITY, wrong, random.Random(0)) is wrong
