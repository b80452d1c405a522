import csv
import json
import shutil
import subprocess

import pytest

import trackwatch
from tests.support.benchmarks import add_sequence, text_of, trackeval_command
from tests.support.commands import run_command
from tests.support.pairs import equal_trackers
from trackwatch.demo.tracker import GOOD, HASTY

SPLIT, SEQUENCES = "MOT17-train", ["hall", "gate"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("benchmark")
    for seed, name in enumerate(SEQUENCES):
        good, hasty = equal_trackers(seed, seconds=8, versions=(GOOD, HASTY))
        # A distractor with a track on it, which only MOT17's rules excuse
        labels = text_of(good.labels) + "1,900,2000,0,50,50,0,8,1\n"
        extra = "1,900,2000,0,50,50,1,1,1\n"
        tracks = {"good": text_of(good.tracks) + extra, "hasty": text_of(hasty.tracks)}
        add_sequence(root, SPLIT, name, labels, tracks, len(good.labels) + 5, good.fps)
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "benchmark")


def evaluate(root, *options, labels="gt", tracks="trackers"):
    done = run_command("evaluate", root / labels, root / tracks, "--json", *options)
    return done, {each["name"]: each for each in json.loads(done.out or "{}").get("trackers", [])}


def test_every_sequence_and_the_combined_result_equal_trackevals_own_run(root):
    command = trackeval_command(root, "MOT17", root / "theirs.json")
    subprocess.run(command, check=True, capture_output=True)
    theirs = json.loads((root / "theirs.json").read_text())
    done, ours = evaluate(root)
    assert (done.status, done.err, list(ours)) == (0, "", ["good", "hasty"])
    for name, tracker in ours.items():
        assert [each["name"] for each in tracker["sequences"]] == SEQUENCES
        for each in *tracker["sequences"], tracker["combined"]:
            expected = theirs[name][each.get("name", "COMBINED_SEQ")]
            shared = set(expected) & set(each["labelled"])
            assert len(shared) == 40
            for field in shared:
                assert each["labelled"][field] == pytest.approx(expected[field], rel=0, abs=1e-9)


def test_given_rules_replace_the_benchmarks_own(root):
    own, plain = (evaluate(root, *more)[1]["good"] for more in ([], ["--rules", "plain"]))
    assert plain["combined"]["labelled"]["CLR_FP"] == own["combined"]["labelled"]["CLR_FP"] + 2


def test_the_split_or_one_trackers_own_folder_may_be_given(root):
    whole = evaluate(root)[1]
    assert evaluate(root, labels=f"gt/{SPLIT}", tracks=f"trackers/{SPLIT}")[1] == whole
    for tracks in f"trackers/{SPLIT}/hasty", f"trackers/{SPLIT}/hasty/data":
        assert evaluate(root, tracks=tracks)[1] == {"hasty": whole["hasty"]}


def test_tables_and_files(root):
    done = run_command("evaluate", root / "gt", root / "trackers", "--output", root / "all.csv")
    rows = list(csv.DictReader((root / "all.csv").read_text().splitlines()))
    assert [row["sequence"] for row in rows] == [*SEQUENCES, "COMBINED"] * 2
    hota = evaluate(root, "--output", root / "all.json")[1]["good"]["combined"]["labelled"]["HOTA"]
    assert float(rows[2]["HOTA"]) == hota
    assert ["COMBINED", f"{hota:.1%}"] in [line.split()[:2] for line in done.out.splitlines()]
    assert json.loads((root / "all.json").read_text())["trackers"][0]["name"] == "good"


@pytest.mark.parametrize("damage", ["missing", "unreadable"])
def test_a_sequence_without_a_result_is_named_and_costs_only_its_tracker_the_total(root, damage):
    path = root / "trackers" / SPLIT / "hasty" / "data" / "gate.txt"
    path.unlink() if damage == "missing" else path.write_text("1,2,three\n")
    done, found = evaluate(root)
    assert done.status == 2
    assert "hasty" in done.err and "gate" in done.err
    assert (found["hasty"]["combined"], found["hasty"]["missing"]) == (None, ["gate"])
    assert found["good"]["combined"]


@pytest.mark.parametrize("seqmap", [True, False])
def test_missing_labels_are_named(root, seqmap):
    (root / "gt" / SPLIT / "gate" / "gt" / "gt.txt").unlink()
    if not seqmap:
        shutil.rmtree(root / "gt" / "seqmaps")
    done, found = evaluate(root)
    assert (done.status, found["good"]["missing"]) == (2, ["gate"])
    assert "has no gt.txt for gate" in done.err


