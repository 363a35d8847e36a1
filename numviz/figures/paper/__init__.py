"""The figures and the table of "Number Value Loss in LLMs and N-adic Tokenization"."""
