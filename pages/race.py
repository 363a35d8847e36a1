from numviz.ui.page import header, show_figure

header("Descent race", "One number, one optimiser, and a different loss in each lane.")
show_figure("race")
