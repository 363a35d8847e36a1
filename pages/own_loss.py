from numviz.ui.page import show_figure

show_figure("report")
show_figure("best_guess")
