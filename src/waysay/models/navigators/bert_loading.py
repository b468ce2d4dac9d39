"""A pretrained BERT from the model hub or a folder, refused unless it is whole."""

from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from torch import Tensor

from waysay.errors import WaysayError, cause_of, examples
from waysay.models.layers import MAX_LAYERS
from waysay.quiet import quiet_transformers

_FILES = [
    *("config.json", "model.safetensors*", "model-*.safetensors", "vocab.txt", "tokenizer.json"),
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
]
_ARCHITECTURE_KEYS = (
    *("vocab_size", "max_position_embeddings", "type_vocab_size", "pad_token_id", "is_decoder"),
    *("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size", "hidden_act"),
    *("hidden_dropout_prob", "attention_probs_dropout_prob", "layer_norm_eps"),
)


def pretrained_bert(name: str) -> tuple[dict[str, Any], Tokenizer, dict[str, Tensor]]:
    """The configuration, tokeniser and weights of a BERT on the model hub or in a folder."""
    from huggingface_hub import snapshot_download
    from transformers import AutoConfig, BertModel, BertTokenizer

    try:
        # Given a name, transformers needs the hub for a cached tokeniser too, and asks it to open a
        # pull request on a repository that has no safetensors.
        folder = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=_FILES)
        with quiet_transformers():
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False).to_diff_dict()
            if (kind := config["model_type"]) != "bert":
                raise WaysayError(f"'model.bert' is '{name}', which is a {kind}, not a BERT.")
            loaded: Any = BertModel.from_pretrained(
                folder,
                config=bert_architecture(config),
                add_pooling_layer=False,
                use_safetensors=True,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
            tokenizer = BertTokenizer.from_pretrained(folder).backend_tokenizer
    except WaysayError:
        raise
    except Exception as error:  # The HTTP client, safetensors and tokenizers share no narrower one.
        raise WaysayError(
            f"BERT '{name}' could not be loaded. Without a network, copy its files to a folder and "
            f"add --set model.bert=FOLDER. The cause: {cause_of(error)}"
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


def bert_architecture(config: dict[str, Any]) -> Any:
    """Without the other keys, since some name code for transformers to download and run."""
    from transformers import BertConfig

    if config.get("num_hidden_layers", 0) > MAX_LAYERS:
        raise WaysayError(f"A BERT may have at most {MAX_LAYERS} layers.")
    return BertConfig(**{key: config[key] for key in _ARCHITECTURE_KEYS if key in config})
