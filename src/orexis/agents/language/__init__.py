"""A language model as an agent. Only a model that is loaded imports transformers and PyTorch."""
