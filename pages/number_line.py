from numviz.ui.page import header, show_figure

header(
    "Number line",
    "*Estimating Numbers without Regression* cuts the number line into bins and gives each bin one "
    "token. See what that costs before any model is trained.",
)
show_figure("line")
show_figure("mantissa")
