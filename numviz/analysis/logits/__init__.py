"""What does each loss do to the logits of a number's tokens?"""
