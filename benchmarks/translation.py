"""Time a translator's training and decoding, beside CTranslate2 and JoeyNMT on the same weights.

    python benchmarks/translation.py MULTI30K_CHECKOUT [MODEL]

It needs the `export` extra. JoeyNMT is timed if it can be imported. Decoding is raw text to raw
text, on the first 1,000 lines of val.
"""

import argparse
import logging
import tempfile
from importlib.util import find_spec
from pathlib import Path

import ctranslate2
import numpy as np
import torch
from timing import command_cost, gigaflops_in, matmul_gigaflops, seconds

import waysay
from waysay.cli.memory import reuse_freed_memory
from waysay.data.parallel import read_parallel
from waysay.jobs.translate.export import export_ctranslate2
from waysay.jobs.translate.task import TranslateTask
from waysay.recipes import load_recipe
from waysay.tensors import cores_divided
from waysay.training.loop import Trainer

BEAM, SINGLE_LINES = 5, 20


def time_training(data, translator, joey, peak):
    recipe = load_recipe("translator")
    task = TranslateTask(recipe, data, None, None, None)
    trainer, batches = Trainer(task, recipe.train), task.batches(np.random.default_rng(0))[:8]

    def rate(step, batches):
        taken = seconds(lambda: [*map(step, batches)], 2)
        return task.targets[np.concatenate(batches)].sum() / taken, taken

    ours, taken = rate(lambda rows: trainer.step(rows, 0, 0), batches)
    share = gigaflops_in(lambda: [trainer.step(rows, 0, 0) for rows in batches]) / taken / peak
    print(f"training: {ours:.0f} target tokens/s, {share:.0%} of the matrix rate")
    if joey:
        pairs, codec = read_parallel(data, "train", "en", "de"), translator.codec
        sides = codec.encode_sources(pairs.sources), codec.encode_targets(pairs.targets)
        mixed = np.array_split(np.random.default_rng(0).permutation(np.concatenate(batches)), 16)
        for name, given in (("shuffled, as is its default", mixed), ("of like length", batches)):
            theirs, _ = rate(lambda rows: joey.train(*([s[r] for r in rows] for s in sides)), given)
            print(f"  JoeyNMT, batches {name}: {theirs:.0f}, {ours / theirs:.1f}x")


def ctranslate2_settings(translator, folder):
    export_ctranslate2(translator, folder)
    tokenizer, threads = translator.codec.tokenizer, torch.get_num_threads()

    def setting(jobs, at_once):
        peer = ctranslate2.Translator(
            str(folder), inter_threads=jobs, intra_threads=threads // jobs
        )

        def translate(texts, beam=BEAM):
            pieces = [each.tokens for each in tokenizer.encode_batch(texts)]
            results = peer.translate_batch(pieces, beam_size=beam, max_batch_size=at_once)
            return [tokenizer.decoder.decode(result.hypotheses[0]) for result in results]

        return translate

    return [setting(jobs, at_once) for jobs in (1, threads) for at_once in (32, 128)]


def joey_settings(translator, joey):
    def setting(at_once):
        def translate(texts, beam=BEAM):
            found = joey.translate(translator.codec.encode_sources(texts), beam, at_once)
            return translator.codec.tokenizer.decode_batch(found)

        return translate

    return [setting(16), setting(64)]


def time_decoding(translator, lines, peers, peak):
    def together(translate):
        return seconds(lambda: translate(lines), 1)

    def alone(translate):
        return seconds(lambda: [translate([line]) for line in lines[:SINGLE_LINES]], 2)

    def ours(texts):
        return translator.translate(texts, beam=BEAM)

    taken, latency = min(together(ours), together(ours)), alone(ours)
    with cores_divided(torch.get_num_threads()):
        share = gigaflops_in(lambda: ours(lines)) / taken / peak
    print(f"beam {BEAM}, {len(lines)} lines: {taken:.2f} s, {share:.0%} of the matrix rate")
    print(f"beam {BEAM}, one line: {1000 * latency / SINGLE_LINES:.0f} ms")
    greedy = translator.translate(lines, beam=1)
    for name, settings in peers.items():
        many, one = min(map(together, settings)), min(map(alone, settings))
        same = sum(map(str.__eq__, greedy, settings[-1](lines, 1)))
        print(
            f"  {name}: {many:.2f} s, {many / taken:.2f}x; {1000 * one / SINGLE_LINES:.0f} ms, "
            f"{one / latency:.2f}x; the same greedy output on {same} lines"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="en-de")
    given = parser.parse_args()
    reuse_freed_memory()
    logging.disable(logging.WARNING)
    translator, peak, joey = waysay.load(given.model, "cpu"), matmul_gigaflops(), None
    print(f"{torch.get_num_threads()} threads multiply {peak:.0f} GFLOP/s in float32")
    if find_spec("joeynmt"):
        from joey import Joey

        joey = Joey(translator.models[0])
    time_training(given.data, translator, joey, peak)
    lines = read_parallel(given.data, "dev", "en", "de").sources[:1000]
    with tempfile.TemporaryDirectory() as folder:
        peers = {"CTranslate2": ctranslate2_settings(translator, Path(folder) / "exported")}
        peers |= {"JoeyNMT": joey_settings(translator, joey)} if joey else {}
        time_decoding(translator, lines, peers, peak)
        run = ("--data", given.data, "--out", Path(folder) / "run", "--set", "train.max_steps=10")
        print(f"waysay train translator: {command_cost('train', 'translator', *run)[1]:.2f} GB")


if __name__ == "__main__":
    main()
