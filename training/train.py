"""Trains one of the networks, on a GPU if there is one. A run resumes from its output directory."""

import argparse
import json
import shlex
import sys
import time
from pathlib import Path

import torch
from torch import Tensor, nn

from nearvoice.engine.controls import FOCUSES

from . import export
from .corpus import DataFiles, Split, add_data_arguments, load_corpus
from .device import DEVICE
from .models.network import Network
from .objectives import DetectorObjective, NetworkObjective, SceneHalves, SceneObjective
from .optimiser import Optimiser

DETECTOR = "detector"
DEFAULT_STEP_COUNT = 26_000
WARMUP_STEPS = 150
DECAY_FRACTION = 0.7  # of the run, over which the learning rate falls linearly to zero
CHECKPOINT_INTERVAL_S = 240
VALIDATION_BATCH_COUNT = 12


def create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training.train", description=__doc__)
    add = parser.add_argument
    add_data_arguments(parser)
    add("--focus", choices=[*FOCUSES, DETECTOR], default="all", help="the network to train")
    add("--output-directory", type=Path, default=Path("build/training"))
    origin = parser.add_mutually_exclusive_group().add_argument
    origin("--start", type=Path, help="a weights file to go on from")
    origin("--architecture", type=json.loads, default={}, help="JSON: sizes to try instead")
    duration = parser.add_mutually_exclusive_group().add_argument
    duration("--steps", type=int, help=f"by default {DEFAULT_STEP_COUNT}")
    duration("--minutes", type=float)
    add("--scenes", type=int, default=4, help="new 8 s scenes per step")
    add("--learning-rate", type=float, help="the peak; 0.003, or 0.0004 with --start")
    add("--seed", type=int, default=0)
    return parser


class Trainer:
    """Holds a model, its optimiser, and the recurrent state that passes between batches."""

    def __init__(self, model: nn.Module, objective: SceneObjective) -> None:
        self.model = model
        self.objective = objective
        self.optimiser = Optimiser(model)
        self.states = model.create_states(objective.row_count)
        self.loss_sums: dict[str, Tensor] = {}

    def train_on(self, batch: SceneHalves) -> None:
        losses, states = self.objective.compute_losses(self.model, batch, self.states)
        self.optimiser.step(sum(losses.values()))
        for stored, state in zip(self.states, states, strict=True):
            stored.copy_(self.objective.carry_state(state.detach()).nan_to_num(0, 0, 0))
        for name, loss in losses.items():
            if name not in self.loss_sums:
                self.loss_sums[name] = torch.zeros_like(loss)
            self.loss_sums[name] += loss.detach()

    def pop_mean_losses(self, step_count: int) -> dict[str, float]:
        """Return the mean of each loss over the last `step_count` steps, and zero the sums."""
        means = {name: total.item() / step_count for name, total in self.loss_sums.items()}
        for total in self.loss_sums.values():
            total.zero_()
        return means


def select_network(model: nn.Module, focus: str) -> nn.Module:
    """Return the part of `model` that a run trains. The other focuses' weights are kept."""
    return model.focuses[FOCUSES.index(focus)] if isinstance(model, Network) else model


@torch.no_grad()
def compute_validation_losses(
    path: Path, objective: SceneObjective, batches: list[SceneHalves]
) -> dict[str, float]:
    """Score a weights file as the engine will run it: in float32, with its 8-bit weights."""
    model = select_network(export.load_weights(path).to(DEVICE), objective.focus)
    states = model.create_states(objective.row_count)
    means: dict[str, float] = {}
    for batch in batches:
        losses, states = objective.compute_losses(model, batch, states)
        states = [objective.carry_state(state) for state in states]
        for name, loss in losses.items():
            means[name] = means.get(name, 0) + loss.item() / len(batches)
    return means


def format_losses(losses: dict[str, float]) -> str:
    terms = ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
    return f"{sum(losses.values()):.4f} ({terms})"


def train(arguments: list[str]) -> Path:
    """Run the command with these `arguments`. Returns the path of the weights file."""
    parser = create_parser()
    options = parser.parse_args(arguments)
    model_type = DETECTOR if options.focus == DETECTOR else "network"
    if options.scenes % 2:
        parser.error(f"--scenes must be even, not {options.scenes}")
    if options.start and (found := export.read_metadata(options.start)["model"]) != model_type:
        parser.error(
            f"--start holds the {found}, but --focus {options.focus} needs the {model_type}"
        )
    files = DataFiles.from_directories(options.speech, options.noise, options.rooms)
    data_hash = files.compute_manifest_hash()
    command = f"{parser.prog} {shlex.join(arguments)}"
    if options.start:
        command = f"{export.read_metadata(options.start)['training_command']}; {command}"
    options.output_directory.mkdir(parents=True, exist_ok=True)
    weights_path = options.output_directory / f"{options.focus}.npz"
    checkpoint_path = weights_path.with_suffix(".pt")
    checkpoint = torch.load(checkpoint_path, DEVICE) if checkpoint_path.exists() else {}
    step = checkpoint.get("step", 0)
    elapsed_s = checkpoint.get("elapsed_s", 0.0)

    def compute_progress() -> float:
        if options.minutes:
            return elapsed_s / 60 / options.minutes
        return step / (options.steps or DEFAULT_STEP_COUNT)

    def create_objective(split: Split) -> SceneObjective:
        corpus = load_corpus(files, split, options.cache_directory, options.synthetic_clips)
        if model_type == DETECTOR:
            return DetectorObjective(corpus, options.scenes, "all")
        return NetworkObjective(corpus, options.scenes, options.focus)

    if compute_progress() >= 1:
        parser.error(f"the run in {checkpoint_path} is complete; use another --output-directory")
    torch.manual_seed(0)
    validation = create_objective("validation")
    validation_batches = [validation.draw_batch() for _ in range(VALIDATION_BATCH_COUNT)]
    torch.manual_seed(options.seed)
    if options.start:
        model = export.load_weights(options.start)
    else:
        model = export.create_model(model_type, options.architecture)
    torch.manual_seed(options.seed + step + 1)
    trainer = Trainer(select_network(model.to(DEVICE), options.focus), create_objective("training"))
    if checkpoint:
        model.load_state_dict(checkpoint["model"])
        trainer.optimiser.load_state_dict(checkpoint["optimiser"])

    peak_learning_rate = options.learning_rate or (4e-4 if options.start else 3e-3)
    start_time = time.monotonic() - elapsed_s
    while compute_progress() < 1:
        first_step = step
        deadline_s = elapsed_s + CHECKPOINT_INTERVAL_S
        while elapsed_s < deadline_s and (progress := compute_progress()) < 1:
            step += 1
            schedule = min(step / WARMUP_STEPS, 1, (1 - progress) / DECAY_FRACTION)
            trainer.optimiser.learning_rate.fill_(peak_learning_rate * schedule)
            trainer.train_on(trainer.objective.draw_batch())
            elapsed_s = time.monotonic() - start_time
        export.save_weights(model, weights_path, command, data_hash)
        state = {"model": model.state_dict(), "optimiser": trainer.optimiser.state_dict()}
        torch.save(state | {"step": step, "elapsed_s": elapsed_s}, checkpoint_path)
        training_losses = trainer.pop_mean_losses(step - first_step)
        print(f"step {step}, {elapsed_s:.0f} s: training {format_losses(training_losses)}")
        held_out = compute_validation_losses(weights_path, validation, validation_batches)
        print(f"  validation {format_losses(held_out)}", flush=True)
    return weights_path


if __name__ == "__main__":
    print(f"Wrote {train(sys.argv[1:])}")
