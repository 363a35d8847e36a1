from numviz.ui.page import show_figure

show_figure("table1", chart_words="T1 T2 NST")
