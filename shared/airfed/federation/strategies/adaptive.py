"""Chooses the number of local steps to make the most of a time budget (Wang et al., 2019)."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from pydantic import Field

from airfed.federation.record import Bundle
from airfed.federation.strategies.base import (
    PLAIN_SGD,
    Aggregated,
    LocalData,
    Round,
    Strategy,
    Trained,
    Update,
)
from airfed.federation.tensors import Array, Tensors, add, norm, subtract

_MOST_STEPS = 100
_GROWTH = 10
_LEAST_BETA = 1e-5
# Far past any useful number of steps, and far short of overflow.
_LARGEST_EXPONENT = 200
_SKETCH_SIZE = 1024


class Outlook(NamedTuple):
    """The paper's symbols: the loss's slope, its curvature, and how far stations' gradients differ.

    `step_s` is the slowest station's time for a step, and `rest_s` all else in a round.
    """

    rho: float
    beta: float
    delta: float
    eta: float
    phi: float
    step_s: float
    rest_s: float
    budget_s: float

    def bounds(self, most: int) -> Array:
        """The bound G on the final loss, for 1 to `most` steps a round."""
        rho, beta, delta, eta, phi, c, b, budget_s = self
        tau = np.arange(1, most + 1)
        growth = np.expm1(np.minimum(tau * math.log1p(eta * beta), _LARGEST_EXPONENT))
        gap = rho * np.maximum(delta / beta * growth - eta * delta * tau, 0)
        half = (c * tau + b) / (2 * eta * phi * (budget_s - b - c) * tau)
        return np.asarray(half + np.sqrt(half**2 + gap / (eta * phi * tau)) + gap)

    def steps_after(self, steps: int) -> int:
        return int(self.bounds(min(_GROWTH * steps, _MOST_STEPS)).argmin()) + 1


class Adaptive(Strategy):
    """The run ends with a round of no steps, which measures the last model's loss."""

    requires = {
        **PLAIN_SGD,
        "epochs": 1,
        "steps": 0,
        "station_rates": {},
        "patience": 0,
        "sample_fraction": 1,
    }

    phi: float = Field(default=5e-7, ge=1e-12, le=1000)
    probe: int = Field(default=32, ge=1, le=1_000_000)
    probe_every: int = Field(default=40, ge=1, le=1_000_000)

    def objection(self) -> str | None:
        if not self.job.budget_s:
            return "a time budget; set budget_s"
        return "rounds=2 or more, since its last does not train" if self.job.rounds < 2 else None

    def train(
        self, model: Tensors, state: Bundle, instructions: Bundle, data: LocalData
    ) -> Trained:
        steps, extras = int(instructions.scalars.get("steps", 1)), Bundle()
        if instructions.scalars.get("measure", 1):
            extras = self._measured(model, state.tensors if steps else {}, data)
        local, loss = data.fit(model, steps=steps)[:2] if steps else (model, extras.scalars["loss"])
        extras = Bundle(tensors=extras.tensors, scalars=extras.scalars | {"work": data.work_done})
        return Trained(local, loss, extras, Bundle(tensors=local))

    def accepts(self, model: Tensors, extras: Bundle) -> bool:
        said = extras.scalars
        if not 1e-9 < said.get("work", 0) < 1e30:
            return False
        is_sane = all(0 <= said.get(name, -1) < 1e30 for name in ("rho", "beta"))
        shape = np.shape(extras.tensors.get("gradient", ()))
        return "loss" not in said or (is_sane and shape == (_SKETCH_SIZE,))

    def aggregate(
        self, model: Tensors, state: Bundle, updates: Sequence[Update], closed: Round
    ) -> Aggregated:
        known = {"steps": 1.0, "unmeasured": 0.0, "rho": 0, "beta": _LEAST_BETA, "delta": 0}
        known |= state.scalars | _times(state, updates, closed)
        steps, is_best = int(known["steps"]), False
        if measured := [one for one in updates if "loss" in one.extras.scalars]:
            known |= _estimates(measured) | {"unmeasured": 0}
            if is_best := _is_best(measured, known):
                known = {key: value for key, value in known.items() if not key.startswith("loss/")}
                known |= {f"loss/{one.station}": one.extras.scalars["loss"] for one in measured}
        known["unmeasured"] += steps
        known["steps"] = following = self._steps_after(steps, known, closed)
        is_due = not following or closed.number == 1 or known["unmeasured"] >= self.probe_every
        return Aggregated(
            add(model, self.combine(updates)),
            Bundle(scalars=known),
            Bundle(scalars={"steps": following, "measure": float(is_due)}),
            keep=is_best,
            next_s=0 if steps else math.inf,
        )

    def _measured(self, model: Tensors, own: Tensors, data: LocalData) -> Bundle:
        here, rho, beta = data.slope(model, self.probe), 0.0, 0.0
        if own and (distance := norm(subtract(own, model))):
            there = data.slope(own, self.probe)
            rho = abs(there.loss - here.loss) / distance
            beta = norm(subtract(there.gradient, here.gradient)) / distance
        scalars = {"loss": here.loss, "rho": rho, "beta": beta}
        return Bundle(tensors={"gradient": _sketch(here.gradient)}, scalars=scalars)

    def _steps_after(self, steps: int, known: Mapping[str, float], closed: Round) -> int:
        given = {"eta": self.job.rate_in(closed.number + 1), "phi": self.phi}
        values = {**known, **given, "budget_s": self.job.budget_s}
        outlook = Outlook._make(values[name] for name in Outlook._fields)
        # What is left must also pay for the round of no steps.
        room = (self.job.budget_s - closed.spent_s - 2 * outlook.rest_s) / outlook.step_s - 1
        if not steps or room < 1 or closed.number + 1 == self.job.rounds:
            return 0
        return min(outlook.steps_after(steps), int(room)) if closed.number > 1 else 1


