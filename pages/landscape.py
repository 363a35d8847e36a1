from numviz.ui.page import show_figure

show_figure("fig1")
show_figure("fig2")
