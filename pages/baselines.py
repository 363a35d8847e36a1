from numviz.ui.page import header, show_figure

header(
    "MALL against the baselines",
    "MALL has two rivals here. NTL is the absolute error, and MSLE is the squared error of "
    "log(1 + v). Each has a blind spot.",
)
show_figure("fig6")
show_figure("fig7")
show_figure("fig8")
show_figure("fig9")
