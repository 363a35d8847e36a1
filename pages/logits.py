from numviz.ui.page import header, show_figure

header("Logit view", "A language model has no number to move, only a logit for each token.")
show_figure("logits")