def _estimates(updates: Sequence[Update]) -> dict[str, float]:
    samples = [update.samples for update in updates]
    gradients = np.array([update.extras.tensors["gradient"] for update in updates], float)
    apart = np.linalg.norm(gradients - np.average(gradients, 0, samples), axis=1)
    beta = max(_mean(updates, "beta"), _LEAST_BETA)
    return {"rho": _mean(updates, "rho"), "beta": beta, "delta": fmean(apart, samples)}


def _times(state: Bundle, updates: Sequence[Update], closed: Round) -> dict[str, float]:
    """Means over the rounds so far."""
    step_s = max(1e-9, *(one.compute_s / one.extras.scalars["work"] for one in updates))
    rest_s = max(closed.seconds - step_s * state.scalars.get("steps", 1), 0)
    if closed.number == 1:  # It has started the workers, so its time says little.
        rest_s = min(rest_s, step_s * max(one.extras.scalars["work"] for one in updates))
    share = 1 / max(closed.number - 1, 1)
    latest = {"step_s": step_s, "rest_s": rest_s}
    return {key: (1 - share) * state.scalars.get(key, 0) + share * s for key, s in latest.items()}


def _is_best(updates: Sequence[Update], least: Mapping[str, float]) -> bool:
    """Only stations that scored both models count, since their data differ."""
    known = [one for one in updates if f"loss/{one.station}" in least]
    return (
        sum(u.samples * (u.extras.scalars["loss"] - least[f"loss/{u.station}"]) for u in known) <= 0
    )


def _mean(updates: Sequence[Update], name: str) -> float:
    return fmean([one.extras.scalars[name] for one in updates], [one.samples for one in updates])


def _sketch(gradient: Tensors) -> Array:
    """Folded with random signs, which keeps distances to about 2 %, and exactly if it is short."""
    flat = np.concatenate([gradient[name].ravel() for name in sorted(gradient)])
    signs = 2 * np.random.default_rng(0).integers(0, 2, len(flat), np.int8) - 1
    padded = np.pad(flat * signs, (0, -len(flat) % _SKETCH_SIZE))
    return np.asarray(padded.reshape(-1, _SKETCH_SIZE).sum(axis=0))
