"""The assignment that real_size.py builds, beside the data that it writes."""

from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from torch.utils.data import DataLoader, TensorDataset

from mlgrade import Assignment, Example, Question, Scored, Setup

HERE = Path(__file__).parent


def clusters(X, k):
    """Return the sizes of the k clusters that KMeans finds in X, from the smallest."""
    labels = KMeans(k, n_init=10, random_state=0).fit_predict(X)
    return np.sort(np.bincount(labels))


def column_means(start):
    """Return the mean of each column of readings.npy, from row `start` on, less 0.5, times 1e4."""
    rows = np.load("readings.npy", mmap_mode="r")[start:]
    return (rows.mean(axis=0, dtype=np.float64) - 0.5) * 1e4


def nearest(query, texts):
    """Return the position of the text whose meaning is nearest the query's, by the model minilm."""
    vectors = SentenceTransformer("minilm").encode([query, *texts], normalize_embeddings=True)
    return int(np.argmax(vectors[1:] @ vectors[0]))


def spirals(seed, count):
    draws = np.random.default_rng(seed)
    labels, turn = draws.integers(0, 2, count), draws.uniform(1, 9, count)
    points = turn * np.array([np.cos(turn + np.pi * labels), np.sin(turn + np.pi * labels)])
    return torch.tensor(points.T / 5 + draws.normal(0, 0.05, (count, 2))).float(), labels


def predictions():
    """The labels of the points spirals(1, 500)[0], from a network trained on spirals(0, 8000)."""
    torch.manual_seed(0)
    points, labels = spirals(0, 8000)
    pairs = TensorDataset(points, torch.tensor(labels))
    layers = [torch.nn.Linear(2, 256), torch.nn.ReLU(), torch.nn.Linear(256, 256), torch.nn.ReLU()]
    net = torch.nn.Sequential(*layers, torch.nn.Linear(256, 2))
    optimiser = torch.optim.Adam(net.parameters(), lr=0.003)
    loader = DataLoader(pairs, 64, shuffle=True, num_workers=2)
    for _ in range(EPOCHS):
        for batch, wanted in loader:
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(net(batch), wanted).backward()
            optimiser.step()
    return net(spirals(1, 500)[0]).argmax(1).numpy()


def blobs(seed):
    centres = np.repeat([[0], [9], [18]], [10, 20, 30 + seed], axis=0)
    return centres + np.random.default_rng(seed).normal(size=(len(centres), 30))


def question(reference, public, hidden):
    checks = [Example("public", *public), Example("hidden", *hidden, hidden=True)]
    return Question(reference, points=2, prompt="Write it.", checks=checks, banned=[])


EPOCHS = 60
TEXTS = ["The kitten drinks milk.", "Shares fell sharply.", "It will rain all week."]

assignment = Assignment(
    "real_size",
    title="Real size",
    files=[HERE / "readings.npy", HERE / "minilm"],
    requirements=["scikit-learn", "torch", "sentence-transformers"],
    parts=[
        Setup(spirals),
        question(clusters, (blobs(0), 3), (blobs(1), 3)),
        question(column_means, (0,), (1000,)),
        question(nearest, ("A young cat", TEXTS), ("The weather forecast", TEXTS)),
        Scored(predictions, truth=spirals(1, 500)[1], bands={0.95: 4}, prompt="Train it."),
    ],
)
