from numviz.ui.page import header, show_figure

header(
    "Your own loss",
    "Type a formula, paste one from your code, or choose a loss such as MALL. A formula follows "
    "you to the other pages, and **Copy as Python** "
    "gives it as a plain torch function to train with.",
)
show_figure("report")
show_figure("best_guess")
