"""The VLN Transformer's instruction encoder: the mean of BERT's outputs over each sentence.

BERT reads the whole instruction at once, or in windows if it is longer than BERT's 512 positions.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay.arrays import groups_within
from waysay.models.layers import within
from waysay.models.navigators.bert_loading import bert_architecture
from waysay.progress import track
from waysay.tensors import device_of, predicting
from waysay.text.sentences import split_sentences

_PIECES_AT_ONCE = 2048
_remembered = ContextVar[dict[Hashable, dict[str, Tensor]]]("readings")


@contextmanager
def remembering() -> Iterator[None]:
    """Inside, a frozen BERT reads each text once, however many runs use it."""
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


class BertReader(nn.Module):
    def __init__(
        self, config: dict[str, Any], tokenizer: Tokenizer, frozen: bool, split: bool
    ) -> None:
        from transformers import BertModel

        super().__init__()
        self.tokenizer, self.frozen, self.split = tokenizer, frozen, split
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "[SEP]" in directions is just text.
        numbers = tokenizer.get_vocab()
        self._markers = {name: numbers[name] for name in ("[CLS]", "[SEP]", "[UNK]")}
        # Weights always come from elsewhere, and drawing 110 million random ones takes seconds.
        with torch.device("meta"):
            self.bert = BertModel(bert_architecture(config), add_pooling_layer=False)
        self.bert.to_empty(device="cpu").requires_grad_(not frozen)
        self.size: int = self.bert.config.hidden_size

    def prepare(self, texts: Sequence[str]) -> list[Tensor]:
        """For a frozen BERT, its output, so that it runs once for a text and not once an epoch."""
        distinct = sorted(set(texts))
        prepared = {text: self._pieces(text) for text in distinct}
        if self.frozen:
            known = _remembered.get({}).setdefault(self._identity(), {})
            new = [text for text in distinct if text not in known]
            groups = list(groups_within([len(prepared[text]) for text in new], 4 * _PIECES_AT_ONCE))
            with predicting(self):
                for rows in track(groups, "Reading with BERT"):
                    group = [new[row] for row in rows]
                    means = self._means([prepared[text].to(device_of(self)) for text in group])
                    known.update(zip(group, (mean.cpu() for mean in means), strict=True))
            prepared = known
        return [prepared[text] for text in texts]

    def _identity(self) -> Hashable:
        """A row of each weight is enough to tell two BERTs apart."""
        rows = (weight.flatten()[:64].tolist() for weight in self.bert.parameters())
        return self.split, *map(tuple, rows)

    def forward(self, texts: list[Tensor]) -> list[Tensor]:
        """(sentences, size) for each text."""
        return texts if self.frozen else self._means(texts)

    def _pieces(self, text: str) -> Tensor:
        """(pieces, 2): each word piece, and the number of its sentence."""
        sentences = split_sentences(text) if self.split else [text]
        encodings = (self.tokenizer.encode(each, add_special_tokens=False) for each in sentences)
        kept = [each.ids for each in encodings if each.ids] or [[self._markers["[UNK]"]]]
        return torch.tensor([(piece, number) for number, ids in enumerate(kept) for piece in ids])

    def _means(self, texts: list[Tensor]) -> list[Tensor]:
        room = self.bert.config.max_position_embeddings - 2
        windows = [window for text in texts for window in text[:, 0].split(room)]
        outputs: dict[int, Tensor] = {}
        for rows in groups_within([len(window) for window in windows], _PIECES_AT_ONCE):
            outputs.update(zip(rows, self._read([windows[row] for row in rows]), strict=True))
        pieces = torch.cat([outputs[row] for row in range(len(windows))])  # Equation 7
        means = []
        for text, vectors in zip(texts, pieces.split([len(text) for text in texts]), strict=True):
            members = nn.functional.one_hot(text[:, 1]).T.to(vectors.dtype)
            means.append(members @ vectors / members.sum(dim=1, keepdim=True))  # Equation 8
        return means

    def _read(self, windows: list[Tensor]) -> list[Tensor]:
        first, last = (windows[0].new_tensor([self._markers[name]]) for name in ("[CLS]", "[SEP]"))
        ids = pad_sequence([torch.cat([first, window, last]) for window in windows], True)
        lengths = ids.new_tensor([len(window) + 2 for window in windows])
        outputs = self.bert(
            input_ids=ids,
            attention_mask=within(lengths, ids.shape[1]),
            # Given outright, since `to_empty` leaves BERT's own buffers for these unset.
            token_type_ids=torch.zeros_like(ids),
            position_ids=torch.arange(ids.shape[1], device=ids.device)[None],
        ).last_hidden_state
        return [output[1 : len(w) + 1] for output, w in zip(outputs, windows, strict=True)]
