from numviz.ui.page import header, show_figure

header(
    "The No-Go theorem",
    "No loss that is summed over tokens can be both continuous and of a modest range.",
)
show_figure("nogo")
