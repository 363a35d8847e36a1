from numviz.ui.page import header, show_figure

header("Gradient explorer", "An optimiser never sees a loss's value, only its slope.")
show_figure("explorer")
