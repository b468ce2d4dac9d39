"""JoeyNMT as a peer: its own model, loss and search, at our sizes and with our weights."""

from types import SimpleNamespace

import torch
from joeynmt.batch import Batch
from joeynmt.model import build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary

from waysay.jobs.generating import padded
from waysay.text.words import END, PAD, START, UNKNOWN

_SPECIALS = {"unk": UNKNOWN, "pad": PAD, "bos": START, "eos": END}


class Joey:
    def __init__(self, ours):
        settings, sizes = ours.settings, ours.sizes
        side = {
            "type": "transformer",
            "hidden_size": settings.width,
            "ff_size": settings.feed_forward,
            "num_heads": settings.heads,
            "dropout": settings.dropout,
            "layer_norm": "pre",
            "embeddings": {"embedding_dim": settings.width, "scale": True},
        }
        layout = {
            "encoder": side | {"num_layers": settings.encoder_layers},
            "decoder": side | {"num_layers": settings.decoder_layers},
            "tied_softmax": True,
            "initializer": "xavier_uniform",
            "embed_initializer": "xavier_uniform",
        }
        self.model = build_model(layout, _vocabulary(sizes.source), _vocabulary(sizes.target))
        self.model.loss_function = "crossentropy", settings.label_smoothing
        self._copy(ours)
        self._adam = torch.optim.Adam(self.model.parameters(), lr=0.0)

    def train(self, sources, targets):
        batch = _batch(sources, padded([[START, *each, END] for each in targets]))
        self.model.train()(return_type="loss", **vars(batch))[0].backward()
        self._adam.step()
        self._adam.zero_grad()

    def translate(self, sources, beam, at_once):
        """In batches of like length, which is quicker than its own way, the file's order."""
        order, found = sorted(range(len(sources)), key=lambda row: len(sources[row])), {}
        for first in range(0, len(order), at_once):
            rows = order[first : first + at_once]
            batch = _batch([sources[row] for row in rows], None)
            outputs = search(self.model.eval(), batch, 2 * batch.src.shape[1] + 10, beam, 1.0)[0]
            for row, tokens in zip(rows, outputs.tolist(), strict=True):
                found[row] = tokens[: [*tokens, END].index(END)]
        return [found[row] for row in range(len(sources))]

    @torch.no_grad()
    def _copy(self, ours):
        theirs = self.model
        theirs.src_embed.lut.weight.copy_(ours.pieces.weight)
        theirs.trg_embed.lut.weight.copy_(ours.pieces.weight[: ours.sizes.target])
        for stack, blocks, norm in (
            (theirs.encoder, ours.encoder, ours.encoder_norm),
            (theirs.decoder, ours.decoder, ours.decoder_norm),
        ):
            stack.pe.pe = ours.positions[None]
            _fill(norm, stack.layer_norm)
            for layer, block in zip(stack.layers, blocks, strict=True):
                _copy_block(block, layer, stack is theirs.decoder)


def _copy_block(block, layer, is_decoder):
    own = layer.trg_trg_att if is_decoder else layer.src_src_att
    _fill(block.attention_norm, layer.x_layer_norm if is_decoder else layer.layer_norm)
    _fill(block.projections, own.q_layer, own.k_layer, own.v_layer)
    _fill(block.output, own.output_layer)
    _fill(block.feed_forward_norm, layer.feed_forward.layer_norm)
    _fill(block.widen, layer.feed_forward.pwff_layer[0])
    _fill(block.narrow, layer.feed_forward.pwff_layer[3])
    if is_decoder:
        _fill(block.source_norm, layer.dec_layer_norm)
        _fill(block.source_query, layer.src_trg_att.q_layer)
        _fill(block.source_keys_values, layer.src_trg_att.k_layer, layer.src_trg_att.v_layer)
        _fill(block.source_output, layer.src_trg_att.output_layer)


def _fill(ours, *parts):
    for name, whole in ours.named_parameters():
        for part, values in zip(parts, whole.chunk(len(parts)), strict=True):
            getattr(part, name).copy_(values)


def _vocabulary(size):
    fields = {f"{name}_token": name for name in _SPECIALS}
    fields |= {f"{name}_id": number for number, name in enumerate(_SPECIALS)}
    symbols = SimpleNamespace(**fields, lang_tags=[], sep_token=None)
    vocabulary = Vocabulary([*map(str, range(size - len(_SPECIALS)))], symbols)
    for name, number in _SPECIALS.items():
        setattr(vocabulary, f"{name}_index", number)
    return vocabulary


def _batch(sources, targets):
    tokens, rows = padded([[*each, END] for each in sources]), torch.arange(len(sources))
    lengths, device = (tokens != PAD).sum(dim=1), torch.device("cpu")
    return Batch(tokens, lengths, None, targets, None, rows, device, PAD, END, targets is not None)
