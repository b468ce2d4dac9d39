"""The jobs: how each one's data becomes batches, predictions and scores."""
