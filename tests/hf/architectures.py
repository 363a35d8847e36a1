"""Tiny models of many architectures, with random weights."""

import transformers

VOCABULARY = 257
_SIZES = {
    16: "hidden_size d_model n_embd emb_dim dim embedding_size word_embed_proj_dim d_inner d_ff "
    "intermediate_size hidden_dim ffn_dim encoder_ffn_dim decoder_ffn_dim moe_intermediate_size "
    "shared_expert_intermediate_size",
    8: "head_dim d_kv d_head",
    4: "rotary_dim num_local_experts num_experts",
    2: "num_attention_heads num_key_value_heads n_head n_heads num_heads encoder_attention_heads "
    "decoder_attention_heads num_experts_per_tok",
    1: "num_hidden_layers n_layer n_layers num_layers num_decoder_layers encoder_layers "
    "decoder_layers bos_token_id eos_token_id decoder_start_token_id",
    0: "pad_token_id",
    64: "max_position_embeddings",
    VOCABULARY: "vocab_size",
}
_ROUTED = {"output_router_logits": True, "router_aux_loss_coef": 0.5}
_PLAIN = [
    *("GPT2LMHeadModel", "LlamaForCausalLM", "Qwen2ForCausalLM", "Gemma2ForCausalLM"),
    *("OPTForCausalLM", "BloomForCausalLM", "GPTNeoXForCausalLM", "PhiForCausalLM"),
    *("MambaForCausalLM", "BartForCausalLM", "XLMWithLMHeadModel", "XLNetLMHeadModel"),
    *("BertForMaskedLM", "RobertaForMaskedLM", "DistilBertForMaskedLM"),
    *("T5ForConditionalGeneration", "BartForConditionalGeneration"),
    *("M2M100ForConditionalGeneration", "BlenderbotForConditionalGeneration"),
]
MODELS = {name: {} for name in _PLAIN} | {
    "BertLMHeadModel": {"is_decoder": True},
    "MixtralForCausalLM": _ROUTED,
    "Qwen2MoeForCausalLM": _ROUTED,
    "OlmoeForCausalLM": _ROUTED,
    "NllbMoeForConditionalGeneration": {
        **_ROUTED,
        "encoder_sparse_step": 1,
        "decoder_sparse_step": 1,
    },
}


def tiny(name, **options):
    kind = getattr(transformers, name)
    known = kind.config_class().to_dict()
    sizes = {key: size for size, keys in _SIZES.items() for key in keys.split() if key in known}
    if name.startswith("T5"):
        sizes["decoder_start_token_id"] = 0
    transformers.set_seed(0)
    return kind(kind.config_class(**sizes | MODELS.get(name, {}) | options))
