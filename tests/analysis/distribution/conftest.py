import pytest

pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def letters():
    """One token for each character."""
    from tests.analysis.distribution.toys import byte_tokenizer

    return byte_tokenizer("x0123456789,.-$ milon")


@pytest.fixture
def scripted(letters):
    """The distribution of a model that writes these texts with these probabilities."""
    from numviz.hf import number_distribution
    from tests.analysis.distribution.toys import Scripted

    def ask(chances, **options):
        return number_distribution(Scripted(letters, chances), letters, "x", **options)

    return ask
