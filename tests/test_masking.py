import re

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

from waysay.data.routes import read_routes
from waysay.streets.city import City
from waysay.streets.sampling import sample_routes
from waysay.text.guidance import turns_in
from waysay.text.masking import MASK, infilled_words, mask_objects, mask_street_names


def short(text):
    return text.replace(MASK, "_")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Walk to the big red awning and turn right.", "Walk to the _ and turn right."),
        ("Take a sharp left at the 2nd light. Stop.", "Take a sharp left at the _. Stop."),
        ("Head to the St. James Church. Trees are there", "Head to the _. _ are there"),
        ("You'll pass Dunkin' Donuts and 2 banks.", "_ pass _ and _."),
        ("Don't stop at Joe's.", "Do _ stop at _."),
        ("TURN LEFT AT THE BANK.", "TURN LEFT AT THE _."),
        ("pass the bank . turn right .", "pass the _ . turn right ."),
        ("Turn left, then left again at the bank.", "Turn left, then left again at the _."),
        ("", ""),
    ],
)
def test_objects_are_masked(text, expected):
    assert short(mask_objects(text)) == expected


def test_left_and_right_are_treated_alike():
    text = "Turn left. The bank is on your left, at the left corner. Make a left and stop."
    masked = mask_objects(text)
    assert short(masked) == "Turn left. The _ is on _, at the _. Make a left and stop."
    assert mask_objects(text.replace("left", "right")) == masked.replace("left", "right")


def test_infilled_words_are_the_masked_ones():
    text = "Turn right at the red Awning. Pass the awning and <UNK> or [MASK]."
    assert infilled_words(text) == {"red", "awning"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Head southwest on 11th Ave toward W 38th St. ", "Head _ on _ toward _."),
        (
            "Turn left at the 2nd cross street onto 2nd Ave.",
            "Turn left at the 2nd cross street onto _.",
        ),
        ("Head north on FDR Dr. toward 1st Avenue / UN Plaza.", "Head _ on _ toward _."),
        ("Turn right onto FDR Dr.. Slight left.", "Turn right onto _. Slight left."),
        ("Turn left after Wendy ' s  (on the left).", "Turn left after _ (on the left)."),
        (
            "Turn left onto Avenue of the Americas. Make a U-turn.",
            "Turn left onto _. Make a U-turn.",
        ),
        (
            "Continue onto St. Nicholas Ave. Sutton Pl turns right.",
            "Continue onto _. _ turns right.",
        ),
        ("Merge onto Franklin D. Roosevelt Dr. Keep left.", "Merge onto _. Keep left."),
        ("Turn left onto Avenue C. Take the 2nd exit.", "Turn left onto _. Take the 2nd exit."),
        ("Take the F.D.R. ramp", "Take the _ ramp"),
        ("Turn right onto Etel\u00e4esplanadi.", "Turn right onto _."),
        ("turn right onto rue de la paix. turn left.", "turn right onto _. turn left."),
    ],
)
def test_street_names_are_masked(text, expected):
    assert short(mask_street_names(text)) == expected


def test_our_own_directions_lose_only_their_names_and_compass_word():
    graph = toys.grid()
    names = [f"{panoid.split('_')[0]}th Cross St" for panoid in graph.panoids]
    for route in sample_routes(City(graph, street_names=names), 30, nodes=(3, 16)):
        expected = re.sub(r"\w+th Cross St|(?<=^Head )\w+", MASK, route.text)
        assert mask_street_names(route.text) == expected


PIECES = [
    "turn left",
    " ",
    " ",
    ".",
    "Bo",
    "'s",
    "n't",
    "St",
    "\n",
    "\u0130",
    "2nd",
    MASK,
    "\U0001f415",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_leaves_a_turn_out(text):
    for mask in mask_objects, mask_street_names:
        assert len(turns_in(mask(text))) >= len(turns_in(text))


def test_real_map_directions_keep_their_turns_and_no_names(real_data):
    for route in read_routes(real_data / "manh50/data/dev.json"):
        masked = short(mask_street_names(route.text))
        assert turns_in(masked) == turns_in(route.text)
        assert not re.search(r"north|south|east|west|(?<!\.) (?!U-turn)[A-Z]|_\W*_ *[./]", masked)


def test_real_human_directions_keep_their_turns(real_data):
    texts = [route.text for route in read_routes(real_data / "map2seq_unseen/data/dev.json")]
    masked = list(map(mask_objects, texts))
    assert list(map(turns_in, masked)) == list(map(turns_in, texts))
    assert all(MASK in text and f"{MASK} {MASK}" not in text for text in masked)
