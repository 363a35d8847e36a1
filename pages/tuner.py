from numviz.ui.page import header, show_figure

header(
    "Tune MALL to your data",
    "Give your data's range, and how much of MALL should go to the right magnitude rather than "
    "the right digits. **Copy as Python** gives the code for the chosen values.",
)
show_figure("tuner")
