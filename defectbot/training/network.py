"""Attention over path contexts (code2vec) beside the flow's facts, sized for a few thousand labels."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from defectbot.scoring.config import ModelConfig
from defectbot.scoring.features import FIRST_ENTRY, PADDING, UNKNOWN, Vocabulary
from defectbot.training.names import family_of

SIZES = {"embedding": 16, "code": 24, "hidden": 32, "members": 5}
CONTEXTS_KEPT_IN_TRAINING = 48
TOKEN_DROPOUT = 0.2
FACT_DROPOUT = 0.1
HIDDEN_DROPOUT = 0.3
OTHER_KIND_LOGIT = -6.0


class CodeVector(nn.Module):
    """Pools a site's contexts into one vector. Each rule attends in its own way."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        embedding, code = config.sizes["embedding"], config.sizes["code"]
        self.leaves = nn.Embedding(FIRST_ENTRY + len(vocabulary.tokens), embedding)
        self.paths = nn.Embedding(FIRST_ENTRY + len(vocabulary.paths), embedding)
        self.combine = nn.Linear(3 * embedding, code)
        self.attention = nn.Embedding(len(config.labels), code)
        for table in (self.leaves, self.paths, self.attention):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, contexts: Tensor, rule: Tensor) -> Tensor:
        weights, vectors = self.attend(_thinned(contexts) if self.training else contexts, rule)
        return torch.sum(weights.unsqueeze(2) * vectors, dim=1)

    def attend(self, contexts: Tensor, rule: Tensor) -> tuple[Tensor, Tensor]:
        """The weight and the vector of each context."""
        start, path, end = contexts.unbind(2)
        joined = torch.cat([self.leaves(start), self.paths(path), self.leaves(end)], dim=2)
        vectors = torch.tanh(self.combine(joined))
        scores = (vectors * self.attention(rule).unsqueeze(1)).sum(2)
        return scores.masked_fill(path == PADDING, -1e4).softmax(1), vectors


def _thinned(contexts: Tensor) -> Tensor:
    """A random few of each site's contexts, with some of their entries made unknown."""
    priority = torch.rand(contexts.shape[:2], device=contexts.device) + (contexts[:, :, 1] != PADDING)
    chosen = priority.topk(min(CONTEXTS_KEPT_IN_TRAINING, contexts.shape[1]), sorted=False).indices
    kept = contexts.gather(1, chosen.unsqueeze(2).expand(-1, -1, 3))
    return kept.masked_fill(
        (torch.rand(kept.shape, device=kept.device) < TOKEN_DROPOUT) & (kept != PADDING), UNKNOWN
    )


class Member(nn.Module):
    """One of the ensemble's small networks. It starts out silent."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        classes, hidden = len(config.labels), config.sizes["hidden"]
        self.code = CodeVector(config, vocabulary)
        self.fact_dropout = nn.Dropout(FACT_DROPOUT)
        output = nn.Linear(hidden, classes, bias=False)
        nn.init.zeros_(output.weight)
        first = nn.Linear(config.sizes["code"] + classes + len(config.facts), hidden)
        self.head = nn.Sequential(first, nn.ReLU(), nn.Dropout(HIDDEN_DROPOUT), output)

    def forward(self, contexts: Tensor, facts: Tensor, family: Tensor, kind: Tensor) -> Tensor:
        inputs = torch.cat([self.code(contexts, family), kind, self.fact_dropout(facts)], dim=1)
        correction: Tensor = self.head(inputs).gather(1, family.unsqueeze(1))
        return correction


class Network(nn.Module):
    """Logistic regression on each family's facts, corrected by the mean of the members."""

    def __init__(self, config: ModelConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        classes = len(config.labels)
        self.classes = nn.Buffer(torch.arange(classes))
        # Before any evidence, a site is clean or of the kind that the flow proposes.
        prior = OTHER_KIND_LOGIT * (1 - torch.eye(classes))
        prior[:, 0] = 0
        self.prior = nn.Parameter(prior)
        self.fact_weights = nn.Parameter(torch.zeros(classes, len(config.facts)))
        self.families = nn.Buffer(
            torch.tensor([config.labels.index(family_of(label)) for label in config.labels])
        )
        self.members = nn.ModuleList(Member(config, vocabulary) for _ in range(config.sizes["members"]))

    def opinions(self, contexts: Tensor, facts: Tensor, rule: Tensor) -> Tensor:
        """Logits by member, site and class. Each member has its own loss, to keep them independent."""
        kind = (rule.unsqueeze(1) == self.classes).float()
        linear, family = self.prior[rule], self.families[rule]
        if self.fact_weights.numel():
            linear = linear + kind * (self.fact_weights[family] * facts).sum(1, keepdim=True)
        corrections = [kind * member(contexts, facts, family, kind) for member in self.members]
        return torch.stack([linear + correction for correction in corrections] or [linear])

    def forward(self, contexts: Tensor, facts: Tensor, rule: Tensor) -> Tensor:
        return self.opinions(contexts, facts, rule).mean(0)


class Explained(nn.Module):
    """A network that also gives the mean attention of its members."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, contexts: Tensor, facts: Tensor, rule: Tensor) -> tuple[Tensor, Tensor]:
        family = self.network.families[rule]
        members = [each for each in self.network.members if isinstance(each, Member)]
        weights = [member.code.attend(contexts, family)[0] for member in members]
        return self.network(contexts, facts, rule), torch.stack(weights or [facts * 0]).mean(0)
