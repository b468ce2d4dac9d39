"""A Transformer translator in CTranslate2's format."""

from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from waysay.errors import WaysayError, missing_extra
from waysay.files import new_folder, write_lines
from waysay.jobs.translate.translator import Translator
from waysay.models.translators.transformer import Transformer
from waysay.text.words import END, MARKERS, START, UNKNOWN


def export_ctranslate2(translator: Translator, folder: Path) -> None:
    """Write the model and its `tokenizer.json`. It translates as ours does without a picture."""
    try:
        from ctranslate2 import specs
    except ImportError:
        raise missing_extra("Exporting", "export") from None
    (model,), tokenizer = translator.models, translator.codec.tokenizer
    if not isinstance(model, Transformer):
        raise WaysayError("Only a Transformer translator can be exported.")

    depths = (model.settings.encoder_layers, model.settings.decoder_layers)
    spec = specs.TransformerSpec.from_config(depths, model.settings.heads, pre_norm=True)
    pieces = model.pieces.weight.numpy(force=True)
    spec.encoder.embeddings[0].weight = pieces
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = pieces[: model.sizes.target]
    # Our search never writes a marker other than the end.
    spec.decoder.projection.bias = np.zeros(model.sizes.target, dtype=np.float32)
    spec.decoder.projection.bias[[n for n in range(len(MARKERS)) if n != END]] = -1e4
    halves = (
        (spec.encoder, model.encoder, model.encoder_norm),
        (spec.decoder, model.decoder, model.decoder_norm),
    )
    for half, blocks, norm in halves:
        half.position_encodings.encodings = model.positions.numpy(force=True)
        _copy(half.layer_norm, norm)
        for layer, block in zip(half.layer, blocks, strict=True):
            _copy_block(layer, block)

    names = [tokenizer.id_to_token(number) for number in range(model.sizes.source)]
    spec.register_source_vocabulary(names)
    spec.register_target_vocabulary(names[: model.sizes.target])
    spec.config.unk_token, spec.config.eos_token = MARKERS[UNKNOWN], MARKERS[END]
    spec.config.bos_token = spec.config.decoder_start_token = MARKERS[START]
    spec.config.add_source_eos, spec.config.layer_norm_epsilon = True, model.encoder_norm.eps
    spec.validate()
    spec.optimize()
    with new_folder(folder) as scratch:
        spec.save(str(scratch))
        write_lines(scratch / "tokenizer.json", [tokenizer.to_str()])


def _copy_block(layer: Any, block: Any) -> None:
    pairs = [
        (layer.self_attention.layer_norm, block.attention_norm),
        *zip(layer.self_attention.linear, (block.projections, block.output), strict=True),
        (layer.ffn.layer_norm, block.feed_forward_norm),
        (layer.ffn.linear_0, block.widen),
        (layer.ffn.linear_1, block.narrow),
    ]
    if hasattr(block, "source_norm"):
        linears = (block.source_query, block.source_keys_values, block.source_output)
        pairs += [(layer.attention.layer_norm, block.source_norm)]
        pairs += zip(layer.attention.linear, linears, strict=True)
    for spec, module in pairs:
        _copy(spec, module)


def _copy(spec: Any, module: nn.Linear | nn.LayerNorm) -> None:
    weight, bias = module.weight.numpy(force=True), module.bias.numpy(force=True)
    if isinstance(module, nn.LayerNorm):
        spec.gamma, spec.beta = weight, bias
    else:
        spec.weight, spec.bias = weight, bias
