"""One folder for each question, with its maths and its figures."""
