from numviz.ui.page import show_figure

show_figure("line")
show_figure("mantissa")
