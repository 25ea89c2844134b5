"""The published network: 128, 32 and 16 units, class weights, and early stopping on AUPRC."""

from __future__ import annotations

import copy
from itertools import pairwise

import torch
from sklearn.metrics import average_precision_score
from torch import nn

from defectbot.core.device import Device
from defectbot.risk.arrays import Array
from defectbot.torch_device import torch_device

HIDDEN_LAYERS = (128, 32, 16)
MAX_EPOCHS, PATIENCE, BATCH, RATE = 200, 10, 128, 1e-3
MIN_STEPS_AN_EPOCH = 8


def fit_network(
    rows: Array, labels: Array, fitting: Array, checking: Array, device: Device
) -> tuple[list[Array], list[Array]]:
    """Its layers' weights and biases."""
    torch.manual_seed(0)
    where = torch_device(device)
    linear = [nn.Linear(*sizes) for sizes in pairwise((rows.shape[1], *HIDDEN_LAYERS, 1))]
    network = nn.Sequential(*(each for layer in linear for each in (nn.ReLU(), layer)))[1:].to(where)
    inputs, targets = torch.tensor(rows, device=where), torch.tensor(labels, device=where).float()[:, None]
    share = targets[fitting].mean()
    loss = nn.BCEWithLogitsLoss(pos_weight=(1 - share) / share)
    optimiser = torch.optim.Adam(network.parameters(), RATE, fused=True)
    size = max(min(BATCH, len(fitting) // MIN_STEPS_AN_EPOCH), 1)
    best, best_score, best_epoch = linear, (-1.0, 0.0), 0
    for epoch in range(MAX_EPOCHS):
        for batch in torch.split(torch.from_numpy(fitting)[torch.randperm(len(fitting))], size):
            optimiser.zero_grad()
            loss(network(inputs[batch]), targets[batch]).backward()
            optimiser.step()
        with torch.no_grad():
            answers = network(inputs[checking])
        # A perfect order can come before the answers lie on the right side of one half.
        score = (
            average_precision_score(labels[checking], answers.cpu()),
            -loss(answers, targets[checking]).item(),
        )
        if score > best_score:
            best, best_score, best_epoch = copy.deepcopy(linear), score, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    weights = [layer.weight.detach().cpu().numpy().T for layer in best]
    return weights, [layer.bias.detach().cpu().numpy() for layer in best]
