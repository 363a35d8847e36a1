from numviz.ui.page import show_figure

show_figure("fig6")
show_figure("fig7")
show_figure("fig8")
show_figure("fig9")
