"""SPICE (Anderson et al. 2016), by its authors' Java scorer where the user has all of it."""

import json
import shutil
import subprocess
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from waysay.errors import WaysayError, how_to_install
from waysay.metrics.corpus import Tokens
from waysay.metrics.measure import Measure, mean_of

_JAR = "spice-1.0.jar"
_PARSER_JARS = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")


def installed_folder() -> Path:
    return Path(import_module("pycocoevalcap.spice").__path__[0])


def why_unavailable() -> str | None:
    if not find_spec("pycocoevalcap"):
        return f"its scorer is not installed. {how_to_install('meteor')}"
    if not all((installed_folder() / "lib" / jar).is_file() for jar in _PARSER_JARS):
        return (
            "its scorer needs CoreNLP 3.6. To download that, run: "
            "python -m pycocoevalcap.spice.get_stanford_models"
        )
    return None if shutil.which("java") else "its scorer needs Java 8, and there is no `java`."


def spice(files: list[Tokens], protocol: str) -> Measure:
    """From the hypotheses' words and then each set of references'."""
    examples = [
        {"image_id": row, "test": " ".join(own), "refs": list(map(" ".join, references))}
        for row, (own, *references) in enumerate(zip(*files, strict=True))
    ]
    # pycocoevalcap's wrapper would download unasked, write beside itself and print to stdout.
    with TemporaryDirectory() as scratch:
        given, answer = Path(scratch, "in.json"), Path(scratch, "out.json")
        given.write_text(json.dumps(examples), encoding="ascii")
        command = ["java", "-Xmx8G", "-jar", _JAR, str(given), "-out", str(answer), "-silent"]
        run = subprocess.run(command, cwd=installed_folder(), capture_output=True, check=False)
        if run.returncode or not answer.is_file():
            raise WaysayError(
                f"SPICE's scorer failed: {run.stderr.decode(errors='replace').strip()[-300:]}\n"
                "It was written for Java 8. To go without it, name the other metrics with -m."
            )
        scored = json.loads(answer.read_bytes())
    by_row = {int(each["image_id"]): each["scores"]["All"]["f"] for each in scored}
    values = np.array([by_row[row] for row in range(len(examples))], dtype=float)
    signature = f"{protocol}|scorer:spice-1.0|refs:{len(files) - 1}"
    return mean_of("SPICE", signature, 100 * np.nan_to_num(values), 1.0 * ~np.isnan(values))
