"""Fitting to Dask's collections, and predicting on them.

Each worker gets some whole columns and all the targets, and runs the ordinary fit. The workers
agree on each split, so they all hold the same weights and end with the same model.

fit       the whole of a fit: what the client does, and each worker's task
crew      the client's hold on the workers, which notices when one is lost
mailbox   how the client reaches a worker
team      the exchanges between the workers
pieces    from a collection's blocks to each worker's columns
shard     those columns, standing for the table: its schema, and predictions on it
learner   the tree learner for a shard
grower    agreeing on each split, and on where the rows go
predict   lazy answers
"""
