"""distilgpt2's loss landscape on sentences with numbers: python examples/landscape.py OUT.png"""

import sys

from transformers import AutoModelForCausalLM, AutoTokenizer

import numviz

TEXTS = [
    "The Second World War ended in 1945, after 6 years.",
    "Mount Everest is 8,849 metres high.",
    "A year has 365 days, and a day has 24 hours.",
    "The company earned $2.5 million in 2019.",
]

model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2", pad_token="<|endoftext|>")
batch = tokenizer(TEXTS, padding=True, return_tensors="pt")
batch["labels"] = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)
losses = {
    "Cross-entropy": "cross-entropy",
    "MALL on its numbers": numviz.nn.NumberLoss(numviz.hf.number_vocabulary(tokenizer)),
}
surface = numviz.loss_landscape(model, batch, losses, size=21, span=0.5)
surface.save(sys.argv[1])
