"""A paragraph vector (PV-DBOW) beside latent semantic indexing, both of a file's words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
from gensim.models import Doc2Vec, LsiModel
from gensim.models.doc2vec import TaggedDocument
from gensim.models.doc2vec_inner import train_document_dbow

from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.comments import without_comments
from defectbot.risk.encoders import Examples
from defectbot.risk.encoders.reading import readable
from defectbot.risk.sources import Document

LEARNS_FROM_LABELS = False
SIZE = 30
TOPICS = 200
EPOCHS = 10
MAX_VOCABULARY = 8_000
MAX_WORDS = 10_000
"""gensim's paragraph vectors read no further. LSI reads all."""
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\da-zA-Z_]+")


def fit(examples: Examples, transformer: str, device: Device) -> Arrays:
    texts = [words for _, words in readable(examples.documents, _words)]
    files_with = Counter(word for words in texts for word in dict.fromkeys(words))
    vocabulary = [word for word, _ in files_with.most_common(MAX_VOCABULARY)]
    if not vocabulary:
        raise UsageError("doc2vec has nothing to learn from: the files hold no words")
    counts = Counter(word for words in texts for word in words)
    state = {
        "words": np.array(vocabulary),
        "counts": np.array([counts[word] for word in vocabulary]),
        "rarity": np.log1p(len(texts) / np.array([files_with[word] for word in vocabulary])),
    }
    paragraphs = _paragraph_model(state)
    paragraphs.dv.vectors = np.zeros((len(texts), SIZE), np.float32)
    paragraphs.dv.vectors[:] = np.random.default_rng(0).uniform(-1, 1, (len(texts), SIZE)) / SIZE
    corpus = [TaggedDocument(words, [number]) for number, words in enumerate(texts)]
    paragraphs.dv.index_to_key = list(range(len(texts)))
    paragraphs.train(corpus, total_examples=len(corpus), epochs=EPOCHS)

    numbers = {word: number for number, word in enumerate(vocabulary)}
    bags = [list(zip(*_weighted(words, numbers, state["rarity"]), strict=True)) for words in texts]
    topics = LsiModel(bags, TOPICS, dict(enumerate(vocabulary)), random_seed=0).projection.u
    return state | {"outputs": paragraphs.syn1neg, "topics": topics.astype(np.float16)}


def reader(state: Arrays, device: Device) -> Callable[[Document], Array]:
    paragraphs, topics = _paragraph_model(state), state["topics"].astype(np.float32)
    paragraphs.syn1neg[:] = state["outputs"]
    numbers = {str(word): number for number, word in enumerate(state["words"])}

    def vector(document: Document) -> Array:
        words = _words(document)
        # `infer_vector` starts from Python's salted hash, so its results differ from run to run.
        paragraphs.random = np.random.RandomState(0)
        paragraph, unlocked = np.zeros((1, SIZE), np.float32), np.ones(1, np.float32)
        for rate in np.linspace(paragraphs.alpha, paragraphs.min_alpha, EPOCHS):
            frozen = {"learn_words": False, "learn_hidden": False}
            train_document_dbow(
                paragraphs,
                words[:MAX_WORDS],
                [0],
                rate,
                doctag_vectors=paragraph,
                doctags_lockf=unlocked,
                **frozen,
            )
        present, weights = _weighted(words, numbers, state["rarity"])
        return np.concatenate([paragraph[0], weights @ topics[present]])

    return vector


def _words(document: Document) -> list[str]:
    return [word[:30].lower() for word in _WORD.findall(without_comments(document.path, document.text()))]


def _paragraph_model(state: Arrays) -> Doc2Vec:
    model = Doc2Vec(dm=0, vector_size=SIZE, min_count=1, workers=1, seed=0)
    model.build_vocab_from_freq(dict(zip(state["words"].tolist(), state["counts"].tolist(), strict=True)))
    return model


def _weighted(words: list[str], numbers: dict[str, int], rarity: Array) -> tuple[Array, Array]:
    """TF-IDF of unit length, as word numbers and their weights."""
    known = np.array([numbers[word] for word in words if word in numbers], dtype=int)
    present, counts = np.unique(known, return_counts=True)
    weights = np.log1p(counts) * rarity[present]
    return present, weights / (np.linalg.norm(weights) or 1)
