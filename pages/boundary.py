from numviz.ui.page import header, show_figure

header(
    "The Softmax boundary",
    "Neighbouring numbers can differ in every token. What does a model write when it hesitates "
    "between them?",
)
show_figure("boundary")
show_figure("numbers")
