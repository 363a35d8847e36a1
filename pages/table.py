from numviz.ui.page import header, show_figure

header("The losses side by side", "Nine errors from the paper, and any that you add.")
show_figure("table1", chart_words="T1 T2 NST")
