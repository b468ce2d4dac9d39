"""Steps a second of the Gymnasium environment, beside `SyncVectorEnv` over the single one.

    python benchmarks/environment.py ROUTES GRAPH [--landmarks FILE] [--features STORE]

Agents take random actions, mostly forward, and never stop. The time is the process's own, and
includes resets and working out each view for the first time.
"""

import argparse
import time
from functools import partial

import numpy as np
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import Autoreset

from waysay.cli.output import print_table
from waysay.data.cities import read_city
from waysay.data.routes import read_routes
from waysay.env import StreetEnv, StreetVectorEnv


def steps_a_second(env, agents, seconds):
    actions = np.random.default_rng(0).choice(3, (110, *agents), p=[0.9, 0.05, 0.05])
    env.reset(seed=0)
    steps, began = 0, time.process_time()
    while (spent := time.process_time() - began) < seconds:
        for action in actions:
            env.step(action)
        steps += actions.size
    return steps / spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes")
    parser.add_argument("graph")
    parser.add_argument("--landmarks")
    parser.add_argument("--features")
    parser.add_argument("--agents", type=int, nargs="+", default=[64, 1024])
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()

    routes, city = read_routes(options.routes), read_city(options.graph, options.landmarks)
    sights = ["junctions", *["map"] * bool(city.places), *["panoramas"] * bool(options.features)]
    rows, few = [["sight", "environment", "agents", "steps a second"]], options.agents[0]
    for sight in sights:
        given = {"routes": routes, "graph": city, "features": options.features, "sight": sight}
        single = partial(StreetEnv, **given)
        runs = [("StreetEnv", Autoreset(single()), ())]
        runs += [("SyncVectorEnv", SyncVectorEnv([single] * few), (few,))]
        runs += [
            ("StreetVectorEnv", StreetVectorEnv(**given, num_envs=agents), (agents,))
            for agents in options.agents
        ]
        for name, env, agents in runs:
            speed = steps_a_second(env, agents, options.seconds)
            rows.append([sight, name, str(max(agents, default=1)), f"{speed:,.0f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
