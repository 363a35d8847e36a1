from numviz.ui.page import header, show_figure

header(
    "MALL's landscape",
    "The Magnitude-Aware Log Loss scores a prediction *v* against a target *t* with two terms: "
    "T1 for precision, and T2 for the order of magnitude.",
)
show_figure("fig1")
show_figure("fig2")
