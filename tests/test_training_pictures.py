"""A tiny round trip of the screenshot reader: draw, fit, resume, export and read."""

from random import Random

import pytest
import torch
from test_pictures import FONTS, PYTHON, screenshot
from transformers import ResNetConfig, ResNetModel

from defectbot.identify.reader import Reader, shipped_reader
from defectbot.identify.screenshots import examine, text_of
from defectbot.identify.strips import lines_of
from defectbot.training.filetypes.samples import Sample
from defectbot.training.pictures import drawing, fitting
from defectbot.training.pictures.crops import Crops, paper_font
from defectbot.training.pictures.evaluation import scrambled
from defectbot.training.pictures.fonts import Fonts


class Interrupted(Crops):
    def drawn(self, count, chance):
        if hasattr(self, "has_drawn"):
            raise KeyboardInterrupt
        self.has_drawn = True
        return super().drawn(count, chance)


def test_an_interrupted_fit_ends_in_the_same_model(tmp_path):
    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], layer_type="basic")
    ResNetModel(config).save_pretrained(tmp_path / "resnet")
    corpus = [Sample("Python", "a/b", "a.py", PYTHON.encode(), b"")], Fonts.under(FONTS)

    def model(name, crops):
        fitting.fit(crops, str(tmp_path / "resnet"), tmp_path / name, 2, 2, torch.device("cpu"))
        fitting.export(tmp_path / name, tmp_path / name)
        return (tmp_path / name / "model.onnx").read_bytes()

    interrupted = Interrupted(*corpus)
    with pytest.raises(KeyboardInterrupt):
        model("resumed", interrupted)
    del interrupted.has_drawn  # one more round is all that it will draw
    assert model("resumed", interrupted) == model("whole", Crops(*corpus))
    picture = screenshot()
    assert Reader(tmp_path / "whole").read(picture, lines_of(picture)[0]).certainty < 0.8


def test_the_shipped_reader_reads_a_picture_drawn_as_in_the_paper():
    picture = drawing.as_published(PYTHON.splitlines(), paper_font(Fonts.under(FONTS))).picture
    words = text_of(examine(picture, shipped_reader()).lines).split()
    assert sum(word in words for word in PYTHON.split()) >= 0.9 * len(PYTHON.split())


def test_scrambling_changes_only_its_kind_of_character():
    [line] = scrambled(["x1 = 2024;"], "0123456789", Random(0))
    assert (line != "x1 = 2024;", "".join(each for each in line if not each.isdigit())) == (True, "x = ;")


def test_a_wide_gap_parts_two_words():
    picture = screenshot("\n".join(f'{n}              ,"name", "other"' for n in range(41, 47)))
    assert text_of(examine(picture, shipped_reader()).lines).split() == [',"name",', '"other"'] * 6
