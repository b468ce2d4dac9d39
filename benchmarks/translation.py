"""Time a translator's training and decoding, the second beside CTranslate2 on the same weights.

    python benchmarks/translation.py MULTI30K_CHECKOUT [MODEL]

It needs the `export` extra. Decoding is raw text to raw text, on the first 1,000 lines of val.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import ctranslate2
import numpy as np
import torch
from timing import command_gigabytes, command_seconds, matmul_gigaflops, seconds

import waysay
from waysay.cli.memory import reuse_freed_memory
from waysay.data.parallel import read_parallel
from waysay.files import write_lines
from waysay.jobs.translate.export import export_ctranslate2
from waysay.jobs.translate.task import TranslateTask
from waysay.recipes import load_recipe
from waysay.training.loop import Trainer


def time_training(data):
    recipe = load_recipe("translator")
    task = TranslateTask(recipe, data, None, None, None)
    trainer, batches = Trainer(task, recipe.train), task.batches(np.random.default_rng(0))[:10]
    taken = seconds(lambda: [trainer.step(rows, 0, 0) for rows in batches], 2)
    print(f"training: {task.targets[np.concatenate(batches)].sum() / taken:.0f} target tokens/s")


def time_decoding(translator, lines, folder):
    export_ctranslate2(translator, folder)
    tokenizer, threads = translator.codec.tokenizer, torch.get_num_threads()
    peers = [
        ctranslate2.Translator(str(folder), inter_threads=jobs, intra_threads=threads // jobs)
        for jobs in (1, threads)
    ]

    def theirs(peer, texts, beam, batch=64):
        pieces = [each.tokens for each in tokenizer.encode_batch(texts)]
        results = peer.translate_batch(pieces, beam_size=beam, max_batch_size=batch)
        return [tokenizer.decoder.decode(result.hypotheses[0]) for result in results]

    pairs = zip(translator.translate(lines, beam=1), theirs(peers[0], lines, 1), strict=True)
    print(f"same greedy output: {sum(a == b for a, b in pairs)} of {len(lines)}")
    ours = seconds(lambda: translator.translate(lines, beam=5), 2)
    best = min(
        seconds(lambda p=peer, b=batch: theirs(p, lines, 5, b), 1)
        for peer in peers
        for batch in (32, 128)
    )
    print(f"beam 5, {len(lines)} lines: {ours:.2f} s, CTranslate2 {best:.2f} s, {best / ours:.2f}x")
    ours = seconds(lambda: [translator.translate([line], beam=5) for line in lines[:20]]) * 50
    best = (
        min(seconds(lambda p=p: [theirs(p, [line], 5) for line in lines[:20]]) for p in peers) * 50
    )
    print(f"beam 5, one line: {ours:.0f} ms, CTranslate2 {best:.0f} ms, {best / ours:.2f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="en-de")
    given = parser.parse_args()
    reuse_freed_memory()
    logging.disable(logging.WARNING)
    print(f"{torch.get_num_threads()} threads multiply {matmul_gigaflops():.0f} GFLOP/s in float32")
    time_training(given.data)
    lines = read_parallel(given.data, "dev", "en", "de").sources[:1000]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        time_decoding(waysay.load(given.model, "cpu"), lines, scratch / "exported")
        write_lines(scratch / "one.en", lines[:1])
        start = command_seconds("translate", given.model, scratch / "one.en", repeats=2)
        print(f"waysay translate, one line: {start:.1f} s")
        run = ("--data", given.data, "--out", scratch / "run", "--set", "train.max_steps=10")
        print(f"waysay train translator: {command_gigabytes('train', 'translator', *run):.2f} GB")


if __name__ == "__main__":
    main()
