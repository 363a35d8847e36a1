from numviz.ui.page import header, show_figure

header(
    "MALL's landscape",
    "MALL scores a prediction *v* against a target *t* with two terms: "
    "the precision term T1, and the magnitude term T2, which counts decades.",
)
show_figure("fig1")
show_figure("fig2")
