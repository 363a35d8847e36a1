from numviz.ui.page import show_figure

show_figure("fig3")
show_figure("fig4")
show_figure("fig5")
show_figure("slots")
