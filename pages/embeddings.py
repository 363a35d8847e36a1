from numviz.ui.embeddings import show_real_embeddings
from numviz.ui.page import header

header(
    "Repair a model's number embeddings",
    "See how well a model keeps its numbers in order, and what pulling them into line costs.",
)
show_real_embeddings()
