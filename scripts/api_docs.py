"""Write docs/api.md from the docstrings: `python -m scripts.api_docs`."""

import re
from pathlib import Path

import griffe
from griffe2md import ConfigDict, render_object_docs

ROOT = Path(__file__).parents[1]
# The promised names of each module. A promised method is named after its class.
PUBLIC = {
    "numviz": """mall mall_terms ntl mse msle huber log_ratio asinh register_loss Constant
        best_guess read_number find_numbers get_tokenizer show InputError loss_landscape
        open_landscape PathRecorder Landscape Landscape.weights_at Landscape.chart
        Landscape.save compare_losses LossComparison prepare_table judge_losses""",
    "numviz.losses": "get_loss",
    "numviz.losses.triangle": "triangle_loss violations project repair",
    "numviz.hf": """number_loss number_coverage NumberLossTrainer NumberLossSeq2SeqTrainer
        NumberLossSFTTrainer add_nst NSTTextTokenizer token_values number_vocabulary
        PathCallback number_steps number_distribution NumberDistribution
        NumberDistribution.quantile NumberDistribution.best_guess NumberDistribution.expected_loss
        NumberDistribution.chart""",
    "numviz.nn": """CrossEntropyWithNumberLoss NumberLoss DeferredNumberLoss NumberVocabulary
        suggest_weight TriangleLoss repair_embedding ordered_ids""",
    "numviz.lab": """load_corpus Recipe decoder_for train evaluate score compare save_run
        load_run""",
    "numviz.analysis.aggregation": "compare aggregated_loss per_token_loss",
    "numviz.analysis.audit": "audit_text",
    "numviz.analysis.boundary": "softmax_boundary",
    "numviz.analysis.claims": "check_claims",
    "numviz.analysis.descent": "descend Run",
    "numviz.analysis.embeddings": "EmbeddingStudy model_figure",
    "numviz.analysis.nogo": "jumps token_function",
    "numviz.analysis.report_card": "report_card report_answers",
    "numviz.analysis.scoring": "score_file summary",
    "numviz.analysis.tuner": "tune magnitude_share",
    "numviz.figures": "get_figure",
    "numviz.figures.figure": "Figure Figure.chart",
    "numviz.figures.chart": "Chart Chart.reworded Chart.to_frame Chart.to_plotly",
    "numviz.figures.grids": "log_grid signed_grid",
    "numviz.render.data": "to_csv",
    "numviz.render.image": "to_image",
    "numviz.live.standalone": "to_html",
}
HEAD = """# Python reference

These names keep working from one release to the next, and [the changelog](../CHANGELOG.md) has the
upgrade step for any that changes. Bad input raises `numviz.InputError`, a `ValueError` whose
message names the cause. This page is written from the docstrings by `python -m scripts.api_docs`.
"""
STYLE = ConfigDict(
    heading_level=3,
    summary=False,
    filters=["!.*"],  # Only the members that PUBLIC names.
    show_bases=False,
    merge_init_into_class=True,
    show_root_full_path=True,
    docstring_section_style="list",
)


def public_objects() -> dict[str, list[griffe.Object]]:
    package = griffe.load(
        "numviz", search_paths=[ROOT], docstring_parser="google", allow_inspection=False
    )
    found = package.modules_collection
    return {
        module: [found[f"{module}.{n}"] for n in names.split()] for module, names in PUBLIC.items()
    }


def reference() -> str:
    parts = [HEAD]
    for module, objects in public_objects().items():
        parts.append(f"## {module}\n")
        parts += [render_object_docs(each, STYLE, format_md=True) for each in objects]
    # Types link to anchors that this page does not have.
    return re.sub(r"\[([^\]]*)\]\(#[^)]*\)", r"\1", "\n".join(parts))


if __name__ == "__main__":
    (ROOT / "docs" / "api.md").write_text(reference(), "utf-8", newline="\n")
