"""The VLN Transformer's instruction encoder: the mean of BERT's outputs over each sentence.

BERT reads the whole instruction at once, or in windows if it is longer than BERT's 512 positions.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from waysay.arrays import groups_within
from waysay.errors import WaysayError, examples
from waysay.models.layers import within
from waysay.progress import track
from waysay.tensors import device_of, predicting
from waysay.text.sentences import split_sentences

_FILES = [
    *("config.json", "model.safetensors*", "model-*.safetensors", "vocab.txt", "tokenizer.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
]
_ARCHITECTURE_KEYS = (
    *("vocab_size", "max_position_embeddings", "type_vocab_size", "pad_token_id", "is_decoder"),
    *("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size", "hidden_act"),
    *("hidden_dropout_prob", "attention_probs_dropout_prob", "layer_norm_eps"),
)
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


def pretrained_bert(name: str) -> tuple[dict[str, Any], Tokenizer, dict[str, Tensor]]:
    """The configuration, tokeniser and weights of a BERT on the model hub or in a folder."""
    from huggingface_hub import snapshot_download
    from transformers import AutoConfig, BertModel, BertTokenizer

    try:
        # Given a name, transformers needs the hub for a cached tokeniser too, and asks it to open a
        # pull request on a repository that has no safetensors.
        folder = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=_FILES)
        with _quiet():
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False).to_diff_dict()
            if (kind := config["model_type"]) != "bert":
                raise WaysayError(f"'model.bert' is '{name}', which is a {kind}, not a BERT.")
            loaded: Any = BertModel.from_pretrained(
                folder,
                config=_architecture(config),
                add_pooling_layer=False,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
            tokenizer = BertTokenizer.from_pretrained(folder).backend_tokenizer
    except WaysayError:
        raise
    except Exception as error:  # The HTTP client, safetensors and tokenizers share no narrower one.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise WaysayError(
            f"BERT '{name}' could not be loaded. Without a network, copy its files to a folder and "
            f"add --set model.bert=FOLDER. The cause: {cause}"
        ) from None
    bert, report = loaded
    if fault := _fault(bert.config.vocab_size, config, tokenizer, report):
        raise WaysayError(f"BERT '{name}' {fault}. Give a whole, plain BERT as 'model.bert'.")
    return config, tokenizer, bert.state_dict()


def _fault(
    embeddings: int, config: dict[str, Any], tokenizer: Tokenizer, report: dict[str, Any]
) -> str | None:
    """transformers lets each of these pass, with random weights or only unknown words."""
    if unread := sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]):
        return f"lacks weights that fit its config.json: {examples(unread)}"
    if (pieces := tokenizer.get_vocab_size()) <= len(tokenizer.get_added_tokens_decoder()):
        return "has no vocabulary, which is in vocab.txt or tokenizer.json"
    if pieces > embeddings:
        return f"has {pieces} word pieces, and embeddings for {embeddings}"
    if config.get("position_embedding_type", "absolute") != "absolute":
        return "has relative positions, which transformers ignores"
    return None


def _architecture(config: dict[str, Any]) -> Any:
    """Without the other keys, since some name code for transformers to download and run."""
    from transformers import BertConfig

    return BertConfig(**{key: config[key] for key in _ARCHITECTURE_KEYS if key in config})


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the report that BERT's heads go unused."""
    from transformers import logging

    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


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
            self.bert = BertModel(_architecture(config), add_pooling_layer=False)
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
