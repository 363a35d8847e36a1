from numviz.ui.page import header
from numviz.ui.playground import show_own_playground

header(
    "Which loss suits your table?",
    "Bring your rows, and a small network learns them once under each loss.",
)
show_own_playground()
