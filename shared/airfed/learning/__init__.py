"""Training and prediction, for any task. Only `trainer` and `worker_process` import torch."""
