"""The numbers of leaderboard.csv, `compare_methods` and `load_results`, on runs with known results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fhgbench import InputError, Scores, compare_methods, load_results, summarise
from fhgbench.evaluation.subject_statistics import SubjectStatistics
from fhgbench.formats.predictions import write_predictions
from fhgbench.tasks.outcome import record_statistics
from tests.reports.factory import SUBJECTS, misclassify_labels, parse_tables

MIN_P_VALUE = 2 / 2048  # with 11 subjects


def test_a_chance_level_method_only_doubles_the_p_value_of_a_consistent_winner(run_factory):
    for name, error_count in (("winner", 0), ("second", 1), ("chance", 2)):
        run_factory.add_recognition_run(name, misclassify_labels(error_count))
    run_factory.render_page()
    table = pd.read_csv(run_factory.directory / "leaderboard.csv")
    assert ",".join(table.columns).startswith("test,method,metric,value,low,high,std,seed_count,p_value")
    assert_allclose(table["p_value"], [np.nan, 2 * MIN_P_VALUE, 2 * MIN_P_VALUE])
    assert (table["low"] < [1, 2 / 3, 1 / 3]).all()  # the stored intervals have no width
    pd.testing.assert_frame_equal(compare_methods(run_factory.directory), table)


def test_baseline_is_matched_by_the_words_of_its_name(run_factory):
    for index, name in enumerate(["a1 rocket", "a2 rocket k=1", "a3 hmm", "a4 hmm"]):
        run_factory.add_recognition_run(name, misclassify_labels(3 - index))
    table = compare_methods(run_factory.directory, baseline="rocket")
    assert table.loc[table["p_value"].isna(), "method"].tolist() == ["a1 rocket"]
    for baseline, message in (("hmm", "matches 2 methods"), ("rock", "Unknown baseline 'rock'")):
        with pytest.raises(InputError, match=message):
            compare_methods(run_factory.directory, baseline=baseline)


def test_an_ablation_is_a_separate_family(run_factory):
    run_factory.add_recognition_run("hmm", misclassify_labels(0))
    run_factory.add_recognition_run("hmm k=1", misclassify_labels(1), options={"k": 1})
    for index in range(9):
        run_factory.add_recognition_run(f"other{index}", misclassify_labels(2))
    page = run_factory.render_page()
    assert parse_tables(page, "leaderboard")[0][2][5] == "0.010*"
    assert parse_tables(page, "ablation")[0][2][4] == "0.001*"


def test_auc_is_tested_where_auc_is_ranked(run_factory):
    rows = pd.DataFrame({"clip": "c", "subject": np.repeat(SUBJECTS, 2), "fold": "0", "label": ["low", "high"] * 11})
    for name, high_scores in (("perfect", [0.1, 0.2]), ("inverted", [0.2, 0.1])):  # both have an accuracy of 50%
        values = np.tile(high_scores, 11)
        scores = Scores(rows.assign(target="t", start=0.0, end=1.0), ["low", "high"], np.c_[1 - values, values])
        write_predictions(run_factory.add_run(name, summarise(scores)).directory / "predictions.csv", scores)
    assert_allclose(compare_methods(run_factory.directory)[["value", "p_value"]], [[1, np.nan], [0, MIN_P_VALUE]])


def test_seeds_are_one_row_even_with_different_folds(run_factory):
    for seed in range(3):
        fields = {"folds": f"folds{seed}", "seed": seed, "extra_fields": {"data": "d"}}
        run_factory.add_recognition_run(f"lucky seed={seed}", misclassify_labels(seed + bool(seed)), **fields)
        run_factory.add_recognition_run("steady", misclassify_labels(1), options={"random_state": seed}, **fields)
    table = compare_methods(run_factory.directory)
    assert table[["test", "method", "seed_count"]].to_numpy().tolist() == [
        ["study, loso", "steady", 3],
        ["study, loso", "lucky", 3],
    ]
    assert_allclose(table[["value", "std"]], [[2 / 3, 0], [4 / 9, np.std([1, 1 / 3, 0], ddof=1)]])

    results = load_results(run_factory.directory)
    assert list(results)[:7] == ["run", "corpus", "method", "seed", "subject", "metric", "value"]
    assert len(results) == 6 * 11 and set(results["subject"]) == set(SUBJECTS)
    assert_allclose(results.groupby(["method", "seed"])["value"].mean()["lucky"], [1, 1 / 3, 0])


def test_an_edited_config_file_gives_another_row(run_factory):
    for depth in (1, 2):
        run, record = run_factory.make_record("forest", seed=depth + 5)
        record["config"]["classifier"] = {"depth": depth}
        run.write_result(record | {"folds": "a", "metrics": {"event_f1": 1 / depth}})
    assert list(compare_methods(run_factory.directory)["method"]) == [f"forest classifier.depth={n}" for n in (1, 2)]


def test_each_transfer_direction_is_a_separate_test(run_factory):
    for source in ("first", "second"):
        fields = {"corpus": f"{source} → third", "choices": {"dataset": source, "test_dataset": "third"}}
        run_factory.add_recognition_run("hmm", misclassify_labels(1), corpus=source, extra_fields=fields)
    run_factory.add_recognition_run("hmm", misclassify_labels(0), corpus="third")
    assert list(compare_methods(run_factory.directory)["test"]) == ["first → third", "second → third", "third, loso"]


def test_runs_without_counts_approximate_the_exact_statistics(run_factory):
    rng = np.random.default_rng(0)
    point_counts = rng.integers(800, 1200, 11)
    for name, level, has_counts in (("a", 0.7, True), ("b", 0.64, False)):
        statistics = SubjectStatistics.from_ratio(SUBJECTS, point_counts * rng.normal(level, 0.08, 11), point_counts)
        for corpus in ("exact", "mixed"):
            fields = record_statistics({"aucdc": statistics})
            if corpus == "mixed" and not has_counts:
                del fields["subject_statistics"]
            run_factory.add_run(name, {"aucdc": statistics.compute_estimate()}, corpus, fields, corpus=corpus)
    exact, mixed = np.split(compare_methods(run_factory.directory)[["low", "high", "p_value"]].to_numpy(), 2)
    assert_allclose(mixed, exact, atol=0.02)
    assert run_factory.render_page().count("are approximate") == 1


def test_experiment_filters_only_when_it_is_given(inline, run_factory):
    run_factory.add_recognition_run("draft", misclassify_labels(0))
    run_factory.add_recognition_run("final", misclassify_labels(1), options={"experiment": "paper"})
    for arguments, expected in (((), ["draft", "final"]), (("experiment=paper", "baseline=final"), ["final"])):
        inline("task=report", *arguments)
        assert list(pd.read_csv(run_factory.directory / "leaderboard.csv")["method"]) == expected
    assert "Did you mean 'paper'" in inline("task=report", "experiment=papre", status=1).stderr


def test_spotting_seeds_are_one_row_although_they_join_clips_in_different_orders(inline, cli):
    corpus = ["dataset.n_subjects=4", "dataset.repetitions=1", "protocol=subject_kfold", "protocol.n_folds=2"]
    inline("-m", "task=spot", *corpus, "spotter.n_networks=1", "spotter.n_steps=2", "spotter.width=4", "seed=0,1")
    assert len({result["folds"] for result in cli.load_results()}) == 2
    assert list(compare_methods(cli.runs_directory)["seed_count"]) == [2]


def test_predictions_saved_by_a_spreadsheet_are_read_and_edited_ones_are_reported(run_factory, caplog):
    path = run_factory.add_recognition_run("hmm", misclassify_labels(1)).directory / "predictions.csv"
    expected = compare_methods(run_factory.directory)
    path.write_text(path.read_text().replace(",", ";") + ";;;;\n", "utf-8-sig")
    pd.testing.assert_frame_equal(compare_methods(run_factory.directory), expected)
    assert not caplog.text
    path.write_text(path.read_text("utf-8").replace("NA;NA", "NA;x"), "utf-8")
    assert_allclose(compare_methods(run_factory.directory)["value"], 2 / 3)
    assert "edited" in caplog.text
