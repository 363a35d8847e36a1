from numviz.ui.lesson import show_lesson

show_lesson()
