from playwright.sync_api import expect

from tests.support import LiveFigure


def upload(page, contents):
    chosen = {"name": "corpus.txt", "mimeType": "text/plain", "buffer": contents}
    page.locator("input[type=file]").set_input_files(chosen)


def test_a_pasted_text_and_a_large_upload_are_audited(open_page):
    page = open_page("your_text?audit.schemes=nst3,nst1")
    assert LiveFigure(page, "example").readouts()["Numbers"] == "17"
    page.get_by_text("Or paste a text").click()
    page.get_by_label("Paste up to").fill("From 0 to -12, and then to $1.2 million.")
    page.get_by_role("button", name="Audit this text").click()
    chart = LiveFigure(page, "corpus")
    assert chart.readouts() == {"Numbers": "3", "Negative": "1", "Zero, in no decade": "1"}
    assert "nst1,6,1,7" in chart.download("CSV").decode()

    upload(page, "The café sold 1,250 cups.\r\n".encode("utf-16") * 4000)
    expect(chart.root).to_contain_text("4,000")
    page.reload()
    assert LiveFigure(page, "corpus").readouts()["Numbers"] == "4,000"
    upload(page, b"%PDF-1.7" * 10_000)
    expect(page.get_by_text("The file is a PDF")).to_be_visible()
