"""`waysay features`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

app = Typer()


@app.command()
def features(
    images: Annotated[
        Path,
        Argument(help="A folder of pictures or of <panoid>.npy files, or StreetLearn's database."),
    ],
    out: Annotated[Path, Option(metavar="STORE", help="The folder to make.")],
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For panoramas, resnet18 or colours. For photographs, resnet50, vgg16-fc7 or "
            "dinov2-small.  [default: resnet18 if the first picture is 2:1, else resnet50]",
        ),
    ] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    yaw_convention: Annotated[
        Literal["centre", "first-view"] | None,
        Option(
            help="Where .npy files show the yaw.  "
            "[default: centre with one channel, first-view with 128]"
        ),
    ] = None,
) -> None:
    """Turn panoramas or photographs into a feature store.

    If it is stopped, the same command goes on where it left off.
    """
    from waysay.vision.extraction import extract_features

    extract_features(images, out, encoder=encoder, device=device, yaw_convention=yaw_convention)
