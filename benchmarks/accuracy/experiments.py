"""What is measured of hashcrbm. Each experiment returns a result for the cache."""

from dataclasses import replace

import numpy as np

import measures
from mulan import write_arff

SEED = 0

PAPER_SETS = ("yeast", "scene")
PAPER_FOLDS = 10
PAPER_BITS = (5, 7, 9)

HIDDEN_SETS = ("yeast", "bibtex")
HIDDEN_SHARE = 0.3
HIDDEN_AS = {"unknown": np.nan, "zero": 0}


def standard_split(program, data):
    model = program.train(data.file("-train.arff"), data.file(".xml"))
    test_file = data.file("-test.arff")
    P = program.probabilities(model, test_file)
    return {
        "scores": program.scores(model, test_file),
        "probabilities": measures.of_probabilities(data.test.Y, P),
        "seconds": model.seconds,
        "messages": model.messages,
    }


def paper_fold(program, data, fold):
    """Tests on one tenth of all rows. The code width is chosen without it."""
    table = data.train.followed_by(data.test)
    folds = np.random.RandomState(SEED).permutation(len(table.Y)) % PAPER_FOLDS
    train_file, test_file = program.scratch / "train.arff", program.scratch / "test.arff"
    write_arff(train_file, table.rows(folds != fold))
    write_arff(test_file, table.rows(folds == fold))

    models = {
        bits: program.train(train_file, data.file(".xml"), "--paper", "--bits", bits, name=bits)
        for bits in map(str, PAPER_BITS)
    }
    best = min(models, key=lambda bits: models[bits].held_out_score)
    return {
        "bits": int(best),
        "scores": program.scores(models[best], test_file),
        "seconds": sum(model.seconds for model in models.values()),
        "messages": {bits: model.messages for bits, model in models.items()},
    }


def hidden_labels(program, data, written_as):
    """Hides the same training labels, on and off alike, however they are written."""
    hidden = np.random.RandomState(SEED).random_sample(data.train.Y.shape) < HIDDEN_SHARE
    Y = np.where(hidden, HIDDEN_AS[written_as], data.train.Y)
    train_file = program.scratch / "train.arff"
    write_arff(train_file, replace(data.train, Y=Y))
    model = program.train(train_file, data.file(".xml"))
    return {"scores": program.scores(model, data.file("-test.arff")), "seconds": model.seconds}