@pytest.mark.parametrize("text", ["name\ngate\n", "\ufeffname\r\ngate\r\n\r\n", "gate"])
def test_a_sequence_map_chooses_and_the_rest_are_named(root, text):
    (root / "some.txt").write_text(text, newline="")
    done, found = evaluate(root, "--seqmap", root / "some.txt")
    assert [each["name"] for each in found["good"]["sequences"]] == ["gate"]
    assert done.status == 0 and "left out: hall" in done.err


def test_one_of_several_splits_must_be_chosen(root):
    shutil.copytree(root / "gt" / SPLIT, root / "gt" / "MOT20-train")
    assert "choose one with --split" in evaluate(root)[0].err
    assert evaluate(root, "--split", SPLIT)[0].status == 0


def test_frames_between_sparse_labels_are_not_taken_for_empty(root):
    path = root / "gt" / SPLIT / "gate" / "gt" / "gt.txt"
    rows = [row for row in path.read_text().splitlines() if int(row.split(",")[0]) % 10 == 1]
    path.write_text("\n".join(rows))
    done, found = evaluate(root)
    frames = found["good"]["sequences"][1]["labelled"]["CLR_Frames"]
    assert frames == len({row.split(",")[0] for row in rows})
    assert "only the frames with boxes" in done.err


def test_a_tracker_that_wrote_nothing_is_missing_and_not_passed_over(root):
    (root / "trackers" / SPLIT / "crashed" / "data").mkdir(parents=True)
    done, found = evaluate(root)
    assert (done.status, found["crashed"]["missing"]) == (2, SEQUENCES)
    assert run_command("compare", root / "gt", root / "trackers", "--fail-if-worse", 99).status == 2


@pytest.mark.parametrize(
    ("labelled", "tracked", "shift", "warning"),
    [
        (range(1, 61), range(1, 61), -1, "--offset -1"),
        (range(1, 61), range(1, 66), 0, "the tracks go on for 5 more"),
        ([1, 2, 30, 31, 59, 60], range(1, 61), 0, "only 6 of 60 frames have boxes"),
    ],
)
def test_a_mistake_in_one_sequence_gets_a_warning(tmp_path, labelled, tracked, shift, warning):
    def rows(frames, shift):
        return "".join(f"{f + shift},{i},{3 * f},{99 * i},40,90\n" for f in frames for i in (1, 2))

    for folder in "gt/a", "trackers":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "gt/a/gt.txt").write_text(rows(labelled, 0))
    (tmp_path / "gt/a/seqinfo.ini").write_text("[Sequence]\nseqLength=60\n")
    (tmp_path / "trackers/a.txt").write_text(rows(tracked, shift))
    assert warning in evaluate(tmp_path)[0].err


def test_combine_pools_results_of_evaluate_with_their_estimates(root):
    results = [
        trackwatch.evaluate(
            root / "gt" / SPLIT / name / "gt" / "gt.txt",
            root / "trackers" / SPLIT / "good" / "data" / f"{name}.txt",
            rules="mot17",
            label_every=10,
        )
        for name in SEQUENCES
    ]
    pooled = trackwatch.Evaluator.combine(results)
    expected = evaluate(root, "--label-every", "10")[1]["good"]["combined"]
    assert {key: pooled.as_dict()[key] for key in expected} == expected
    assert pooled.tp == pooled.labelled.tp == sum(each.labelled.tp for each in results)
    values = sorted(each.estimated.mota.value for each in results)
    assert values[0] < pooled.estimated.mota.value < values[1]


def test_compare_takes_folders_and_names_what_it_cannot_pair(root):
    totals = {name: each["combined"]["labelled"] for name, each in evaluate(root)[1].items()}
    done = run_command("compare", root / "gt", root / "trackers", "--json")
    (difference,) = json.loads(done.out)["differences"]
    for name in "HOTA", "IDF1", "MOTA":
        expected = totals["hasty"][name] - totals["good"][name]
        assert list(difference[name].values()) == pytest.approx([expected] * 3, abs=1e-9)
    assert {switch["sequence"] for switch in difference["added"]} <= set(SEQUENCES)

    folders = [root / "trackers" / SPLIT / name for name in ("hasty", "good")]
    (folders[1] / "data" / "gate.txt").unlink()
    done = run_command("compare", root / "gt", *folders, "--json")
    assert json.loads(done.out)["differences"][0]["name"] == "good"
    assert "tracker good has no file for gate" in done.err
    assert done.status == 0
    assert run_command("compare", root / "gt", *folders, "--fail-if-worse", 100).status == 2
