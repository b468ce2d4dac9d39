"""An agent really learns to look, in the full generated town."""

import waysay
from waysay.demo import shuffle_panoramas
from waysay.scoring import score_walks
from waysay.town import make_town


def test_an_agent_that_sees_completes_half_and_twice_as_many_as_one_that_cannot(tmp_path):
    make_town(town := tmp_path / "town")
    shuffle_panoramas(town / "features", tmp_path / "shuffled")
    routes, walks = town / "data/test.json", []
    for store in (town / "features", tmp_path / "shuffled"):
        waysay.train("town", town, run := tmp_path / f"{store.name}-run", features=store)
        walks.append(waysay.load(run).follow(routes, town, features=store))
    seeing, blind = (scores["TC"].value for scores in score_walks(walks, routes, town))
    assert seeing >= max(50, 2 * blind)
