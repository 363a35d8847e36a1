from numviz.ui.page import show_figure

show_figure("race")
