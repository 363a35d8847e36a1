from numviz.ui.page import header, show_figure

header(
    "Per-token against aggregated loss",
    "A model writes a number as several tokens, and is scored on each. Do those scores add up to "
    "a fair score for the number?",
)
show_figure("fig3")
show_figure("fig4")
show_figure("fig5")
show_figure("slots")
