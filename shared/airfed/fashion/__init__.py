"""The task `fashion`: Fashion-MNIST's pictures of clothes, which have nothing to do with air."""
